"""The relations among metrics, as data: each with its reason and the condition under which it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from segcert.conformance.audit.document import Verdict
from segcert.conformance.model.figures import Interval

Formula = Callable[..., Fraction]


@dataclass(frozen=True)
class Relation:
    """Bounds that never fall as an input rises, so that the inputs' ends give the ends of the result."""

    name: str
    low: Formula
    high: Formula
    reason: str

    def imply(self, inputs: list[Interval]) -> Interval:
        lows, highs = zip(*inputs, strict=True)
        return Interval(max(self.low(*lows), Fraction(0)), self.high(*highs))


@dataclass(frozen=True)
class Rule:
    metric: str
    inputs: tuple[str, ...]
    bounds: Relation
    """Holds for one class, and survives averaging over the same classes and images."""
    identity: Relation | None = None
    """Holds for one set of counts only."""
    always_pooled: bool = False
    """Whether a class's figures come from one set of counts by definition."""
    between_means: Verdict = "conditional"
    """The verdict when means break the bounds. A table seldom shows that they cover the same classes."""
    within_class: Verdict = "inconsistent"
    unless: str | None = None
    """A metric in whose presence a sharper rule applies."""


def _ratio(top: Fraction, bottom: Fraction) -> Fraction:
    return top / bottom if bottom else Fraction(0)


def _dice_of_iou(iou: Fraction) -> Fraction:
    return 2 * iou / (1 + iou)


def _harmonic(precision: Fraction, recall: Fraction) -> Fraction:
    return _ratio(2 * precision * recall, precision + recall)


def _overlap(first: Fraction, second: Fraction) -> Fraction:
    return first + second - 1


def _identity(name: str, formula: Formula) -> Relation:
    return Relation(name, formula, formula, "The figures come from one set of counts.")


def _at_most(name: str, reason: str) -> Relation:
    return Relation(name, lambda _: Fraction(0), lambda limit: limit, reason)


_AVERAGED = "True of one set of counts, and of means over the same classes and images."
_CROWDS = "Nearly always true; a crowd region can break it."

RULES = (
    *(
        rule
        for dice in ("dice", "f1")
        for rule in (
            Rule(
                dice,
                ("iou",),
                Relation("J<=mean Dice<=2J/(1+J)", lambda iou: iou, _dice_of_iou, _AVERAGED),
                _identity("Dice=2J/(1+J)", _dice_of_iou),
            ),
            Rule(
                dice,
                ("precision", "recall"),
                Relation("mean Dice<=2PR/(P+R)", _overlap, _harmonic, _AVERAGED),
                _identity("Dice=2PR/(P+R)", _harmonic),
            ),
        )
    ),
    Rule(
        "iou",
        ("precision", "recall"),
        Relation("P+R-1<=IoU<=min(P,R)", _overlap, min, _AVERAGED),
        _identity("IoU from P,R", lambda p, r: _ratio(p * r, p + r - p * r)),
    ),
    Rule("iou", ("precision",), _at_most("IoU<=P", _AVERAGED), unless="recall"),
    Rule("iou", ("recall",), _at_most("IoU<=R", _AVERAGED), unless="precision"),
    Rule("iou", ("accuracy",), _at_most("IoU<=Acc", _AVERAGED)),
    Rule(
        "pq",
        ("sq", "rq"),
        Relation("SQ+RQ-1<=PQ<=min(SQ,RQ)", _overlap, min, _AVERAGED),
        _identity("PQ=SQ*RQ", lambda sq, rq: sq * rq),
        always_pooled=True,
    ),
    *(
        Rule(metric, ("ap50",), _at_most(name, _CROWDS), between_means="marginal", within_class="marginal")
        for metric, name in (("ap", "AP<=AP50"), ("ap75", "AP75<=AP50"))
    ),
    *(
        Rule(
            f"ar{fewer}",
            (f"ar{more}",),
            _at_most("AR rises with maxDets", "A higher cap only adds detections."),
            between_means="inconsistent",
            unless=next((f"ar{cap}" for cap in (10, 100, 300) if fewer < cap < more), None),
        )
        for fewer, more in combinations((1, 10, 100, 300, 1000), 2)
    ),
)

# Each metric's numerator and denominator, as weights of TP, FP, FN and TN. "Accuracy" has two meanings.
Weights = tuple[int, int, int, int]
_DICE, _RECALL, _RIGHT = (
    ((2, 0, 0, 0), (2, 1, 1, 0)),
    ((1, 0, 0, 0), (1, 0, 1, 0)),
    ((1, 0, 0, 1), (1, 1, 1, 1)),
)
FROM_COUNTS: dict[str, list[tuple[Weights, Weights]]] = {
    "iou": [((1, 0, 0, 0), (1, 1, 1, 0))],
    "precision": [((1, 0, 0, 0), (1, 1, 0, 0))],
    "recall": [_RECALL],
    "dice": [_DICE],
    "f1": [_DICE],
    "rq": [_DICE],
    "accuracy": [_RIGHT, _RECALL],
}
