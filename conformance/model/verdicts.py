"""Keep an earlier run's verdict from passing for that of a run that gives none."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from segcert.reference.errors import InputError

KEPT = ".previous"
_SUMMARIES = ("summary.md", "junit.xml", "badge.svg")

VERDICT_FILES = {
    "certify": ("report.json", "report.html", *_SUMMARIES),
    "scan": ("scan.json", "scan.html", "scan.sarif", "tables.html", "summary.md"),
    "compare": ("comparison.json", "comparison.html", "summary.md", "junit.xml"),
    "audit": ("audit.json", "audit.html"),
}
"""What each command that judges writes into `--out`: its document first, then the views of it."""


def withdraw_verdict(command: str, out: str | os.PathLike[str] | None, inputs: Iterable[object] = ()) -> None:
    """Before a run, take the last one's verdict out of `out`, where CI would publish it if this one stops.

    The views go, and the document is kept as NAME.json.previous until a run replaces it. Nothing is touched
    unless the document is segcert's own, nor if one of the files is among `inputs`.
    """
    if out is None:
        return
    document, *views = files = [Path(out, name) for name in VERDICT_FILES[command]]
    paths = [each for each in inputs if isinstance(each, str | os.PathLike)]
    if not _is_ours(document) or {*map(os.path.realpath, files)} & {*map(os.path.realpath, paths)}:
        return
    try:
        for view in views:
            view.unlink(missing_ok=True)
        document.replace(f"{document}{KEPT}")
    except OSError as error:
        raise InputError(
            f"{error.filename} is from an earlier run and cannot be replaced: {error.strerror}. "
            "Give --out a folder that you may write to."
        ) from None


def _is_ours(document: Path) -> bool:
    with suppress(OSError, ValueError, RecursionError, AttributeError):
        return document.is_file() and bool(
            json.loads(document.read_bytes()).get("format").startswith("segcert.")
        )
    return False
