"""The three codecs against published byte examples, and against frames built here by hand."""

import struct

import numpy as np
import pytest

from hal.lidar import cyglidar_d2 as d2
from hal.lidar import maixsense_a010 as a010
from hal.lidar import tofcam635 as tofcam
from hal.lidar.driver import FrameDecoder
from hal.lidar.framing import PacketReader
from hal.sim import Scene, SimulatedLidar

wire = bytes.fromhex


def decode(part, data):
    return FrameDecoder(part, 0).frames(PacketReader(part.framing).feed(data))


@pytest.mark.parametrize(
    ("code", "parameters", "crc"),
    [
        (0x4A, b"", "1F F8 6E 87"),
        (0x49, b"", "8A 3C 6E 7E"),
        (0x29, b"", "E7 C8 28 2A"),
        (0x22, b"", "E9 DF E8 9E"),
        (0x22, b"\2", "87 52 94 75"),
        (0x28, b"", "F9 7F 68 81"),
    ],
)
def test_tofcam_commands(code, parameters, crc):
    expected = bytes([0xF5, code]) + parameters.ljust(8, b"\0") + wire(crc)
    assert tofcam.command(code, parameters) == expected


@pytest.mark.parametrize(
    ("code", "reply"),
    [
        (0x4A, "FA FC 02 00 47 13 54 1E 4C 14"),
        (0x49, "FA FE 04 00 0E 00 01 00 E6 C5 85 A0"),
        (0x28, "FA 00 00 00 BC 7D 6A 77"),
        (0x7F, "FA 01 00 00 DA D7 6A 85"),
    ],
)
def test_tofcam_replies_are_sent_and_read_as_published(code, reply):
    assert SimulatedLidar(Scene()).power_on().receive(tofcam.command(code), 0) == wire(reply)
    packets = PacketReader(tofcam.TofCam635.framing).feed(wire(reply))
    assert [packet.data for packet in packets] == [wire(reply)]


def test_the_tofcam_crc_equals_its_bit_by_bit_definition():
    data, register = np.random.default_rng(0).bytes(700), 0xFFFFFFFF
    for byte in data:
        register ^= byte
        for _ in range(32):
            register = (register << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 if register >> 31 else 0)
    assert tofcam.crc(data) == struct.pack("<I", register)


def test_a_tofcam_frame():
    pixels = np.full((60, 160, 2), (0xC000 | 2000, 724), "<u2")
    pixels[0, :5] = (16001, 20), (16003, 16003), (7501, 100), (0, 100), (2000, 2897)
    body = wire("FA 05 50 96") + bytes(80) + pixels.tobytes()
    (frame,) = decode(tofcam.TofCam635(), body + tofcam.crc(body))
    assert len(body) + 4 == 38_488
    assert np.flatnonzero(~frame.valid).tolist() == [0, 1, 2, 3, 4]
    assert np.linalg.norm(frame.points_m()[frame.valid], axis=1) == pytest.approx(2, abs=1e-5)
    assert frame.range_m[30, 159] == pytest.approx(2 * np.cos(np.radians(25.1)), abs=0.002)
    assert frame.intensity[0, [1, 4, 5]].tolist() == [1, 0, 0.25]


@pytest.mark.parametrize(
    "whole",
    [
        "5A 77 FF 02 00 10 00 12",
        "5A 77 FF 02 00 08 00 0A",
        "5A 77 FF 02 00 02 00 00",
        "5A 77 FF 02 00 15 01 16",
        "5A 77 FF 02 00 0F 00 0D",
        "5A 77 FF 03 00 0C 70 57 28",
    ],
)
def test_d2_commands(whole):
    assert d2.packet(wire(whole)[5:-1]) == wire(whole)


def test_a_d2_frame():
    payload = wire("88 0000 0028") + wire("FF 1F F3 00 00") + wire("12 34 56 33 FF") * 4799
    (frame,) = decode(d2.CygLidarD2(), d2.packet(payload))
    along_ray_mm = 1000 * np.linalg.norm(frame.points_m(), axis=2)
    assert len(payload) == 24_005
    assert np.flatnonzero(~frame.valid).tolist() == [0, 1]
    assert along_ray_mm[7, 2:4] == pytest.approx([0x123, 0x456])
    assert frame.intensity[0, :4] == pytest.approx([0, 1, 0.2, 1])
    assert not decode(d2.CygLidarD2(), d2.packet(payload[:-5]))


def a010_frame(number, tail="DD"):
    head = wire("00 FF 20 27 FF 00 20 21 00000000 00 00 64 64") + struct.pack("<H", number)
    body = head + wire("01 FF") + bytes([0, 255, 51]) + bytes([204]) * 9997
    return body + bytes([sum(body) & 255]) + wire(tail)


def test_a010_frames_and_their_wrapping_numbers():
    stream = a010_frame(4094) + b"OK\r\n" + a010_frame(4095, tail="00") + a010_frame(2)
    first, second = decode(a010.MaixSenseA010(), stream)
    assert len(a010_frame(0)) == 10_022
    assert np.flatnonzero(~first.valid).tolist() == [0, 1]
    assert first.range_m[0, 2:4] == pytest.approx([0.1, 1.6])
    assert first.intensity is None
    assert (first.sequence, second.sequence) == (0, 4)
