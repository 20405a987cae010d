"""Check PQ, SQ and RQ over all classes against those over things and over stuff."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from segcert.conformance.audit.figures import parse_count
from segcert.conformance.audit.headings import words
from segcert.conformance.audit.rules import Relation

Split = tuple[int, int]
_BETWEEN = Relation("between things and stuff", min, max, "A mean over all classes lies between the two.")


def _weighted(split: Split) -> Relation:
    things, stuff = split
    return Relation(
        f"{things} things + {stuff} stuff",
        *[lambda first, second: (things * first + stuff * second) / (things + stuff)] * 2,
        f"There are {things} thing and {stuff} stuff classes.",
    )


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
    votes = [triple.fit(usual).loosely for triple in triples]
    borne_out = votes.count(True) >= max(3, 3 * votes.count(False))
    for triple, agrees in zip(triples, votes, strict=True):
        # A title may name the data set of pre-training, and an unnamed one may change from row to row.
        elsewhere = not (stated and any(votes)) and any(triple.fit(each).holds for each in known)
        if triple.fit(usual).holds or (agrees and (stated or borne_out)):
            yield triple.check(usual)
        elif not (triple.fit(_BETWEEN).loosely and (stated or borne_out)):
            yield triple.check(_BETWEEN)
        elif triple.counted or not (is_systematic(votes) or elsewhere):
            yield triple.check(usual)
        else:
            yield replace(triple.check(usual), verdict="conditional", assumption=Reading.OTHER_SETS)


def check_panoptic(facts: list[Fact]) -> Iterator[Check]:
    for triples in grouped(_triples(facts), lambda triple: (triple.whole.sheet, triple.stated)):
        yield from _judge(triples)
