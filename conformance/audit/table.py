"""The one model of a table that every reader gives."""

from collections.abc import Iterable
from dataclasses import dataclass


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

    @property
    def first_line(self) -> int:
        return min(cell.line for row in self.rows for cell in row)

    @property
    def last_line(self) -> int:
        return max(cell.line for row in self.rows for cell in row)


def row_of(texts: Iterable[str], line: int) -> Row:
    return [Cell(" ".join(text.split()), line) for text in texts]
