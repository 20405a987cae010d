"""Find scores that lie outside the range of their metric. Those inside it are not worth a claim."""

import re
from collections.abc import Iterator
from fractions import Fraction

from segcert.conformance.audit.checks import FigureCheck, IntervalFit, grouped
from segcert.conformance.audit.classes import is_class_name
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import COUNTS, words
from segcert.conformance.model.figures import FRACTION, PERCENT, Figure, Interval, parse_figure


def _scores(sheet: list[Fact]) -> Iterator[tuple[Fact, Figure]]:
    """The figures that are surely scores."""
    metrics = {fact.heading.metric for fact in sheet}
    if not metrics - {None, *COUNTS}:
        return
    named = any(is_class_name(fact.measured.name or "") for fact in sheet)
    for fact in sheet:
        metric, figure = fact.heading.metric, parse_figure(fact.cell.text)
        # Among the counts of PQ, "IoU" is a sum over the matches.
        if not figure or metric in COUNTS or (metric == "iou" and {"pq", "tp"} <= metrics):
            continue
        of_class = fact.of_class and (is_class_name(fact.measured.name or "") or (metric and not named))
        # A lone "P" or "R" may be parameters or a resolution, and a total may be a sum.
        doubtful = re.fullmatch(r"\w|.*\b(?:total|sum)\b.*", words(fact.measured.label))
        if of_class or (metric and fact.heading.plain and not fact.measured.name and not doubtful):
            yield fact, figure


def check_ranges(facts: list[Fact]) -> Iterator[FigureCheck]:
    for sheet in grouped(facts, lambda fact: fact.sheet):
        scores = list(_scores(sheet))
        signed = sum(figure.signed for _, figure in scores)
        percents = sum(figure.percent for _, figure in scores)
        total, others = sum(float(figure.value) for _, figure in scores), len(scores) - 1
        for fact, figure in scores:
            if figure.signed:
                # Signs mark differences, unless this is the only one in a table of classes.
                lone = fact.of_class and others > 0 and signed == 1
                unit, broken = PERCENT, figure.value < 0 and (lone or fact.table.training)
            elif figure.value < 2:
                # Among high fractions, it is no low percentage.
                high = others > 3 and percents == 1 and 2 * (total - figure.value) > others
                unit, broken = FRACTION, high and figure.value - figure.step > 1
            else:
                # A whole number may be a count in a row or a column that was not understood.
                unit, broken = PERCENT, figure.value - figure.step > PERCENT and figure.step < 1
            if broken:
                value = figure.value / unit
                fit = IntervalFit(
                    Interval(value, value), Interval(Fraction(0), Fraction(1)), unit, loosely=False
                )
                reason = f"A score lies between 0 and {unit}."
                yield FigureCheck(fact, [], "range", fit, "inconsistent", reason, bound=True)
