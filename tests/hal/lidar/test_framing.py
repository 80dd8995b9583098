"""Seeded damage to each model's byte stream."""

import tracemalloc

import numpy as np
import pytest

from hal.lidar.driver import MODELS, FrameDecoder
from hal.lidar.framing import PacketReader
from hal.sim import Scene, SimulatedLidar, walker


@pytest.fixture(scope="module", params=MODELS)
def stream(request):
    scene = Scene([walker(1, route=((0, 2.5), (0, 0)), start_s=0)])
    firmware = SimulatedLidar(scene, request.param).power_on()
    firmware.configure()
    return MODELS[request.param](), [firmware.frame(number) for number in range(8)]


def damaged(frame, rng):
    at = int(rng.integers(3, rng.choice([12, len(frame)])))  # the D2 does not check its byte 2
    match rng.integers(5):
        case 0:
            return frame[:at] + bytes([frame[at] ^ 1 << rng.integers(8)]) + frame[at + 1 :]
        case 1:
            return frame[: min(at, len(frame) - 8)]
        case 2:
            return frame[at:]
        case 3:
            return frame[:12] + frame[12 + int(rng.integers(8, 5000)) :]
    return rng.bytes(at)


def test_exactly_the_undamaged_frames_get_through_however_the_bytes_are_cut(stream):
    part, frames = stream
    for seed in range(150):
        rng = np.random.default_rng(seed)
        sent = [damaged(frame, rng) if rng.random() < 0.4 else frame for frame in frames[:-2]]
        data = b"".join(sent + frames[-2:])
        cuts = [0, *np.sort(rng.integers(len(data), size=30)), len(data)]
        reader = PacketReader(part.framing)
        packets = [p for i in range(31) for p in reader.feed(data[cuts[i] : cuts[i + 1]])]
        good = [frame for frame in frames if frame in data]
        assert [packet.data for packet in packets] == good, seed
        assert reader.counters.skipped_bytes == len(data) - sum(map(len, good))
        assert len(FrameDecoder(part).frames(packets)) == len(good)


def test_bytes_fed_one_at_a_time_give_the_frame_with_the_time_it_began(stream):
    part, frames = stream
    reader = PacketReader(part.framing)
    data = b"\1" * 100 + frames[0]
    (packet,) = [p for at in range(len(data)) for p in reader.feed(data[at : at + 1], at)]
    assert packet.data == frames[0]
    assert 100 <= packet.time_s <= 100 + part.framing.header_bytes


def test_noise_and_endless_headers_cost_bounded_memory(stream):
    part, frames = stream
    reader, rng = PacketReader(part.framing), np.random.default_rng(0)
    headers = frames[0][: part.framing.header_bytes] * 700
    tracemalloc.start()
    for _ in range(15):
        assert not reader.feed(headers)
    for _ in range(250):
        assert not reader.feed(rng.bytes(4096))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 10 * part.frame_bytes + 20_000
    assert reader.counters.failed_checks > 10_000
    assert [packet.data for packet in reader.feed(frames[0])] == [frames[0]]
