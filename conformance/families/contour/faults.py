"""Models of the known mistakes in code that measures contours, each by what it does to one pair of masks."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.spatial import KDTree

from segcert.conformance.families.contour import METRICS
from segcert.conformance.families.faults import rewriting, with_conventions
from segcert.conformance.model.suite import Fault, Mistake, Model
from segcert.fixtures.cases import Case
from segcert.reference import contour
from segcert.reference.averaging import mean
from segcert.reference.bands import Mask, band_width
from segcert.reference.contour import Directed, boundary_iou, directed
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result, Value
from segcert.reference.surfaces import Points, Reals, Spacing, Surface, face_rim, nearest, surface

KEYS = METRICS.metrics

Values: TypeAlias = Mapping[str, Value]


@dataclass(frozen=True)
class MaskPair:
    """One class of one image, with the values that it has without the fault."""

    truth: Mask
    pred: Mask
    spacing: Spacing
    protocol: ContourProtocol
    values: Values

    @property
    def one_empty(self) -> bool:
        return bool(self.truth.any() != self.pred.any())

    def contours(self) -> tuple[Surface, Surface]:
        return surface(self.truth, self.spacing, self.protocol), surface(
            self.pred, self.spacing, self.protocol
        )

    def summary(self, from_truth: Directed, from_pred: Directed) -> Values:
        """The metrics that the protocol makes of these distances."""
        return {
            "hausdorff": contour.hausdorff(from_truth, from_pred),
            "hd95": contour.hd95(from_truth, from_pred, self.protocol),
            "assd": contour.assd(from_truth, from_pred, self.protocol),
            "nsd": contour.nsd(from_truth, from_pred, self.protocol),
        }


def over_images(change: Callable[[Sequence[MaskPair]], Sequence[Values]]) -> Mistake:
    """A mistake that replaces some values of a class's pairs before they are averaged."""

    def faulty(model: Model, case: Case, protocol: ContourProtocol) -> Result:
        # Label maps go only to segcert's own code, whose mistakes need no name.
        if "num_classes" in case:
            return model(case, protocol)
        per_class: dict[str, list[Value]] = {key: [None, None] for key in KEYS}
        for label in (0, 1) if protocol.background == "include" else (1,):
            pairs = _scored(model, case, protocol, label)
            rows = [{**pair.values, **new} for pair, new in zip(pairs, change(pairs), strict=True)]
            for key in KEYS:
                per_class[key][label] = mean(row[key] for row in rows)
        return Result({key: mean(per_class[key]) for key in KEYS}, per_class)

    return faulty


def _scored(model: Model, case: Case, protocol: ContourProtocol, label: int) -> list[MaskPair]:
    alone = replace(protocol, background="exclude") if protocol.background == "include" else protocol
    pairs = []
    for truth, pred in zip(case["truth"] == label, case["pred"] == label, strict=True):
        values = model(case | {"truth": truth[np.newaxis], "pred": pred[np.newaxis]}, alone).metrics
        pairs.append(MaskPair(truth, pred, tuple(case["spacing"]), alone, values))
    return pairs


def in_each_pair(change: Callable[[MaskPair], Values]) -> Mistake:
    return over_images(lambda pairs: [change(pair) for pair in pairs])


def remeasured(
    measure: Callable[[MaskPair, Surface, Surface], Values], keys: Collection[str] = KEYS
) -> Mistake:
    """A mistake that gives these keys other values wherever both masks have a contour."""

    def change(pair: MaskPair) -> Values:
        truth, pred = pair.contours()
        if not len(truth.points) or not len(pred.points):
            return {}
        return {key: value for key, value in measure(pair, truth, pred).items() if key in keys}

    return in_each_pair(change)


# Rounded or stepped distances give the NSD of an honest, larger tolerance, so NSD is never accused of them.
_DISTANCES = METRICS.lower_is_better
_BEST = {key: 0.0 if key in _DISTANCES else 1.0 for key in KEYS}


def _forgives(*empty_sides: str) -> Mistake:
    def change(pair: MaskPair) -> Values:
        return _BEST if pair.one_empty and ("pred" if pair.truth.any() else "truth") in empty_sides else {}

    return in_each_pair(change)


def _drop_missed(pairs: Sequence[MaskPair]) -> list[Values]:
    """A missed case has its value when alone, and loses it beside a case that was found."""
    any_found = any(pair.truth.any() and pair.pred.any() for pair in pairs)
    return [dict.fromkeys(KEYS) if any_found and pair.one_empty else {} for pair in pairs]


def _to_phantom_point(pair: MaskPair) -> Values:
    """Given no background, SciPy's distance transform measures to the index (-1, 0) or (-1, 0, 0)."""
    found = max(pair.contours(), key=lambda each: len(each.points))
    if not pair.one_empty or not len(found.points):
        return {}
    phantom = Surface(-np.eye(1, pair.truth.ndim, dtype=np.intp), np.ones(1))
    distances = directed(found, phantom, pair.spacing)
    return pair.summary(distances, distances)


