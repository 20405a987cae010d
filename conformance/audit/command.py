"""`segcert audit`: from files to claims."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from segcert.conformance.audit.checks import FigureCheck
from segcert.conformance.audit.document import VERDICTS, Audit, Claim, Coverage, ReadTable
from segcert.conformance.audit.facts import Fact, read_facts
from segcert.conformance.audit.means import check_means
from segcert.conformance.audit.panels import figure_columns, straightened
from segcert.conformance.audit.ranges import check_ranges
from segcert.conformance.audit.records import check_records
from segcert.conformance.audit.sources import read_sources
from segcert.conformance.audit.table import Cell, Place, Table
from segcert.conformance.audit.unread import Omission, grouped_unread, omissions
from segcert.conformance.audit.weighted import check_class_ranges, check_panoptic
from segcert.conformance.model.figures import parse_figure

_RAGGED = "The row has more or fewer cells than the header, so its figures may be in the wrong columns."


def _checks(tables: list[Table], facts: list[Fact]) -> Iterator[FigureCheck]:
    rules = (check_ranges, check_means, check_records, check_panoptic, check_class_ranges)
    downwards = (
        each for each in check_means(read_facts(tables, downwards=True)) if each.verdict != "not-checkable"
    )
    for check in chain(*(rule(facts) for rule in rules), downwards):
        if check.verdict != "consistent" and any(fact.ragged for fact in (check.fact, *check.inputs)):
            check = replace(check, verdict="not-checkable", assumption=_RAGGED)
        yield check


def _doubtful(checks: list[FigureCheck]) -> Iterator[FigureCheck]:
    """The misses in rebuilt tables where nothing shows that the columns were read rightly."""

    def columns(check: FigureCheck) -> object:
        return check.fact.sheet, check.fact.heading, frozenset(fact.heading for fact in check.inputs[:1])

    fitting = Counter(columns(check) for check in checks if check.verdict in ("consistent", "marginal"))
    for check in checks:
        if check.verdict != "consistent" and any(each.table.rebuilt for each in (check.fact, *check.inputs)):
            beside = all(each.sheet == check.fact.sheet for each in check.inputs)
            shown = fitting[columns(check)] or (check.self_evident and beside)
            if check.verdict == "not-checkable" or not shown:
                yield check


def _claim(check: FigureCheck, place: Place, cells: dict[Cell, tuple[int, int, int]]) -> Claim:
    fact, fit = check.fact, check.fit
    figure = parse_figure(fact.cell.text)
    marked = [fact] if check.verdict == "consistent" else [fact, *check.inputs]
    return Claim(
        **place._asdict(),
        table=fact.title,
        row=fact.row,
        metric=" ".join(filter(None, (fact.heading.metric or "mean", fact.heading.part))),
        rule=check.rule,
        printed=figure.text if figure else fact.cell.text,
        implied=(float(fit.implied.low * fit.unit), float(fit.implied.high * fit.unit)) if fit else None,
        verdict=check.verdict,
        assumption=str(check.assumption),
        cells=[cells[each.cell] for each in marked if each.cell in cells],
        bound=check.bound,
    )


class _Auditor:
    """Collects the documents' shares of an audit."""

    def __init__(self) -> None:
        self.claims: list[Claim] = []
        self.grids: list[ReadTable] = []
        self.omitted: list[Omission] = []
        self.found = self.checked = 0

    def add(self, tables: list[Table], locate: Callable[[int], Place]) -> None:
        facts = read_facts(tables)
        checks = list(_checks(tables, facts))
        doubtful = list(_doubtful(checks))
        withheld = set(map(id, doubtful))
        checks = [check for check in checks if id(check) not in withheld]
        used = {fact.table for check in checks for fact in (check.fact, *check.inputs)}
        shown = [table for table in tables if table in used]
        cells = {
            cell: (number, down, across)
            for number, table in enumerate(shown, len(self.grids))
            for down, row in enumerate(table.rows)
            for across, cell in enumerate(row)
        }
        checks.sort(key=lambda check: (check.fact.cell.line, cells.get(check.fact.cell, ())))
        self.claims += [_claim(check, locate(check.fact.cell.line), cells) for check in checks]
        self.grids += [
            ReadTable(
                title=each.title,
                rows=[[cell.text for cell in row] for row in each.rows],
                **locate(each.first_line)._asdict(),
            )
            for each in shown
        ]
        # Figures that are not known to be classes were not misread, and only give no claim.
        doubtful = [c for c in doubtful if c.verdict != "not-checkable" or any(f.of_class for f in c.inputs)]
        self.omitted += omissions(tables, facts, checks, doubtful, locate)
        self.found += sum(any(map(figure_columns, table.rows)) for table in tables)
        made = (check for check in checks if check.verdict != "not-checkable")
        self.checked += len({fact.table for check in made for fact in (check.fact, *check.inputs)})


def audit_files(paths: Sequence[str], strict: bool) -> Audit:
    auditor = _Auditor()
    for path in dict.fromkeys(paths):
        for contents in read_sources(path):
            auditor.omitted += [Omission(*each) for each in contents.skipped]
            if not contents.tables and not contents.skipped:
                auditor.omitted.append(Omission(contents.locate(1), "no table or evaluation was found"))
            auditor.add([straightened(table) for table in contents.tables], contents.locate)
    claims = auditor.claims
    counts: dict[str, int] = {
        verdict: sum(claim.verdict == verdict for claim in claims) for verdict in VERDICTS
    }
    bounded = sum(claim.bound and claim.verdict == "consistent" for claim in claims)
    failed = counts["inconsistent"] or (strict and counts["conditional"] + counts["marginal"])
    return Audit(
        verdict="fail" if failed else "pass" if counts["not-checkable"] < len(claims) else "not-run",
        strict=strict,
        counts=counts,
        claims=claims,
        unread=grouped_unread(auditor.omitted),
        tables=auditor.grids,
        coverage=Coverage(
            tables=auditor.found,
            checked=auditor.checked,
            recomputed=counts["consistent"] - bounded,
            bounded=bounded,
        ),
    )
