"""The Sipeed MaixSense-A010 on USB: 100 x 100 pixels of range alone, to 2.5 m."""

import struct

import msgspec
import numpy as np

from hal.errors import DeviceError
from hal.lens import PinholeLens
from hal.lidar.frame import Plane
from hal.lidar.framing import Framing
from hal.lidar.line import SerialLine
from hal.lidar.part import TRIES, Part

SIDE = 100
RATE_HZ = 19
FRAME_NUMBERS = 4096
STEPS_PER_ROOT_MM = 5.1  # with UNIT=0
COEFFICIENT_SCALE = 1 << 18
OK, TAIL = b"OK\r\n", 0xDD
HEADER = b"\x00\xff" + struct.pack("<H", 16 + SIDE * SIDE) + b"\xff"
_SHAPE_AT, _NUMBER_AT, _PIXELS_AT = 14, 16, 20
_FRAME_BYTES = _PIXELS_AT + SIDE * SIDE + 2

# The device streams from power-on, so it is silenced first. Frames do not state their unit.
_SETTINGS = ("ISP=0", "DISP=1", "BINN=1", "UNIT=0", f"FPS={RATE_HZ}", "ISP=1")

_Z_M = ((np.arange(256) / STEPS_PER_ROOT_MM) ** 2 / 1000).astype(np.float32)
_Z_M[[0, 255]] = np.nan  # the ends of the scale are not measurements


class Coefficients(msgspec.Struct):
    """The pinhole calibration, in pixels times COEFFICIENT_SCALE."""

    fx: int
    fy: int
    u0: int
    v0: int


def checksum(data: bytes) -> int:
    return int(np.frombuffer(data, np.uint8).sum(dtype=np.uint8))


def _intact(packet: bytes) -> bool:
    return (
        packet[-1] == TAIL
        and packet[_SHAPE_AT] == packet[_SHAPE_AT + 1] == SIDE
        and packet[-2] == checksum(packet[:-2])
    )


class MaixSenseA010(Part):
    baud = 115_200  # nominal: the USB link does not run at it
    framing = Framing(
        HEADER[:2], len(HEADER), lambda header: _FRAME_BYTES if header == HEADER else None, _intact
    )
    frame_bytes = _FRAME_BYTES
    stop_command = b"AT+ISP=0\r"
    lens = PinholeLens(SIDE, SIDE, 49.5, 49.5, 71.5, 86.5)  # nominal, until the device is asked

    def start(self, line: SerialLine) -> None:
        for setting in _SETTINGS:
            _ask(line, setting)
        _ask(line, "COEFF?")
        self.lens = _lens(line.read_through(b"}") or b"")
        _ask(line, "DISP=3")  # to USB, and to its own screen

    def decode(self, packet: bytes) -> tuple[Plane, None]:
        steps = np.frombuffer(packet, np.uint8, SIDE * SIDE, _PIXELS_AT)
        return _Z_M.take(steps).reshape(SIDE, SIDE), None

    def frames_between(self, earlier: bytes, later: bytes) -> int:
        (before,), (after,) = (struct.unpack_from("<H", p, _NUMBER_AT) for p in (earlier, later))
        return int(max((after - before) % FRAME_NUMBERS - 1, 0))


def _ask(line: SerialLine, request: str) -> None:
    for _ in range(TRIES):
        line.write(f"AT+{request}\r".encode())
        if line.read_through(OK):
            return
    raise DeviceError(f"no MaixSense accepts AT+{request}")


def _lens(reply: bytes) -> PinholeLens:
    try:
        given = msgspec.json.decode(reply[reply.rfind(b"{") :], type=Coefficients)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DeviceError(f"its lens calibration is unreadable: {error}") from error
    values = given.u0, given.v0, given.fx, given.fy
    if not all(SIDE / 4 < value / COEFFICIENT_SCALE < 2 * SIDE for value in values):
        raise DeviceError(f"its lens calibration is not believable: {given}")
    return PinholeLens(SIDE, SIDE, *(value / COEFFICIENT_SCALE for value in values))
