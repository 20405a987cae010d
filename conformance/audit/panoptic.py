"""Check PQ, SQ and RQ over all classes against those over things and over stuff."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from segcert.conformance.audit.checks import (
    Check,
    Fit,
    Reading,
    fit_figures,
    grouped,
    is_systematic,
    plain_check,
)
from segcert.conformance.audit.datasets import PANOPTIC_SPLITS
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import words
from segcert.conformance.audit.rules import Relation
from segcert.conformance.model.figures import POINT, parse_count

Split = tuple[int, int]
_BETWEEN = Relation("between things and stuff", min, max, "A mean over all classes lies between the two.")


def _weighted(split: Split) -> Relation:
    things, stuff = split

    def mean(of_things: Fraction, of_stuff: Fraction) -> Fraction:
        return (things * of_things + stuff * of_stuff) / (things + stuff)

    assumption = f"There are {things} thing and {stuff} stuff classes."
    return Relation(f"{things} things + {stuff} stuff", mean, mean, assumption)


@dataclass(frozen=True)
class _Triple:
    whole: Fact
    parts: tuple[Fact, Fact]
    counted: Split | None
    """The numbers of classes, if the table gives them."""

    @property
    def stated(self) -> Split | None:
        return self.counted or _named_split(self.whole)

    def fit(self, relation: Relation) -> Fit:
        printed, *inputs = (fact.figure for fact in (self.whole, *self.parts) if fact.figure)
        return fit_figures(printed, [inputs], relation.imply, mixed=False)

    def check(self, relation: Relation) -> Check:
        return plain_check(self.whole, self.parts, relation.name, self.fit(relation), relation.reason)


def _named_split(fact: Fact) -> Split | None:
    for text in (fact.heading.rest, fact.subject.heading.rest, words(fact.title)):
        splits = {
            split for name, split in PANOPTIC_SPLITS.items() if name in text.replace("semantic", "").split()
        }
        if splits:
            return splits.pop() if len(splits) == 1 else None
    return None


def _triples(facts: list[Fact]) -> Iterator[_Triple]:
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
                yield _Triple(found[metric, None], parts, (things, stuff) if things and stuff else None)


def _judge(triples: list[_Triple]) -> Iterator[Check]:
    """The rows of one table that state the same numbers of classes, or none."""
    stated = triples[0].stated
    known = [_weighted(split) for split in dict.fromkeys(PANOPTIC_SPLITS.values())]
    usual = (
        _weighted(stated) if stated else max(known, key=lambda each: sum(t.fit(each).holds for t in triples))
    )
    fits = [triple.fit(usual) for triple in triples]
    agreeing = sum(fit.holds for fit in fits)
    borne_out = agreeing >= max(3, 3 * sum(not fit.loosely for fit in fits))
    # A title may name the data set of pre-training, or one with other classes, so another row must agree.
    named = stated and agreeing and not is_systematic(fit.loosely for fit in fits)
    for triple, fit in zip(triples, fits, strict=True):
        # An unnamed data set may change from row to row, or merely have similar numbers of classes.
        stands_out = fit.printed.gap(fit.implied) > POINT / 2 and not any(
            triple.fit(each).holds for each in known
        )
        if fit.holds or triple.counted or named or (borne_out and stands_out) or (stated and fit.loosely):
            yield triple.check(usual)
        elif stated and triple.fit(_BETWEEN).loosely:
            yield replace(triple.check(usual), verdict="conditional", assumption=Reading.OTHER_SETS)
        else:
            yield triple.check(_BETWEEN)


def check_panoptic(facts: list[Fact]) -> Iterator[Check]:
    for triples in grouped(_triples(facts), lambda triple: (triple.whole.sheet, triple.stated)):
        yield from _judge(triples)
