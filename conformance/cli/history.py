"""segcert history"""

from pathlib import Path
from typing import Annotated

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, Out, finish


def history(
    files: Annotated[
        list[Path], flags.Argument(help="A training log, score files, or a folder with either.")
    ],
    metric: Annotated[
        str | None, flags.Option(metavar="KEY", help="The metric or column that decides the best epoch.")
    ] = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the best epoch of a training run, and the classes that overfit. --out writes the plots."""
    from segcert.conformance.views.history import show

    finish(segcert.history(files, metric=metric, out=out), as_json, show)
