"""Say of each figure whose it is, and which metric of which class, whatever the table's layout."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from segcert.conformance.audit import limits
from segcert.conformance.audit.axes import (
    AxisEntry,
    Labels,
    has_mean_of_others,
    measured_entries,
    names_classes,
    subject_entries,
    without_prefix,
)
from segcert.conformance.audit.classes import is_class_name, match_classes
from segcert.conformance.audit.headings import COUNTS, Heading, merged, metrics_named, read_heading, words
from segcert.conformance.audit.panels import CLASS_HEADER, Panel, split_panels
from segcert.conformance.audit.table import Cell, Row, Table
from segcert.conformance.model.figures import PERCENT, Figure, is_word, parse_figure

_DIFFERENCE = re.compile(r"[δ∆]|\b(?:delta|gains?|diff|difference|improvements?|std|sd|variance|stdev)\b")


@dataclass(frozen=True, eq=False)
class Fact:
    cell: Cell
    table: Table
    title: str
    subject: AxisEntry
    """The method or the run."""
    measured: AxisEntry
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

    @cached_property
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

    def likelihood(at: int) -> tuple[bool, int, int]:
        headed = any(CLASS_HEADER.fullmatch(words(label)) for label in panel.labels_above([at])[0])
        texts = [row[at].text for row in body if row[at].text]
        return headed and not body[0][at].text.isdigit(), len(texts), len(set(texts))

    order = sorted(columns, key=likelihood) if class_last else columns
    axis: Labels = []
    texts: dict[int, str] = {}
    for row, section in zip(body, panel.sections, strict=True):
        # A method named once for its several metrics or classes.
        first = next((at for at in columns if row[at].text), 0)
        texts = {at: texts.get(at, "") if at < first else row[at].text for at in columns}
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
        # Under columns of metrics, a row "Dice" is a loss and no mean.
        averaged = has_mean_of_others(rows) and any(
            read_heading(each).summarises for row in rows for each in row
        )
        return _Layout(by_rows=averaged, classes=averaged)
    return _Layout(True, True)


def _combined(subject: AxisEntry, measured: AxisEntry, *, alone: bool) -> Heading:
    """A row such as "mIoU" under several metrics is the mean of each; with one figure, it is what it says."""
    own, other = measured.heading, subject.heading
    metric = (own.metric or other.metric) if alone or not own.mean else (other.metric or own.metric)
    return replace(merged([other, own]), metric=metric, rest=own.rest)


def _settings(body: list[Row], holding: list[int], measured: list[AxisEntry]) -> set[int]:
    """The columns of unknown name with whole numbers only, such as a depth, amid scores with decimals."""
    figures = {at: [each for row in body if (each := parse_figure(row[at].text))] for at in holding}
    whole = {at for at in holding if all(each.step >= 1 for each in figures[at])}
    return {
        at
        for at, entry in zip(holding, measured, strict=True)
        if at in whole and 3 * len(whole) < len(holding) and len(body) > 1
        if entry.name and not (is_class_name(entry.name) or entry.heading.metric)
        if any(each.value not in (0, 1, PERCENT) for each in figures[at])
    }


def _panel_facts(table: Table, panel: Panel, *, downwards: bool) -> Iterator[Fact]:
    body = [panel.cells(row) for row in panel.body]
    labelling = _label_columns(panel, body)
    holding = [at for at in range(panel.width) if at not in labelling]
    # Words after the last figure are remarks.
    labelling = [at for at in labelling if at < max(holding, default=0)] or labelling
    rows, columns = _row_labels(panel, body, labelling), without_prefix(panel.labels_above(holding))
    corner = [labels[-1] for labels in panel.labels_above(labelling) if labels]
    by_rows, classes, surely, listed = _layout(rows, columns, corner)
    if downwards:
        if by_rows or not any(each.mean and each.plain for each in map(read_heading, rows[-1])):
            return
        by_rows, classes, surely = True, True, False
    if by_rows:
        rows = _row_labels(panel, body, labelling, class_last=True)
    measured = measured_entries(rows if by_rows else columns, classes=classes, listed=listed)
    subjects = subject_entries(columns if by_rows else rows, headers=by_rows)
    implied = metrics_named(" ".join(corner)) or metrics_named(panel.title)
    stated = any(entry.heading.metric for entry in (*measured, *subjects))
    default = implied.pop() if len(implied) == 1 and classes and not stated else None
    settings = set() if by_rows else _settings(body, holding, measured)
    for down, row in enumerate(body):
        if any(_DIFFERENCE.search(words(label)) for label in rows[down]):
            continue
        alone = not by_rows or len({row[at] for at in holding if parse_figure(row[at].text)}) == 1
        for across, at in enumerate(holding):
            what, who = (measured[down], subjects[across]) if by_rows else (measured[across], subjects[down])
            heading = _combined(who, what, alone=alone)
            if heading.other or at in settings or not (what.name or heading.metric or heading.summarises):
                continue
            heading = replace(heading, metric=heading.metric or default)
            of_class = surely and bool(what.name)
            ragged = panel.is_ragged(panel.body[down]) or (at > 0 and row[at] is row[at - 1] and not alone)
            yield Fact(row[at], table, panel.title, who, what, heading, of_class, ragged)


class _Sheet:
    """Panels that continue one another."""

    def __init__(self, facts: list[Fact]) -> None:
        self.facts = facts
        self.subjects = {fact.subject.heading.rest for fact in facts}
        self.measures = {
            (f.heading.metric, f.measured.name, f.heading.part)
            for f in facts
            if f.heading.metric not in COUNTS
        }
        self.names = tuple(dict.fromkeys(fact.measured.name for fact in facts if fact.measured.name))

    def is_continued_by(self, other: "_Sheet") -> bool:
        """Whether the other gives further classes or metrics for the same methods."""
        if self.subjects != other.subjects or self.measures & other.measures:
            return False
        if self.facts[-1].table is other.facts[0].table:
            return True
        if not (self.names and other.names and set(self.names).isdisjoint(other.names)):
            return False
        # Two tables are one if they are parts of a known list, or if their means need both.
        match = match_classes(self.names + other.names, None)
        known = match and {self.names[-1], other.names[0]} <= match.names.keys()
        return bool(known) or _means_agree(self.facts + other.facts)

    def extend(self, other: "_Sheet") -> None:
        self.facts += other.facts
        self.measures |= other.measures
        self.names = tuple(dict.fromkeys(self.names + other.names))


def _means_agree(facts: list[Fact]) -> bool:
    """Whether most rows have a mean that is that of all their classes."""
    classes: dict[Hashable, list[Figure]] = defaultdict(list)
    means: dict[Hashable, list[Figure]] = defaultdict(list)
    for fact in facts:
        if fact.figure and (fact.measured.name or fact.heading.summarises):
            (classes if fact.measured.name else means)[fact.owner].append(fact.figure)
    centres = {owner: fmean(figure.value for figure in figures) for owner, figures in classes.items()}
    near = [any(abs(each.value - centres[owner]) <= each.step for each in means[owner]) for owner in centres]
    return 2 * sum(near) > len(near)


def read_facts(tables: list[Table], *, downwards: bool = False) -> list[Fact]:
    """`downwards` reads a table whose classes are columns a second time, for a mean over folds."""
    sheets: list[_Sheet] = []
    for table in tables:
        for panel in split_panels(table):
            if not (sheet := _Sheet(list(_panel_facts(table, panel, downwards=downwards)))).facts:
                continue
            if sheets and len(sheets[-1].measures) < limits.COLUMNS and sheets[-1].is_continued_by(sheet):
                sheets[-1].extend(sheet)
            else:
                sheets.append(sheet)
    return [replace(fact, sheet=number) for number, sheet in enumerate(sheets) for fact in sheet.facts]
