"""Lay out cells that span columns or rows, as LaTeX and HTML have them."""

from typing import NamedTuple

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import hold
from segcert.conformance.audit.table import Cell, Row


class Span(NamedTuple):
    cell: Cell
    columns: int = 1
    rows: int = 1


def lay_out(rows: list[list[Span]], *, placeholders: bool) -> list[Row]:
    """Repeat each cell wherever it reaches. Only LaTeX keeps empty `placeholders` under a tall cell."""
    reaching: dict[int, tuple[Cell, int]] = {}
    grid, cells = [], 0
    for down, spans in enumerate(rows):
        above = {at: cell for at, (cell, end) in reaching.items() if end > down}
        reaching = {at: reaching[at] for at in above}
        row: Row = []
        for cell, columns, height in spans:
            while not placeholders and len(row) in above:
                row.append(above[len(row)])
            hold(len(row) + columns, limits.COLUMNS, "columns")
            for at in range(len(row), len(row) + columns):
                if height > 1:
                    reaching[at] = cell, down + height
                row.append(cell if cell.text else above.get(at, cell))
        while not placeholders and len(row) in above:
            row.append(above[len(row)])
        cells += max(len(row), len(above))
        hold(cells, limits.CELLS, "cells")
        grid.append(row)
    return [row for row in grid if row]
