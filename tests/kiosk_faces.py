"""Face-sensor frames with the mesh of their one face."""

from functools import cache

from edge.vision.face_detector import FaceDetector
from edge.vision.face_mesh import FaceMesher
from hal.face_sensor import FaceFolder
from hal.sim.kiosk import SimulatedFaceSensor


@cache
def _networks():
    return FaceDetector(), FaceMesher()


def _meshed(frames):
    detector, mesher = _networks()
    meshed, mesh = [], None
    for frame in frames:
        mesh = mesh or mesher.fit(frame.image, detector.detect(frame.image)[0])
        mesh = mesher.fit(frame.image, mesh)
        meshed.append((frame, mesh.points_px))
    return meshed


@cache
def simulated(showing, rate_hz=15):
    return _meshed(SimulatedFaceSensor([showing], rate_hz))


@cache
def real(take):
    return _meshed(FaceFolder(take))
