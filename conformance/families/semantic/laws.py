"""The laws of IoU, Dice and accuracy."""

from collections.abc import Sequence

import numpy as np

from segcert.conformance.families import label_maps, laws
from segcert.conformance.families.label_maps import ignored
from segcert.conformance.families.semantic import METRICS
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import Readings, each_value
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case


def _reversed_classes(case: Case) -> Case | None:
    last = case["num_classes"] - 1
    return (
        None
        if "regions" in case
        else label_maps.relabelled(case, {label: last - label for label in range(last + 1)})
    )


def _swapped_foreground(case: Case) -> Case | None:
    last = case["num_classes"] - 1
    return label_maps.relabelled(case, {1: last, last: 1}) if last > 1 and "regions" not in case else None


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
