"""Work on a whole site: moving it, backing it up, restoring it and changing its keys."""
