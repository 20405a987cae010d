"""The known mistakes in matching objects, each as a change to the reference's sums of one image."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from segcert.conformance.families.label_maps import with_arrays
from segcert.conformance.model.suite import Fault, Mistake, Model
from segcert.fixtures.cases import Case
from segcert.reference import objects
from segcert.reference.assignment import Pair
from segcert.reference.objects import Object, ObjectTally
from segcert.reference.protocols import ObjectsProtocol
from segcert.reference.results import Result


@dataclass(frozen=True)
class _Image:
    truth: list[Object]
    pred: list[Object]
    ious: dict[Pair, Fraction]
    highest: tuple[int, int]
    right: ObjectTally
    protocol: ObjectsProtocol

    @property
    def passing(self) -> dict[Pair, Fraction]:
        return {pair: iou for pair, iou in self.ious.items() if objects.passes_threshold(iou, self.protocol)}


def _sums(wrong: Callable[[_Image], dict[str, Any]]) -> Mistake:
    def faulty(model: Model, case: Case, protocol: ObjectsProtocol) -> Result:
        if protocol.objects == "components" or "ignore_index" in case:
            return model(case, protocol)
        tallies = []
        for true, predicted in zip(case["truth"], case["pred"], strict=True):
            truth, pred = objects.objects_of(true, protocol), objects.objects_of(predicted, protocol)
            right, highest = (
                objects.count_matches(truth, pred, protocol),
                (int(true.max()), int(predicted.max())),
            )
            image = _Image(truth, pred, objects.overlaps(truth, pred), highest, right, protocol)
            tallies.append(replace(right, **wrong(image)))
        return objects.summarise([tallies], protocol)

    return faulty


def _every_pair(image: _Image) -> dict[str, Any]:
    passing = image.passing
    fn, fp = (
        len(side) - len({pair[end] for pair in passing}) for end, side in enumerate((image.truth, image.pred))
    )
    return {"tp": len(passing), "fp": fp, "fn": fn, "iou_sum": sum(passing.values(), Fraction(0))}


def _every_pair_subtracted(image: _Image) -> dict[str, Any]:
    tp = len(image.passing)
    return _every_pair(image) | {"fp": len(image.pred) - tp, "fn": len(image.truth) - tp}


def _without_loners(side: list[Object], end: int, image: _Image) -> dict[str, Any]:
    touched = {pair[end] for pair in image.ious}
    return {
        "aji_union": image.right.aji_union
        - sum(len(each) for at, each in enumerate(side) if at not in touched)
    }


def _without_unused(image: _Image) -> dict[str, Any]:
    ious = image.ious
    best = {t: max((p for true, p in ious if true == t), key=lambda p: ious[t, p]) for t, _ in ious}
    unused = sum(len(each) for p, each in enumerate(image.pred) if p not in best.values())
    return {"aji_union": image.right.aji_union - unused}


FAULTS = (
    Fault(
        "background_object",
        "the background counts as an object",
        "0 is among the values that np.unique gives, and the two backgrounds match. Drop it first.",
        [lambda model, case, protocol: model(with_arrays(case, lambda ids: ids + 1), protocol)],
    ),
    Fault(
        "matched_twice",
        "an object is used in two matches",
        "Pairs are unique only above an IoU of one half. At or below it, solve an assignment, as with "
        "scipy.optimize.linear_sum_assignment.",
        [_sums(_every_pair), _sums(_every_pair_subtracted)],
    ),
    Fault(
        "highest_id_as_count",
        "unused ids count as missed or false objects",
        "The highest id is taken for the number of objects, which is wrong after cropping or filtering. "
        "Renumber the objects, or count the distinct ids.",
        [
            _sums(
                lambda image: {
                    "fn": image.highest[0] - image.right.tp,
                    "fp": image.highest[1] - image.right.tp,
                }
            )
        ],
    ),
    Fault(
        "whole_errors",
        "false and missed objects weigh twice what they should",
        "The divisor is TP + FP + FN. That of PQ, RQ and F1 is TP + FP / 2 + FN / 2.",
        [_sums(lambda image: {"fp": 2 * image.right.fp, "fn": 2 * image.right.fn})],
    ),
    Fault(
        "aji_unpaired",
        "objects without a partner cost nothing in AJI",
        "Add the pixels of every missed object and of every unused prediction to the union.",
        [_sums(_without_unused), _sums(lambda image: _without_loners(image.truth, 0, image))],
    ),
)
