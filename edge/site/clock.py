"""When a machine's wall clock can be believed."""

import time

EARLIEST_S = 1_767_225_600  # 1 January 2026: a board without a battery starts before this
TOLERANCE_S = 120  # a time server may step a clock back by a little


def wall_time_s(at_least_s: float) -> float | None:
    """None if the clock is behind a moment that is known to have passed."""
    now_s = time.time()
    return now_s if now_s >= max(EARLIEST_S, at_least_s - TOLERANCE_S) else None
