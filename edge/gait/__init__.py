"""Observations of a walk in, templates out. No I/O."""
