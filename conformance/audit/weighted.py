"""Check a mean over all classes against those over groups: things and stuff, or ranges of classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import mul

from segcert.conformance.audit.checks import (
    MANY_ROWS,
    Assumption,
    FigureCheck,
    IntervalFit,
    fit_figures,
    grouped,
    is_systematic,
    plain_check,
)
from segcert.conformance.audit.datasets import PANOPTIC_SPLITS
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import words
from segcert.conformance.audit.panels import class_range
from segcert.conformance.audit.rules import Relation
from segcert.conformance.model.figures import parse_count

Split = tuple[int, int]
_BETWEEN = Relation("between things and stuff", min, max, "A mean over all classes lies between the two.")


def _weighted(weights: tuple[int, ...], name: str, assumption: str) -> Relation:
    def mean(*groups: Fraction) -> Fraction:
        return Fraction(sum(map(mul, weights, groups)), sum(weights))

    return Relation(name, mean, mean, assumption)


def _of_split(split: Split) -> Relation:
    things, stuff = split
    return _weighted(
        split, f"{things} things + {stuff} stuff", f"There are {things} thing and {stuff} stuff classes."
    )


@dataclass(frozen=True)
class _Total:
    whole: Fact
    parts: tuple[Fact, ...]
    counted: Split | None = None
    """The numbers of things and stuff, if the table gives them."""

    @property
    def stated(self) -> Split | None:
        return self.counted or _named_split(self.whole)

    def fit(self, relation: Relation) -> IntervalFit:
        printed, *inputs = (fact.figure for fact in (self.whole, *self.parts) if fact.figure)
        return fit_figures(printed, [inputs], relation.imply, mixed=False)

    def check(self, relation: Relation) -> FigureCheck:
        check = plain_check(self.whole, self.parts, relation.name, self.fit(relation), relation.reason)
        return replace(check, bound=relation is _BETWEEN)

    def against(self, usual: Relation, others: list[Relation], agreeing: int) -> FigureCheck:
        """The check of a row whose neighbours bear out the `usual` weights."""
        fit, check = self.fit(usual), self.check(usual)
        # With few rows, the true weights may be merely close to the usual.
        slight = not fit.is_far and agreeing < MANY_ROWS
        if not fit.loosely and (slight or any(self.fit(each).holds for each in others)):
            return replace(check, verdict="conditional", assumption=Assumption.OTHER_WEIGHTS)
        return check


def _bear_out(fits: list[IntervalFit]) -> bool:
    return sum(fit.holds for fit in fits) >= max(3, 2 * sum(not fit.loosely for fit in fits))


def _named_split(fact: Fact) -> Split | None:
    for text in (fact.heading.rest, fact.subject.heading.rest, words(fact.title)):
        splits = {
            split for name, split in PANOPTIC_SPLITS.items() if name in text.replace("semantic", "").split()
        }
        if splits:
            return splits.pop() if len(splits) == 1 else None
    return None


def _triples(facts: list[Fact]) -> Iterator[_Total]:
    summaries = (fact for fact in facts if not fact.measured.name and fact.figure)
    # A footnote mark is often forgotten on one of the three headings.
    for group in grouped(summaries, lambda f: (f.owner, f.heading.rest.strip("*†‡ "), f.measured.repeat)):
        marks = {fact.heading.rest for fact in group if fact.heading.part}
        found = {
            (each.heading.metric, each.heading.part): each for each in group if each.heading.rest in marks
        }
        things, stuff = (
            parse_count(found["classes", part].cell.text) if ("classes", part) in found else None
            for part in ("things", "stuff")
        )
        for metric in ("pq", "sq", "rq"):
            if all((metric, part) in found for part in (None, "things", "stuff")):
                parts = found[metric, "things"], found[metric, "stuff"]
                yield _Total(found[metric, None], parts, (things, stuff) if things and stuff else None)


def _judge(triples: list[_Total]) -> Iterator[FigureCheck]:
    """The rows of one table that state the same numbers of classes, or none."""
    stated = triples[0].stated
    known = [_of_split(split) for split in dict.fromkeys(PANOPTIC_SPLITS.values())]
    usual = (
        _of_split(stated) if stated else max(known, key=lambda each: sum(t.fit(each).holds for t in triples))
    )
    fits = [triple.fit(usual) for triple in triples]
    borne_out, agreeing = _bear_out(fits), sum(fit.holds for fit in fits)
    missing = [triple for triple, fit in zip(triples, fits, strict=True) if not fit.loosely]
    # One row fits some other data set by luck; several show that the table mixes two.
    mixed_in = [each for each in known if sum(triple.fit(each).holds for triple in missing) > 1]
    # A title may name the data set of pre-training, or one with other classes, so another row must agree.
    named = stated and agreeing and not is_systematic(fit.loosely for fit in fits)
    for triple, fit in zip(triples, fits, strict=True):
        if fit.holds or triple.counted or named or (stated and fit.loosely):
            yield triple.check(usual)
        elif borne_out:
            yield triple.against(usual, mixed_in, agreeing)
        elif stated and triple.fit(_BETWEEN).loosely:
            yield replace(triple.check(usual), verdict="conditional", assumption=Assumption.OTHER_SETS)
        else:
            yield triple.check(_BETWEEN)


def check_panoptic(facts: list[Fact]) -> Iterator[FigureCheck]:
    for triples in grouped(_triples(facts), lambda triple: (triple.whole.sheet, triple.stated)):
        yield from _judge(triples)


def _classes(fact: Fact) -> range:
    return class_range(fact.measured.label) or range(0)


def _ranged(row: list[Fact]) -> Iterator[tuple[list[Fact], list[Fact]]]:
    """Each run of columns such as `0-15, 16-20`, with the columns that follow it."""
    groups: list[tuple[list[Fact], list[Fact]]] = []
    for fact in row:
        classes, (parts, after) = _classes(fact), groups[-1] if groups else ([], [])
        if classes and parts and not after and classes.start == _classes(parts[-1]).stop:
            parts.append(fact)
        elif (
            len(classes) > 1
            and classes.start < 2
            and not (len(parts) > 1 and classes.stop == _classes(parts[-1]).stop)
        ):
            groups.append(([fact], []))
        else:
            after.append(fact)
    return ((parts, after[:2]) for parts, after in groups if len(parts) > 1)


def _over_ranges(totals: list[_Total]) -> Iterator[FigureCheck]:
    """The rows under one run of ranges. Of the columns after it, the rows show which is the mean of all."""
    first, *rest = (len(_classes(fact)) for fact in totals[0].parts)
    # Authors differ on whether the first range counts the background.
    relations = [
        _weighted(sizes, f"{name} classes", f"The ranges hold {name} classes.")
        for sizes in ((first, *rest), (first + 1, *rest), (first - 1, *rest))
        for name in [" + ".join(map(str, sizes))]
    ]
    options = [
        (column, relation, [total.fit(relation) for total in column])
        for column in grouped(totals, lambda total: total.whole.measured)
        for relation in relations
    ]
    column, usual, fits = max(options, key=lambda option: sum(fit.holds for fit in option[2]))
    agreeing = sum(fit.holds for fit in fits)
    if _bear_out(fits):
        yield from (total.against(usual, relations, agreeing) for total in column)
    elif 2 * agreeing >= len(fits):
        yield from (total.check(usual) for total, fit in zip(column, fits, strict=True) if fit.holds)


def check_class_ranges(facts: list[Fact]) -> Iterator[FigureCheck]:
    totals = (
        _Total(whole, tuple(parts))
        for row in grouped(facts, lambda fact: fact.owner)
        for parts, after in _ranged(row)
        for whole in after
        if all(fact.figure for fact in (whole, *parts))
    )
    for alike in grouped(totals, lambda total: (total.whole.sheet, *(fact.measured for fact in total.parts))):
        yield from _over_ranges(alike)
