"""The CygLiDAR D2: 160 x 60 pixels of range and amplitude over 120 degrees, to about 2 m."""

import struct

import numpy as np

from hal.errors import DeviceError
from hal.lens import PolynomialLens
from hal.lidar.frame import Plane
from hal.lidar.framing import Framing, PacketReader
from hal.lidar.line import SerialLine
from hal.lidar.part import TRIES, Part

COLUMNS, ROWS = 160, 60
MAX_RANGE_MM = 3999  # status codes start at 4080
WEAK, ADC_OVERFLOW, SATURATED = 4081, 4082, 4083

SYNC = b"\x5a\x77"
STOP, RANGE, VERSIONS, WITH_AMPLITUDE, RANGE_AMPLITUDE = 0x02, 0x08, 0x10, 0x15, 0x88
_PAYLOAD_BYTES = {VERSIONS: 7, RANGE_AMPLITUDE: 5 + 5 * COLUMNS * ROWS // 2}
_AFTER_VERSIONS_S = 3.0

# Settings get no reply. Each comes with the pause that the maker's driver makes after it.
_SETTINGS = [
    (bytes([WITH_AMPLITUDE, 1]), 0.0),
    (b"\x13\0", 0.0),  # no smoothing
    (b"\x14\0\0", 1.0),  # no edge filter
    (b"\x0c" + struct.pack("<H", 10_000), 1.0),  # automatic pulse time, up to 10 ms
    (b"\x0f\0", 0.0),  # interference channel
]


def packet(payload: bytes) -> bytes:
    """The same wrapping serves both directions."""
    checked = struct.pack("<H", len(payload)) + payload
    return SYNC + b"\xff" + checked + bytes([_xor(checked)])


def intact(data: bytes) -> bool:
    return _xor(data[3:]) == 0


def _xor(data: bytes) -> int:
    return int(np.bitwise_xor.reduce(np.frombuffer(data, np.uint8)))


def _size(header: bytes) -> int | None:
    """The check is only 8 bits, so the length must also be exactly that of the type."""
    length, kind = struct.unpack("<3xHB", header)
    return length + 6 if length == _PAYLOAD_BYTES.get(kind) else None


class CygLidarD2(Part):
    baud = 3_000_000
    framing = Framing(SYNC, 6, _size, intact)
    frame_bytes = _PAYLOAD_BYTES[RANGE_AMPLITUDE] + 6
    stop_command = packet(bytes([STOP, 0]))
    lens = PolynomialLens(
        COLUMNS, ROWS, 79.5, 29.5, (143.969, -30.001, -276.486, 477.325, -338.123, 92.168)
    )

    def start(self, line: SerialLine) -> None:
        line.write(self.stop_command)
        request = packet(bytes([VERSIONS, 0]))
        if not any(
            line.ask(request, PacketReader(self.framing), lambda data: data[5] == VERSIONS)
            for _ in range(TRIES)
        ):
            raise DeviceError(f"no CygLiDAR answers at {self.baud} baud")
        line.patience.pause(_AFTER_VERSIONS_S)
        for payload, pause_s in _SETTINGS:
            line.write(packet(payload))
            line.patience.pause(pause_s)
        line.write(packet(bytes([RANGE, 0])))

    def decode(self, packet: bytes) -> tuple[Plane, Plane]:
        """Two pixels take five bytes: two 12-bit ranges, then two amplitudes."""
        pairs = np.frombuffer(packet[10:-1], np.uint8).reshape(-1, 5)
        first, shared, last = pairs[:, :3].T.astype(np.uint16)
        range_mm = np.stack([first << 4 | shared >> 4, (shared & 15) << 8 | last], axis=1)
        range_mm = range_mm.reshape(ROWS, COLUMNS)
        z_m = np.asarray(range_mm / (1000 * self.lens.ray_lengths()), np.float32)
        z_m[(range_mm == 0) | (range_mm > MAX_RANGE_MM)] = np.nan
        intensity = np.divide(pairs[:, 3:].reshape(ROWS, COLUMNS), 255, dtype=np.float32)
        intensity[(range_mm == ADC_OVERFLOW) | (range_mm == SATURATED)] = 1
        return z_m, intensity