def _respaced(change: Callable[[Spacing], Spacing]) -> Mistake:
    return rewriting(lambda case: case | {"spacing": change(case["spacing"])})


def _between_rows(*ways: int) -> Mistake:
    """Each row is a point with as many coordinates as the mask has columns."""

    def change(pair: MaskPair) -> Values:
        truth, pred = (mask.reshape(len(mask), -1) for mask in (pair.truth, pair.pred))
        apart = np.sqrt((truth[:, None] != pred).sum(axis=2))
        nearest_rows = [[(float(each), 1.0) for each in apart.min(axis=way)] for way in ways]
        values = pair.summary(nearest_rows[0], nearest_rows[-1])
        return {key: values[key] for key in _DISTANCES}

    return in_each_pair(change)


def _both_ways(pair: MaskPair, truth: Surface, pred: Surface) -> tuple[Directed, Directed]:
    return directed(truth, pred, pair.spacing), directed(pred, truth, pair.spacing)


def _one_way(way: int, pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    distances = _both_ways(pair, truth, pred)[way]
    return pair.summary(distances, distances)


def _cut_distances(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    shorter = min(len(truth.points), len(pred.points))
    return pair.summary(*(distances[:shorter] for distances in _both_ways(pair, truth, pred)))


def _cut_points(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    shorter = min(len(truth.points), len(pred.points))
    cut = (Surface(each.points[:shorter], each.weights[:shorter]) for each in (truth, pred))
    return pair.summary(*_both_ways(pair, *cut))


def _over_one_length(side: int, pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    values = pair.summary(*_both_ways(pair, truth, pred))
    lengths = [float(each.weights.sum()) for each in (truth, pred)]
    return {key: (values[key] or 0) * sum(lengths) / (2 * lengths[side]) for key in ("assd", "nsd")}


def _measured_by(distance: Callable[[Points, Points, Spacing], Reals], keys: Collection[str]) -> Mistake:
    def measure(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
        from_truth, from_pred = (
            list(zip(distance(source.points, target.points, pair.spacing), source.weights, strict=True))
            for source, target in ((truth, pred), (pred, truth))
        )
        return pair.summary(from_truth, from_pred)

    return remeasured(measure, keys)


def _minkowski(order: float, sources: Points, targets: Points, spacing: Spacing) -> Reals:
    return np.asarray(KDTree(targets * spacing).query(sources * spacing, p=order)[0])


def _strictly_within(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    limit = float(np.max(pair.protocol.tolerance))
    from_truth, from_pred = (
        [(math.inf if math.isclose(distance, limit) else distance, weight) for distance, weight in distances]
        for distances in _both_ways(pair, truth, pred)
    )
    return pair.summary(from_truth, from_pred)


def _percentile_below_one(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    from_truth, from_pred = _both_ways(pair, truth, pred)
    ranked = [from_truth + from_pred] if pair.protocol.percentile == "pooled" else [from_truth, from_pred]
    return {"hd95": max(float(np.percentile([d for d, _ in points], 0.95)) for points in ranked)}


def _share_of_maximum(share: float) -> Mistake:
    return remeasured(lambda pair, truth, pred: {"hd95": share * (pair.values["hausdorff"] or 0)})


def _band_of_width(width: Callable[[float, Sequence[int]], float]) -> Mistake:
    """`width` takes the ratio and the shape."""

    def change(pair: MaskPair) -> Values:
        shape = pair.truth.shape
        ratio = min(1.0, width(pair.protocol.dilation_ratio, shape) / math.hypot(*shape))
        return {
            "boundary_iou": boundary_iou(pair.truth, pair.pred, replace(pair.protocol, dilation_ratio=ratio))
        }

    return in_each_pair(change)


def _diamond_band(pair: MaskPair, truth: Surface, pred: Surface) -> Values:
    def peeled(mask: Mask) -> Mask:
        core = mask
        for _ in range(band_width(mask.shape, pair.protocol.dilation_ratio)):
            core = core & ~face_rim(core, open_frame=pair.protocol.frame == "open")
        return mask & ~core

    bands = np.stack([peeled(pair.truth), peeled(pair.pred)])
    return {"boundary_iou": bands.all(axis=0).sum() / bands.any(axis=0).sum()} if bands.any() else {}


FAULTS = (
    Fault(
        "missed_object_forgiven",
        "one empty mask gets the best possible value",
        "An early return, or a NaN or infinity replaced by 0, makes a missed or invented object count as a "
        "perfect match, which improves the mean. Give infinity or a stated penalty, and an overlap of 0.",
        [_forgives("truth", "pred"), _forgives("pred"), _forgives("truth")],
    ),
    Fault(
        "missed_case_dropped",
        "a missed object drops out of the mean",
        "The mean takes only finite or non-zero values, so a model gains by missing its hardest cases. "
        "Keep them in with a stated penalty, or report how many were left out.",
        [over_images(_drop_missed)],
    ),
    Fault(
        "distance_to_nothing",
        "the distance to an empty mask is finite, and depends on where the object lies",
        "The distance transform of an empty mask measures to a point beside the image's first corner. "
        "Test for empty masks first.",
        [in_each_pair(_to_phantom_point)],
    ),
    Fault(
        "spacing_ignored",
        "the spacing has no effect",
        "Distances stay in pixels. Pass the spacing on as `sampling`, or multiply the coordinates by it.",
        [_respaced(lambda spacing: (1.0,) * len(spacing))],
    ),
    Fault(
        "spacing_axes",
        "the spacing is applied to the wrong axes",
        "It is read as (x, y, z), as ITK gives it, or one entry stands for all. "
        "Apply spacing[i] to array axis i.",
        [
            _respaced(lambda spacing: spacing[::-1]),
            _respaced(lambda spacing: (spacing[0],) * len(spacing)),
            _respaced(lambda spacing: (spacing[-1],) * len(spacing)),
        ],
    ),
    Fault(
        "one_direction",
        "distances are measured in one direction only",
        "A missing or a surplus part of the prediction then goes unseen. Measure both ways.",
        [remeasured(partial(_one_way, way), ("hausdorff", "hd95", "nsd")) for way in (0, 1)],
    ),
    Fault(
        "rows_as_points",
        "each row of a mask is taken for a point",
        "A function for point sets, such as SciPy's directed_hausdorff or cdist, is given the masks "
        "themselves, and so counts differing pixels in a row. Give it np.argwhere(mask). If its callers "
        "do that, add --wire form=points.",
        [_between_rows(1, 0), _between_rows(1), _between_rows(0)],
    ),
    Fault(
        "shorter_contour",
        "the longer contour is cut to the length of the shorter",
        "zip(), or a slice to a common length, drops the remaining points. Concatenate the two directions.",
        [remeasured(_cut_distances), remeasured(_cut_points)],
    ),
    Fault(
        "one_length",
        "both contours are taken to have the same length",
        "The sum over both is divided by twice the length of one. Divide by the sum of the two lengths.",
        [remeasured(partial(_over_one_length, side)) for side in (0, 1)],
    ),
    Fault(
        "squared_distance",
        "distances are squared",
        "The square root is missing.",
        [_measured_by(lambda *given: nearest(*given) ** 2, KEYS)],
    ),
    Fault(
        "grid_distance",
        "distances are counted in grid steps, not measured in a straight line",
        "A chessboard or city-block transform is used. Use a Euclidean one: distance_transform_edt.",
        [_measured_by(partial(_minkowski, order), _DISTANCES) for order in (math.inf, 1)],
    ),
    Fault(
        "whole_distances",
        "distances lose their fractions",
        "They are stored in an integer array, such as one made by zeros_like. Keep them in floats.",
        [_measured_by(lambda *given: np.floor(nearest(*given)), _DISTANCES)],
    ),
    Fault(
        "wrong_percentile",
        "HD95 is not the 95th percentile",
        "np.percentile is given 0.95 where it takes 95, or the maximum is returned, whole or times 0.95.",
        [remeasured(_percentile_below_one), _share_of_maximum(0.95), _share_of_maximum(1.0)],
    ),
    Fault(
        "exclusive_tolerance",
        "a distance equal to the tolerance counts as outside it",
        "On a pixel grid such distances are common. Compare with <=, not <.",
        [remeasured(_strictly_within, ["nsd"])],
    ),
    Fault(
        "setting_ignored",
        "the tolerance or dilation ratio that is passed has no effect",
        "The argument is not handed on, so a default is used in its place.",
        [with_conventions(tolerance=1.0), with_conventions(dilation_ratio=0.02)],
    ),
    Fault(
        "band_width",
        "the boundary band has the wrong width",
        "The width is max(1, round(dilation_ratio * image diagonal)), with halves rounded to even, and the "
        "mask is eroded that many times.",
        [
            _band_of_width(lambda ratio, shape: math.floor(ratio * math.hypot(*shape))),
            _band_of_width(lambda ratio, shape: math.ceil(ratio * math.hypot(*shape))),
            _band_of_width(lambda ratio, shape: math.floor(ratio * math.hypot(*shape) + 0.5)),
            _band_of_width(lambda ratio, shape: ratio * max(shape)),
            _band_of_width(lambda ratio, shape: ratio * min(shape)),
        ],
    ),
    Fault(
        "no_band",
        "Boundary IoU is the IoU of the whole masks",
        "The eroded interior is not taken away. The band is the mask without its erosion.",
        [_band_of_width(lambda ratio, shape: math.inf)],
    ),
    Fault(
        "band_shape",
        "the boundary band is too thin at corners and along diagonals",
        "The mask is eroded by a cross, which is SciPy's default. Boundary IoU erodes by a 3×3 square.",
        [remeasured(_diamond_band)],
    ),
)
