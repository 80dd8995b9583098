"""Two ways to reach a time in a file without decoding what comes before it.

Each gives the packets from a key frame on, or none where it does not suit the file.
"""

from collections.abc import Iterable
from itertools import chain

import av
from av.container import InputContainer

Packets = Iterable["av.Packet[av.VideoStream]"]

_INDEXED_FORMATS = ("asf", "avi", "flv", "matroska", "mov", "mxf", "nut")
_REORDER_MARGIN_S = 0.5  # an index lists decoding times, which B-frames put before display times


def jump_to_key_frame(container: InputContainer, stream: av.VideoStream, time_s: float) -> Packets:
    """Through the index. In other formats the clock may restart, so a stamp is ambiguous."""
    if container.format.name.partition(",")[0] not in _INDEXED_FORMATS:
        return ()
    try:
        container.seek(int((time_s - _REORDER_MARGIN_S) / (stream.time_base or 1)), stream=stream)
    except (av.FFmpegError, OverflowError):
        return ()
    return container.demux(stream)


def skim_to_key_frame(container: InputContainer, stream: av.VideoStream, time_s: float) -> Packets:
    """By reading packets from the start, for as long as their clock runs forwards."""
    target = time_s / (stream.time_base or 1)
    packets = container.demux(stream)
    since_key_frame: list[av.Packet[av.VideoStream]] = []
    latest = -float("inf")
    for packet in packets:
        if packet.is_keyframe and packet.pts is not None and packet.pts <= target:
            since_key_frame.clear()
        since_key_frame.append(packet)
        if packet.dts is not None:
            if packet.dts < latest:
                return ()
            latest = packet.dts
        if latest > target or not packet.size:
            break
    return chain(since_key_frame, packets)
