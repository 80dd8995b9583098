"""stridegate demo"""

from pathlib import Path
from typing import Annotated

import typer

from tools.options import JsonOption, SiteOption
from tools.output import emit, warn


def demo(
    picture: Annotated[
        Path, typer.Option(metavar="PNG", help="Where to leave a picture of what the unit saw.")
    ] = Path("stridegate-demo.png"),
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol a few simulated people, and send them and a stranger to a door that a real unit runs.

    It works in a scratch site, and leaves yours alone.
    """
    from tools.demo.run import run_demo

    for outcome in run_demo(picture):
        emit(as_json, outcome, f"{outcome.story}: {outcome.in_words()}")
    warn(f"All of it was simulated. What the unit saw is in {picture}")
