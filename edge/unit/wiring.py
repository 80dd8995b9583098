"""Builds a unit's camera and link from its settings."""

from edge.link.client import LinkClient
from edge.site.folder import SiteFolder
from edge.unit.camera_pipeline import DEFAULT_POSE_RUNS_PER_S, CameraPipeline
from edge.unit.service import Source
from edge.unit.settings import CameraSettings, MatcherSettings
from hal.camera import open_camera
from hal.errors import StridegateError
from hal.frames import Frame


def camera_source(source: str, settings: CameraSettings) -> Source[Frame]:
    pipeline = CameraPipeline(settings.pose_runs_per_s or DEFAULT_POSE_RUNS_PER_S)
    camera = open_camera(source, settings.width_px, settings.height_px, settings.rate_hz)
    return Source("camera", camera, pipeline)


def link_client(settings: MatcherSettings, folder: SiteFolder) -> LinkClient:
    if settings.key is None and not settings.address.is_loopback:
        raise StridegateError(
            f"the matcher at {settings.address} is on another machine, so set matcher.key to what "
            "`stridegate keys matcher` prints there"
        )
    matcher_key = settings.key or folder.matcher_keys().public
    return LinkClient(settings.address, folder.unit_keys(), matcher_key)
