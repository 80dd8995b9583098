"""Raspberry Pi CSI cameras, through picamera2 in a child process.

picamera2 comes from apt, to match libcamera, and does not import beside a newer numpy from pip.
"""

import os
import socket
import subprocess
import time

import numpy as np

from hal.camera import csi_child
from hal.camera.checks import FrameNumbering, capture_time_s
from hal.camera.sizes import CaptureMode
from hal.errors import DeviceError
from hal.frames import Frame

SYSTEM_PYTHON = "/usr/bin/python3"
START_TIMEOUT_S = 14.0  # importing picamera2 from a cold SD card is slow
READ_TIMEOUT_S = 2.5


class CsiCamera:
    """One connection, which is one child process."""

    def __init__(self, number: int, mode: CaptureMode) -> None:
        arguments = (number, mode.width_px, mode.height_px, mode.rate_hz)
        self._socket, theirs = socket.socketpair()
        with theirs:
            try:
                # -I keeps PYTHONPATH and the user's pip packages, with their numpy, out of it.
                self._child = subprocess.Popen(
                    [SYSTEM_PYTHON, "-I", csi_child.__file__, *map(str, arguments)],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    env={"LIBCAMERA_LOG_LEVELS": "*:WARN", **os.environ},
                    start_new_session=True,  # Ctrl-C is for the parent, which then ends it
                )
            except OSError as error:
                self._socket.close()
                raise DeviceError(f"cannot run {SYSTEM_PYTHON}: {error.strerror}") from None
        self._incoming = self._socket.makefile("rb")
        self._numbering = FrameNumbering()
        try:
            self._socket.settimeout(START_TIMEOUT_S)
            self.read()  # shows that the camera started
            self._socket.settimeout(READ_TIMEOUT_S)
        except DeviceError:
            self.close()
            raise

    def read(self) -> Frame:
        time_ns, rows, columns = csi_child.HEADER.unpack(self._receive(csi_child.HEADER.size))
        if rows == 0:
            raise DeviceError(self._incoming.readline().decode().strip())
        image = np.frombuffer(self._receive(rows * columns * 3), np.uint8)
        time_s = capture_time_s(time_ns / 1e9, time.monotonic())
        return Frame(self._numbering.next(time_s), time_s, image.reshape(rows, columns, 3))

    def close(self) -> None:
        self._child.kill()
        self._incoming.close()
        self._socket.close()
        self._child.wait()

    def _receive(self, count: int) -> bytearray:
        content = bytearray(count)
        try:
            if self._incoming.readinto(content) == count:
                return content
        except TimeoutError:
            raise DeviceError("the camera gave no picture; check its ribbon cable") from None
        raise DeviceError("picamera2 ended unexpectedly")
