"""The calls of picamera2 0.3.38 that the CSI driver makes, with their checks and conventions.

The file that STAND_IN_STATE names holds "working", "hung" or "crash".
"""

import os
import time
from pathlib import Path

import numpy as np

STATE = Path(os.environ["STAND_IN_STATE"])
RED = {"RGB888": (0, 0, 255), "BGR888": (255, 0, 0), "XBGR8888": (255, 0, 0, 255)}


class CompletedRequest:
    def __init__(self, camera):
        self.camera = camera
        self.time_ns = time.monotonic_ns() - 5_000_000

    def make_array(self, name):
        stream = self.camera.config[name]
        width, height = stream["size"]
        colour = RED[stream["format"]]
        image = np.full((height, width, len(colour)), colour, np.uint8)
        image[0, :8, 0] = list(self.time_ns.to_bytes(8))
        return image

    def get_metadata(self):
        return {"SensorTimestamp": self.time_ns, "ExposureTime": 5000}

    def release(self):
        self.camera.free_buffers += 1


class Picamera2:
    def __init__(self, camera_num=0):
        if camera_num >= 1:
            raise RuntimeError(f"No camera number {camera_num} found")
        print("libcamera and its plug-ins may print")
        STATE.with_name(f"pid-{os.getpid()}").touch()
        self.sensor_resolution = (3280, 2464)
        self.started = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.started = False

    def create_video_configuration(self, main, raw, controls, buffer_count=6, queue=True):
        for key in {*main, *raw} - {"format", "size", "stride", "preserve_ar"}:
            raise ValueError(f"Bad key {key!r}")
        return {
            "main": {"format": "XBGR8888", "size": (1280, 720)} | main,
            "controls": {"FrameDurationLimits": (33333, 33333)} | controls,
            "buffer_count": buffer_count,
        }

    def configure(self, camera_config):
        self.config, self.free_buffers = camera_config, camera_config["buffer_count"]

    def start(self):
        self.started = True

    def capture_request(self):
        time.sleep(self.config["controls"]["FrameDurationLimits"][0] / 1e6)
        if STATE.read_text() == "crash":
            os._exit(1)
        if STATE.read_text() == "hung" or not (self.started and self.free_buffers):
            time.sleep(600)
        self.free_buffers -= 1
        return CompletedRequest(self)
