"""segcert verify"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, finish

if TYPE_CHECKING:
    from segcert.conformance.api.verify import Verification


def verify(
    report: Annotated[Path, flags.Argument(help="A report.json.")],
    rerun: Annotated[
        bool, flags.Option("--rerun", help="Also run the code that it names, and compare.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that a report is unaltered and complete. A digest is no signature."""
    from segcert.conformance.api.verify import verify

    found = verify(report, rerun=rerun)
    finish(found, as_json, lambda each: _show(report, each), found.verdict == "pass")


def _show(path: Path, found: "Verification") -> None:
    from segcert.conformance.views.terminal import say

    for problem in found.problems:
        say(f"{path}: {problem}.", "red")
    if not found.problems:
        again = ", and a rerun gives the same" if found.rerun else ""
        say(f"{path} is complete and matches its digest{again}. Its verdict is {found.report_verdict}.")
