"""A GPIO chip through the kernel's character device, version 2."""

import errno
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Value
from gpiod.line import Edge as Detect

from hal.door.pins import Edge

DEVICES = Path("/dev")
_KERNEL_BUFFER_EDGES = 1024  # its largest; the default, 16 a line, is less than one card


class GpioPins:
    """Found by label, since a chip's number changes between kernels."""

    def __init__(self, label: str) -> None:
        self._label = label

    def output(self, pin: int, active_low: bool = False) -> "_Output":
        settings = gpiod.LineSettings(
            direction=Direction.OUTPUT, active_low=active_low, output_value=Value.INACTIVE
        )
        return _Output(self._request({pin: settings}), pin)

    def watch(self, debounce_s: Mapping[int, float], pulsed: Sequence[int]) -> "_Watch":
        lines = {pin: _input(Detect.BOTH, period_s) for pin, period_s in debounce_s.items()}
        return _Watch(self._request(lines | {pin: _input(Detect.FALLING, 0) for pin in pulsed}))

    def _request(self, lines: Mapping[int, gpiod.LineSettings]) -> gpiod.LineRequest:
        found = []
        for path in sorted(DEVICES.glob("gpiochip*")):
            try:
                chip = gpiod.Chip(str(path))
            except OSError as error:  # a service may be allowed only the chip that it needs
                found.append(f"{path.name} ({error.strerror})")
                continue
            with chip:
                info = chip.get_info()
                if info.label == self._label:
                    if max(lines) >= info.num_lines:
                        raise OSError(errno.EINVAL, f"{info.label} has no pin {max(lines)}")
                    return chip.request_lines(
                        dict(lines.items()),
                        consumer="stridegate",
                        event_buffer_size=_KERNEL_BUFFER_EDGES,
                    )
                found.append(info.label)
        others = ", ".join(found) or "none"
        raise OSError(errno.ENODEV, f"no GPIO chip is labelled {self._label}; found {others}")


def _input(detect: Detect, debounce_s: float) -> gpiod.LineSettings:
    return gpiod.LineSettings(
        direction=Direction.INPUT,
        bias=Bias.PULL_UP,
        edge_detection=detect,
        debounce_period=timedelta(seconds=debounce_s),
    )


class _Output:
    def __init__(self, request: gpiod.LineRequest, pin: int) -> None:
        self._request, self._pin = request, pin

    def set(self, active: bool) -> None:
        self._request.set_value(self._pin, Value.ACTIVE if active else Value.INACTIVE)

    def close(self) -> None:
        self._request.release()


class _Watch:
    def __init__(self, request: gpiod.LineRequest) -> None:
        self._request = request

    def is_high(self, pin: int) -> bool:
        return self._request.get_value(pin) is Value.ACTIVE

    def edges(self, timeout_s: float) -> list[Edge]:
        if not self._request.wait_edge_events(timeout_s):
            return []
        rising = gpiod.EdgeEvent.Type.RISING_EDGE
        return [
            Edge(event.timestamp_ns / 1e9, event.line_offset, event.event_type is rising)
            for event in self._request.read_edge_events()
        ]

    def close(self) -> None:
        self._request.release()
