"""Runs picamera2 and sends its frames to the socket on standard input.

This script runs under the system's Python, whose picamera2 is built against the system's numpy
and libcamera. It can import nothing of ours.

Arguments: camera number, width, height, rate in Hz.
"""

import os
import socket
import struct
import sys
import threading

HEADER = struct.Struct("<qII")
"""Capture time in ns, rows, columns; BGR pixels follow. With 0 rows, a line of error text does."""


def send_frames(parent: socket.socket, number: int, size: tuple[int, int], rate_hz: float) -> None:
    from picamera2 import Picamera2

    period_us = round(1e6 / rate_hz)
    with Picamera2(number) as camera:
        full_width, full_height = camera.sensor_resolution
        camera.configure(
            camera.create_video_configuration(
                main={"format": "RGB888", "size": size},  # B, G, R in memory
                # Left alone, the sensor's mode follows the small output, and such modes crop.
                raw={"size": (full_width // 2, full_height // 2)},
                controls={"FrameDurationLimits": (period_us, period_us)},
                queue=False,
            )
        )
        camera.start()
        while True:
            request = camera.capture_request()
            try:
                image = request.make_array("main")
                time_ns = request.get_metadata()["SensorTimestamp"]
            finally:
                request.release()
            parent.sendall(HEADER.pack(time_ns, *image.shape[:2]))
            parent.sendall(image)


def exit_with_parent(parent: socket.socket) -> None:
    """Frees the camera when the other end closes, even while a capture blocks."""
    try:
        parent.recv(1)
    finally:
        os._exit(0)


def main() -> None:
    parent = socket.socket(fileno=sys.stdin.fileno())
    threading.Thread(target=exit_with_parent, args=[parent], daemon=True).start()
    number, width, height = map(int, sys.argv[1:4])
    try:
        send_frames(parent, number, (width, height), float(sys.argv[4]))
    except ConnectionError:
        return
    except ImportError as error:
        cause = f"{error}; run `sudo apt install python3-picamera2`"
    except Exception as error:
        cause = str(error) or repr(error)
    parent.sendall(HEADER.pack(0, 0, 0) + " ".join(cause.split()).encode() + b"\n")


if __name__ == "__main__":
    main()
