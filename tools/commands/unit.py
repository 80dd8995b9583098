"""stridegate unit"""

from pathlib import Path
from typing import Annotated

import typer

from tools.options import JsonOption, PoseRunsOption, SiteOption, parsed
from tools.output import emit, verdict_in_words
from tools.stopping import stop_on_signals


def unit(
    config: Annotated[
        Path | None,
        typer.Option(metavar="TOML", help="Default: unit.toml in the site's folder, if it exists."),
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="/dev/v4l/by-id/..., rtsp://..., csi:0 or a video."),
    ] = None,
    matcher: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Default: 127.0.0.1:7420.")
    ] = None,
    pose_runs_per_s: PoseRunsOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch a camera, and print a verdict for each pass."""
    stop = stop_on_signals()

    from msgspec.structs import replace

    from edge.link.sockets import Address
    from edge.site.folder import SiteFolder
    from edge.unit.asker import PassVerdict
    from edge.unit.service import UnitService
    from edge.unit.settings import UnitSettings, read_settings
    from edge.unit.wiring import camera_source, link_client

    folder = SiteFolder(site)
    if config is None and folder.unit_settings.exists():
        config = folder.unit_settings
    settings = read_settings(config) if config else UnitSettings()
    link = settings.matcher
    if matcher is not None:
        link = replace(link, address=parsed(Address.parse, matcher, "--matcher"))
    optics = replace(
        settings.camera,
        source=camera or settings.camera.source,
        pose_runs_per_s=pose_runs_per_s or settings.camera.pose_runs_per_s,
    )
    if optics.source is None:
        raise typer.BadParameter("give --camera, or set camera.source in the configuration")

    def show(verdict: PassVerdict) -> None:
        words = verdict_in_words(verdict.decision, verdict.person, verdict.reason)
        emit(as_json, verdict, f"{verdict.sensor} track {verdict.track}: {words}")

    client = link_client(link, folder)
    UnitService([camera_source(optics.source, optics)], client, show, link.deadline_s).run(stop)
