"""The document that `audit` gives."""

from typing import Literal, get_args

import msgspec

FORMAT = "segcert.audit/1"

Verdict = Literal["consistent", "conditional", "marginal", "inconsistent", "not-checkable"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    """One printed figure, set against what the figures around it imply."""

    file: str
    line: int
    table: str
    """The heading or caption."""
    row: str
    metric: str
    rule: str
    printed: str
    implied: tuple[float, float] | None
    """The lowest and the highest value that the rule allows, in the unit of `printed`."""
    verdict: Verdict
    assumption: str
    cells: list[tuple[int, int, int]]
    """Table, row and column in `tables`: the printed figure, then its inputs unless it is consistent."""


class Unread(msgspec.Struct, frozen=True):
    file: str
    line: int
    reason: str


class Grid(msgspec.Struct, frozen=True):
    """A table as it was read."""

    file: str
    line: int
    title: str
    rows: list[list[str]]


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    verdict: Literal["pass", "fail", "not-run"]
    """"not-run" if nothing could be checked."""
    strict: bool
    counts: dict[str, int]
    """The number of claims with each verdict."""
    claims: list[Claim]
    unread: list[Unread]
    tables: list[Grid]
