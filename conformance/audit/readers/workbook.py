"""Read the sheets of an .xlsx workbook, each as a CSV file would be read."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing

import openpyxl

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import Unreadable, hold
from segcert.conformance.audit.table import Contents, Place, Table, listed, row_of


def _text(value: object, number_format: str | None) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{100 * value:.12g}%" if (number_format or "").endswith("%") else f"{value:.12g}"


def _sheets(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        size = sum(each.file_size for each in zipped.infolist() if "/media/" not in each.filename)
    hold(size, limits.TEXT_BYTES, "bytes of text")
    cells = 0
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            # The size that a sheet declares is often wrong.
            sheet.reset_dimensions()
            rows = []
            for row in sheet.iter_rows():
                cells += len(row) + 1
                hold(cells, limits.CELLS, "cells")
                rows.append([_text(cell.value, cell.number_format) for cell in row])
            yield sheet.title, rows


def read_workbook(name: str, data: bytes) -> Contents:
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = list(_sheets(data))
    except Unreadable:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise Unreadable(f"is damaged or is no .xlsx workbook ({error}). Save it again.") from None
    tables, places = [], [Place(name)]
    for title, rows in sheets:
        filled = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
        margin = min((next(at for at, text in enumerate(row) if text) for _, row in filled), default=0)
        width = max((len(row) for _, row in filled), default=0)
        hold(width * len(filled), limits.CELLS, "cells")
        grid = [row_of((row + [""] * (width - len(row)))[margin:], len(places) + at) for at, row in filled]
        tables += [Table(grid, title)] if grid else []
        places += [Place(name, line, part=f"sheet {title}") for line in range(1, len(rows) + 9)]
    return Contents(tables, listed(places))
