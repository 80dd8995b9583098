"""What crosses the link. A message is one frame: a version byte, then MessagePack."""

from typing import Annotated, TypeVar

import msgspec

from edge.template import Template
from edge.verdict import Decision
from hal.errors import StridegateError

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 65_536
MAX_TEMPLATES = 16

Templates = Annotated[tuple[Template, ...], msgspec.Meta(max_length=MAX_TEMPLATES)]


class LinkError(StridegateError):
    """The link gave no answer. `reason` is a snake_case code."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Ping(msgspec.Struct, frozen=True, tag="ping"):
    """Shows that the matcher itself is answering; ZeroMQ's heartbeat shows only its library."""


class Identify(msgspec.Struct, frozen=True, tag="identify"):
    templates: Templates


class Verify(msgspec.Struct, frozen=True, tag="verify"):
    person: str
    templates: Templates


class Pong(msgspec.Struct, frozen=True, tag="pong"):
    pass


class Outcome(msgspec.Struct, frozen=True, tag="outcome"):
    """All that a unit learns: no scores, and nobody's name but the matched person's."""

    decision: Decision
    person: str | None
    reason: str


class OpenEnrolment(msgspec.Struct, frozen=True):
    id: int
    person: str


class Refusal(msgspec.Struct, frozen=True, tag="refusal"):
    reason: str


class Request(msgspec.Struct, frozen=True):
    id: int
    question: Ping | Identify | Verify


class Reply(msgspec.Struct, frozen=True):
    id: int | None  # None when the request could not be read
    answer: Pong | Outcome | Refusal


MessageT = TypeVar("MessageT", Request, Reply)


def encode(message: Request | Reply) -> bytes:
    return _within_limit(bytes([PROTOCOL_VERSION]) + msgspec.msgpack.encode(message))


def decode(parts: list[bytes], kind: type[MessageT]) -> MessageT:
    """Unknown fields are ignored, so a later release may add some within one version."""
    # ZeroMQ limits each part, not their sum, so only one part is allowed.
    if len(parts) != 1 or not parts[0]:
        raise LinkError("bad_message", "a message must be one part, and not empty")
    data = _within_limit(parts[0])
    if data[0] != PROTOCOL_VERSION:
        raise LinkError(
            "unsupported_version",
            f"the other end speaks link version {data[0]}, this end {PROTOCOL_VERSION}",
        )
    try:
        return msgspec.msgpack.decode(data[1:], type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise LinkError("bad_message", f"malformed message: {error}") from error


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_MESSAGE_BYTES:
        raise LinkError("message_too_large", f"a message is over {MAX_MESSAGE_BYTES} bytes")
    return data
