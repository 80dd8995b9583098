"""Lossless recordings of any named sensors, in MCAP files."""

from hal.recording.reader import RecordedSensor, Recording, salvage_recording
from hal.recording.writer import RecordingWriter

RECORDING_SUFFIX = ".mcap"

__all__ = [
    "RECORDING_SUFFIX",
    "RecordedSensor",
    "Recording",
    "RecordingWriter",
    "salvage_recording",
]
