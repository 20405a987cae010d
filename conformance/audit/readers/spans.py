"""Lay out cells that span columns or rows, as LaTeX and HTML have them."""

from typing import NamedTuple

from segcert.conformance.audit.table import Cell, Row

_WIDEST = 500


class Span(NamedTuple):
    cell: Cell
    columns: int = 1
    rows: int = 1


def lay_out(rows: list[list[Span]], *, placeholders: bool) -> list[Row]:
    """Repeat each cell wherever it reaches. Only LaTeX keeps empty `placeholders` under a tall cell."""
    reaching: dict[tuple[int, int], Cell] = {}
    grid = []
    for down, spans in enumerate(rows):
        row: Row = []
        for cell, columns, height in spans:
            while not placeholders and (down, len(row)) in reaching:
                row.append(reaching[down, len(row)])
            for _ in range(min(columns, _WIDEST)):
                at = len(row)
                reaching |= {(below, at): cell for below in range(down + 1, min(down + height, len(rows)))}
                row.append(cell if cell.text else reaching.get((down, at), cell))
        while not placeholders and (down, len(row)) in reaching:
            row.append(reaching[down, len(row)])
        grid.append(row)
    return [row for row in grid if row]
