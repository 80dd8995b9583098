"""Counts people over a threshold, with a lidar that looks down from above the lintel.

counter = ThresholdCounter(shipped_profile("pi4").threshold)
for frame in lidar:
    for direction in counter.feed(frame): ...  # "in" or "out"

These lidars barely reach the floor from there, and a leaf changes the scene at every passage, so
no background is learnt: people are told from walls, leaves and loads by shape, in each frame.
"""

from edge.vision.counting.counter import Direction, ThresholdCounter

__all__ = ["Direction", "ThresholdCounter"]
