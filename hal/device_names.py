"""Names for devices that outlast an unplug."""

from pathlib import Path


def stable_name(node: str, by_id: Path) -> Path:
    """The link in `by_id` to a node such as /dev/ttyUSB0, whose number may change; else `node`."""
    return next(
        (link for link in sorted(by_id.glob("*")) if link.resolve() == Path(node)), Path(node)
    )
