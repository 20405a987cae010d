"""The semantic family, described to the engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from segcert import optimized
from segcert.conformance.families import label_maps, label_traits, laws, regions
from segcert.conformance.families.label_maps import ignored, ignores_a_class
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles import scikit_learn
from segcert.conformance.families.semantic import METRICS, generate
from segcert.conformance.families.semantic.faults import FAULTS
from segcert.conformance.families.semantic.large import LARGE
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import Readings, each_value
from segcert.conformance.model.suite import Law, Oracle, Suite, Trait
from segcert.fixtures.cases import Case
from segcert.optimized.accumulator import Accumulator
from segcert.reference.semantic import evaluate


def _accumulate(case: Case, protocol: Any) -> Accumulator[Any, Any]:
    accumulator = optimized.SemanticAccumulator(
        case["num_classes"], case["ignore_index"], regions=case.get("regions"), protocol=protocol
    )
    accumulator.update(case["truth"], case["pred"])
    return accumulator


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
        "The ignored class's column is cut from the confusion matrix, and the misses in it with it.",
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
    *label_traits.IGNORE_TRAITS,
    Trait(
        "missed_class",
        "a class is missed completely",
        "Precision and recall of 0 give an F-score of 0/0, or a value of 0 is taken for no value.",
        lambda case: bool(label_traits.true_classes(case) - _hit_classes(case)),
    ),
    Trait(
        "over_256_classes",
        "there are over 256 classes",
        "Labels are cast to uint8, so that class 256 becomes class 0.",
        lambda case: case["num_classes"] > 256,
        refusable=True,
    ),
    *label_traits.CLASS_TRAITS,
    *label_traits.SHAPE_TRAITS,
    regions.TRAIT,
)


def _reversed_classes(case: Case) -> Case | None:
    last = case["num_classes"] - 1
    return (
        None
        if "regions" in case
        else generate.renamed(case, {label: last - label for label in range(last + 1)})
    )


def _swapped_foreground(case: Case) -> Case | None:
    last = case["num_classes"] - 1
    return generate.renamed(case, {1: last, last: 1}) if last > 1 and "regions" not in case else None


def _swap_ends(case: Case, values: list[float | None]) -> list[float | None]:
    if len(values) != case["num_classes"]:
        return values
    return [values[0], values[-1], *values[2:-1], values[1]]


def _other_guess_where_ignored(case: Case) -> Case | None:
    if not ignored(case).any():
        return None
    return case | {"pred": np.where(ignored(case), (case["pred"] + 1) % case["num_classes"], case["pred"])}


def _dice_from_iou(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
    return each_value(readings[-1]["iou[]"], lambda iou: 2 * iou / (1 + abs(iou)))


def _perfected(case: Case) -> Case:
    # The ignore label is not copied, because some code refuses it in a prediction.
    return case | {"pred": np.where(ignored(case), case["pred"], case["truth"])}


_OVERLAPS = ("miou", "mean_dice", "micro_iou", "iou[]", "dice[]", "f1[]")
_RENAMING = "A class is treated apart: a loop stops one short, a label is shifted, or a mapping runs twice."

LAWS = (
    laws.in_range(METRICS),
    laws.perfect(METRICS, _perfected),
    laws.invariance(
        "transposing",
        "transposing both maps changes the result",
        "Height and width are mixed up, or part of the image is cut off.",
        label_maps.transposed,
    ),
    laws.invariance(
        "under_ignored",
        "what is predicted on ignored pixels changes the result",
        "The truth is masked but the prediction is not, so its ignored pixels count as false positives.",
        _other_guess_where_ignored,
    ),
    laws.invariance(
        "renaming",
        "renaming the classes changes the result",
        _RENAMING,
        _reversed_classes,
        moved=lambda case, values: values[::-1],
    ),
    laws.invariance(
        "renaming_foreground",
        "swapping two foreground classes changes the result",
        _RENAMING,
        _swapped_foreground,
        moved=_swap_ends,
    ),
    Law(
        "dice_from_iou",
        "Dice is not 2·IoU / (1 + IoU)",
        "The two are computed from different counts, or the overlap is doubled in the wrong place.",
        lambda case: [case],
        _dice_from_iou,
        {"dice[]": ["iou[]"], "f1[]": ["iou[]"]},
    ),
)


def _rewards_invention(case: Case, key: str, observed: Reading) -> bool:
    """An overlap of 1 with nothing, where every image has only background and a predicted object."""
    counted = ~ignored(case)
    objects = (case["pred"] != 0) & counted & ~ignored(case, "pred")
    if key not in _OVERLAPS or case["truth"][counted].any() or not all(image.any() for image in objects):
        return False
    if isinstance(observed, list):
        # A shorter list lacks the background. What else it may lack cannot be told.
        first = case["num_classes"] - len(observed)
        known = first == 0 or (first == 1 and not ignores_a_class(case))
        return known and any(observed[label - first] == 1 for label in np.unique(case["pred"][objects]))
    return observed == 1


SUITE = Suite(
    reference=remembered(evaluate),
    accumulate=_accumulate,
    accumulator="segcert.optimized:SemanticAccumulator",
    oracles=[Oracle("scikit-learn", scikit_learn.semantic)],
    generate=generate.generate,
    adapt=generate.adapt,
    images=label_maps.count_images,
    select=label_maps.select,
    smaller=generate.smaller,
    describe=generate.describe,
    pictures=label_maps.pictures,
    built_in=label_maps.built_in,
    traits=TRAITS,
    reserved=frozenset({"volume", "regions"}),
    laws=LAWS,
    faults=FAULTS,
    large=LARGE,
    invalid=[
        label_traits.label_out_of_range("truth", "true"),
        label_traits.label_out_of_range("pred", "predicted"),
    ],
    dtypes={
        f"{dtype.__name__} labels": label_maps.labels_as(dtype, generate.MAPS)
        for dtype in (np.uint8, np.int16, np.int32)
    }
    | {
        f"{dtype.__name__} {side} and int64 {other}": label_maps.labels_as(dtype, [side])
        for dtype in (np.uint8, np.int16)
        for side, other in (generate.MAPS, generate.MAPS[::-1])
    },
    dtype_cause="num_classes * truth + pred, or a count, wraps in the labels' type. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
    settled=label_maps.settled,
    ruled_out=_rewards_invention,
    omittable=label_maps.omittable,
    enlarged=label_maps.enlarged,
)
