"""DeepMind's surface-distance as the oracle of weighted surface elements."""

import warnings

import numpy as np

from segcert.conformance.families.oracles.mask_pairs import Array, OracleValues, over_pairs
from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result


def contour(case: Case, protocol: ContourProtocol) -> Result | None:
    """None for other surfaces, an open frame or an empty mask, on which release 0.1 fails under NumPy 2."""
    if protocol.surface != "weighted" or protocol.frame == "open":
        return None
    return over_pairs(_measure, case, protocol)


def _measure(truth: Array, pred: Array, spacing: Array, protocol: ContourProtocol) -> OracleValues | None:
    import surface_distance as library

    if not truth.any() or not pred.any():
        return None
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        found = library.compute_surface_distances(truth, pred, spacing)
    pooled = _pooled(found)
    values = {"hausdorff": library.compute_robust_hausdorff(found, 100)}

    # Where exactly 95% of the weight lies within some distance, the library's answer hangs on rounding.
    ranked = pooled if protocol.percentile == "pooled" else found
    below, above = (library.compute_robust_hausdorff(ranked, 95 + slack) for slack in (-1e-8, 1e-8))
    if below == above:
        values["hd95"] = below

    means = library.compute_average_surface_distance(pooled if protocol.mean_distance == "pooled" else found)
    values["assd"] = means[1] if protocol.mean_distance == "pred-to-truth" else np.mean(means)

    limit = np.multiply(protocol.tolerance, 1 + 1e-12)
    if protocol.nsd == "pooled":
        values["nsd"] = library.compute_surface_dice_at_tolerance(found, limit)
    else:
        values["nsd"] = np.mean(library.compute_surface_overlap_at_tolerance(found, limit))
    return OracleValues(values)


def _pooled(found: dict[str, Array]) -> dict[str, Array]:
    """The library's record of two directions, with all the elements in each."""
    distances = np.concatenate([found["distances_gt_to_pred"], found["distances_pred_to_gt"]])
    areas = np.concatenate([found["surfel_areas_gt"], found["surfel_areas_pred"]])
    order = np.argsort(distances)
    return {name: (distances if name.startswith("distances") else areas)[order] for name in found}
