"""Boundary IoU, Hausdorff distance, HD95, ASSD and normalised surface Dice of label maps or masks."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.averaging import average, mean
from segcert.reference.bands import Mask, band, band_width
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, check_image_counts, numbers
from segcert.reference.protocols import ContourProtocol
from segcert.reference.region_masks import region_masks
from segcert.reference.regions import Regions, regions_of
from segcert.reference.results import Result, Value
from segcert.reference.surfaces import Spacing, Surface, euclidean_band, nearest, surface

__all__ = ["evaluate"]

Directed: TypeAlias = list[tuple[float, float]]
"""For each point of one contour: its distance to the other contour, and its weight."""

ROUNDING = 1e-12
"""Slack at the two thresholds, so that the last bit of a sum does not decide which side it falls on."""

_STANDARD = ContourProtocol()
_DISTANCES = ("hausdorff", "hd95", "assd")
_KEYS = ("boundary_iou", *_DISTANCES, "nsd")
_BOTH_EMPTY: dict[str, Value] = {"undefined": None, "zero": Fraction(0), "one": Fraction(1), "inf": math.inf}


def directed(source: Surface, target: Surface, spacing: Spacing) -> Directed:
    """How far each point of one contour lies from the nearest point of another."""
    distances = nearest(source.points, target.points, spacing)
    return list(zip(distances.tolist(), source.weights.tolist(), strict=True))


def hausdorff(from_truth: Directed, from_pred: Directed) -> float:
    """The largest distance from a point of either contour to the other contour.

    >>> hausdorff([(0.0, 1), (3.0, 1)], [(1.0, 1)])
    3.0
    """
    return max(distance for distance, _ in from_truth + from_pred)


def hd95(from_truth: Directed, from_pred: Directed, protocol: ContourProtocol = _STANDARD) -> float:
    """The 95th percentile of the distances, which unlike `hausdorff` forgives a few stray points.

    >>> from_truth, from_pred = [(0.0, 1)] * 19, [(0.0, 1), (20.0, 1)]
    >>> hd95(from_truth, from_pred), hd95(from_truth, from_pred, ContourProtocol(percentile="pooled"))
    (19.0, 0.0)
    """
    percentile = _weighted_percentile if protocol.surface == "weighted" else _interpolated_percentile
    if protocol.percentile == "pooled":
        return percentile(from_truth + from_pred)
    return max(percentile(from_truth), percentile(from_pred))


def assd(from_truth: Directed, from_pred: Directed, protocol: ContourProtocol = _STANDARD) -> float:
    """The mean distance. Pooling lets the longer contour count for more; a mean of means does not.

    >>> long, short = [(4.0, 1)] * 3, [(0.0, 1)]
    >>> assd(long, short), assd(long, short, ContourProtocol(mean_distance="mean-of-means"))
    (3.0, 2.0)
    """
    match protocol.mean_distance:
        case "mean-of-means":
            return (_mean_distance(from_truth) + _mean_distance(from_pred)) / 2
        case "pred-to-truth":
            return _mean_distance(from_pred)
    return _mean_distance(from_truth + from_pred)


def nsd(from_truth: Directed, from_pred: Directed, protocol: ContourProtocol = _STANDARD) -> Value:
    """The share of the contours that lies within the tolerance of the other contour, the limit included.

    >>> nsd([(0.0, 1), (1.0, 1), (1.5, 1)], [(0.0, 1)])
    Fraction(3, 4)
    """
    if protocol.nsd == "mean-of-shares":
        return mean([_share_within(from_truth, protocol), _share_within(from_pred, protocol)])
    return _share_within(from_truth + from_pred, protocol)


def boundary_iou(truth: Mask, pred: Mask, protocol: ContourProtocol = _STANDARD) -> Value:
    """The IoU of the two masks' boundary bands. Unlike mask IoU it gives no credit for a shared interior.

    >>> truth, pred = np.zeros((2, 3, 4), bool)
    >>> truth[:, :3] = pred[:, 1:] = True
    >>> boundary_iou(truth, pred)
    Fraction(1, 3)
    """
    truth, pred = _band(truth, protocol), _band(pred, protocol)
    if truth.any() and pred.any():
        return Fraction(int((truth & pred).sum()), int((truth | pred).sum()))
    return _empty_overlap(bool(truth.any()), bool(pred.any()), protocol)


def _band(mask: Mask, protocol: ContourProtocol) -> Mask:
    open_frame = protocol.frame == "open"
    if isinstance(protocol.band, str):
        return band(mask, band_width(mask.shape, protocol.dilation_ratio), open_frame=open_frame)
    return euclidean_band(mask, protocol.band, open_frame=open_frame)


class _Pair(NamedTuple):
    """The outcome for one class in one image."""

    values: dict[str, Value]
    empty_masks: int


def evaluate(
    truth: Sequence[ArrayLike] | NDArray[Any],
    pred: Sequence[ArrayLike] | NDArray[Any],
    *,
    num_classes: int = 2,
    ignore_index: int | None = 255,
    spacing: Sequence[float] | None = None,
    regions: Any = None,
    protocol: ContourProtocol = _STANDARD,
) -> Result:
    """Every contour metric of a sequence of 2-D or 3-D label maps or masks, with spacing by array axis.

    Each class is measured in each image, and then averaged. `regions` take the place of the classes.

    >>> result = evaluate([[[1, 0, 0, 2]]], [[[0, 0, 1, 0]]], num_classes=3, spacing=(1.0, 0.5))
    >>> result.per_class["hausdorff"], result.counts["one_empty"]
    ([None, 1.0, inf], [0, 0, 1])
    """
    labels = Labels(num_classes, ignore_index)
    check_image_counts(truth, pred, "pred")
    named = regions_of(regions, ignore_index, num_classes)
    protocol = replace(protocol, background="include") if named else protocol
    count, first = len(named) or num_classes, 1 if protocol.background == "exclude" else 0
    protocol.check_tolerances(count - first)
    images: list[dict[int, _Pair]] = []
    for index in range(len(truth)):
        shape, masks = _class_masks(truth[index], pred[index], index, named, labels)
        steps = _steps(spacing, len(shape))
        images.append(
            {
                c: _measure(*masks[c], steps, _of_class(protocol, c - first), f"class {c} of image {index}")
                for c in masks
                if c >= first
            }
        )

    metrics: dict[str, Value] = {}
    per_class: dict[str, list[Value]] = {}
    for key in _KEYS:
        table = [[image[c].values[key] if c in image else None for c in range(count)] for image in images]
        per_class[key], metrics[key] = average(table, protocol)
    empties = [[image[c].empty_masks for image in images if c in image] for c in range(count)]
    counts = {
        "cases": [len(own) for own in empties],
        "one_empty": [own.count(1) for own in empties],
        "both_empty": [own.count(2) for own in empties],
    }
    return Result(metrics, per_class, counts)


def _of_class(protocol: ContourProtocol, position: int) -> ContourProtocol:
    """The protocol with the tolerance of one class."""
    if isinstance(protocol.tolerance, tuple):
        return replace(protocol, tolerance=protocol.tolerance[position])
    return protocol


def _class_masks(
    truth: ArrayLike, pred: ArrayLike, index: int, regions: Regions, labels: Labels
) -> tuple[tuple[int, ...], dict[int, tuple[Mask, Mask]]]:
    """The image's shape, and the two masks of each class or region. Ignored pixels are in neither."""
    if regions:
        true_masks, pred_masks, ignored = region_masks(truth, pred, index, regions, labels)
        return ignored.shape, {c: (true_masks[c], pred_masks[c] & ~ignored) for c in range(len(regions))}
    true_map, pred_map = _label_maps(truth, pred, index, labels)
    counted, classes = true_map != labels.ignore_index, set(labels.classes) - {labels.ignore_index}
    return true_map.shape, {c: (true_map == c, (pred_map == c) & counted) for c in sorted(classes)}


