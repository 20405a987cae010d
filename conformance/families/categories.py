"""What the instance and panoptic families share about lists of categories: traits, laws and faults."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from segcert.conformance.families import laws, matching
from segcert.conformance.families.faults import relisting
from segcert.conformance.families.label_maps import chance
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.family import MetricSet
from segcert.conformance.model.readings import Readings
from segcert.conformance.model.suite import Fault, Law, Mistake, Model, Trait
from segcert.fixtures.cases import Case
from segcert.reference.averaging import mean
from segcert.reference.results import Result, Value

Renamed = Callable[[Case, dict[Any, int]], Case]
"""Gives the case with other category ids."""


def categories(case: Case) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = (case if "categories" in case else case["truth"])["categories"]
    return listed


def category_ids(case: Case) -> list[Any]:
    return [each["id"] for each in categories(case)]


def with_categories(case: Case, listed: Iterable[dict[str, Any]]) -> Case:
    new = {"categories": list(listed)}
    return case | (new if "categories" in case else {"truth": case["truth"] | new})


def draw_ids(rng: Random, count: int) -> list[int]:
    """Ids of categories or images: mostly 1, 2, 3..., but also from 0, with gaps, or out of order."""
    ids = [0 if chance(rng, 0.12) else 1]
    longest_step = rng.choice((9, 40)) if chance(rng, 0.15) else 1
    while len(ids) < count:
        ids.append(ids[-1] + rng.randint(1, longest_step))
    return ids[1:] + ids[:1] if chance(rng, 0.12) else ids


def plainer(case: Case, used: Iterable[dict[str, Any]], renamed: Renamed) -> Iterator[Case]:
    """The case without categories that none of these records has, or with ids from 1."""
    needed = {record["category_id"] for record in used}
    for kept in matching.shorter(categories(case)):
        if kept and needed <= {each["id"] for each in kept}:
            yield with_categories(case, kept)
    plain = {id_: number for number, id_ in enumerate(category_ids(case), 1)}
    if list(plain) != list(plain.values()):
        yield renamed(case, plain)


def _has_gaps(case: Case) -> bool:
    return max(category_ids(case), default=0) > len(categories(case)) - (0 in category_ids(case))


TRAITS = (
    Trait(
        "category_zero",
        "a category has id 0",
        "Category 0 is taken for background, or an id is tested for truth.",
        lambda case: 0 in category_ids(case),
        refusable=True,
    ),
    Trait(
        "sparse_categories",
        "the category ids have gaps",
        "An id is used as a position, or the loop runs over range(n). Map ids to positions first.",
        _has_gaps,
    ),
    Trait(
        "unsorted_categories",
        "the categories are not listed by id",
        "The ids are sorted in one place and taken as listed in another.",
        lambda case: category_ids(case) != sorted(category_ids(case)),
    ),
    Trait(
        "other_category_ids",
        "the category ids are not 1, 2, 3...",
        "The ids are taken to run from 1 to the number of categories. Read them from the list.",
        lambda case: 0 in category_ids(case) or _has_gaps(case),
    ),
    Trait(
        "several_categories",
        "there are several categories",
        "Categories are matched or counted together, or one category's state reaches the next.",
        lambda case: len(categories(case)) > 1,
    ),
)


def category_laws(family: MetricSet, renamed: Renamed) -> list[Law]:
    def renumbered(case: Case) -> Case:
        ids = category_ids(case)
        plain = list(range(1, len(ids) + 1))
        return renamed(case, dict(zip(ids, [7 * n for n in plain] if ids == plain else plain, strict=True)))

    by_class = {key: f"{each}[]" for each, key in family.per_class.items()}

    def class_mean(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
        values = readings[-1][by_class[key]]
        # A 0 may stand in for a class without a value, and then the mean cannot be told from the list.
        if not isinstance(values, list) or 0 in values or 1 in values:
            return readings[-1][key]
        found = mean(values)
        return None if found is None else float(found)

    return [
        laws.invariance(
            "category_ids",
            "other category ids change the result",
            "An id is used as a position, or is shifted on one side only. Map ids to positions once.",
            renumbered,
        ),
        laws.invariance(
            "category_order",
            "the order of the categories changes the result",
            "The first or last category is treated apart, or the values are listed in another order.",
            lambda case: with_categories(case, categories(case)[::-1]) if len(categories(case)) > 1 else None,
            moved=lambda case, values: values[::-1],
        ),
        Law(
            "class_mean",
            "the overall value is not the mean of the values by class",
            "Counts are pooled over the classes, or the classes are weighted. Take the plain mean.",
            lambda case: [case],
            class_mean,
            {key: [listed] for key, listed in by_class.items()},
        ),
    ]


def mean_metrics(results: Sequence[Result]) -> dict[str, Value]:
    return {key: mean(each.metrics[key] for each in results) for key in results[0].metrics}


def image_mean(shapes: matching.Shapes, select: Callable[[Case, Sequence[int]], Case]) -> Fault:
    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        parts = [model(select(case, [image]), protocol) for image in range(len(shapes(case)))]
        per_class = {
            key: list(map(mean, zip(*(part.per_class[key] for part in parts), strict=True)))
            for key in parts[0].per_class
        }
        return Result(mean_metrics(parts), per_class)

    return Fault(
        "image_mean",
        "each image is scored alone, and the scores are averaged",
        "The metric is defined on the whole set. Gather every image's matches, and divide once.",
        [faulty],
    )


def _listed_by(arrange: Callable[[list[tuple[Any, Value]]], list[tuple[Any, Value]]]) -> Mistake:
    return relisting(
        lambda case, values: [
            value for _, value in arrange(list(zip(category_ids(case), values, strict=True)))
        ]
    )


CLASS_ORDER = Fault(
    "class_order",
    "the values by class are not in the order of the categories",
    "The list is sorted by id, or holds only the categories that occur, so values land on other names. "
    "Give one entry for each category as listed, and NaN where there is no value.",
    (
        _listed_by(lambda pairs: sorted(pairs, key=lambda pair: pair[0])),
        _listed_by(lambda pairs: sorted(pairs, key=lambda pair: str(pair[0]))),
        _listed_by(lambda pairs: [pair for pair in pairs if pair[1] is not None]),
        _listed_by(lambda pairs: sorted(pair for pair in pairs if pair[1] is not None)),
    ),
)
