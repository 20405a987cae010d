"""segcert audit"""

from typing import Annotated

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, Out, finish, present


def audit(
    files: Annotated[
        list[str] | None,
        flags.Argument(
            metavar="FILE...",
            help="PDF, LaTeX, Markdown, tables, notebooks, JSON, logs, or a folder or an archive of them; "
            "- or none for standard input.",
        ),
    ] = None,
    strict: Annotated[
        bool, flags.Option("--strict", help="Fail on conditional and marginal claims too.")
    ] = False,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Check whether the figures of published tables can all be true at once."""
    from segcert.conformance.api.audit import NothingChecked
    from segcert.conformance.audit.sources import STANDARD_INPUT
    from segcert.conformance.views.audit import show_audit

    try:
        document = segcert.audit(files or [STANDARD_INPUT], strict=strict, out=out)
    except NothingChecked as error:
        if as_json:
            present(error.document, as_json, show_audit)
        raise
    finish(document, as_json, show_audit, document.verdict == "pass")
