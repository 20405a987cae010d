"""Read plain-text tables: boxed in by bars, separated by a character, or aligned with spaces."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from statistics import mode

from segcert.conformance.audit import limits
from segcert.conformance.audit.classes import is_class_name
from segcert.conformance.audit.headings import read_heading, words
from segcert.conformance.audit.limits import hold
from segcert.conformance.audit.panels import CLASS_HEADER, figure_columns
from segcert.conformance.audit.readers.markup import inline_text
from segcert.conformance.audit.table import Row, Table, row_of
from segcert.conformance.model.figures import is_undefined, is_word, parse_figure

_BAR = re.compile(r"[|│┃║]")
_BORDER = re.compile(r"[\s|:+=~_*\u2500-\u257f-]++")
_STROKE = re.compile(r"[=\u2500-\u257f-]{3}")
_RULED = re.compile(r" *+=++(?: ++=++)++ *+")
_KEYED = re.compile(r"[:=] ?\d+\.\d+,")
_MMSEG_COLUMNS = {"IoU", "Acc", "Dice", "Fscore", "Precision", "Recall"}
_SEPARATORS = "\t;,|"


def _is_border(line: str) -> bool:
    return bool(_BORDER.fullmatch(line) and _STROKE.search(line))


def _runs(lines: list[str], belongs: Callable[[str], bool]) -> Iterator[list[int]]:
    for inside, run in groupby(range(len(lines)), key=lambda at: belongs(lines[at])):
        if inside:
            yield list(run)


def _take(lines: list[str], rows: list[Row], *, pooled: bool = False) -> Table:
    """Make a table of the rows, titled by the line above, and blank its lines."""
    first, last = rows[0][0].line - 1, rows[-1][0].line
    above = [
        line.strip() for line in lines[max(first - 3, 0) : first] if line.strip() and not _is_border(line)
    ]
    lines[first:last] = [""] * (last - first)
    return Table(rows, above[-1][:200] if above else "", logged=True, pooled=pooled)


def _boxed_cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip())
    # Where a bar closes the line, whatever comes before the first is a logger's prefix.
    return [inline_text(cell.strip()) for cell in (cells[1:-1] if not cells[-1] else cells[not cells[0] :])]


def _is_mmsegmentation(rows: list[Row], last_line: str) -> bool:
    """Whether this is its table of classes, down to the closing border and with none elided."""
    first, *rest = (cell.text for cell in rows[0])
    metrics = set(rest)
    whole = "-+-" in last_line and all(is_word(row[0].text) or row[0].text.isdigit() for row in rows)
    return whole and first == "Class" and metrics <= _MMSEG_COLUMNS and bool(metrics & {"Acc", "Fscore"})


def read_boxed(lines: list[str]) -> list[Table]:
    tables = []
    for run in list(_runs(lines, lambda line: bool(_BAR.search(line)) or _is_border(line))):
        rows = [row_of(_boxed_cells(lines[at]), at + 1) for at in run if not _is_border(lines[at])]
        rows = [row for row in rows if row]
        if any(map(figure_columns, rows)) and any(len(row) > 1 and not figure_columns(row) for row in rows):
            tables.append(_take(lines, rows, pooled=_is_mmsegmentation(rows, lines[run[-1]])))
    return tables


def read_ruled(lines: list[str]) -> list[Table]:
    """The simple tables of reStructuredText, whose rules of `=` show where the columns are."""
    tables = []
    for run in list(_runs(lines, lambda line: bool(line.strip()))):
        rules = [at for at in run if _RULED.fullmatch(lines[at])]
        if len(rules) < 2:
            continue
        starts = [0, *(found.start() for found in re.finditer(r"(?<== ) *=", lines[rules[0]]))]
        inside = [at for at in range(*rules[:: len(rules) - 1]) if not _is_border(lines[at])]
        hold(len(starts) * len(inside), limits.CELLS, "cells")
        cuts = list(pairwise([*starts, None]))
        # Text that runs over a gap spans columns, or is not set by these rules.
        if inside and not any(lines[at][start - 1 : start].strip() for at in inside for start in starts[1:]):
            rows = [row_of([inline_text(lines[at][a:b].strip()) for a, b in cuts], at + 1) for at in inside]
            tables.append(_take(lines, rows))
            tables[-1].logged = False
    return tables


def _split(lines: list[str], start: int, separator: str) -> list[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        return [row_of(cells or [""], start + reader.line_num) for cells in reader]
    except csv.Error:
        return []


def _count_figures(rows: list[Row]) -> int:
    return sum(len(figure_columns(row)) for row in rows if len(row) > 1)


def _separated_blocks(lines: list[str], separator: str) -> Iterator[list[Row]]:
    """Runs of rows under a header of their width. Short titles between such runs join them into one."""
    block: list[Row] = []
    for run in list(_runs(lines, lambda line: separator in line)):
        rows = [row for at in run for row in _split([lines[at]], at, separator)]
        filled = [at for at, row in enumerate(rows) if 2 * len(figure_columns(row)) >= len(row) - 1 > 0]
        if not filled or not filled[0] or len(rows[filled[0] - 1]) != len(rows[filled[0]]):
            continue
        start = next(at for at, row in enumerate(rows) if len(row) == len(rows[filled[0]]))
        rows = rows[start : filled[-1] + 1]
        between = range(block[-1][0].line, rows[0][0].line - 1) if block else range(0)
        if len(between) > 3:
            yield block
            block = []
        block += [row_of([lines[at]], at + 1) for at in between if block and not _is_border(lines[at])] + rows
    if block:
        yield block


def read_separated(lines: list[str], *, whole: bool) -> list[Table]:
    """CSV and its kin: the `whole` file, by the separator that frees the most figures, or blocks of it."""
    if whole:
        hold(max(sum(line.count(each) for line in lines) for each in _SEPARATORS), limits.CELLS, "cells")
        rows = max((_split(lines, 0, separator) for separator in _SEPARATORS), key=_count_figures)
        return (
            [Table([row for row in rows if any(cell.text for cell in row)])] if _count_figures(rows) else []
        )
    return [_take(lines, rows) for separator in "\t;," for rows in _separated_blocks(lines, separator)]


def _aligned_cells(line: str) -> list[str] | None:
    """A label and the figures that end the line."""
    tokens = _BAR.sub(" ", re.sub(r"\s*±\s*", "±", line)).split()
    at = len(tokens)
    while at and (parse_figure(tokens[at - 1]) or is_undefined(tokens[at - 1]) or tokens[at - 1] == "-"):
        at -= 1
    label = " ".join(tokens[:at]).rstrip(" :")
    return [label, *tokens[at:]] if at < len(tokens) and not _KEYED.search(label) else None


def _aligned_header(line: str, figures: int) -> list[str] | None:
    """The header's cells, if they can be told apart so that there is one for each column."""
    for cells in (re.split(r"\s{2,}|\t", _BAR.sub("  ", line).strip()), _BAR.sub(" ", line).split()):
        named = (
            any(read_heading(cell).plain for cell in cells[-figures:])
            or CLASS_HEADER.fullmatch(words("".join(cells[:1])))
            or sum(map(is_class_name, cells)) > max(2, figures / 2)
        )
        if len(cells) in (figures, figures + 1) and named and not re.search(r"\d\.\d\d|[:=][\s\[']*\d", line):
            return ["", *cells][-figures - 1 :]
    return None


