"""stridegate unit"""

from typing import Annotated

import typer

from tools.options import JsonOption, PoseRunsOption, SiteOption, parsed
from tools.output import emit, verdict_in_words
from tools.sensor_options import CameraOption, ConfigOption, LidarOption, unit_settings
from tools.stopping import stop_on_signals


def unit(
    config: ConfigOption = None,
    camera: CameraOption = None,
    lidar: LidarOption = None,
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
    from edge.unit.wiring import link_client, open_sources

    folder = SiteFolder(site)
    settings = unit_settings(folder, config, camera, lidar, pose_runs_per_s)
    link = settings.matcher
    if matcher is not None:
        link = replace(link, address=parsed(Address.parse, matcher, "--matcher"))

    def show(verdict: PassVerdict) -> None:
        words = verdict_in_words(verdict.decision, verdict.person, verdict.reason)
        emit(as_json, verdict, f"{verdict.sensor} track {verdict.track}: {words}")

    client = link_client(link, folder)
    UnitService(open_sources(settings), client, show, link.deadline_s).run(stop)
