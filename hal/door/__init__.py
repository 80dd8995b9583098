"""A door's lock, switches, lamps, badge reader and panel.

    with Door(shipped_profile("pi4").door, site_folder) as door:
        for event in door.read(timeout_s=0.1):  # InputChange, CardRead, RejectedRead or Health
            ...
        door.grant(card, seconds=5.0)
        door.show("granted")

Exit and fire release are wiring. They are only observed here, so nothing here can block them.
`hal.sim.door.SimulatedDoor` is the other side of a door whose chip is "simulated".
"""

from hal.door.door import Door
from hal.door.events import CardRead, Event, Health, Input, InputChange, Prompt, RejectedRead
from hal.door.wiring import DoorWiring

__all__ = [
    "CardRead",
    "Door",
    "DoorWiring",
    "Event",
    "Health",
    "Input",
    "InputChange",
    "Prompt",
    "RejectedRead",
]
