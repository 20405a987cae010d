"""The precision-recall curve of scored pixels, and the five ways to measure the area under it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from segcert.reference.protocols import ProbabilityProtocol

_GRID_STEPS = {"voc2007": 10, "coco101": 100}


class Point(NamedTuple):
    """The state of a ranking at one threshold. Recall is `found` over the last point's `found`."""

    found: int
    precision: Fraction


def curve(ranked: Sequence[tuple[float, bool]]) -> list[Point]:
    """One point for each distinct score, highest first, so that the order of ties cannot matter.

    >>> curve([(0.9, True), (0.5, True), (0.5, False)])
    [Point(found=1, precision=Fraction(1, 1)), Point(found=2, precision=Fraction(2, 3))]
    """
    pixels = Counter(score for score, _ in ranked)
    positives = Counter(score for score, positive in ranked if positive)
    points = []
    found = taken = 0
    for score in sorted(pixels, reverse=True):
        found += positives[score]
        taken += pixels[score]
        points.append(Point(found, Fraction(found, taken)))
    return points


def envelope(points: list[Point]) -> list[Point]:
    """Each precision raised to the highest at this or any later point.

    >>> envelope([Point(0, Fraction(0)), Point(1, Fraction(1, 2))])[0]
    Point(found=0, precision=Fraction(1, 2))
    """
    highest = list(accumulate((point.precision for point in reversed(points)), max))
    return [Point(point.found, best) for point, best in zip(points, reversed(highest), strict=True)]


def average_precision(ranked: Sequence[tuple[float, bool]], protocol: ProbabilityProtocol) -> Fraction | None:
    """The area under the curve of (score, is positive) pairs; undefined when none is positive.

    >>> ranked = [(0.9, False), (0.8, True), (0.7, True)]
    >>> average_precision(ranked, ProbabilityProtocol(interpolation="step"))
    Fraction(7, 12)
    >>> average_precision(ranked, ProbabilityProtocol(interpolation="voc2010"))
    Fraction(2, 3)
    """
    if not any(positive for _, positive in ranked):
        return None
    points = curve(ranked)
    if protocol.interpolation == "step":
        return _step_area(points)
    if protocol.interpolation == "trapezoid":
        return _trapezoid_area(points)
    if protocol.interpolation == "voc2010":
        return _step_area(envelope(points))
    return _grid_mean(envelope(points), _GRID_STEPS[protocol.interpolation], protocol.recall_grid)


def _rises(points: list[Point]) -> list[tuple[Point, Point]]:
    """The neighbouring points between which recall grows, from a start at recall 0 and precision 1."""
    return [(a, b) for a, b in pairwise([Point(0, Fraction(1)), *points]) if b.found > a.found]


def _step_area(points: list[Point]) -> Fraction:
    return Fraction(sum(b.precision * (b.found - a.found) for a, b in _rises(points)), points[-1].found)


def _trapezoid_area(points: list[Point]) -> Fraction:
    doubled = sum((a.precision + b.precision) * (b.found - a.found) for a, b in _rises(points))
    return Fraction(doubled, 2 * points[-1].found)


def _grid_mean(points: list[Point], steps: int, grid: str) -> Fraction:
    """The mean precision at the first point to reach each of the recalls 0, 1/steps, ..., 1."""
    positives = points[-1].found

    def reaches(point: Point, step: int) -> bool:
        if grid == "float":
            return point.found / positives >= step * (1 / steps)
        return point.found * steps >= step * positives

    first_to_reach: Counter[int] = Counter()
    index = 0
    for step in range(steps + 1):
        while not reaches(points[index], step):
            index += 1
        first_to_reach[index] += 1
    return Fraction(
        sum(points[index].precision * times for index, times in first_to_reach.items()), steps + 1
    )
