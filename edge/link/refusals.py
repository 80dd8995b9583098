"""Counts and logs what a matcher refuses."""

import logging
import time
from collections import Counter

from edge.link.messages import LinkError, Refusal

REPEAT_WARNING_S = 60.0
MAX_WARNINGS = 100  # in each REPEAT_WARNING_S

log = logging.getLogger(__name__)


class Refusals:
    """Units retry for ever, and must not fill the disk with the same line."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._warned: set[str] = set()
        self._warned_since_s = time.monotonic()

    def of(self, error: BaseException) -> Refusal:
        reason = error.reason if isinstance(error, LinkError) else "matcher_fault"
        self._counts[reason] += 1
        if time.monotonic() - self._warned_since_s > REPEAT_WARNING_S:
            self._warned, self._warned_since_s = set(), time.monotonic()
        if str(error) not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(str(error))
            log.warning("%s: %s", reason, error)
        return Refusal(reason)
