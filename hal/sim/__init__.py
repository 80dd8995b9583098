"""A simulated doorway. Everything is seeded, so the same call gives the same frames.

for frame in film_walk(person=3, walk=2, view="side"): ...

scene = Scene([walker(1), walker(2, start_s=1.5, stop=Stop(3.0, 5.0)), moving_box(start_s=9)])
camera = SimulatedCamera(scene, "head_on", flaws=CameraFlaws(shake_px=0.7))
camera.truth(frame.sequence).mask

for frame in SimulatedLidar(Scene([walker(3)]), "tofcam635", serial=True): ...
"""

from hal.sim.actors import APPROACH, LEAVE, Actor, Route, moving_box, played, walker
from hal.sim.camera import CameraFlaws, SimulatedCamera, film_walk
from hal.sim.gait import Stop
from hal.sim.geometry import HEAD_ON, SIDE, Viewpoint
from hal.sim.lidar import SimulatedLidar
from hal.sim.people import BLACK_OUTFIT, Outfit, Person
from hal.sim.scene import Scene, Truth

__all__ = [
    "APPROACH",
    "BLACK_OUTFIT",
    "HEAD_ON",
    "LEAVE",
    "SIDE",
    "Actor",
    "CameraFlaws",
    "Outfit",
    "Person",
    "Route",
    "Scene",
    "SimulatedCamera",
    "SimulatedLidar",
    "Stop",
    "Truth",
    "Viewpoint",
    "film_walk",
    "moving_box",
    "played",
    "walker",
]
