"""Watches the door's switches and its Wiegand reader."""

import time
from contextlib import closing

from hal.door.events import Input, InputChange, Report
from hal.door.pins import Pins, Watch
from hal.door.wiegand import FRAME_GAP_S, WiegandReceiver
from hal.door.wiring import DoorWiring
from hal.door.worker import Worker

_IDLE_S = 0.1


class Inputs:
    """Reports the state of every switch before it returns, and then each change."""

    def __init__(self, pins: Pins, wiring: DoorWiring, report: Report) -> None:
        self._pins, self._wiring, self._report = pins, wiring, report
        self._names = {switch.pin: name for name, switch in wiring.inputs.items()}
        self._active: dict[Input, bool] = {}
        self._watch: Watch | None = self._open()
        self._worker = Worker("inputs", wiring.chip, self._serve, report)
        self._worker.start()

    def close(self) -> None:
        self._worker.close()

    def _open(self) -> Watch:
        reader = self._wiring.wiegand_reader
        watch = self._pins.watch(
            {switch.pin: switch.debounce_s for switch in self._wiring.inputs.values()},
            (reader.d0_pin, reader.d1_pin) if reader else (),
        )
        self._read_levels(watch)
        return watch

    def _serve(self) -> None:
        watch, self._watch = self._watch or self._open(), None
        self._worker.set_fault(None)
        reader = self._wiring.wiegand_reader
        wiegand = WiegandReceiver(reader, self._wiring.card_bits) if reader else None
        with closing(watch):
            while not self._worker.closing.is_set():
                asked_s = time.monotonic()
                edges = watch.edges(FRAME_GAP_S / 5 if wiegand and wiegand.receiving else _IDLE_S)
                for edge in edges:
                    if edge.pin in self._names:
                        self._note(edge.time_s, edge.pin, edge.high)
                    elif wiegand:
                        for read in wiegand.feed(edge):
                            self._report(read)
                if wiegand and not edges:
                    for read in wiegand.silent_until(asked_s):
                        self._report(read)

    def _read_levels(self, watch: Watch) -> None:
        for pin in self._names:
            self._note(time.monotonic(), pin, watch.is_high(pin))

    def _note(self, time_s: float, pin: int, high: bool) -> None:
        name = self._names[pin]
        active = high == (self._wiring.inputs[name].active_when == "open")
        if active != self._active.get(name):
            self._active[name] = active
            self._report(InputChange(time_s, name, active))
