"""Find the headers, labels and figures in a grid of cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from segcert.conformance.audit.headings import read_heading, words
from segcert.conformance.audit.table import Cell, Row, Table, row_of
from segcert.conformance.model.figures import is_word, parse_figure

CLASS_HEADER = re.compile(
    r"(?:\w+ )?(?:class(?:es)?|categor(?:y|ies)|labels?|organs?|structures?|类别)(?: ?(?:names?|id|index))?"
)
_OF_ONE_CLASS = re.compile(
    r"((?:[a-z]{1,10}[_/])?)ma(?:p|(r[ _]100))[ _](?!per.class)([^\W\d].*)", re.IGNORECASE
)


@dataclass
class Panel:
    """A header and the rows under it. A table that is wrapped or stacked has several."""

    title: str
    header: list[Row]
    body: list[Row] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    """For each row, the last line above it that held a title and no figures."""

    @cached_property
    def width(self) -> int:
        return max(map(_filled_width, self.header or self.body))

    def is_ragged(self, row: Row) -> bool:
        """Whether cells are missing or left over, so that the others may be under the wrong header."""
        return bool(self.header) and (_filled_width(row) > self.width or 2 < len(row) < self.width)

    def cells(self, row: Row) -> Row:
        """A row at the header's width, less the stray empty cells that make it too long."""
        row = row[: _filled_width(row)]
        filled = [cell for cell in row if cell.text]
        if len(filled) == self.width:
            return filled
        return (row + [Cell("", row[0].line)] * self.width)[: self.width]

    def labels_above(self, columns: list[int]) -> list[list[str]]:
        """For each of the columns, its header cells from the top down."""
        stack = [[row[at].text if at < len(row) else "" for at in columns] for row in self.header]
        for upper in stack[:-1]:
            _spread(upper, stack[-1])
        return [[row[at] for row in stack if row[at]] for at in range(len(columns))]


def _spread(upper: list[str], lower: list[str]) -> None:
    """Give a group's title to all its columns, where the format cannot merge cells."""
    starts, seen = [0], {""}
    for at, label in enumerate(lower):
        if label and label in seen:
            starts, seen = [*starts, at], {""}
        seen.add(label)
    for start, end in zip(starts, [*starts[1:], len(lower)], strict=True):
        titles = [title for title in upper[start:end] if title]
        if len(titles) == 1 and all(lower[start:end]):
            upper[start:end] = titles * (end - start)


def _filled_width(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.text), default=0)


def _texts(row: Row) -> list[str]:
    return list(dict.fromkeys(cell.text for cell in row if cell.text))


def figure_columns(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if parse_figure(cell.text)]


def class_range(label: str) -> range | None:
    """
    >>> class_range("16–20"), class_range("20"), class_range("15-5")
    (range(16, 21), range(20, 21), None)
    """
    found = re.fullmatch(r"(\d{1,3})(?: ?[-–—~]{1,2} ?(\d{1,3}))?", label)
    return range(int(found[1]), int(found[2] or found[1]) + 1) or None if found else None


def _numbers_classes(row: Row) -> bool:
    """Whether the row is a header such as `method, 0, 1, 2, mean`, or lists folds as `5^0, 5^1`."""
    numbers = [row[at].text for at in figure_columns(row)]
    if all(map(str.isdigit, numbers)) and any(len(class_range(cell.text) or ()) > 1 for cell in row):
        return any(read_heading(cell.text).summarises for cell in row)
    counting = [[str(start + at) for at in range(len(numbers))] for start in (0, 1)]
    folds = all(re.fullmatch(r"\d+\^\d", number) for number in numbers)
    return len(numbers) > 1 and (folds or numbers in counting) and is_word(row[0].text + row[-1].text)


def _heads(row: Row, below: Row, *, first: bool) -> bool:
    """Whether a row without figures labels those of the row below."""
    columns = figure_columns(below)
    labels = [row[at].text for at in columns if at < len(row) and row[at].text]
    labels = [label for label in labels if is_word(label) or label.isdigit()]
    if len(_texts(row)) < 2 and (row[0].text and len(_texts(below)) > 1):
        return False
    if first:
        return bool(labels)
    distinct = len(set(labels)) > 1 or any(read_heading(label).metric for label in labels)
    return distinct and 2 * len(labels) > len(columns)


def _open_panel(above: list[Row], below: Row, title: str, *, first: bool) -> Panel | None:
    """The panel that the rows without figures begin, if one of them is a header."""
    heading = [at for at, row in enumerate(above) if _heads(row, below, first=first)]
    if not heading:
        return None
    end = start = heading[-1]
    while start and (len(_texts(above[start - 1])) > 1 or _is_indented(above[start - 1])):
        start -= 1
    titles = [" ".join(_texts(row)) for row in above[:start] if _texts(row)]
    return Panel(titles[-1] if titles else title, above[start : end + 1])


def _is_indented(row: Row) -> bool:
    return not row[0].text and bool(_texts(row))


def split_panels(table: Table) -> list[Panel]:
    panels: list[Panel] = []
    above: list[Row] = []
    section = ""
    for row in table.rows:
        if not figure_columns(row) or (not panels and _numbers_classes(row)):
            above.append(row)
            continue
        opened = _open_panel(above, row, table.title, first=not panels)
        if opened:
            above, section = above[above.index(opened.header[-1]) + 1 :], ""
        if opened or not panels:
            panels.append(opened or Panel(table.title, []))
        for each in above:
            section = _add_wordy_row(panels[-1], each, section)
        _add_row(panels[-1], row, section)
        above = []
    for each in above if panels else []:
        section = _add_wordy_row(panels[-1], each, section)
    return panels


