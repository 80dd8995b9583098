"""The little that a door needs of a GPIO chip, real or simulated."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol


class Edge(NamedTuple):
    time_s: float  # when the kernel saw it, on the monotonic clock
    pin: int
    high: bool


class Output(Protocol):
    def set(self, active: bool) -> None: ...

    def close(self) -> None:
        """Frees the line, which may stay at its last level."""


class Watch(Protocol):
    def is_high(self, pin: int) -> bool: ...

    def edges(self, timeout_s: float) -> list[Edge]:
        """Empty only if none was waiting and none came in time."""

    def close(self) -> None: ...


class Pins(Protocol):
    """Every call raises OSError if the chip is missing or another holder has the line."""

    def output(self, pin: int, active_low: bool = False) -> Output:
        """Takes the line and drives it inactive in one step."""

    def watch(self, debounce_s: Mapping[int, float], pulsed: Sequence[int]) -> Watch:
        """Pulls pins up. Reports both edges of the debounced ones, and falls of the pulsed."""


def open_pins(chip: str | Path) -> Pins:
    """A real chip by its label, or a simulated one by its folder."""
    if isinstance(chip, Path):
        from hal.door.folder_pins import FolderPins

        return FolderPins(chip)
    from hal.door.gpio import GpioPins  # gpiod exists only on Linux

    return GpioPins(chip)
