"""The options that choose a unit's sensors, shared by the commands that open them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edge.site.folder import SiteFolder
    from edge.unit.settings import UnitSettings

ConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="TOML", help="Default: unit.toml in the site's folder, if it exists."),
]
CameraOption = Annotated[
    str | None,
    typer.Option(metavar="SOURCE", help="/dev/v4l/by-id/..., rtsp://..., csi:0 or a video."),
]
LidarOption = Annotated[
    str | None,
    typer.Option(metavar="MODEL:PORT", help="Such as tofcam635:/dev/serial/by-id/..."),
]


def unit_settings(
    folder: "SiteFolder",
    config: Path | None,
    camera: str | None,
    lidar: str | None,
    pose_runs_per_s: float | None = None,
    door_is_enough: bool = False,
) -> "UnitSettings":
    """The configuration file's settings, with the options laid over them."""
    import msgspec
    from msgspec.structs import replace

    from edge.unit.settings import LidarSettings, UnitSettings, read_settings
    from hal.lidar import MODELS

    if config is None and folder.unit_settings.exists():
        config = folder.unit_settings
    settings = read_settings(config) if config else UnitSettings()
    optics, ranging = (
        replace(settings.camera, source=camera or settings.camera.source),
        settings.lidar,
    )
    if lidar is not None:
        model, _, port = lidar.partition(":")
        try:
            ranging = msgspec.convert({"model": model.lower(), "port": port}, LidarSettings)
        except msgspec.ValidationError:
            message = f"write MODEL:PORT, where MODEL is one of {', '.join(MODELS)}"
            raise typer.BadParameter(message, param_hint="--lidar") from None
    if pose_runs_per_s:
        optics = replace(optics, pose_runs_per_s=pose_runs_per_s)
        ranging = replace(ranging, pose_runs_per_s=pose_runs_per_s) if ranging else None
    if not (optics.source or ranging or settings.face or (door_is_enough and settings.board)):
        raise typer.BadParameter("give --camera or --lidar, or name a sensor in the configuration")
    return replace(settings, camera=optics, lidar=ranging)
