"""What every request shares."""

from collections.abc import Callable
from dataclasses import dataclass, field

from flask import current_app

from edge.site.store import Site
from tools.console.background import CurveCache, DoorEnrolments
from tools.console.reading import Reading


@dataclass(frozen=True)
class Console:
    site: Site
    matcher: Callable[[], Reading]
    enrolments: DoorEnrolments
    curves: CurveCache
    scrapers: set[bytes] = field(default_factory=set)  # digests of tokens that read the metrics


def console() -> Console:
    shared: Console = current_app.extensions["console"]
    return shared


def site() -> Site:
    return console().site
