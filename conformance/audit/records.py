"""Apply the rules to the metrics that one method has for one class, or for one mean."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from operator import mul

from segcert.conformance.audit.checks import (
    Assumption,
    FigureCheck,
    IntervalFit,
    beyond_luck,
    fit_figures,
    grouped,
    is_systematic,
    plain_check,
)
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import COUNTS
from segcert.conformance.audit.rules import FROM_COUNTS, RULES, Relation, Rule
from segcert.conformance.model.figures import PERCENT, POINT, Figure, Interval, parse_count

Record = dict[str, Fact]

# A mean over images misses an identity by about this share of what the score lacks of 1, or by more.
_AVERAGING_GAP = Fraction(1, 100)


def _exceeds_range(fact: Fact) -> bool:
    return bool(fact.figure and fact.figure.value > PERCENT and fact.heading.metric not in COUNTS)


def _records(facts: list[Fact]) -> Iterator[Record]:
    for group in grouped(
        (fact for fact in facts if fact.heading.metric and not _exceeds_range(fact)),
        lambda fact: (
            fact.owner,
            fact.measured.name,
            fact.heading.rest,
            fact.heading.part,
            fact.measured.repeat,
        ),
    ):
        # Beside "mIoU", a bare "IoU" is another quantity, and goes with the other bare headings.
        twice = len({fact.heading.metric for fact in group}) < len(group)
        for kind in grouped(group, lambda fact: fact.heading.summarises) if twice else [group]:
            record = {fact.heading.metric or "": fact for fact in kind}
            if len(record) < len(kind):
                continue
            # Beside Dice, F1 is often that of objects or of boundaries.
            if "dice" in record and not (kind[0].table.pooled and kind[0].of_class):
                record.pop("f1", None)
            # Beside AP, precision and recall are those of detections, and say nothing of pixels.
            if record.keys() & {"ap", "ap50"} and record.keys() & {"iou", "dice"}:
                record = {key: record[key] for key in record if key not in ("precision", "recall", "f1")}
            yield record


def _fit(relation: Relation, facts: list[Fact], mixed: bool) -> IntervalFit:
    printed, *inputs = (fact.figure for fact in facts if fact.figure)
    return fit_figures(printed, [[figure] for figure in inputs], relation.imply, mixed=mixed)


def _bounded(rule: Rule, facts: list[Fact], fit: IntervalFit) -> FigureCheck:
    fact, *inputs = facts
    # "mIoU" in a class's row may be the mean of that class and its background.
    one_class = fact.of_class and all(each.table is fact.table and not each.heading.mean for each in facts)
    worst = rule.within_class if one_class else rule.between_means
    if fit.loosely or worst == "inconsistent":
        return replace(plain_check(fact, inputs, rule.bounds.name, fit, rule.bounds.reason), bound=True)
    assumption = Assumption.OTHER_SETS if worst == "conditional" else rule.bounds.reason
    return FigureCheck(fact, inputs, rule.bounds.name, fit, worst, assumption, bound=True)


@dataclass(frozen=True)
class _Peers:
    """How the classes of a table, or its methods, stand to an identity."""

    fits: list[IntervalFit]

    @cached_property
    def misses(self) -> int:
        return sum(not fit.loosely for fit in self.fits)

    @cached_property
    def mostly_obey(self) -> bool:
        return sum(fit.holds for fit in self.fits) >= 3 * max(self.misses, 1)

    @cached_property
    def disobey(self) -> bool:
        return is_systematic(fit.loosely for fit in self.fits)

    @cached_property
    def pool_counts(self) -> bool:
        """Whether nearly all obey it, and more sharply than means over images would."""
        lucks = [
            float(fit.window / max(fit.window, _AVERAGING_GAP * (1 - fit.printed.high)))
            for fit in self.fits
            # Fractions that are read as tiny percentages agree with almost anything.
            if fit.holds and fit.printed.low > POINT
        ]
        return self.misses <= max(1, len(self.fits) // 10) and beyond_luck(lucks, len(lucks) + 1)


def _kind(fact: Fact) -> Hashable:
    """The mean of a table's classes need not obey what they do."""
    return fact.of_class, not fact.of_class and fact.heading.summarises


