"""Times rivals on the same frames, on one thread."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")

_TURN_ITEMS = 10


@contextmanager
def one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


def cpu_ms_each(rivals: Sequence[Callable[[Item], object]], items: Iterable[Item]) -> list[float]:
    """Each rival's mean CPU time for an item. Making the items is not timed.

    They take short turns, so that a change in the machine's load falls on all alike.
    """
    totals_s, count, rest = [0.0] * len(rivals), 0, iter(items)
    with one_thread():
        while turn := list(islice(rest, _TURN_ITEMS)):
            count += len(turn)
            for index, rival in enumerate(rivals):
                start_s = time.thread_time()
                for item in turn:
                    rival(item)
                totals_s[index] += time.thread_time() - start_s
    return [1000 * total_s / count for total_s in totals_s]
