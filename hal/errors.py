"""The failures that an operator can act on. Each message is one line that names the cause."""

from os import PathLike


class StridegateError(Exception):
    """Base of every expected failure; the command line prints it without a traceback."""


class InputError(StridegateError):
    """A file that cannot be used."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class DeviceError(StridegateError):
    """A sensor that is missing, lost or misbehaving."""


class ReadTimeoutError(DeviceError):
    """No frame came before the deadline. The sensor may be read again."""
