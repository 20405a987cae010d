"""Audit the result tables in a repository's pages."""

import os
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from segcert.conformance.audit.command import audit_files
from segcert.conformance.audit.document import Audit, Claim, ReadTable, Unread
from segcert.conformance.scan.repository import Repository
from segcert.reference.errors import InputError

Placed = TypeVar("Placed", Claim, ReadTable, Unread)


def audit_pages(repository: Repository, pages: Sequence[str]) -> Audit | None:
    """None if no page makes a claim. A page that cannot be read joins the repository's `unread`."""
    prefix, claiming = f"{repository.root}{os.sep}", []
    for page in pages:
        try:
            claiming += [prefix + page] * bool(audit_files([prefix + page], False).claims)
        except InputError as error:
            repository.unread.append(Unread(page, 1, str(error).replace(prefix, "").removesuffix(".")))
    if not claiming:
        return None

    def from_the_root(items: list[Placed]) -> list[Placed]:
        return [msgspec.structs.replace(each, file=each.file.removeprefix(prefix)) for each in items]

    audit = audit_files(claiming, False)
    return msgspec.structs.replace(
        audit,
        claims=from_the_root(audit.claims),
        unread=from_the_root(audit.unread),
        tables=from_the_root(audit.tables),
    )
