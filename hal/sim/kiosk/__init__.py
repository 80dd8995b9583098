"""A simulated kiosk: a face, or a picture of one, in front of a 3D face sensor.

for frame in SimulatedFaceSensor([Showing(person=3, word="open")]): ...
SimulatedFaceSensor([Showing(1), Showing(2, medium=Medium.CURVED_PRINT)])
"""

from hal.sim.kiosk.sensor import SimulatedFaceSensor
from hal.sim.kiosk.showing import Medium, Showing

DISTINCT_PEOPLE = (6, 7, 8, 9, 12)
"""Painted faces often look alike to dlib's network. It tells these people apart."""

__all__ = ["DISTINCT_PEOPLE", "Medium", "Showing", "SimulatedFaceSensor"]
