"""Say what gave no claim, and why, with one entry for each reason."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from segcert.conformance.audit.checks import FigureCheck, grouped
from segcert.conformance.audit.document import Unread, where
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.panels import figure_columns, split_panels
from segcert.conformance.audit.table import Cell, Place, Table
from segcert.conformance.model.figures import is_word

_MOST_PLACES = 20
_MOST_NAMES = 8
_LONGEST_NAME = 40


class Omission(NamedTuple):
    place: Place
    reason: str
    name: str = ""
    """The column, row or cell that it concerns."""


def _passed_over(table: Table, checked: set[Cell]) -> Iterator[tuple[str, str]]:
    """The columns and rows with figures of which no claim takes any."""
    for panel in split_panels(table):
        body = [panel.cells(row) for row in panel.body]
        labels = [" ".join(each) for each in panel.labels_above(list(range(panel.width)))]
        lines = [("columns", label, [row[at] for row in body]) for at, label in enumerate(labels)]
        for kind, label, cells in lines + [("rows", row[0].text, row) for row in body]:
            if label and figure_columns(cells) and checked.isdisjoint(cells):
                yield f"no rule uses these {kind}", label


def omissions(
    tables: list[Table],
    facts: list[Fact],
    checks: list[FigureCheck],
    doubtful: list[FigureCheck],
    locate: Callable[[int], Place],
) -> Iterator[Omission]:
    related = [fact for check in (*checks, *doubtful) for fact in (check.fact, *check.inputs)]
    used, checked = {fact.table for fact in related}, {fact.cell for fact in related}
    understood = {fact.table for fact in facts if fact.heading.metric or fact.of_class}
    for check in doubtful:
        reason = "these rows may have been misread from the page, and were not judged"
        yield Omission(locate(check.fact.table.first_line), reason, check.fact.row or check.fact.cell.text)
    for table in tables:
        place = locate(table.first_line)
        if table in used:
            yield from (Omission(place, *each) for each in _passed_over(table, checked))
        elif table in understood:
            yield Omission(place, "no rule relates these figures to one another")
        else:
            figures = any(map(figure_columns, table.rows))
            yield Omission(place, f"the table has no {'known metric' if figures else 'figures'}")
    for fact in facts:
        if fact.table in used and is_word(fact.cell.text):
            yield Omission(locate(fact.cell.line), "these cells are not figures", fact.cell.text)


def grouped_unread(omitted: list[Omission]) -> list[Unread]:
    unread = []
    for alike in grouped(omitted, lambda each: each.reason):
        (first, reason, _), places = alike[0], list(dict.fromkeys(where(*each.place) for each in alike))
        if names := list(dict.fromkeys(each.name for each in alike if each.name)):
            reason += ": " + ", ".join(repr(name[:_LONGEST_NAME]) for name in names[:_MOST_NAMES])
            reason += f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
        others = places[1 : 1 + _MOST_PLACES]
        unread.append(Unread(**first._asdict(), reason=reason, count=len(places), others=others))
    return unread
