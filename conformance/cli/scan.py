"""segcert scan"""

from pathlib import Path
from typing import Annotated

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Baseline, Json, Out, UpdateBaseline, present
from segcert.reference.errors import InputError


def scan(
    path: Annotated[Path, flags.Argument(help="The folder of a repository, or one file.")],
    python: Annotated[
        str | None, flags.Option(metavar="EXE", help="An interpreter that has the repository's packages.")
    ] = None,
    listing: Annotated[bool, flags.Option("--list", help="Only list the metric code, and run none.")] = False,
    only: Annotated[
        list[str] | None, flags.Option(metavar="GLOB", help="A folder, file, name or path:name to keep to.")
    ] = None,
    budget: Annotated[float, flags.Option(metavar="SECONDS", help="What is left then is not run.")] = 300,
    baseline: Baseline = None,
    update_baseline: UpdateBaseline = False,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the metric code in a repository, judge it, and audit its result tables.

    This runs the repository's metric functions, and is no sandbox.
    """
    from segcert.conformance.views.scan import show_candidate, show_summary

    document = segcert.scan(
        path,
        python=python,
        list=listing,
        only=only or (),
        budget=budget,
        baseline=baseline,
        update_baseline=update_baseline,
        out=out,
        on_result=(lambda _: None) if as_json else show_candidate,
    )
    present(document, as_json, lambda each: show_summary(each, out))
    if document.verdict == "not-run" and not (listing and document.candidates):
        raise InputError(f"{path} gets no verdict: {document.reason}.")
    raise SystemExit(int(document.verdict == "fail"))
