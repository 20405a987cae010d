"""IoU, Dice, precision, recall and accuracy of label maps, as exact fractions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike, NDArray

from segcert.reference.averaging import STAND_INS, average, mean, padding, ratio
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, check_image_counts, numbers
from segcert.reference.protocols import SemanticProtocol
from segcert.reference.region_masks import region_masks
from segcert.reference.regions import Regions, regions_of
from segcert.reference.results import Result, Value

__all__ = ["Counts", "accuracy", "dice", "evaluate", "iou", "precision", "recall"]

Confusion: TypeAlias = Counter[tuple[int, int]]
"""How many pixels have each pair of true and predicted label."""
Divide: TypeAlias = Callable[[int, int], Fraction | None]

_STANDARD = SemanticProtocol()
_OUTSIDE = -1
_MEANS = {"iou": "miou", "dice": "mean_dice", "precision": "mean_precision", "recall": "mean_accuracy"}


class Counts(NamedTuple):
    """The true positives, false positives, false negatives and true negatives of one class."""

    tp: int
    fp: int
    fn: int
    tn: int = 0


def iou(counts: Counts, divide: Divide = ratio) -> Fraction | None:
    """Overlap over union, TP / (TP + FP + FN); undefined when the class is in neither map.

    >>> iou(Counts(tp=18, fp=4, fn=2))
    Fraction(3, 4)
    """
    return divide(counts.tp, counts.tp + counts.fp + counts.fn)


def dice(counts: Counts, divide: Divide = ratio) -> Fraction | None:
    """Overlap over mean size, 2 TP / (2 TP + FP + FN), also called F1; undefined where IoU is.

    >>> dice(Counts(tp=18, fp=4, fn=2))
    Fraction(6, 7)
    """
    return divide(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)


def precision(counts: Counts, divide: Divide = ratio) -> Fraction | None:
    """The share of predicted pixels that are right, TP / (TP + FP); undefined when none is predicted.

    >>> precision(Counts(tp=18, fp=4, fn=2))
    Fraction(9, 11)
    """
    return divide(counts.tp, counts.tp + counts.fp)


def recall(counts: Counts, divide: Divide = ratio) -> Fraction | None:
    """The share of true pixels that are found, TP / (TP + FN); undefined when there is none.

    Segmentation papers call this the accuracy of a class.

    >>> recall(Counts(tp=18, fp=4, fn=2))
    Fraction(9, 10)
    """
    return divide(counts.tp, counts.tp + counts.fn)


def accuracy(counts: Counts) -> Fraction | None:
    """The share of right decisions for one class against the rest, (TP + TN) / all.

    Unlike `recall` it rewards true negatives, so it is near 1 for any small class.

    >>> accuracy(Counts(tp=18, fp=4, fn=2, tn=76))
    Fraction(47, 50)
    """
    return ratio(counts.tp + counts.tn, sum(counts))


def evaluate(
    truth: Sequence[ArrayLike] | NDArray[Any],
    pred: Sequence[ArrayLike] | NDArray[Any],
    *,
    num_classes: int,
    ignore_index: int | None = 255,
    regions: Any = None,
    protocol: SemanticProtocol = _STANDARD,
) -> Result:
    """Every semantic metric of a sequence of 2-D or 3-D label maps. `regions` take the place of the classes.

    >>> result = evaluate([[[0, 0, 1, 255]]], [[[0, 1, 1, 0]]], num_classes=3)
    >>> result.per_class["iou"], result.metrics["pixel_accuracy"]
    ([Fraction(1, 2), Fraction(1, 2), None], Fraction(2, 3))
    """
    labels = Labels(num_classes, ignore_index)
    check_image_counts(truth, pred, "pred")
    pairs = [(truth[index], pred[index], index) for index in range(len(truth))]
    if named := regions_of(regions, ignore_index, num_classes):
        images = [_region_confusion(*pair, named, labels, protocol) for pair in pairs]
        labels, protocol = Labels(len(named), _OUTSIDE), replace(protocol, background="include")
    else:
        images = [_confusion(*pair, labels, protocol) for pair in pairs]
    pooled = sum(images[1:], start=images[0])
    units = [pooled] if protocol.averaging == "pooled" else images
    counts = [_class_counts(unit, labels) for unit in units]

    metrics: dict[str, Value] = {}
    per_class: dict[str, list[Value]] = {}
    values = [_class_values(each, labels, protocol) for each in counts]
    for key, mean_key in _MEANS.items():
        per_class[key], metrics[mean_key] = average([[each[key] for each in row] for row in values], protocol)
    per_class["f1"] = list(per_class["dice"])

    scored = [[row[c] for c in labels.classes if not labels.left_out(c, protocol)] for row in counts]
    metrics["pixel_accuracy"] = mean(_pixel_accuracy(unit) for unit in units)
    metrics["fwiou"] = mean(_weighted_iou(row, _division(protocol)) for row in scored)
    metrics["micro_iou"] = mean(_micro_iou(row, _division(protocol)) for row in scored)

    tp, fp, fn, _ = zip(*_class_counts(pooled, labels), strict=True)
    return Result(metrics, per_class, {"tp": list(tp), "fp": list(fp), "fn": list(fn)})


def _confusion(
    truth: ArrayLike, pred: ArrayLike, index: int, labels: Labels, protocol: SemanticProtocol
) -> Confusion:
    truth_name, pred_name = f"truth[{index}]", f"pred[{index}]"
    truth, pred = numbers(truth, truth_name), numbers(pred, pred_name)
    if truth.shape != pred.shape:
        raise InputError(
            f"{truth_name} has shape {truth.shape}, but {pred_name} has {pred.shape}. "
            "Predict at the truth's size."
        )
    pixels = zip(labels.read(truth, truth_name), labels.read(pred, pred_name), strict=True)
    confusion = Counter(labels.counted(pixels, protocol))
    if protocol.predicted_ignore == "raise" and any(label not in labels.classes for _, label in confusion):
        raise InputError(
            f"{pred_name} holds the ignore label {labels.ignore_index} on a counted pixel. "
            "Predict a class there, or set predicted_ignore=miss."
        )
    return confusion


def _region_confusion(
    truth: ArrayLike,
    pred: ArrayLike,
    index: int,
    regions: Regions,
    labels: Labels,
    protocol: SemanticProtocol,
) -> Confusion:
    """Each pixel is decided once for each region: it lies in that region, or outside."""
    true_masks, pred_masks, ignored = region_masks(truth, pred, index, regions, labels)
    confusion: Confusion = Counter()
    for region, members in enumerate(regions.values()):
        for true, predicted, void in zip(
            true_masks[region].flat, pred_masks[region].flat, ignored.flat, strict=True
        ):
            if void and protocol.ignored_pixels == "drop":
                continue
            as_background = void and protocol.ignored_pixels == "background"
            inside = 0 in members if as_background else true
            confusion[region if inside else _OUTSIDE, region if predicted else _OUTSIDE] += 1
    return confusion


def _class_counts(confusion: Confusion, labels: Labels) -> list[Counts]:
    """An ignore label that is no class gets no counts, but is still the other class's FP or FN."""
    tp, fp, fn = (dict.fromkeys((*labels.classes, labels.ignore_index), 0) for _ in range(3))
    for (true, predicted), pixels in confusion.items():
        if true == predicted:
            tp[true] += pixels
        else:
            fn[true] += pixels
            fp[predicted] += pixels
    return [Counts(tp[c], fp[c], fn[c]) for c in labels.classes]


def _division(protocol: SemanticProtocol) -> Divide:
    if protocol.smoothing or protocol.epsilon:
        return partial(_padded_ratio, *padding(protocol.smoothing, protocol.epsilon))
    return ratio


def _padded_ratio(above: Fraction, below: Fraction, part: int, whole: int) -> Fraction | None:
    """0/0 stays undefined, so that the conventions for it apply whatever is added."""
    return (above + part) / (below + whole) if whole else None


def _class_values(counts: list[Counts], labels: Labels, protocol: SemanticProtocol) -> list[dict[str, Value]]:
    imposed = labels.imposed(protocol)
    return [
        dict.fromkeys(_MEANS, imposed[c]) if c in imposed else _values(counts[c], protocol)
        for c in labels.classes
    ]


def _values(counts: Counts, protocol: SemanticProtocol) -> dict[str, Value]:
    true_pixels, predicted_pixels = counts.tp + counts.fn, counts.tp + counts.fp
    if not true_pixels and not predicted_pixels:
        return dict.fromkeys(_MEANS, STAND_INS[protocol.absent_class])
    if not true_pixels and protocol.predicted_only_class == "skip":
        return dict.fromkeys(_MEANS, None)
    divide, undefined = _division(protocol), STAND_INS[protocol.undefined_ratio]
    return {
        "iou": iou(counts, divide),
        "dice": dice(counts, divide),
        "precision": precision(counts, divide) if predicted_pixels else undefined,
        "recall": recall(counts, divide) if true_pixels else undefined,
    }


def _pixel_accuracy(confusion: Confusion) -> Fraction | None:
    right = sum(pixels for (true, predicted), pixels in confusion.items() if true == predicted)
    return ratio(right, confusion.total())


def _weighted_iou(classes: list[Counts], divide: Divide) -> Fraction | None:
    """IoU weighted by each class's share of the true pixels."""
    true_pixels = sum(each.tp + each.fn for each in classes)
    weighted = sum((iou(each, divide) or 0) * (each.tp + each.fn) for each in classes)
    return Fraction(weighted, true_pixels) if true_pixels else None


def _micro_iou(classes: list[Counts], divide: Divide) -> Fraction | None:
    """The IoU of the counts summed over classes."""
    return iou(Counts(*map(sum, zip(*classes, strict=True))), divide) if classes else None
