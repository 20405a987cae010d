"""MedPy's surface distances, with their default connectivity."""

from typing import Any


def distances(truth: Any, pred: Any, spacing: Any) -> dict[str, float]:
    from medpy.metric import binary

    measures = {"hausdorff": binary.hd, "hd95": binary.hd95, "assd": binary.assd}
    return {key: measure(pred, truth, voxelspacing=spacing) for key, measure in measures.items()}
