"""Faces: observations in, templates out. No I/O."""
