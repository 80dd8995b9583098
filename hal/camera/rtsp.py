"""Network cameras: RTSP with the video on the same TCP connection, through FFmpeg."""

import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import av

from hal.camera.checks import FrameNumbering
from hal.camera.pictures import PictureConverter
from hal.camera.sizes import DECODER_OPTIONS
from hal.errors import DeviceError
from hal.frames import Frame

OPEN_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 2.5
MAX_LAG_S = 2.0

_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "protocol_whitelist": "tcp",
    # The description names the codec, so there is no need to gather seconds of video first.
    "probesize": "32",
    "fpsprobesize": "0",
}
_CLOCK_SLACK = 1.01  # how much slower than ours a camera's clock may run


class StreamAddress:
    """Prints as host and port alone: some makers put the password in the path or the query."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.strip().partition("://")
        if scheme.lower() != "rtsp":
            raise DeviceError(f"{scheme}://...: a network camera's address must start with rtsp://")
        self.url = f"rtsp://{rest}"
        try:
            parts = urlsplit(self.url)
            # A bare / ? or # in the password would make the user's name the host.
            usable = parts.hostname and parts.port != 0 and "@" not in rest[len(parts.netloc) :]
        except ValueError:
            usable = False
        if not usable or not rest.isprintable():
            raise DeviceError(
                "rtsp://...: expected rtsp://USER:PASSWORD@HOST:PORT/PATH, with any "
                "@ / ? # [ ] or % in the password, and any @ in the path, percent-encoded"
            )
        self._shown = f"rtsp://{parts.netloc.rpartition('@')[2]}"

    def __repr__(self) -> str:
        return self._shown


class StreamClock:
    """Puts a stream's stamps on the monotonic clock.

    Frames keep the spacing that the camera gave them, however the network bunches them, and none
    is dated after its arrival.
    """

    def __init__(self) -> None:
        self._stamp_s: float | None = None
        self._time_s = 0.0

    def capture_time_s(self, stamp_s: float | None, now_s: float) -> float:
        if stamp_s is None or self._stamp_s is None or stamp_s <= self._stamp_s:
            self._time_s = now_s
        else:
            self._time_s = min(now_s, self._time_s + (stamp_s - self._stamp_s) * _CLOCK_SLACK)
        self._stamp_s = stamp_s
        if now_s - self._time_s > MAX_LAG_S:
            raise DeviceError(f"the stream is over {MAX_LAG_S:g} s behind; choose a smaller one")
        return self._time_s


class RtspCamera:
    """One connection."""

    def __init__(self, address: StreamAddress, max_pixels: int) -> None:
        try:
            self._container = av.open(
                address.url,
                format="rtsp",
                options=DECODER_OPTIONS,
                container_options=_OPTIONS,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise _without_address(error) from None
        self._frames = self._receive(max_pixels)

    def read(self) -> Frame:
        try:
            return next(self._frames)
        except av.FFmpegError as error:
            raise _without_address(error) from None

    def close(self) -> None:
        self._container.close()

    def _receive(self, max_pixels: int) -> Iterator[Frame]:
        streams = self._container.streams.video
        if not streams or streams[0].codec_context is None:
            raise DeviceError("the stream holds no video in a supported codec")
        stream = streams[0]
        stream.codec_context.options = dict(DECODER_OPTIONS)
        clock, numbering, converter = StreamClock(), FrameNumbering(), None
        for packet in self._container.demux(stream):
            with suppress(av.InvalidDataError):  # usual until the first key frame
                for picture in packet.decode():
                    converter = converter or PictureConverter(picture, stream, max_pixels)
                    time_s = clock.capture_time_s(picture.time, time.monotonic())
                    yield Frame(
                        numbering.next(picture.time or 0.0), time_s, converter.convert(picture)
                    )
        raise DeviceError("the camera ended the stream")


def _without_address(error: av.FFmpegError) -> DeviceError:
    """PyAV's own message quotes the whole address."""
    if isinstance(error, av.HTTPUnauthorizedError):
        return DeviceError("the camera refused the user name or password")
    if isinstance(error, av.ExitError):
        return DeviceError("the camera did not answer in time")
    if isinstance(error, av.InvalidDataError):  # also FFmpeg's word for silence after connecting
        return DeviceError("the camera did not answer in time, or not in RTSP")
    return DeviceError(error.strerror)