def _aligned_rows(lines: list[str], run: list[int]) -> list[Row]:
    """The header above a run of lines, and those of them that are as wide or that follow directly."""
    body = {at: cells for at in run if not _is_border(lines[at]) and (cells := _aligned_cells(lines[at]))}
    if not body or not run[0]:
        return []
    width = mode(map(len, body.values()))
    # A label such as "class 3" ends in a number, which is no figure.
    numbered = width > 2 and all(cells[1].isdigit() for cells in body.values() if len(cells) == width)
    if numbered and _aligned_header(lines[run[0] - 1], width - 2):
        width -= 1
    header = _aligned_header(lines[run[0] - 1], width - 1)
    end = max(at for at, cells in body.items() if len(cells) >= width)
    while end + 1 in body:
        end += 1
    rows = [row_of(header, run[0])] if header else []
    for at, cells in body.items() if header else ():
        cut = 2 if len(cells) == width + 1 and cells[1].isdigit() else 1
        rows += [row_of([" ".join(cells[:cut]), *cells[cut:]], at + 1)] * (at <= end)
    return rows


def read_aligned(lines: list[str]) -> list[Table]:
    runs = list(_runs(lines, lambda line: not line.strip() or _is_border(line) or bool(_aligned_cells(line))))
    return [_take(lines, rows) for run in runs if (rows := _aligned_rows(lines, run))]
