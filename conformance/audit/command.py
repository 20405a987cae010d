"""`segcert audit`: from files to claims."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from segcert.conformance.audit.checks import Check
from segcert.conformance.audit.document import VERDICTS, Audit, Claim, Grid, Unread
from segcert.conformance.audit.facts import Fact, read_facts
from segcert.conformance.audit.means import check_means
from segcert.conformance.audit.panels import figure_columns, split_panels, straightened
from segcert.conformance.audit.panoptic import check_panoptic
from segcert.conformance.audit.ranges import check_ranges
from segcert.conformance.audit.readers import read_tables
from segcert.conformance.audit.records import check_records
from segcert.conformance.audit.table import Cell, Table
from segcert.conformance.model.figures import is_word, parse_figure
from segcert.reference.errors import InputError

STANDARD_INPUT = "-"
_RAGGED = "The row has more or fewer cells than the header, so its figures may be in the wrong columns."


def _read_text(path: str, name: str) -> str:
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror}. Name the files that hold the tables."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8, and a spreadsheet as CSV.") from None


def _checks(facts: list[Fact]) -> Iterator[Check]:
    for rules in (check_ranges, check_means, check_records, check_panoptic):
        for check in rules(facts):
            if check.verdict != "consistent" and any(fact.ragged for fact in (check.fact, *check.inputs)):
                check = replace(check, verdict="not-checkable", assumption=_RAGGED)
            yield check


def _claim(name: str, check: Check, places: dict[Cell, tuple[int, int, int]]) -> Claim:
    fact, fit = check.fact, check.fit
    figure = parse_figure(fact.cell.text)
    marked = [fact] if check.verdict == "consistent" else [fact, *check.inputs]
    return Claim(
        file=name,
        line=fact.cell.line,
        table=fact.title,
        row=fact.row,
        metric=" ".join(filter(None, (fact.heading.metric or "mean", fact.heading.part))),
        rule=check.rule,
        printed=figure.text if figure else fact.cell.text,
        implied=(float(fit.implied.low * fit.unit), float(fit.implied.high * fit.unit)) if fit else None,
        verdict=check.verdict,
        assumption=str(check.assumption),
        cells=[places[each.cell] for each in marked if each.cell in places],
    )


def _passed_over(table: Table, checked: set[Cell]) -> Iterator[str]:
    """The columns and rows with figures of which no claim takes any."""
    for panel in split_panels(table):
        body = [panel.cells(row) for row in panel.body]
        labels = [" ".join(each) for each in panel.labels_above(list(range(panel.width)))]
        lines = [("column", label, [row[at] for row in body]) for at, label in enumerate(labels)]
        for kind, label, cells in lines + [("row", row[0].text, row) for row in body]:
            if label and figure_columns(cells) and checked.isdisjoint(cells):
                yield f"no rule uses the {kind} {label!r}"


def _unread(name: str, tables: list[Table], facts: list[Fact], checks: list[Check]) -> Iterator[Unread]:
    used = {fact.table for check in checks for fact in (check.fact, *check.inputs)}
    understood = {fact.table for fact in facts if fact.heading.metric or fact.of_class}
    if not tables:
        yield Unread(name, 1, "no table or evaluation was found")
    for table in tables:
        if table in understood - used:
            yield Unread(name, table.first_line, "no rule relates these figures to one another")
        elif table not in used:
            figures = any(map(figure_columns, table.rows))
            yield Unread(
                name, table.first_line, f"the table has no {'known metric' if figures else 'figures'}"
            )
    checked = {fact.cell for check in checks for fact in (check.fact, *check.inputs)}
    # A log repeats its columns at every evaluation, and the first place says enough.
    places = {
        reason: table.first_line
        for table in reversed(tables)
        if table in used
        for reason in _passed_over(table, checked)
    }
    yield from (Unread(name, line, reason) for reason, line in places.items())
    for cell in dict.fromkeys(fact.cell for fact in facts if fact.table in used and is_word(fact.cell.text)):
        yield Unread(name, cell.line, f"the cell {cell.text!r} is not a figure")


def _audit_file(path: str, before: int) -> tuple[list[Claim], list[Unread], list[Grid]]:
    """One file's share of the document, in which `before` tables precede its own."""
    name = "standard input" if path == STANDARD_INPUT else path
    tables = [straightened(table) for table in read_tables(_read_text(path, name), Path(path).suffix.lower())]
    facts = read_facts(tables)
    checks = list(_checks(facts))
    used = {fact.table for check in checks for fact in (check.fact, *check.inputs)}
    shown = [table for table in tables if table in used]
    places = {
        cell: (number, down, across)
        for number, table in enumerate(shown, before)
        for down, row in enumerate(table.rows)
        for across, cell in enumerate(row)
    }
    return (
        sorted(
            (_claim(name, check, places) for check in checks), key=lambda claim: (claim.line, claim.cells[:1])
        ),
        sorted(_unread(name, tables, facts, checks), key=lambda unread: unread.line),
        [
            Grid(name, each.first_line, each.title, [[cell.text for cell in row] for row in each.rows])
            for each in shown
        ],
    )


def audit_files(paths: Sequence[str], strict: bool) -> Audit:
    claims: list[Claim] = []
    unread: list[Unread] = []
    tables: list[Grid] = []
    for path in dict.fromkeys(paths):
        found, skipped, grids = _audit_file(path, len(tables))
        claims += found
        unread += skipped
        tables += grids
    counts: dict[str, int] = {
        verdict: sum(claim.verdict == verdict for claim in claims) for verdict in VERDICTS
    }
    failed = counts["inconsistent"] or (strict and counts["conditional"] + counts["marginal"])
    return Audit(
        verdict="fail" if failed else "pass" if counts["not-checkable"] < len(claims) else "not-run",
        strict=strict,
        counts=counts,
        claims=claims,
        unread=unread,
        tables=tables,
    )