def _label_maps(truth: ArrayLike, pred: ArrayLike, index: int, labels: Labels) -> list[NDArray[np.int64]]:
    maps = {
        name: numbers(each, name) for name, each in ((f"truth[{index}]", truth), (f"pred[{index}]", pred))
    }
    true_shape, pred_shape = (each.shape for each in maps.values())
    if true_shape != pred_shape or 0 in true_shape:
        raise InputError(
            f"{' and '.join(maps)} have shapes {true_shape} and {pred_shape}. "
            "Give maps of one size, with at least one pixel."
        )
    return [np.array(labels.read(each, name), np.int64).reshape(true_shape) for name, each in maps.items()]


def _steps(spacing: Sequence[float] | None, ndim: int) -> Spacing:
    if spacing is None:
        return (1.0,) * ndim
    steps = numbers(spacing, "spacing")
    if steps.shape != (ndim,) or not all(0 < step < math.inf for step in steps):
        raise InputError(
            f"spacing cannot be {spacing!r}. Give a positive number for each of the {ndim} axes."
        )
    return tuple(float(step) for step in steps)


def _measure(truth: Mask, pred: Mask, spacing: Spacing, protocol: ContourProtocol, name: str) -> _Pair:
    true_contour, pred_contour = surface(truth, spacing, protocol), surface(pred, spacing, protocol)
    has_truth, has_pred = len(true_contour.points) > 0, len(pred_contour.points) > 0
    values = {"boundary_iou": boundary_iou(truth, pred, protocol)}
    if has_truth and has_pred:
        both = directed(true_contour, pred_contour, spacing), directed(pred_contour, true_contour, spacing)
        values["hausdorff"] = hausdorff(*both)
        values["hd95"] = hd95(*both, protocol)
        values["assd"] = assd(*both, protocol)
        values["nsd"] = nsd(*both, protocol)
    else:
        diagonal = math.hypot(*(length * step for length, step in zip(truth.shape, spacing, strict=True)))
        values |= dict.fromkeys(_DISTANCES, _empty_distance(has_truth, has_pred, diagonal, protocol, name))
        values["nsd"] = _empty_overlap(has_truth, has_pred, protocol)
    return _Pair(values, empty_masks=2 - has_truth - has_pred)


