"""Opens a video file for FFmpeg, or says in one line why it cannot be used."""

import stat
from os import PathLike
from pathlib import Path

import av
from av.container import InputContainer

from hal.camera.sizes import DECODER_OPTIONS, MAX_SOURCE_PIXELS
from hal.camera.truncation import missing_bytes
from hal.errors import InputError

# Formats that hold their own pictures. Playlists (hls, concat, dash, sdp) name other files and
# hosts, and FFmpeg would render a text file as a film.
_FORMATS = (
    "asf,avi,dhav,dv,flv,gif,h263,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,"
    "mpegvideo,mpjpeg,mxf,nut,obu,ogg,yuv4mpegpipe"
)


def open_video(path: str | PathLike[str]) -> tuple[InputContainer, av.VideoStream]:
    """The open container, which the caller closes, and its main video stream."""
    container = _open_container(path)
    try:
        return container, _main_stream(path, container)
    except InputError:
        container.close()
        raise


def _open_container(path: str | PathLike[str]) -> InputContainer:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or pipe"
            raise InputError(path, f"is {kind}, not a video file")
        if status.st_size == 0:
            raise InputError(path, "the file is empty")
        with Path(path).open("rb") as file:
            if missing := missing_bytes(file):
                raise InputError(path, f"the video is truncated: at least {missing} bytes missing")
            # FFmpeg gets a descriptor, which it duplicates, and never sees the name.
            return av.open(
                "fd:",
                options=DECODER_OPTIONS,
                container_options={
                    "fd": str(file.fileno()),
                    "protocol_whitelist": "fd",
                    "format_whitelist": _FORMATS,
                },
                metadata_errors="replace",
            )
    except av.FFmpegError:
        raise InputError(path, "not a video, or its header is damaged or truncated") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from None
    except ValueError:
        raise InputError(path, "not a possible file name") from None


def _main_stream(path: str | PathLike[str], container: InputContainer) -> av.VideoStream:
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise InputError(path, "holds no video")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise InputError(path, "the video's codec is not supported")
    stream = max(decodable, key=lambda stream: stream.width * stream.height)
    if stream.width * stream.height > MAX_SOURCE_PIXELS:
        raise InputError(
            path, f"{stream.width}x{stream.height} is over the limit of {MAX_SOURCE_PIXELS} pixels"
        )
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream
