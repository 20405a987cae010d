"""Models of the known mistakes in code that counts label maps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from segcert.conformance.families import label_maps
from segcert.conformance.families.faults import confusing, relisting, rewriting
from segcert.conformance.families.semantic import METRICS
from segcert.conformance.model.suite import Fault, Mistake, Model
from segcert.fixtures.cases import Case
from segcert.reference.averaging import average
from segcert.reference.results import Result, Value


def _drops_predicted_ignore(also_inside: bool) -> Mistake:
    def change(case: Case) -> Case:
        if case["ignore_index"] is None or (label_maps.ignores_a_class(case) and not also_inside):
            return case
        return case | {
            "truth": np.where(label_maps.ignored(case, "pred"), case["ignore_index"], case["truth"])
        }

    return rewriting(change)


def _substitutes(applies: Callable[[int, int, int], bool], value: Value, *, listed: bool = False) -> Mistake:
    """Classes with certain TP, FP and FN enter the means with this value, and if `listed`, the lists too."""

    def row(result: Result, key: str) -> list[Value]:
        counts = zip(*(result.counts[name] for name in ("tp", "fp", "fn")), strict=True)
        pairs = zip(result.per_class[key], counts, strict=True)
        return [value if own is not None and applies(*each) else own for own, each in pairs]

    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        whole = model(case, protocol)
        units = [whole]
        if protocol.averaging != "pooled":
            units = [model(label_maps.select(case, [i]), protocol) for i in range(len(case["truth"]))]
        found = {key: average([row(unit, key) for unit in units], protocol) for key in METRICS.per_class}
        return replace(
            whole,
            metrics=whole.metrics | {mean: found[key][1] for key, mean in METRICS.per_class.items()},
            per_class={key: found[key][0] for key in found} if listed else whole.per_class,
        )

    return faulty


def _foreground_merged(case: Case) -> Case:
    return label_maps.relabelled(
        case, {label: 1 for label in range(2, case["num_classes"]) if label != case["ignore_index"]}
    )


def _keeps_an_ignored_class(model: Model, case: Case, protocol: Any) -> Result:
    inside = label_maps.ignores_a_class(case) and protocol.ignored_pixels == "drop"
    return model(case, replace(protocol, ignored_pixels="keep") if inside else protocol)


CLASS_ORDER = Fault(
    "class_order",
    "the values by class are not at their class ids",
    "The list holds only the classes present, or is sorted by name, so later entries shift. "
    "Give one entry for each id in range(num_classes), and NaN where there is no value.",
    (
        relisting(lambda case, values: [value for value in values if value is not None]),
        relisting(lambda case, values: [values[label] for label in sorted(range(len(values)), key=str)]),
    ),
)

FAULTS = (
    Fault(
        "predicted_ignore_dropped",
        "predicting the ignore label hides an error",
        "Pixels are masked by the prediction as well as the truth, so a model gains by predicting the ignore "
        "label wherever it is unsure. Mask by the truth alone, and count these pixels as misses.",
        (_drops_predicted_ignore(also_inside=True), _drops_predicted_ignore(also_inside=False)),
    ),
    Fault(
        "missed_class_dropped",
        "a class that is missed completely drops out of the mean",
        "The mean takes only values above 0 or only predicted classes, or an F-score of 0/0 becomes NaN. "
        "A class with true pixels and no hit scores 0.",
        (
            _substitutes(lambda tp, fp, fn: tp == 0, None),
            _substitutes(lambda tp, fp, fn: tp == 0 and fn > 0, None),
            _substitutes(lambda tp, fp, fn: tp + fp == 0, None),
        ),
    ),
    Fault(
        "invented_object_rewarded",
        "a class that is predicted but is not there gets the best score",
        "An empty truth gives 1 whatever is predicted, so a model gains by inventing objects. "
        "Their overlap with the truth is 0.",
        [_substitutes(lambda tp, fp, fn: fp > 0 == tp + fn, 1.0, listed=True)],
    ),
    Fault(
        "iou_is_dice",
        "its IoU is the Dice score",
        "It computes 2·TP / (true + predicted), which is always higher. IoU is TP / (true + predicted − TP).",
        [confusing(METRICS, {"iou": "dice"})],
    ),
    Fault(
        "dice_is_iou",
        "its Dice score is the IoU",
        "It divides the overlap by the union, which is always lower. Dice is 2·TP / (true + predicted).",
        [confusing(METRICS, {"dice": "iou", "f1": "iou"})],
    ),
    Fault(
        "half_dice",
        "it gives half the Dice score",
        "It computes TP / (true + predicted). IoU takes TP off that divisor, and Dice doubles the quotient.",
        [confusing(METRICS, dict.fromkeys(("iou", "dice", "f1"), "dice"), 0.5)],
    ),
    Fault(
        "one_sided_overlap",
        "its IoU or Dice score is the recall, or the precision",
        "The overlap is divided by one map's pixels only, so false positives, or misses, cost nothing.",
        [
            confusing(METRICS, dict.fromkeys(("iou", "dice", "f1"), other))
            for other in ("recall", "precision")
        ],
    ),
    Fault(
        "precision_recall_swapped",
        "precision and recall are swapped",
        "The confusion matrix is summed along the wrong axis. Recall divides by the true pixels.",
        [confusing(METRICS, {"precision": "recall", "recall": "precision"})],
    ),
    Fault(
        "classes_merged",
        "all classes but 0 are scored as one",
        "The maps are cast to bool, or compared with 0, so taking one class for another is no error. "
        "Score each class on its own, or certify it as binary with --num-classes 2.",
        [rewriting(_foreground_merged)],
    ),
    CLASS_ORDER,
    Fault(
        "ignored_class_counted",
        "ignored pixels are dropped only if their label is no class id",
        "Pixels are masked by the class range, and the ignore label at most takes its class out of the mean.",
        (_keeps_an_ignored_class,),
        convention="ignored_pixels",
    ),
)