def _add_row(panel: Panel, row: Row, section: str) -> None:
    panel.body.append(row)
    panel.sections.append(section)


def _add_wordy_row(panel: Panel, row: Row, section: str) -> str:
    """A row without figures is the title of a section, or a class or a method that has no values."""
    texts = _texts(row)
    if len(texts) > 1 or (texts and len(row) > 1 and not row[1].text and _may_be_class(panel)):
        _add_row(panel, row, section)
        return section
    return texts[0] if texts else section


def _may_be_class(panel: Panel) -> bool:
    return any(CLASS_HEADER.fullmatch(words(row[0].text)) for row in panel.header)


def _unfolded(rows: list[Row]) -> list[Row]:
    """One list from `class | AP | class | AP`."""
    header = [cell.text for cell in rows[0]]
    if header.count(header[0]) < 2 or not CLASS_HEADER.fullmatch(words(header[0])):
        return rows
    period = header.index(header[0], 1)
    if period < 2 or header != header[:period] * (len(header) // period):
        return rows
    parts = (row[at : at + period] for row in rows[1:] for at in range(0, len(row), period))
    return [rows[0][:period], *(part for part in parts if _texts(part))]


def _split_pairs(rows: list[Row]) -> Iterator[Row]:
    """Two columns from one headed `Dice / IoU`."""
    shares = {
        at: len(parts)
        for row in rows
        for at, cell in enumerate(row)
        if len(parts := cell.text.split("/")) > 1
        if all(read_heading(part).plain for part in parts) or _paired_metrics(cell.text)
    }
    figured = {
        at for row in rows for at in shares if at < len(row) and parse_figure(row[at].text.split("/")[0])
    }
    shares = {at: shares[at] for at in figured}
    for row in rows:
        split: Row = []
        for at, cell in enumerate(row):
            parts, count = cell.text.split("/"), shares.get(at, 1)
            if count > 1 and len(parts) == count:
                split += row_of(parts, cell.line)
            else:
                # One figure under two headings belongs to either.
                split += [Cell("?", cell.line) if count > 1 and parse_figure(cell.text) else cell] * count
        yield split


def _with_paired_headers(rows: list[Row]) -> list[Row]:
    """Head a class `road IoU/road F1` if its cells hold pairs, as those under `mIoU/mF1` beside it do."""
    header, *body = rows
    named = {tuple(each) for cell in header if len(each := _paired_metrics(cell.text)) > 1}
    if len(named) != 1:
        return rows
    metrics = named.pop()

    def headed(at: int, cell: Cell) -> Cell:
        below = [row[at].text.split("/") for row in body if at < len(row)]
        paired = any(len(parts) == len(metrics) and all(map(parse_figure, parts)) for parts in below)
        heading = read_heading(cell.text)
        if not paired or heading.metric or heading.other or "/" in cell.text:
            return cell
        return Cell("/".join(f"{cell.text} {metric}" for metric in metrics), cell.line)

    return [[headed(at, cell) for at, cell in enumerate(header)], *body]


def _paired_metrics(label: str) -> list[str]:
    """The metrics of a label such as `Dice / IoU`; none if any part names something else."""
    headings = [read_heading(part) for part in label.split("/")]
    metrics = [each.metric for each in headings if each.metric]
    alike = all(each.plain for each in headings) or len({each.rest for each in headings}) == 1
    return metrics if alike and len(metrics) == len(headings) else []


def _with_arrays_spread(rows: list[Row]) -> list[Row]:
    """A column for each class from one whose cells hold arrays, as in a Hugging Face model card."""
    header, *body = rows
    if any(len(row) != len(header) for row in body):
        return rows
    spread: list[Row] = [[] for _ in rows]
    for heading, *cells in zip(*rows, strict=True):
        arrays = [cell.text[1:-1].split(",") for cell in cells if cell.text[:1] + cell.text[-1:] == "[]"]
        lengths, metric = set(map(len, arrays)), read_heading(heading.text).metric
        if metric and len(arrays) == len(cells) and len(lengths) == 1 and (count := lengths.pop()) > 2:
            spread[0] += row_of((f"{metric} class {at}" for at in range(count)), heading.line)
            for row, array, cell in zip(spread[1:], arrays, cells, strict=True):
                row += row_of(array, cell.line)
        else:
            for row, cell in zip(spread, (heading, *cells), strict=True):
                row.append(cell)
    return spread


def _without_false_means(rows: list[Row]) -> list[Row]:
    """torchmetrics calls a class's AP and AR "map leaf" and "mar 100 leaf", though they are no means."""
    found = {cell: hit for row in rows for cell in row if (hit := _OF_ONE_CLASS.fullmatch(cell.text))}
    precisions, recalls = (
        {hit[3] for hit in found.values() if bool(hit[2]) == kind} for kind in (False, True)
    )
    names = precisions & recalls - {"small", "medium", "large", "Small", "Medium", "Large"}
    renamed = {
        cell: Cell(f"{hit[1]}{'AR 100' if hit[2] else 'AP'} {hit[3]}", cell.line)
        for cell, hit in found.items()
        if hit[3] in names
    }
    return [[renamed.get(cell, cell) for cell in row] for row in rows]


def straightened(table: Table) -> Table:
    """The table with one figure in each cell and one class in each row."""
    rows = _without_false_means(_with_arrays_spread(_unfolded(table.rows)))
    return replace(table, rows=list(_split_pairs(_with_paired_headers(rows))))