def _apply(rule: Rule, records: list[Record], mixed: bool) -> Iterator[FigureCheck]:
    """One rule on the records of one table."""
    needed = (rule.metric, *rule.inputs)
    cases = [
        [record[metric] for metric in needed]
        for record in records
        if all(metric in record and record[metric].figure for metric in needed) and rule.unless not in record
    ]
    if not rule.identity:
        yield from (_bounded(rule, facts, _fit(rule.bounds, facts, mixed)) for facts in cases)
        return
    for alike in grouped(cases, lambda facts: _kind(facts[0])):
        peers = _Peers([_fit(rule.identity, facts, mixed) for facts in alike])
        for facts, fit in zip(alike, peers.fits, strict=True):
            fact, *inputs = facts
            exact = plain_check(fact, inputs, rule.identity.name, fit, rule.identity.reason)
            together = all(each.table is fact.table for each in inputs) and not peers.disobey
            by_form = fact.of_class and (rule.always_pooled or fact.table.pooled)
            if fit.holds or (together and (by_form or (peers.pool_counts and fit.is_far))):
                yield exact
                continue
            bounded = _bounded(rule, facts, _fit(rule.bounds, facts, mixed))
            if not peers.mostly_obey or bounded.verdict == "inconsistent":
                yield bounded
            elif fit.loosely or (together and bounded.verdict == "conditional" and fit.is_far):
                # No averaging explains it, and the other rows show that the columns belong together.
                yield exact
            else:
                yield replace(exact, verdict="conditional", assumption=Assumption.PER_IMAGE)


def _fit_ratio(figure: Figure, ratio: Fraction, mixed: bool) -> IntervalFit:
    return fit_figures(figure, [], lambda _: Interval(ratio, ratio), mixed=mixed)


def _from_counts(record: Record, mixed: bool) -> Iterator[tuple[Fact, list[Fact], IntervalFit]]:
    inputs = [record[name] for name in ("tp", "fp", "fn", "tn") if name in record]
    counts = [count for fact in inputs if (count := parse_count(fact.cell.text)) is not None]
    if len(counts) < len(inputs) or not {"tp", "fp", "fn"} <= record.keys():
        return
    for metric, fact in record.items():
        # Beside PQ the counts are of segments, and say nothing of pixels.
        if (
            not fact.figure
            or ("pq" in record and metric != "rq")
            or (metric == "accuracy" and len(counts) < 4)
        ):
            continue
        ratios = [
            Fraction(sum(map(mul, top, counts)), total)
            for top, bottom in FROM_COUNTS.get(metric, [])
            if (total := sum(map(mul, bottom, counts)))
        ]
        fits = [_fit_ratio(fact.figure, ratio, mixed) for ratio in ratios]
        if fits:
            yield fact, inputs, max(fits, key=lambda fit: (fit.holds, fit.loosely))


def _count_checks(records: list[Record], mixed: bool) -> Iterator[FigureCheck]:
    cases = [case for record in records for case in _from_counts(record, mixed)]
    counted = {inputs[0] for _, inputs, fit in cases if fit.holds}
    for column in grouped(cases, lambda case: case[0].heading.metric):
        averaged = is_systematic(fit.loosely for _, _, fit in column)
        for fact, inputs, fit in column:
            # A method's counts may be totals beside means, unless another of its figures follows from them.
            pooled = fact.of_class or inputs[0] in counted
            if not fit.loosely and (averaged or fact.heading.summarises or not pooled):
                yield FigureCheck(fact, inputs, "from counts", fit, "conditional", Assumption.PER_IMAGE)
            else:
                yield plain_check(fact, inputs, "from counts", fit, "The figure comes from these counts.")


def check_records(facts: list[Fact]) -> Iterator[FigureCheck]:
    for sheet in grouped(facts, lambda fact: fact.sheet):
        mixed = any(fact.figure.percent for fact in sheet if fact.figure and fact.figure.step < 1)
        mixed |= any("%" in label for fact in sheet for label in (fact.measured.label, fact.title))
        mixed |= sheet[0].table.pooled
        records = list(_records(sheet))
        yield from _count_checks(records, mixed)
        for rule in RULES:
            yield from _apply(rule, records, mixed)
