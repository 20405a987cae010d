"""The properties of a pair of label maps that point to a cause, and the values that nothing excuses."""

import numpy as np

from segcert.conformance.families import edge_cases, regions
from segcert.conformance.families.label_maps import ignored, ignores_a_class
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case

_OVERLAPS = ("miou", "mean_dice", "micro_iou", "iou[]", "dice[]", "f1[]")


def _predicts_ignore(case: Case, inside: bool) -> bool:
    return ignores_a_class(case) == inside and bool((ignored(case, "pred") & ~ignored(case)).any())


def _hit_classes(case: Case) -> set[int]:
    return set(case["truth"][case["truth"] == case["pred"]].tolist())


TRAITS = (
    Trait(
        "predicted_ignore",
        "the ignore label is predicted on a labelled pixel",
        "The label is used as an index, and lands in another class's cell. Count it as a miss, or raise.",
        lambda case: _predicts_ignore(case, inside=False),
        refusal=("predicted_ignore", "raise"),
    ),
    Trait(
        "predicted_ignored_class",
        "the ignored class is predicted on a labelled pixel",
        "Its column is cut from the confusion matrix, misses and all; or ignored pixels count as its hits.",
        lambda case: _predicts_ignore(case, inside=True),
        refusable=True,
    ),
    Trait(
        "ignore_in_both",
        "both maps hold the ignore label at one pixel",
        "Such a pixel counts as correct, though it is in no denominator.",
        lambda case: bool((ignored(case, "pred") & ignored(case)).any()),
        refusable=True,
    ),
    *edge_cases.IGNORE_TRAITS,
    Trait(
        "missed_class",
        "a class is missed completely",
        "Precision and recall of 0 give an F-score of 0/0, or a value of 0 is taken for no value.",
        lambda case: bool(edge_cases.true_classes(case) - _hit_classes(case)),
    ),
    Trait(
        "over_256_classes",
        "there are over 256 classes",
        "Labels are cast to uint8, so that class 256 becomes class 0.",
        lambda case: case["num_classes"] > 256,
        refusable=True,
    ),
    *edge_cases.CLASS_TRAITS,
    *edge_cases.SHAPE_TRAITS,
    regions.TRAIT,
)


def rewards_invention(case: Case, key: str, observed: Reading) -> bool:
    """An overlap of 1 with nothing, where every image has only background and a predicted object."""
    counted = ~ignored(case)
    objects = (case["pred"] != 0) & counted & ~ignored(case, "pred")
    if "regions" in case:
        return False
    if key not in _OVERLAPS or case["truth"][counted].any() or not all(image.any() for image in objects):
        return False
    if isinstance(observed, list):
        # A shorter list lacks the background. What else it may lack cannot be told.
        first = case["num_classes"] - len(observed)
        known = first == 0 or (first == 1 and not ignores_a_class(case))
        return known and any(observed[label - first] == 1 for label in np.unique(case["pred"][objects]))
    return observed == 1
