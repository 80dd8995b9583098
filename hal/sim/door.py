"""The world's side of a simulated door. It works from any process, and outlives the service.

world = SimulatedDoor(wiring, folder)  # first: it shuts the door and rests the switches
with Door(wiring, folder) as door:
    world.badge(0xD41B81)
    world.set("door_open", True)
    world.unlocks()  # [Unlock(began_s, ended_s)], on the monotonic clock
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hal.door import wiegand
from hal.door.door import chip_of
from hal.door.events import Input
from hal.door.folder_pins import FolderPins
from hal.door.pins import Edge
from hal.door.wiring import DoorWiring
from hal.errors import DeviceError

_BIT_S = 0.001


class Unlock(NamedTuple):
    began_s: float
    ended_s: float | None  # None while it lasts


class SimulatedDoor:
    """The lock shows the relay alone: exit and fire release are wired past it."""

    def __init__(self, wiring: DoorWiring, folder: Path) -> None:
        chip = chip_of(wiring, folder)
        if not isinstance(chip, Path):
            raise DeviceError(f"GPIO chip {chip} is not simulated")
        self._wiring = wiring
        self._pins = FolderPins(chip)
        self._reader_free_s = 0.0
        for name in wiring.inputs:
            self.set(name, False)

    def set(self, name: Input, active: bool) -> None:
        switch = self._wiring.inputs[name]
        self._pins.drive(switch.pin, high=active == (switch.active_when == "open"))

    def badge(self, card: int) -> None:
        self.send_bits(wiegand.encode(card, self._wiring.card_bits))

    def send_bits(self, bits: Sequence[int]) -> None:
        """As if the last bit had just been sent. Waits, if need be, for the previous card's end."""
        reader = self._wiring.wiegand_reader
        if reader is None:
            raise DeviceError("the simulated door has no Wiegand reader")
        length_s = len(bits) * _BIT_S
        time.sleep(max(0.0, self._reader_free_s + length_s - time.monotonic()))
        began_s = time.monotonic() - length_s
        pins = (reader.d0_pin, reader.d1_pin)
        self._pins.send(
            [Edge(began_s + n * _BIT_S, pins[bit], False) for n, bit in enumerate(bits, 1)]
        )
        self._reader_free_s = began_s + length_s + wiegand.FRAME_GAP_S

    def unlocks(self, since_s: float = 0.0) -> list[Unlock]:
        """Every pulse of the relay that began at or after `since_s`, through all restarts."""
        unlocks: list[Unlock] = []
        relay = self._wiring.relay
        for time_s, active in self._pins.history(relay.pin) if relay else []:
            was_active = bool(unlocks) and unlocks[-1].ended_s is None
            if active and not was_active:
                unlocks.append(Unlock(time_s, None))
            elif was_active and not active:
                unlocks[-1] = Unlock(unlocks[-1].began_s, time_s)
        return [unlock for unlock in unlocks if unlock.began_s >= since_s]

    @property
    def unlocked(self) -> bool:
        return any(unlock.ended_s is None for unlock in self.unlocks())

    @property
    def lamps(self) -> tuple[bool, bool]:
        """Whether green is lit, and whether red is."""
        lamps = self._wiring.lamps
        if lamps is None:
            return False, False
        return self._is_lit(lamps.green_pin), self._is_lit(lamps.red_pin)

    def _is_lit(self, pin: int) -> bool:
        return any(active for _, active in self._pins.history(pin)[-1:])