def _interpolated_percentile(points: Directed) -> float:
    """Linear between the two distances on either side of rank 0.95 * (n - 1), counted from 0."""
    distances = sorted(distance for distance, _ in points)
    rank, hundredths = divmod(95 * (len(distances) - 1), 100)
    if not hundredths:
        return distances[rank]
    return distances[rank] + (distances[rank + 1] - distances[rank]) * hundredths / 100


def _weighted_percentile(points: Directed) -> float:
    """The least distance within which 95% of the weight lies."""
    distances, weights = zip(*sorted(points), strict=True)
    needed = (0.95 - ROUNDING) * math.fsum(weights)
    return float(distances[sum(within < needed for within in accumulate(weights))])


def _mean_distance(points: Directed) -> float:
    total = math.fsum(weight for _, weight in points)
    return math.fsum(distance * weight for distance, weight in points) / total


def _share_within(points: Directed, protocol: ContourProtocol) -> Value:
    """Exact when points are counted, and a float when they are weighed."""
    if isinstance(protocol.tolerance, tuple):
        raise InputError("One pair of contours takes one tolerance, not one for each class.")
    near = [weight for distance, weight in points if distance <= protocol.tolerance * (1 + ROUNDING)]
    if protocol.surface == "weighted":
        return math.fsum(near) / math.fsum(weight for _, weight in points)
    return Fraction(len(near), len(points))


def _skipped(has_truth: bool, protocol: ContourProtocol) -> bool:
    """Whether a case with one empty mask is left out."""
    return protocol.one_empty == "undefined" or (not has_truth and protocol.predicted_only_class == "skip")


def _empty_overlap(has_truth: bool, has_pred: bool, protocol: ContourProtocol) -> Value:
    if has_truth or has_pred:
        return None if _skipped(has_truth, protocol) else Fraction(0)
    return _BOTH_EMPTY[protocol.both_empty_overlap]


def _empty_distance(
    has_truth: bool, has_pred: bool, diagonal: float, protocol: ContourProtocol, name: str
) -> Value:
    if not has_truth and not has_pred:
        if protocol.both_empty == "raise":
            raise InputError(f"{name} has no contour on either side. To score it, set both_empty=undefined.")
        return _BOTH_EMPTY[protocol.both_empty]
    if _skipped(has_truth, protocol):
        return None
    if protocol.one_empty == "raise":
        side = "prediction" if has_truth else "truth"
        raise InputError(f"{name} has no contour in the {side}. To score it, set one_empty=inf or a penalty.")
    return diagonal if protocol.one_empty == "diagonal" else float(protocol.one_empty)
