"""Say of each figure whose it is, and which metric of which class, whatever the table's layout."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from segcert.conformance.audit.axes import (
    Entry,
    Labels,
    has_mean_of_others,
    measured_entries,
    names_classes,
    subject_entries,
    without_prefix,
)
from segcert.conformance.audit.classes import match_classes
from segcert.conformance.audit.headings import COUNTS, Heading, merged, metrics_named, read_heading, words
from segcert.conformance.audit.panels import CLASS_HEADER, Panel, split_panels
from segcert.conformance.audit.table import Cell, Row, Table
from segcert.conformance.model.figures import Figure, is_word, parse_figure

_DIFFERENCE = re.compile(r"[δ∆]|\b(?:delta|gains?|diff|difference|improvements?|std|sd|variance|stdev)\b")


@dataclass(frozen=True, eq=False)
class Fact:
    cell: Cell
    table: Table
    title: str
    subject: Entry
    """The method or the run."""
    measured: Entry
    """The class or the mean."""
    heading: Heading
    """What its row and its column together say is measured."""
    of_class: bool
    """Whether it surely belongs to one class, and not to a fold or a data set listed like one."""
    ragged: bool
    sheet: int = 0
    """Shared by the panels that continue one another."""

    @cached_property
    def figure(self) -> Figure | None:
        """None also for a signed figure, which is a difference."""
        figure = parse_figure(self.cell.text)
        return None if figure is None or figure.signed else figure

    @property
    def owner(self) -> Hashable:
        return self.sheet, self.subject.heading.rest, self.subject.repeat

    @property
    def row(self) -> str:
        """What a reader would call it."""
        parts = [self.subject.label, self.measured.label if self.measured.name else ""]
        return "/".join(filter(None, parts)) or self.measured.label


def _label_columns(panel: Panel, body: list[Row]) -> list[int]:
    def is_label(at: int) -> bool:
        texts = [row[at].text for row in body]
        figures = [text for text in texts if parse_figure(text)]
        header = words(panel.header[-1][at].text) if panel.header and at < len(panel.header[-1]) else ""
        if at == 0 and CLASS_HEADER.fullmatch(header) and all(text.isdigit() for text in figures):
            return True
        # A mistyped figure, such as 68:3, does not make its column one of labels.
        wordy = sum(is_word(text) and bool(re.search(r"[^\W\d]|^\D*$", text)) for text in texts)
        return wordy > len(figures) or (at == 0 and wordy > 0 and all(map(str.isdigit, figures)))

    return [at for at in range(panel.width) if is_label(at)]


def _row_labels(panel: Panel, body: list[Row], columns: list[int], *, class_last: bool = False) -> Labels:
    """Each row's labels and section; with `class_last`, in rising likelihood of being the class."""

    def likelihood(at: int) -> tuple[bool, int]:
        headed = any(CLASS_HEADER.fullmatch(words(label)) for label in panel.labels_above([at])[0])
        return headed and not body[0][at].text.isdigit(), len({row[at].text for row in body})

    order = sorted(columns, key=likelihood) if class_last else columns
    axis: Labels = []
    carried = ""
    for row, section in zip(body, panel.sections, strict=True):
        texts = {at: row[at].text for at in columns}
        # A method named once for its several metrics or classes.
        if len(columns) > 1 and texts[columns[1]]:
            texts[columns[0]] = carried = texts[columns[0]] or carried
        labels = [texts[at] for at in order]
        axis.append(list(filter(None, [section, *labels] if class_last else [*labels, section])))
    return without_prefix(axis)


class _Layout(NamedTuple):
    by_rows: bool
    """Whether the rows, and not the columns, say what is measured."""
    classes: bool
    """Whether that axis lists things that a mean may be taken over."""
    surely: bool = False
    """Whether those are known to be classes."""
    listed: bool = False
    """Whether a header calls them so."""


