"""A simulated doorway, run through the real unit, link and matcher."""
