"""`audit`: can the figures of published tables all be true at once?"""

from collections.abc import Iterable
from pathlib import Path

from segcert.conformance.audit.command import audit_files
from segcert.conformance.audit.document import Audit
from segcert.conformance.model.documents import StrPath, listed_paths, to_json, write_files
from segcert.conformance.model.verdicts import withdraw_verdict
from segcert.conformance.views.audit import audit_page, place_text, unread_text
from segcert.reference.errors import InputError


class NothingChecked(InputError):
    """The files were read, and `document` says why none of their figures could be checked."""

    def __init__(self, document: Audit) -> None:
        super().__init__(document)
        self.document = document

    def __str__(self) -> str:
        reasons = [f"{place_text(claim)}: {claim.assumption}" for claim in self.document.claims]
        reasons += map(unread_text, self.document.unread)
        more = [f"and {len(reasons) - 10} more"] if len(reasons) > 10 else []
        way_out = "A check needs related figures, such as a mean beside its classes, or IoU beside Dice."
        return "\n  ".join(["nothing was checked.", *reasons[:10], *more]) + f"\n{way_out}"


def audit(*files: StrPath | Iterable[StrPath], strict: bool = False, out: StrPath | None = None) -> Audit:
    """Check whether the figures in published tables and logs can all be true at once.

    `files` are files, folders or archives, or lists of them; "-" is standard input.
    The verdict is "fail" if a claim is inconsistent or, with `strict`, conditional or marginal.
    `out` is a folder for audit.json and audit.html.
    Raises InputError if a file cannot be read or nothing could be checked.
    """
    paths = listed_paths(files)
    withdraw_verdict("audit", out, paths)
    if not paths:
        raise InputError('no file was given. Name a paper, a table or a log, or "-" for standard input.')
    document = audit_files(paths, strict)
    if out is not None:
        write_files(
            {Path(out, "audit.json"): to_json(document), Path(out, "audit.html"): audit_page(document)}, paths
        )
    if document.verdict == "not-run":
        raise NothingChecked(document)
    return document
