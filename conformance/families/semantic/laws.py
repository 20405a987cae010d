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


def _with_classes(case: Case, order: list[int]) -> Case | None:
    names = {old: new for new, old in enumerate(order)}
    return None if "regions" in case else label_maps.relabelled(case, names)


def _other_guess_where_ignored(case: Case) -> Case | None:
    if not ignored(case).any():
        return None
    return case | {"pred": np.where(ignored(case), (case["pred"] + 1) % case["num_classes"], case["pred"])}


def _dice_from_iou(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
    return each_value(readings[-1]["iou[]"], lambda iou: 2 * iou / (1 + abs(iou)))


def _perfected(case: Case) -> Case:
    # The ignore label is not copied, because some code refuses it in a prediction.
    return case | {"pred": np.where(ignored(case), case["pred"], case["truth"])}


LAWS = (
    laws.in_range(METRICS),
    laws.perfect(METRICS, _perfected),
    laws.transposing(label_maps.transposed),
    laws.under_ignored(_other_guess_where_ignored),
    *laws.renaming(_with_classes),
    Law(
        "dice_from_iou",
        "Dice is not 2·IoU / (1 + IoU)",
        "The two are computed from different counts, or the overlap is doubled in the wrong place.",
        lambda case: [case],
        _dice_from_iou,
        {"dice[]": ["iou[]"], "f1[]": ["iou[]"]},
    ),
)
