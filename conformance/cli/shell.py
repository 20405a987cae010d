"""What every command shares: common options, the two kinds of output, and the exit codes."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from segcert.conformance.cli import flags
from segcert.reference.errors import InputError

D = TypeVar("D")

Json = Annotated[bool, flags.Option("--json", help="Print one JSON document and nothing else.")]
Out = Annotated[Path | None, flags.Option(metavar="DIR", help="Write the JSON and its views here.")]
Baseline = Annotated[Path | None, flags.Option(metavar="FILE", help="Pass with what this file accepts.")]
UpdateBaseline = Annotated[
    bool, flags.Option("--update-baseline", help="Accept this run, and write the baseline.")
]
ProtocolName = Annotated[
    str | None, flags.Option("--protocol", metavar="NAME", help="A preset; see `segcert protocols`.")
]
Settings = Annotated[
    list[str] | None, flags.Option("--set", metavar="CONVENTION=VALUE", help="Change one convention.")
]


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    """The values of a repeatable KEY=VALUE flag."""
    found = {}
    for each in given or []:
        key, equals, value = each.partition("=")
        if not equals:
            raise InputError(f"{flag} takes KEY=VALUE, not {each!r}.")
        found[key.strip()] = value.strip()
    return found


def present(document: D, as_json: bool, show: Callable[[D], Any]) -> None:
    """Print the document as JSON or through `show`."""
    if as_json:
        from segcert.conformance.model.documents import to_json

        sys.stdout.write(to_json(document))
    else:
        show(document)


def finish(document: D, as_json: bool, show: Callable[[D], Any], passed: bool = True) -> None:
    """Print the document, and exit 0 if it passed, else 1."""
    present(document, as_json, show)
    raise SystemExit(0 if passed else 1)