def _layout(rows: Labels, columns: Labels, corner: list[str]) -> _Layout:
    if names_classes(columns):
        return _Layout(False, True, True)
    # The corner may instead head its row, with a metric in each row below.
    of_metrics = all(
        len(each) == 1 and read_heading(each[0]).plain and read_heading(each[0]).metric for each in rows
    )
    headers = [name for name in map(words, corner[:2]) if CLASS_HEADER.fullmatch(name) and not of_metrics]
    # "Category", "Label" and "Structure" also head kinds of method, shares of labels and networks.
    sure = names_classes(rows) or any(re.search("class|organ|类别", name) for name in headers)
    if sure or (headers and len(corner) == 1):
        return _Layout(True, True, sure or has_mean_of_others(rows), bool(headers))
    if has_mean_of_others(columns):
        return _Layout(False, True)
    if any(read_heading(label).metric for labels in columns for label in labels):
        return _Layout(by_rows=has_mean_of_others(rows), classes=has_mean_of_others(rows))
    return _Layout(True, True)


def _combined(subject: Entry, measured: Entry, *, alone: bool) -> Heading:
    """A row such as "mIoU" under several metrics is the mean of each; with one figure, it is what it says."""
    own, other = measured.heading, subject.heading
    metric = (own.metric or other.metric) if alone or not own.mean else (other.metric or own.metric)
    return replace(merged([other, own]), metric=metric, rest=own.rest)


def _panel_facts(table: Table, panel: Panel) -> Iterator[Fact]:
    body = [panel.cells(row) for row in panel.body]
    labelling = _label_columns(panel, body)
    holding = [at for at in range(panel.width) if at not in labelling]
    # Words after the last figure are remarks.
    labelling = [at for at in labelling if at < max(holding, default=0)] or labelling
    rows, columns = _row_labels(panel, body, labelling), without_prefix(panel.labels_above(holding))
    corner = [labels[-1] for labels in panel.labels_above(labelling) if labels]
    by_rows, classes, surely, listed = _layout(rows, columns, corner)
    if by_rows:
        rows = _row_labels(panel, body, labelling, class_last=True)
    measured = measured_entries(rows if by_rows else columns, classes=classes, listed=listed)
    subjects = subject_entries(columns if by_rows else rows, headers=by_rows)
    implied = metrics_named(" ".join(corner)) or metrics_named(panel.title)
    stated = any(entry.heading.metric for entry in (*measured, *subjects))
    default = implied.pop() if len(implied) == 1 and classes and not stated else None
    for down, row in enumerate(body):
        if any(_DIFFERENCE.search(words(label)) for label in rows[down]):
            continue
        alone = not by_rows or len({row[at] for at in holding if parse_figure(row[at].text)}) == 1
        for across, at in enumerate(holding):
            what, who = (measured[down], subjects[across]) if by_rows else (measured[across], subjects[down])
            heading = _combined(who, what, alone=alone)
            if heading.other or not (what.name or heading.metric or heading.summarises):
                continue
            heading = replace(heading, metric=heading.metric or default)
            of_class = surely and bool(what.name)
            ragged = panel.is_ragged(panel.body[down]) or (at > 0 and row[at] is row[at - 1] and not alone)
            yield Fact(row[at], table, panel.title, who, what, heading, of_class, ragged)


def _class_names(facts: list[Fact]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(fact.measured.name for fact in facts if fact.measured.name))


def _continues(sheet: list[Fact], panel: list[Fact]) -> bool:
    """Whether a panel gives further classes or metrics for the same methods."""
    subjects = [{fact.subject.heading.rest for fact in each} for each in (sheet, panel)]
    measures = [
        {(f.heading.metric, f.measured.name, f.heading.part) for f in each if f.heading.metric not in COUNTS}
        for each in (sheet, panel)
    ]
    if subjects[0] != subjects[1] or measures[0] & measures[1]:
        return False
    if sheet[-1].table is panel[0].table:
        return True
    # Two tables are one only if they are the halves of a known list of classes.
    first, second = _class_names(sheet), _class_names(panel)
    match = match_classes(first + second, None) if first and second and not set(first) & set(second) else None
    return bool(match and not match.missing and {first[-1], second[0]} <= match.names.keys())


def read_facts(tables: list[Table]) -> list[Fact]:
    sheets: list[list[Fact]] = []
    for table in tables:
        for panel in split_panels(table):
            facts = list(_panel_facts(table, panel))
            if facts and sheets and _continues(sheets[-1], facts):
                sheets[-1] += facts
            elif facts:
                sheets.append(facts)
    return [replace(fact, sheet=number) for number, sheet in enumerate(sheets) for fact in sheet]
