"""The one model of a table that every reader gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


@dataclass(frozen=True, eq=False)
class Cell:
    """Text without its mark-up. A cell that spans several columns or rows stands in each of them."""

    text: str
    line: int


Row = list[Cell]


@dataclass(eq=False)
class Table:
    rows: list[Row]
    title: str = ""
    """The heading, caption or line that introduces it."""
    logged: bool = False
    """Printed by a program, so that a summary on the next or the previous lines belongs to it."""
    pooled: bool = False
    """In the form of an evaluator that lists every class and pools its counts over the data set."""
    training: bool = False
    """A training loop's line, in which a negative figure is no difference between methods."""
    rebuilt: bool = False
    """Put together from the positions of characters, so that its layout may have been misread."""

    @cached_property
    def first_line(self) -> int:
        return min(cell.line for row in self.rows for cell in row)

    @cached_property
    def last_line(self) -> int:
        return max(cell.line for row in self.rows for cell in row)


class Place(NamedTuple):
    file: str
    line: int = 1
    page: int | None = None
    part: str = ""
    """A PDF's table, a workbook's sheet or a notebook's cell."""


@dataclass
class Contents:
    """A document, whose lines are counted through all its files, pages or sheets."""

    tables: list[Table]
    locate: Callable[[int], Place]
    """Where a reader finds the line of that number."""
    skipped: list[tuple[Place, str]] = field(default_factory=list)
    """What could not be read, and why."""


def row_of(texts: Iterable[str], line: int) -> Row:
    return [Cell(" ".join(text.split()), line) for text in texts]


def listed(places: list[Place]) -> Callable[[int], Place]:
    """`Contents.locate`, given the place of each line."""
    return lambda line: places[min(line, len(places)) - 1]
