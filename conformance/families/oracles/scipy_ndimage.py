"""SciPy as the oracle of the contour family: rims and bands by erosion, distances by its exact transform.

It covers every protocol, except that it has no surface elements: under those it gives only Boundary IoU.
"""

from dataclasses import replace

import numpy as np

from segcert.conformance.families.oracles.mask_pairs import Array, OracleValues, over_pairs
from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result

_NAMED = {"undefined": np.nan, "zero": 0.0, "one": 1.0, "inf": np.inf}


def contour(case: Case, protocol: ContourProtocol) -> Result | None:
    """None where the protocol refuses an empty mask, or may do so for want of surface elements."""
    if protocol.surface != "weighted":
        return over_pairs(_measure, case, protocol)
    if "raise" in (protocol.one_empty, protocol.both_empty):
        return None
    result = over_pairs(_measure_bands, case, protocol)
    return result and replace(result, counts={})


def _measure_bands(truth: Array, pred: Array, _: Array, protocol: ContourProtocol) -> OracleValues:
    truth, pred = _band(truth, protocol), _band(pred, protocol)
    if truth.any() and pred.any():
        return OracleValues({"boundary_iou": float(np.mean((truth & pred)[truth | pred]))})
    return OracleValues({"boundary_iou": _overlap_when_empty(truth, pred, protocol)})


def _band(mask: Array, protocol: ContourProtocol) -> Array:
    from scipy import ndimage

    if isinstance(protocol.band, str):
        width = max(1, int(np.rint(protocol.dilation_ratio * np.linalg.norm(mask.shape))))
        return _peeled(mask, mask.ndim, width, protocol)
    rim = _peeled(mask, 1, 1, protocol)
    return mask & (np.asarray(ndimage.distance_transform_edt(~rim)) < protocol.band) if rim.any() else rim


def _measure(truth: Array, pred: Array, spacing: Array, protocol: ContourProtocol) -> OracleValues | None:
    values = dict(_measure_bands(truth, pred, spacing, protocol).values)
    if protocol.surface != "filled":
        connectivity = 1 if protocol.surface == "face-rim" else truth.ndim
        truth, pred = (_peeled(mask, connectivity, 1, protocol) for mask in (truth, pred))
    empty_masks = sum(not mask.any() for mask in (truth, pred))
    if not empty_masks:
        return OracleValues(values | _distances(truth, pred, spacing, protocol))
    distance = _distance_when_empty(truth, pred, spacing, protocol)
    if distance is None:
        return None
    values |= dict.fromkeys(("hausdorff", "hd95", "assd"), distance)
    return OracleValues(values | {"nsd": _overlap_when_empty(truth, pred, protocol)}, empty_masks)


def _peeled(mask: Array, connectivity: int, layers: int, protocol: ContourProtocol) -> Array:
    """What so many erosions take from the mask."""
    from scipy import ndimage

    structure = ndimage.generate_binary_structure(mask.ndim, connectivity)
    outside = protocol.frame == "open"
    core = ndimage.binary_erosion(mask, structure, layers, border_value=outside, brute_force=True)
    return np.asarray(mask ^ core)


def _distances(truth: Array, pred: Array, spacing: Array, protocol: ContourProtocol) -> dict[str, float]:
    from scipy import ndimage

    from_truth = np.asarray(ndimage.distance_transform_edt(~pred, spacing.tolist()))[truth]
    from_pred = np.asarray(ndimage.distance_transform_edt(~truth, spacing.tolist()))[pred]
    directed, pooled = [from_truth, from_pred], [np.concatenate([from_truth, from_pred])]
    ranked = pooled if protocol.percentile == "pooled" else directed
    averaged = {"pooled": pooled, "mean-of-means": directed, "pred-to-truth": [from_pred]}
    counted = pooled if protocol.nsd == "pooled" else directed
    return {
        "hausdorff": pooled[0].max(),
        "hd95": max(np.percentile(each, 95) for each in ranked),
        "assd": float(np.mean([each.mean() for each in averaged[protocol.mean_distance]])),
        "nsd": float(
            np.mean([np.mean(each <= np.multiply(protocol.tolerance, 1 + 1e-12)) for each in counted])
        ),
    }


def _overlap_when_empty(truth: Array, pred: Array, protocol: ContourProtocol) -> float:
    if not (truth | pred).any():
        return _NAMED[protocol.both_empty_overlap]
    return np.nan if _one_empty_rule(truth, protocol) == "undefined" else 0.0


def _distance_when_empty(
    truth: Array, pred: Array, spacing: Array, protocol: ContourProtocol
) -> float | None:
    rule = _one_empty_rule(truth, protocol) if (truth | pred).any() else protocol.both_empty
    if rule == "diagonal":
        return float(np.linalg.norm(spacing * truth.shape))
    return _NAMED.get(rule) if isinstance(rule, str) else rule


def _one_empty_rule(truth: Array, protocol: ContourProtocol) -> str | float:
    return protocol.one_empty if truth.any() or protocol.predicted_only_class == "score" else "undefined"
