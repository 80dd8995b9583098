"""Where a site's files are. A unit uses this without loading the database layer."""

import os
from pathlib import Path

import platformdirs

from edge.link.keys import KeyPair, load_or_create
from hal.errors import InputError


class SiteFolder:
    """Made on first use, for its owner alone."""

    def __init__(self, path: Path | None = None) -> None:
        chosen = path or os.environ.get("STRIDEGATE_SITE")
        default = platformdirs.user_data_path("stridegate") / "site"
        self.path = Path(chosen or default).expanduser().absolute()
        self.database = self.path / "site.db"
        self.unit_settings = self.path / "unit.toml"
        self.log_reserve = self.path / "log.reserve"
        self.unit_copy = self.path / "copy.db"
        self.unit_queue = self.path / "events.queue"
        elsewhere = os.environ.get("STRIDEGATE_DATA_KEY")
        self.data_key = Path(elsewhere).expanduser() if elsewhere else self.path / "data.key"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(self.path, f"cannot be the site folder: {error.strerror}") from error

    def matcher_keys(self) -> KeyPair:
        return load_or_create(self.path / "matcher.key")

    def unit_keys(self) -> KeyPair:
        return load_or_create(self.path / "unit.key")
