"""The shapes of law that every family has."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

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


def transposing(change: Change, hint: str = "") -> Law:
    cause = f"Height and width are mixed up, or part of the image is cut off. {hint}".strip()
    return invariance("transposing", "transposing every image changes the result", cause, change)


def enlarging(change: Change, keys: Collection[str] | None = None) -> Law:
    cause = "Pixels are counted in 8 bits, small objects are dropped, or a box gains a pixel on each side."
    return invariance("enlarging", "enlarging every pixel changes the result", cause, change, keys=keys)


def under_ignored(change: Change) -> Law:
    return invariance(
        "under_ignored",
        "what is predicted on ignored pixels changes the result",
        "The truth is masked but the prediction is not, so ignored pixels stay in a count or a ranking.",
        change,
    )


def renaming(with_classes: Callable[[Case, list[int]], Case | None]) -> Iterator[Law]:
    """`with_classes` gives the case in which class `order[i]` has become class i."""

    def reversing(name: str, which: str, kept: int) -> Law:
        def turned(items: list[Any]) -> list[Any]:
            return items[:kept] + items[kept:][::-1]

        def renamed(case: Case) -> Case | None:
            classes = list(range(case["num_classes"]))
            return with_classes(case, turned(classes)) if len(classes) > kept + 1 else None

        return invariance(
            name,
            f"renaming the {which} changes the result",
            "A class is treated apart: a loop stops one short, or a label, channel or weight is shifted.",
            renamed,
            moved=lambda case, values: turned(values) if len(values) == case["num_classes"] else values[::-1],
        )

    yield reversing("renaming", "classes", 0)
    yield reversing("renaming_foreground", "foreground classes", 1)
