"""Saves several sensors to one recording, each read on a thread of its own."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from typing import Any

from edge.unit.watching import READ_TIMEOUT_S, SILENCE_IS_A_FAULT_S
from hal.errors import ReadTimeoutError
from hal.frames import Sensor, SensorKind
from hal.live import LiveSensor
from hal.recording import RecordingWriter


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
    failed, began_s = threading.Event(), time.monotonic()
    live = [kind for kind, sensor in sensors.items() if isinstance(sensor, LiveSensor)]

    def copy(kind: SensorKind) -> None:
        # A video file counts from 0, and live sensors from the board's start.
        offset_s = began_s if live and kind not in live else 0.0
        first = None
        with closing(sensors[kind]) as sensor:
            while not (stop.is_set() or failed.is_set()):
                try:
                    frame = sensor.read(READ_TIMEOUT_S)
                except ReadTimeoutError:  # the sensor logs its own faults
                    if time.monotonic() - began_s > seconds + SILENCE_IS_A_FAULT_S:
                        return
                    continue
                if frame is None:
                    return
                first = first or frame
                if frame.time_s - first.time_s >= seconds:
                    return
                writer.write(kind, replace(frame, time_s=frame.time_s + offset_s))
                saved[kind] += 1
                spanned[kind] = frame.sequence - first.sequence + 1

    with ThreadPoolExecutor(len(sensors)) as pool:
        copies = [pool.submit(copy, kind) for kind in sensors]
        wait(copies, return_when=FIRST_EXCEPTION)
        failed.set()
    for done in copies:
        done.result()
    return {kind: (saved[kind], max(spanned[kind] - saved[kind], 0)) for kind in sensors}
