"""segcert fixtures"""

from typing import Annotated

from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, finish


def fixtures(
    family: Annotated[str | None, flags.Argument(help="By default, every family.")] = None,
    as_json: Json = False,
) -> None:
    """List the golden fixtures, or with --json export them for use in any language."""
    from segcert.conformance.views.terminal import table
    from segcert.fixtures import export

    document = export(family)
    rows = [(each["family"], each["id"], each["about"]) for each in document["fixtures"]]
    finish(document, as_json, lambda _: table(("family", "fixture", "about"), rows, left=3))
