"""segcert compare"""

from pathlib import Path
from typing import Annotated

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, Out, finish, pairs


def compare(
    base: Annotated[Path, flags.Argument(help="The scores.json that was accepted.")],
    new: Annotated[Path, flags.Argument(help="The scores.json to judge.")],
    max_drop: Annotated[
        list[str] | None,
        flags.Option(metavar="KEY=AMOUNT", help="How much worse a value may get: miou=0.005, iou:road=0.02."),
    ] = None,
    seed: Annotated[int, flags.Option(min=0, help="Of the bootstrap.")] = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Compare two outputs of score, and fail if the model got worse."""
    from segcert.conformance.views.comparison import show

    found = segcert.compare(base, new, max_drop=pairs("--max-drop", max_drop), seed=seed, out=out)
    finish(found, as_json, show, found.verdict == "pass")
