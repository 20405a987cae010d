"""The shapes of law that every family has."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Literal

from segcert.conformance.model.calls import Reading
from segcert.conformance.model.family import MetricSet
from segcert.conformance.model.readings import Readings, each_value
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case

Change = Callable[[Case], Case | None]


def _is_distance(family: MetricSet, key: str) -> bool:
    return key.removesuffix("[]") in family.lower_is_better


def in_range(family: MetricSet) -> Law:
    """A share lies between 0 and 1, and a distance or loss is not negative."""

    def implied(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
        most = math.inf if _is_distance(family, key) else 1.0
        return each_value(readings[-1][key], lambda value: min(max(value, 0.0), most))

    return Law(
        "range",
        "a value lies outside the metric's range",
        "Values are summed where they should be averaged, or a numerator counts more than its divisor.",
        lambda case: [case],
        implied,
    )


def perfect(family: MetricSet, perfected: Change, keys: Collection[str] | None = None) -> Law:
    """A prediction that equals the truth scores 1, or a distance or loss of 0."""

    def cases(case: Case) -> list[Case]:
        made = perfected(case)
        return [made] if made else []

    def implied(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
        return each_value(readings[-1][key], lambda value: 0.0 if _is_distance(family, key) else 1.0)

    return Law(
        "perfect",
        "a perfect prediction does not get the best value",
        "Truth and prediction are treated differently, or the divisor counts more than the sum does.",
        cases,
        implied,
        None if keys is None else dict.fromkeys(keys, ()),
    )


def invariance(
    name: str,
    title: str,
    cause: str,
    change: Change,
    *,
    moved: Callable[[Case, list[float | None]], list[float | None]] = lambda case, values: values,
    keys: Collection[str] | None = None,
    group: Literal["laws", "determinism"] = "laws",
) -> Law:
    """A change of the case leaves the values as they are; `moved` says where those by class go."""

    def cases(case: Case) -> list[Case]:
        changed = change(case)
        return [case, changed] if changed else []

    def implied(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
        before = readings[0][key]
        return moved(cases[0], before) if isinstance(before, list) else before

    return Law(name, title, cause, cases, implied, None if keys is None else dict.fromkeys(keys, ()), group)
