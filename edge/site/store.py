"""An open site: the one way in for the command line and the services."""

from pathlib import Path
from typing import Self

from edge.site.database import Database
from edge.site.folder import SiteFolder
from edge.site.gallery import Gallery
from edge.site.people import People
from edge.site.units import Units


class Site:
    """Any number of processes and threads may use one site at once."""

    def __init__(self, path: Path | None = None) -> None:
        self.folder = SiteFolder(path)
        self._database = Database(self.folder.database)
        self.gallery = Gallery(self._database)
        self.people = People(self._database, self.gallery)
        self.units = Units(self._database)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
