"""Failures of operations on a site."""

from hal.errors import StridegateError


class SiteError(StridegateError):
    """An operation that the site refuses, or a database that cannot be used."""


class NotFoundError(SiteError):
    """No person or unit has that name."""
