"""What a driver must know of one model of lidar."""

from abc import ABC, abstractmethod
from typing import ClassVar

from hal.lens import Lens
from hal.lidar.frame import Plane
from hal.lidar.framing import Framing
from hal.lidar.line import SerialLine

TRIES = 5
"""For a command that should be answered."""


class Part(ABC):
    baud: ClassVar[int]
    framing: ClassVar[Framing]
    frame_bytes: ClassVar[int]  # on the wire; no other packet has this size
    stop_command: ClassVar[bytes]
    quarter_turns: ClassVar[int] = 0  # anticlockwise, to stand its picture up as usually mounted
    reaches_floor: ClassVar[bool] = False  # so that a picture without any range is a fault
    lens: Lens  # of the picture as it is sent

    @abstractmethod
    def start(self, line: SerialLine) -> None:
        """Brings the device from any state to streaming, or raises DeviceError."""

    @abstractmethod
    def decode(self, packet: bytes) -> tuple[Plane, Plane | None]:
        """Z in metres, NaN where there is none, and intensity, of a frame that passed its check."""

    def frames_between(self, earlier: bytes, later: bytes) -> int | None:
        """How many frames the device numbered between two, if it is known to number them."""
        return None
