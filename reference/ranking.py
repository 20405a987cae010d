"""The precision-recall curve of scored pixels, and the five ways to measure the area under it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from segcert.reference.protocols import ProbabilityProtocol

_GRID_STEPS = {"voc2007": 10, "coco101": 100}


class Rise(NamedTuple):
    """A threshold at which recall grows. No other adds area, or has a precision above the one before it."""

    gained: int
    """The positives with just this score."""
    precision: Fraction
    before: Fraction
    """The precision at the next higher score, or 1 if there is none."""


def rises(ranked: Sequence[tuple[float, bool]]) -> list[Rise]:
    """The curve, from the highest score down. Equal scores enter together, so their order cannot matter.

    >>> rises([(0.9, False), (0.5, True), (0.5, False)])
    [Rise(gained=1, precision=Fraction(1, 3), before=Fraction(0, 1))]
    """
    pixels = Counter([score for score, _ in ranked])
    positives = Counter([score for score, positive in ranked if positive])
    curve = []
    found = taken = 0
    for score in sorted(pixels, reverse=True):
        if score in positives:
            before = Fraction(found, taken) if taken else Fraction(1)
            found += positives[score]
            curve.append(Rise(positives[score], Fraction(found, taken + pixels[score]), before))
        taken += pixels[score]
    return curve


def envelope(precisions: list[Fraction]) -> list[Fraction]:
    """Each precision raised to the highest at this or any later point.

    >>> envelope([Fraction(1, 2), Fraction(2, 3), Fraction(3, 5)])
    [Fraction(2, 3), Fraction(2, 3), Fraction(3, 5)]
    """
    return list(accumulate(reversed(precisions), max))[::-1]


def average_precision(ranked: Sequence[tuple[float, bool]], protocol: ProbabilityProtocol) -> Fraction | None:
    """The area under the curve of (score, is positive) pairs; undefined when none is positive.

    >>> ranked = [(0.9, False), (0.8, True), (0.7, True)]
    >>> average_precision(ranked, ProbabilityProtocol(interpolation="step"))
    Fraction(7, 12)
    >>> average_precision(ranked, ProbabilityProtocol(interpolation="voc2010"))
    Fraction(2, 3)
    """
    curve = rises(ranked)
    if not curve:
        return None
    widths, heights = [rise.gained for rise in curve], [rise.precision for rise in curve]
    if protocol.interpolation == "trapezoid":
        heights = [(rise.before + rise.precision) / 2 for rise in curve]
    elif protocol.interpolation != "step":
        heights = envelope(heights)
    if protocol.interpolation in _GRID_STEPS:
        widths = _grid_points(widths, _GRID_STEPS[protocol.interpolation], protocol.recall_grid)
    return Fraction(sum(height * width for height, width in zip(heights, widths, strict=True)), sum(widths))


def _grid_points(gains: list[int], steps: int, grid: str) -> list[int]:
    """How many of the recalls 0, 1/steps, ..., 1 each rise is the first to reach."""
    positives = sum(gains)

    def reached(found: int) -> int:
        if grid == "float":
            return bisect_right(range(steps + 1), found / positives, key=lambda step: step * (1 / steps))
        return found * steps // positives + 1

    return [after - before for before, after in pairwise([0, *map(reached, accumulate(gains))])]
