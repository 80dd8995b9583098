"""FFmpeg's real client against a small RTSP server on loopback (RFC 2326, RFC 6184)."""

import base64
import itertools
import logging
import socket
import socketserver
import struct
import threading
import time

import av
import numpy as np
import pytest

from hal.camera import open_camera, rtsp
from hal.errors import DeviceError, ReadTimeoutError

PASSWORD = "s3cr@t/word"
QUOTED_PASSWORD = "s3cr%40t%2Fword"
DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=door\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)


@pytest.fixture(scope="module")
def pictures():
    """Ten green H.264 pictures, each a list of NAL units; the first is a key frame."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 128, 96, "yuv420p"
    encoder.options, encoder.thread_count, encoder.framerate = {"tune": "zerolatency"}, 1, 25
    packets = []
    for index in range(10):
        image = np.full((96, 128, 3), (10 * index, 200, 0), np.uint8)
        packets += encoder.encode(av.VideoFrame.from_ndarray(image, "bgr24"))
    return [[unit.rstrip(b"\0") for unit in bytes(p).split(b"\0\0\1")[1:]] for p in packets]


class Session(socketserver.StreamRequestHandler):
    def handle(self):
        credentials = "Basic " + base64.b64encode(f"door:{PASSWORD}".encode()).decode()
        while request := self.rfile.readline().split():
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            headers = dict(line.split(": ", 1) for line in lines)
            if headers.get("Authorization") != credentials:
                self.reply(headers, "401 Unauthorized", 'WWW-Authenticate: Basic realm="door"')
            elif request[0] == b"DESCRIBE":
                self.reply(headers, "200 OK", "Content-Type: application/sdp", DESCRIPTION)
            elif request[0] == b"SETUP":
                self.server.transports.append(headers["Transport"])
                self.reply(headers, "200 OK", f"Transport: {headers['Transport']}\r\nSession: 1")
            else:
                self.reply(headers, "200 OK", "Session: 1")
                if request[0] == b"PLAY":
                    return self.play()
        return None

    def reply(self, request, status, headers, body=""):
        head = f"RTSP/1.0 {status}\r\nCSeq: {request['CSeq']}\r\n{headers}\r\n"
        self.wfile.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def play(self):
        numbers, started_s = itertools.count(), time.monotonic()
        for index in range(1500):
            time.sleep(max(0, started_s + index / 25 - time.monotonic()))
            if self.server.state == "silent":
                self.rfile.read()
            if self.server.state != "playing":
                return
            units = self.server.pictures[(index + 7) % 10]  # a viewer joins between key frames
            for unit in units:
                marker = 0x80 * (unit is units[-1])
                rtp = struct.pack(">BBHII", 0x80, 96 | marker, next(numbers), 3600 * index, 1)
                try:
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp + unit)) + rtp + unit)
                except ConnectionError:
                    return


@pytest.fixture
def server(pictures):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session) as server:
        server.daemon_threads = True
        server.pictures, server.transports, server.state = pictures, [], "playing"
        server.host = f"127.0.0.1:{server.server_address[1]}"
        server.url = f"rtsp://door:{QUOTED_PASSWORD}@{server.host}/main"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.state = "off"
        server.shutdown()


def test_frames_come_over_tcp_scaled_and_on_the_monotonic_clock(server):
    started_s = time.monotonic()
    with open_camera(server.url, width_px=64, height_px=48) as camera:
        frames = [camera.read(30) for _ in range(8)]
    assert np.all(np.diff([started_s, *(frame.time_s for frame in frames), time.monotonic()]) > 0)
    assert np.all(np.diff([frame.sequence for frame in frames]) > 0)
    assert frames[-1].image.shape == (48, 64, 3)
    assert frames[-1].image[20, 20, 1:].tolist() == pytest.approx([200, 0], abs=8)
    assert server.transports[0].startswith("RTP/AVP/TCP")


@pytest.mark.parametrize("failure", ["off", "silent"])
def test_a_stream_that_ends_or_falls_silent_is_reopened(server, next_fault, monkeypatch, failure):
    monkeypatch.setattr(rtsp, "READ_TIMEOUT_S", 0.5)
    with open_camera(server.url) as camera:
        before = camera.read(30)
        server.state = failure
        assert next_fault(camera).startswith("lost: the camera")
        server.state = "playing"
        after = camera.read(30)
        assert after.sequence > before.sequence
        assert after.time_s > before.time_s
        assert camera.counters.reopens >= 1


def test_a_server_that_never_answers_times_out(next_fault, monkeypatch):
    monkeypatch.setattr(rtsp, "OPEN_TIMEOUT_S", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        open_camera(f"rtsp://127.0.0.1:{mute.getsockname()[1]}/") as camera,
    ):
        assert next_fault(camera).startswith("unavailable: the camera did not answer in time")


def test_a_refused_password_is_named_but_never_shown(server, next_fault, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    with open_camera(f"rtsp://door:hunter@2@{server.host}/password=hunter?p=hunter") as camera:
        assert "refused the user name or password" in next_fault(camera)
        with pytest.raises(ReadTimeoutError, match=f"^rtsp://{server.host}: ") as caught:
            camera.read(0)
    assert server.host in caplog.text
    assert "hunter" not in f"{caught.value} {caplog.text} {capfd.readouterr()}"


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://door:hunter/2@127.0.0.1/main",
        "rtsp://door:12#hunter@127.0.0.1/main",
        "rtsp://door:[hunter@127.0.0.1/main",
        "rtsp://door:hunter@/main",
        "rtsp://door:hunter",
        "http://door:hunter@127.0.0.1/main",
    ],
)
def test_an_unusable_address_is_refused_without_being_quoted(url):
    with pytest.raises(DeviceError, match="rtsp://") as caught:
        rtsp.StreamAddress(url)
    assert "hunter" not in str(caught.value)


def test_frames_keep_their_spacing_when_the_network_bunches_them():
    clock = rtsp.StreamClock()
    arrivals_s = [100.0, 100.04, 100.2, 100.2, 100.2, 100.201, 100.24]
    times_s = [clock.capture_time_s(i / 25, now_s) for i, now_s in enumerate(arrivals_s)]
    assert np.diff(times_s) == pytest.approx(0.04, abs=0.002)
    with pytest.raises(DeviceError, match="behind"):
        clock.capture_time_s(7 / 25, 103.0)
