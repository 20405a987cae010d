"""The surface-distance package. Its mean distance is a pair, not one figure, so it is not read."""

from typing import Any


def distances(truth: Any, pred: Any, spacing: Any, tolerance: float) -> dict[str, float]:
    from surface_distance import metrics

    measured = metrics.compute_surface_distances(truth, pred, spacing)
    return {
        "hausdorff": metrics.compute_robust_hausdorff(measured, 100),
        "hd95": metrics.compute_robust_hausdorff(measured, 95),
        "nsd": metrics.compute_surface_dice_at_tolerance(measured, tolerance),
    }
