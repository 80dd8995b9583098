"""Failures of operations on a site."""

from hal.errors import StridegateError


class SiteError(StridegateError):
    """An operation that the site refuses, or a database that cannot be used."""


class NotFoundError(SiteError):
    """No person, unit, door or group has that name."""


class DuplicateFaceError(SiteError):
    """The face is enrolled under another name."""
