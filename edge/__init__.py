"""Everything between a sensor's frame and a verdict."""
