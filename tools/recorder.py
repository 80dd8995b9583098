"""Saves several sensors to one recording, each read on a thread of its own."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

from edge.unit.service import READ_TIMEOUT_S, SILENCE_IS_A_FAULT_S
from hal.errors import ReadTimeoutError
from hal.frames import Sensor, SensorKind
from hal.recording import RecordingWriter

log = logging.getLogger("hal.recording")


def record_sensors(
    sensors: Mapping[SensorKind, Sensor[Any]],
    writer: RecordingWriter,
    seconds: float,
    stop: threading.Event,
) -> dict[SensorKind, tuple[int, int]]:
    """Until `stop`, or until each sensor has ended or had its time. Closes the sensors.

    Gives each sensor's frames saved and dropped.
    """
    saved, spanned = Counter[SensorKind](), Counter[SensorKind]()
    writing, failed = threading.Lock(), threading.Event()

    def copy(kind: SensorKind) -> None:
        first, give_up_s = None, time.monotonic() + seconds + SILENCE_IS_A_FAULT_S
        heard_s, warned = time.monotonic(), False
        with closing(sensors[kind]) as sensor:
            while not (stop.is_set() or failed.is_set()):
                try:
                    frame = sensor.read(READ_TIMEOUT_S)
                except ReadTimeoutError as error:
                    if not warned and time.monotonic() - heard_s > SILENCE_IS_A_FAULT_S:
                        warned = True
                        log.warning("sensor fault: %s", error)
                    if time.monotonic() > give_up_s:
                        return
                    continue
                if frame is None:
                    return
                first = first or frame
                if frame.time_s - first.time_s >= seconds:
                    return
                with writing:
                    writer.write(kind, frame)
                saved[kind] += 1
                spanned[kind] = frame.sequence - first.sequence + 1
                heard_s, warned = time.monotonic(), False

    with ThreadPoolExecutor(len(sensors)) as pool:
        copies = [pool.submit(copy, kind) for kind in sensors]
        wait(copies, return_when=FIRST_EXCEPTION)
        failed.set()
    for done in copies:
        done.result()
    return {kind: (saved[kind], max(spanned[kind] - saved[kind], 0)) for kind in sensors}
