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
    bound: bool = False
    """Whether the rule only bounds the figure, and does not recompute it."""
    page: int | None = None
    """In a PDF, where `line` counts the rows of the page's tables."""
    part: str = ""
    """A PDF's table, or the workbook's sheet or the notebook's cell within which `line` counts."""


class Unread(msgspec.Struct, frozen=True):
    file: str
    line: int
    reason: str
    page: int | None = None
    part: str = ""
    count: int = 1
    """In how many places the reason holds."""
    others: list[str] = []
    """The further places, up to 20."""


class ReadTable(msgspec.Struct, frozen=True):
    """A table as it was read."""

    file: str
    line: int
    title: str
    rows: list[list[str]]
    page: int | None = None
    part: str = ""


class Coverage(msgspec.Struct, frozen=True, kw_only=True):
    """How much was checked, and how closely."""

    tables: int = 0
    """Those found that have figures."""
    checked: int = 0
    """Those that gave a claim which could be checked."""
    recomputed: int = 0
    """Consistent claims whose figure follows from the others."""
    bounded: int = 0
    """Consistent claims that only met a bound."""


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    verdict: Literal["pass", "fail", "not-run"]
    """"not-run" if nothing could be checked."""
    strict: bool
    counts: dict[str, int]
    """The number of claims with each verdict."""
    claims: list[Claim]
    unread: list[Unread]
    tables: list[ReadTable]
    coverage: Coverage = msgspec.field(default_factory=Coverage)


def where(file: str, line: int, page: int | None, part: str) -> str:
    """
    >>> where("a.md", 4, None, ""), where("a.pdf", 4, 7, ""), where("a.ipynb", 4, None, "cell 2")
    ('a.md:4', 'a.pdf, page 7', 'a.ipynb, cell 2, line 4')
    """
    if page:
        return ", ".join(filter(None, (file, f"page {page}", part)))
    return f"{file}, {part}, line {line}" if part else f"{file}:{line}"
