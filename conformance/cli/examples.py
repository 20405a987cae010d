"""segcert examples"""

from pathlib import Path
from typing import Annotated

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, finish


def examples(
    folder: Annotated[Path, flags.Argument(help="A new or empty folder.")] = Path("segcert-examples"),
    as_json: Json = False,
) -> None:
    """Copy the example files on which the walkthroughs run."""
    from segcert.conformance.views.terminal import say

    copied = [str(each) for each in segcert.examples(folder)]
    finish({"format": "segcert.examples/1", "folders": copied}, as_json, lambda _: say("\n".join(copied)))
