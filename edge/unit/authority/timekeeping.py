"""What time it is, and how old the unit's copy is, by clocks that may be wrong.

The site's word is carried forward on the kernel's boot clock, which nobody can set. Only after a
reboot is the unit's own wall clock needed.
"""

import time
from functools import cache
from pathlib import Path

import msgspec

from edge.site.clock import TOLERANCE_S


class Clocks(msgspec.Struct, frozen=True):
    boot: str  # differs at each boot
    boot_s: float
    wall_s: float


def read_clocks() -> Clocks:
    return Clocks(_boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME), time.time())


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()


class Mark(msgspec.Struct, frozen=True):
    """What was known at one moment."""

    clocks: Clocks
    time_s: float | None  # None if the site did not trust its own clock
    age_s: float = 0.0  # since the copy was last found to be current
    from_site: bool = True  # or else by way of the unit's wall clock

    def advanced(self, now: Clocks) -> "Mark | None":
        """The same as of `now`, or None if the time since cannot be known."""
        same_boot = now.boot == self.clocks.boot
        elapsed_s = now.boot_s - (self.clocks.boot_s if same_boot else 0.0)  # at least
        from_site = self.from_site and same_boot
        if not from_site:
            by_wall_s = now.wall_s - self.clocks.wall_s
            was_right = self.time_s and abs(self.clocks.wall_s - self.time_s) < TOLERANCE_S
            if not was_right or by_wall_s < max(0.0, elapsed_s) - TOLERANCE_S:
                return None
            elapsed_s = max(elapsed_s, by_wall_s)
        time_s = None if self.time_s is None else self.time_s + elapsed_s
        return Mark(now, time_s, self.age_s + elapsed_s, from_site)
