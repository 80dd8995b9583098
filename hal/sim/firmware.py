"""The device's end of each lidar's serial protocol: commands in, replies and frames out."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from hal.lidar import cyglidar_d2 as d2
from hal.lidar import maixsense_a010 as a010
from hal.lidar import tofcam635 as tofcam
from hal.lidar.framing import Framing, PacketReader
from hal.sim.ranging import FULL_SCALE, Echo

Look = Callable[[int, float], Echo]
"""The echo, as the device is mounted, for a frame number and the counts from a wall at 1 m."""

_SHORT_RANGE_COUNTS, _SHORT_RANGE_MIN_AMPLITUDE = 900, 50


class Firmware(ABC):
    """It starts with its power-on settings."""

    rate_hz: ClassVar[float]
    streaming = False

    def __init__(self, look: Look) -> None:
        self._look = look

    @abstractmethod
    def receive(self, data: bytes, number: int) -> bytes:
        """The replies to any commands that `data` completes, while frame `number` is due."""

    @abstractmethod
    def frame(self, number: int) -> bytes: ...

    @abstractmethod
    def configure(self) -> None:
        """Takes the settings that its driver would send."""


def _coded_mm(
    echo: Echo, min_amplitude: int, max_mm: int, weak: int, saturated: int
) -> NDArray[np.uint16]:
    range_mm: NDArray[np.uint16] = np.rint(echo.distance_m * 1000).astype(np.uint16)
    range_mm[(echo.amplitude < min_amplitude) | (range_mm > max_mm)] = weak
    range_mm[echo.amplitude > FULL_SCALE] = saturated
    return range_mm


def tofcam_reply(kind: int, data: bytes = b"") -> bytes:
    body = struct.pack("<BBH", 0xFA, kind, len(data)) + data
    return body + tofcam.crc(body)


class TofCamFirmware(Firmware):
    rate_hz = 25
    _COUNTS_PER_US = 18
    _CONFIDENCE_AMPLITUDES = (100, 200, 500)
    _ACCEPTED = frozenset([0x01, 0x04, 0x05, 0x07, 0x08, 0x0A, 0x0D, 0x0E, 0x10, 0x11])
    _IMAGES: ClassVar = {
        tofcam.GET_RANGE: tofcam.RANGE,
        tofcam.GET_RANGE_AMPLITUDE: tofcam.RANGE_AMPLITUDE,
    }
    _FACTS: ClassVar = {
        tofcam.IDENTIFY: tofcam_reply(tofcam.IDENTITY, bytes([1, 0, 4, 0])),
        0x48: tofcam_reply(0xFD, struct.pack("<HH", 1, 1)),  # chip and wafer
        0x49: tofcam_reply(0xFE, struct.pack("<HH", 14, 1)),  # version 1.14
        0x4A: tofcam_reply(0xFC, struct.pack("<h", 4935)),  # 49.35 C
    }

    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self._commands = PacketReader(Framing(b"\xf5", 10, lambda header: 14, tofcam.intact))
        self._integration_us, self._min_amplitude = 125, 50
        self._image = tofcam.RANGE_AMPLITUDE

    def configure(self) -> None:
        self._integration_us, self._min_amplitude = tofcam.INTEGRATION_US, tofcam.MIN_AMPLITUDE

    def receive(self, data: bytes, number: int) -> bytes:
        commands = [packet.data for packet in self._commands.feed(data)]
        return b"".join(self._obey(command[1], command[2:10], number) for command in commands)

    def _obey(self, code: int, parameters: bytes, number: int) -> bytes:
        index, value = struct.unpack_from("<BH", parameters)
        if code in self._IMAGES:
            self._image, self.streaming = self._IMAGES[code], index == tofcam.STREAM
            return b"" if self.streaming else self.frame(number)
        if code == tofcam.STOP:
            self.streaming = False
        elif code == tofcam.SET_INTEGRATION:
            self._integration_us = self._integration_us if index else value
        elif code == tofcam.SET_AMPLITUDE_LIMIT:
            self._min_amplitude = self._min_amplitude if index else value
        elif code == tofcam.SET_WINDOW:
            if parameters != struct.pack("<4H", 0, 0, tofcam.COLUMNS, tofcam.ROWS):
                return tofcam_reply(tofcam.NACK)
        elif code not in self._ACCEPTED:
            return self._FACTS.get(code) or tofcam_reply(tofcam.NACK)
        return tofcam_reply(tofcam.ACK)

    def frame(self, number: int) -> bytes:
        echo = self._look(number, self._COUNTS_PER_US * self._integration_us)
        words = _coded_mm(
            echo, self._min_amplitude, tofcam.MAX_RANGE_MM, tofcam.WEAK, tofcam.SATURATED
        )
        for limit in self._CONFIDENCE_AMPLITUDES:
            words += (echo.amplitude >= limit) * np.uint16(1 << 14)
        if self._image == tofcam.RANGE_AMPLITUDE:
            amplitude = np.where(echo.amplitude > FULL_SCALE, tofcam.SATURATED, echo.amplitude)
            words = np.stack([words, amplitude.astype(np.uint16)], axis=-1)
        header = struct.pack("<xH9xHH53xh9x", number % 65536, tofcam.COLUMNS, tofcam.ROWS, 4935)
        return tofcam_reply(self._image, header + words.astype("<u2").tobytes())


class D2Firmware(Firmware):
    rate_hz = 12

    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self._commands = PacketReader(Framing(d2.SYNC, 5, lambda header: header[3] + 6, d2.intact))
        self._with_amplitude = False

    def configure(self) -> None:
        self._with_amplitude = True

    def receive(self, data: bytes, number: int) -> bytes:
        replies = b""
        for packet in self._commands.feed(data):
            code, *parameters = packet.data[5:]
            if code in (d2.RANGE, d2.STOP):
                self.streaming = code == d2.RANGE
            elif code == d2.WITH_AMPLITUDE:
                self._with_amplitude = parameters[0] == 1
            elif code == d2.VERSIONS:
                replies += d2.packet(bytes([d2.VERSIONS, 0, 1, 0, 0, 1, 0]))
        return replies

    def frame(self, number: int) -> bytes:
        echo = self._look(number, _SHORT_RANGE_COUNTS)
        coded = _coded_mm(echo, _SHORT_RANGE_MIN_AMPLITUDE, d2.MAX_RANGE_MM, d2.WEAK, d2.SATURATED)
        first, second = coded.reshape(-1, 2).T
        columns = [first >> 4, (first & 15) << 4 | second >> 8, second & 255]
        if self._with_amplitude:
            columns += list(np.minimum(echo.amplitude / 4, 255).reshape(-1, 2).T)
        kind = d2.RANGE_AMPLITUDE if self._with_amplitude else d2.RANGE
        pixels = np.stack(columns, axis=1).astype(np.uint8).tobytes()
        return d2.packet(struct.pack("<BHh", kind, 0, 40 * 256) + pixels)


class A010Firmware(Firmware):
    rate_hz = a010.RATE_HZ
    streaming = True
    _USB = 2
    _MAX_LINE_BYTES = 64

    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self._line = b""
        self._settings = {"ISP": 1, "DISP": 3, "BINN": 1, "FPS": a010.RATE_HZ, "UNIT": 9}

    def configure(self) -> None:
        self._settings["UNIT"] = 0

    def receive(self, data: bytes, number: int) -> bytes:
        *lines, unfinished = (self._line + data).split(b"\r")
        self._line = unfinished[-self._MAX_LINE_BYTES :]
        return b"".join(self._obey(line.decode("latin-1")) for line in lines)

    def _obey(self, line: str) -> bytes:
        name, _, value = line.removeprefix("AT+").partition("=")
        if line == "AT+COEFF?":
            lens = a010.MaixSenseA010.lens
            pixels = lens.focal_x_px, lens.focal_y_px, lens.centre_x_px, lens.centre_y_px
            scaled = a010.Coefficients(*(round(p * a010.COEFFICIENT_SCALE) for p in pixels))
            return b"+COEFF=1\r\n" + a010.OK + msgspec.json.encode(scaled) + b"\r\n"
        if name in self._settings and value.isdecimal():
            self._settings[name] = int(value)
            self.streaming = bool(self._settings["ISP"] and self._settings["DISP"] & self._USB)
            return a010.OK
        return a010.OK if line == "AT" else b""

    def frame(self, number: int) -> bytes:
        echo, unit_mm = self._look(number, _SHORT_RANGE_COUNTS), self._settings["UNIT"]
        z_mm = 1000 * echo.distance_m / a010.MaixSenseA010.lens.ray_lengths()
        steps = np.rint(z_mm / unit_mm if unit_mm else a010.STEPS_PER_ROOT_MM * np.sqrt(z_mm))
        steps[(echo.amplitude < _SHORT_RANGE_MIN_AMPLITUDE) | (steps > 255)] = 255
        steps[echo.amplitude > FULL_SCALE] = 0
        status = struct.pack("<9xBBHBB", *steps.shape, number % a010.FRAME_NUMBERS, 1, 0xFF)
        body = a010.HEADER + status + steps.astype(np.uint8).tobytes()
        return body + bytes([a010.checksum(body), a010.TAIL])


FIRMWARE: dict[str, type[Firmware]] = {
    "tofcam635": TofCamFirmware,
    "cyglidar_d2": D2Firmware,
    "maixsense_a010": A010Firmware,
}
