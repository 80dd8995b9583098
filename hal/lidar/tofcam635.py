"""The ESPROS TOFcam-635: 160 x 60 pixels of range and amplitude, out to 7.5 m."""

import struct
import zlib

import numpy as np

from hal.errors import DeviceError
from hal.lens import PolynomialLens
from hal.lidar.frame import Plane
from hal.lidar.framing import Framing, PacketReader
from hal.lidar.line import SerialLine
from hal.lidar.part import TRIES, Part

COLUMNS, ROWS = 160, 60
IMAGE_HEADER_BYTES = 80
MAX_RANGE_MM = 7500  # at 20 MHz; status codes start at 16,000
MAX_AMPLITUDE = 2896
WEAK, ADC_OVERFLOW, SATURATED = 16001, 16002, 16003
INTEGRATION_US = 500  # four times the maker's default, to see clothes 2 to 5 m away
MIN_AMPLITUDE = 50

SET_INTEGRATION, SET_WINDOW, SET_AMPLITUDE_LIMIT = 0x00, 0x02, 0x09
GET_RANGE, GET_RANGE_AMPLITUDE, STOP, IDENTIFY = 0x20, 0x22, 0x28, 0x47
STREAM = 2  # the parameter of a GET
ACK, NACK, IDENTITY, RANGE, RANGE_AMPLITUDE, ERROR = 0x00, 0x01, 0x02, 0x03, 0x05, 0xFF
_BOOTLOADER = 0x80
_RANGE_BITS = 0x3FFF  # the two above are confidence
_MAX_SHORT_REPLY_BYTES = 64
_IMAGE_BYTES = IMAGE_HEADER_BYTES + 4 * COLUMNS * ROWS

# The maker's client and manual disagree on codes 08 and 0B, so the median filter is left alone.
_SETTINGS = {
    "window": (SET_WINDOW, struct.pack("<4H", 0, 0, COLUMNS, ROWS)),
    "wide view": (0x04, b"\0"),
    "HDR off": (0x0D, b"\0"),
    "20 MHz modulation": (0x05, b"\1"),
    "channel": (0x0E, b"\0\0"),
    "integration time": (SET_INTEGRATION, struct.pack("<BH", 0, INTEGRATION_US)),
    **{
        f"amplitude limit {index}": (SET_AMPLITUDE_LIMIT, struct.pack("<BH", index, MIN_AMPLITUDE))
        for index in range(5)
    },
    "averaging off": (0x0A, b"\0"),
    "edge filter off": (0x10, b"\0\0"),
    "temporal filter off": (0x07, b"\0\0\0\0"),
    "interference detection off": (0x11, struct.pack("<BBH", 0, 0, 500)),
}

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def crc(data: bytes) -> bytes:
    """CRC-32/MPEG-2 over each byte widened to 32 bits, little-endian.

    zlib has the same polynomial with the bits in the other order, and inverts its result.
    """
    widened = bytearray(4 * len(data))
    widened[3::4] = data.translate(_MIRRORED)
    return (zlib.crc32(widened) ^ 0xFFFFFFFF).to_bytes(4, "big").translate(_MIRRORED)


def command(code: int, parameters: bytes = b"") -> bytes:
    body = struct.pack("<BB8s", 0xF5, code, parameters)
    return body + crc(body)


def intact(packet: bytes) -> bool:
    return crc(packet[:-4]) == packet[-4:]


def _reply_size(header: bytes) -> int | None:
    kind, length = struct.unpack("<xBH", header)
    possible = (
        length == _IMAGE_BYTES if kind == RANGE_AMPLITUDE else length <= _MAX_SHORT_REPLY_BYTES
    )
    return length + 8 if possible else None


class TofCam635(Part):
    baud = 10_000_000
    framing = Framing(b"\xfa", 4, _reply_size, intact)
    frame_bytes = _IMAGE_BYTES + 8
    stop_command = command(STOP)
    quarter_turns = 1  # on its side it sees a whole person from about 2.5 m
    reaches_floor = True
    lens = PolynomialLens(COLUMNS, ROWS, 79.5, 29.5, (31.13, 0.0, 0.75))  # fits the maker's table

    def start(self, line: SerialLine) -> None:
        line.write(self.stop_command)  # whether this is acknowledged is not documented
        identity = self._ask(line, "identity", command(IDENTIFY), IDENTITY)
        if identity[7] == _BOOTLOADER:
            raise DeviceError("the TOFcam is in its bootloader; load its firmware again")
        for name, setting in _SETTINGS.items():
            self._ask(line, name, command(*setting), ACK)
        line.write(command(GET_RANGE_AMPLITUDE, bytes([STREAM])))

    def _ask(self, line: SerialLine, name: str, request: bytes, kind: int) -> bytes:
        endings = (kind, NACK, ERROR) if kind == ACK else (kind,)
        for _ in range(TRIES):
            reply = line.ask(request, PacketReader(self.framing), lambda data: data[1] in endings)
            if reply and reply[1] == kind:
                return reply
        raise DeviceError(f"the TOFcam refuses: {name}" if reply else f"no TOFcam answers: {name}")

    def decode(self, packet: bytes) -> tuple[Plane, Plane]:
        words = np.frombuffer(packet, "<u2", 2 * ROWS * COLUMNS, 4 + IMAGE_HEADER_BYTES)
        range_mm = (words[0::2] & _RANGE_BITS).reshape(ROWS, COLUMNS)
        amplitude = words[1::2].reshape(ROWS, COLUMNS).astype(np.float32)
        coded = amplitude > MAX_AMPLITUDE
        z_m = np.asarray(range_mm / (1000 * self.lens.ray_lengths()), np.float32)
        z_m[(range_mm == 0) | (range_mm > MAX_RANGE_MM) | coded] = np.nan
        amplitude[coded] = 0
        amplitude[(range_mm == ADC_OVERFLOW) | (range_mm == SATURATED)] = MAX_AMPLITUDE
        return z_m, amplitude / np.float32(MAX_AMPLITUDE)
