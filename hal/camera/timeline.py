"""Gives decoded pictures times that always increase, whatever the file's stamps are like."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator

import av

TimedPicture = tuple[float, av.VideoFrame]

_REORDER_DEPTH = 4  # pictures; encoders put up to three B-frames in a row by default
_RESTART_PERIODS = 16  # a stamp further back than B-frames can explain begins a joined recording
_MIN_STEP_S = 0.001


def timed(
    pictures: Iterable[av.VideoFrame], period_s: float, reordered: bool
) -> Iterator[TimedPicture]:
    """Pairs each picture with its time on the stream's own clock.

    `period_s` stands in for missing stamps. `reordered` says that the codec uses B-frames.
    """
    previous_s = -float("inf")
    stamped = _continuous(pictures, period_s)
    for time_s, picture in _sorted_stamps(stamped, _REORDER_DEPTH if reordered else 0):
        previous_s = max(time_s, previous_s + _MIN_STEP_S)
        yield previous_s, picture


def _continuous(pictures: Iterable[av.VideoFrame], period_s: float) -> Iterator[TimedPicture]:
    """Fills in missing stamps, and carries on counting where the clock starts again."""
    latest_s: float | None = None
    offset_s = 0.0
    for picture in pictures:
        expected_s = 0.0 if latest_s is None else latest_s + period_s
        time_s = expected_s if picture.pts is None else picture.time + offset_s
        if latest_s is not None and time_s < latest_s - _RESTART_PERIODS * period_s:
            offset_s += expected_s - time_s
            time_s = expected_s
        latest_s = time_s if latest_s is None else max(latest_s, time_s)
        yield time_s, picture


def _sorted_stamps(stamped: Iterable[TimedPicture], depth: int) -> Iterator[TimedPicture]:
    """Pictures leave a decoder in display order, but AVI stamps them in storage order."""
    waiting: deque[av.VideoFrame] = deque()
    times_s: list[float] = []
    for time_s, picture in stamped:
        heapq.heappush(times_s, time_s)
        waiting.append(picture)
        if len(waiting) > depth:
            yield heapq.heappop(times_s), waiting.popleft()
    yield from zip(sorted(times_s), waiting, strict=True)
