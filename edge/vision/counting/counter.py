"""Follows people across the plan, and counts each as they leave it."""

import math
from collections import deque
from statistics import median
from typing import Literal

from board import Overhead
from edge.vision.counting.bodies import Body, find_bodies
from edge.vision.counting.plan import plan_of
from hal.lidar.frame import RangeFrame

Direction = Literal["in", "out"]

_LOST_S = 0.3
_GATE_M = 0.3  # from where a person was expected
_FIRST_STEP_WEIGHT = 0.7  # along the way in, while the speed is unknown
_LEAST_FRAMES, _REMEMBERED_FRAMES = 4, 200
_HEAD_M = (1.45, 1.98)  # higher still is the top of the leaf
_HEAD_TRAVEL_M = 0.25
# Lower down are children and seated people, but also hands and loads. Those show only briefly,
# or are larger than anybody so short.
_LOW_TRAVEL_M = 0.8
_LOW_MOST_AREA_M2 = 0.06


class _Track:
    def __init__(self, body: Body, time_s: float) -> None:
        self.last_s = time_s
        self._start_m = body.along_m
        self._bodies = deque([body], _REMEMBERED_FRAMES)
        self._speed_m_per_s: float | None = None  # inwards

    def miss_m(self, body: Body, time_s: float) -> float:
        last = self._bodies[-1]
        ahead_m = body.along_m - last.along_m
        if self._speed_m_per_s is None:
            ahead_m *= _FIRST_STEP_WEIGHT
        else:
            ahead_m -= self._speed_m_per_s * (time_s - self.last_s)
        return math.hypot(ahead_m, body.across_m - last.across_m)

    def extend(self, body: Body, time_s: float) -> None:
        speed = (body.along_m - self._bodies[-1].along_m) / (time_s - self.last_s)
        before = speed if self._speed_m_per_s is None else self._speed_m_per_s
        self._speed_m_per_s, self.last_s = (before + speed) / 2, time_s
        self._bodies.append(body)

    def crossing(self) -> Direction | None:
        end_m = self._bodies[-1].along_m
        if self._start_m * end_m > 0 or not self._is_person(abs(end_m - self._start_m)):
            return None
        return "in" if end_m > self._start_m else "out"

    def _is_person(self, travel_m: float) -> bool:
        top_m = median(body.top_m for body in self._bodies)
        if len(self._bodies) < _LEAST_FRAMES or top_m > _HEAD_M[1]:
            return False
        if top_m >= _HEAD_M[0]:
            return travel_m >= _HEAD_TRAVEL_M
        area_m2 = max(body.area_m2 for body in self._bodies)
        return travel_m >= _LOW_TRAVEL_M and area_m2 <= _LOW_MOST_AREA_M2


class ThresholdCounter:
    """Only where a person came from and where they left count, so turning back is no crossing."""

    def __init__(self, mounting: Overhead) -> None:
        self._mounting = mounting
        self._tracks: list[_Track] = []
        self._last_s = -math.inf

    def feed(self, frame: RangeFrame) -> list[Direction]:
        """The crossings of those who have just left the view."""
        if frame.time_s == self._last_s:  # two frames that came in one read
            return []
        now_s = self._last_s = frame.time_s
        lost = [track for track in self._tracks if abs(now_s - track.last_s) > _LOST_S]
        self._tracks = [track for track in self._tracks if track not in lost]
        bodies = find_bodies(plan_of(frame, self._mounting))
        pairs = [(one.miss_m(body, now_s), one, body) for one in self._tracks for body in bodies]
        for miss_m, track, body in sorted(pairs, key=lambda pair: pair[0]):
            if miss_m < _GATE_M and track.last_s != now_s and body in bodies:
                track.extend(body, now_s)
                bodies.remove(body)
        self._tracks += [_Track(body, now_s) for body in bodies]
        return [direction for track in lost if (direction := track.crossing())]
