"""MONAI with its defaults, on one-hot planes."""

from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone.shaping import one_hot, tensor


class Cumulative:
    def __init__(self, metric: Any, num_classes: int, mean: str, by_class: str) -> None:
        self.metric, self.num_classes = metric, num_classes
        self.reductions = {mean: "mean", by_class: "mean_batch"}

    def update(self, truth: Any, pred: Any) -> None:
        y, y_pred = (tensor(one_hot(each, self.num_classes, np.float32)) for each in (truth, pred))
        self.metric(y_pred=y_pred, y=y)

    def compute(self) -> dict[str, Any]:
        return {key: self.metric.aggregate(reduction) for key, reduction in self.reductions.items()}

    def reset(self) -> None:
        self.metric.reset()


class MonaiIoU(Cumulative):
    def __init__(self, num_classes: int) -> None:
        from monai import metrics

        super().__init__(metrics.MeanIoU(), num_classes, "miou", "iou")


class MonaiDice(Cumulative):
    def __init__(self, num_classes: int) -> None:
        from monai import metrics

        super().__init__(metrics.DiceMetric(), num_classes, "mean_dice", "dice")


def distances(truth: Any, pred: Any, spacing: Any, tolerance: float) -> dict[str, Any]:
    from monai import metrics

    y, y_pred = (tensor(one_hot(each[None], 2, np.float32)) for each in (truth, pred))
    given = {"y_pred": y_pred, "y": y, "spacing": list(spacing)}
    return {
        "hausdorff": metrics.compute_hausdorff_distance(**given),
        "hd95": metrics.compute_hausdorff_distance(**given, percentile=95),
        "assd": metrics.compute_average_surface_distance(**given),
        "nsd": metrics.compute_surface_dice(**given, class_thresholds=[tolerance]),
    }
