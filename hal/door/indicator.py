"""How each prompt looks, and the two lamps that show it."""

import threading
from contextlib import ExitStack, closing
from typing import Literal, NamedTuple

from hal.door.events import Prompt, Report
from hal.door.pins import Pins
from hal.door.wiring import Lamps
from hal.door.worker import Worker

Colour = Literal["off", "red", "green", "amber"]  # amber is both lamps


class Look(NamedTuple):
    """Two colours that take turns."""

    first: Colour
    second: Colour
    each_s: float = 0.5


LOOKS: dict[Prompt, Look] = {
    "idle": Look("off", "off"),
    "look": Look("amber", "off"),
    "speak": Look("amber", "green"),
    "granted": Look("green", "green"),
    "refused": Look("red", "red"),
    "alarm": Look("red", "off", 0.1),
}


class Indicator:
    def __init__(self, pins: Pins, lamps: Lamps, report: Report) -> None:
        with ExitStack() as lines:
            self._green = lines.enter_context(closing(pins.output(lamps.green_pin)))
            self._red = lines.enter_context(closing(pins.output(lamps.red_pin)))
            self._lines = lines.pop_all()
        self._look = LOOKS["idle"]
        self._colour: Colour = "off"
        self._changed = threading.Event()
        self._worker = Worker("lamps", "the lamps", self._blink, report)
        self._worker.start()

    def show(self, prompt: Prompt) -> None:
        self._look = LOOKS[prompt]
        self._changed.set()

    def close(self) -> None:
        self._worker.closing.set()
        self._changed.set()
        self._worker.close()
        with self._lines:
            self._light("off")

    def _blink(self) -> None:
        self._changed.clear()
        first, second, each_s = self._look
        for colour in first, second:
            self._light(colour)
            self._worker.set_fault(None)
            if self._worker.closing.is_set() or self._changed.wait(each_s):
                return

    def _light(self, colour: Colour) -> None:
        if colour != self._colour:
            self._green.set(colour in ("green", "amber"))
            self._red.set(colour in ("red", "amber"))
            self._colour = colour
