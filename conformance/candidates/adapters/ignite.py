"""The metrics that PyTorch-Ignite derives from its confusion matrix."""

from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone.shaping import one_hot, tensor


class IgniteMatrix:
    """The matrix drops every true label outside the classes by itself, so `ignore_index` is not passed on."""

    def __init__(self, num_classes: int, ignore_index: Any) -> None:
        from ignite import metrics

        self.matrix = metrics.ConfusionMatrix(num_classes)
        derived = {"miou": metrics.mIoU, "iou": metrics.IoU, "dice": metrics.DiceCoefficient}
        self.metrics = {key: derive(self.matrix) for key, derive in derived.items()}

    def update(self, truth: Any, pred: Any) -> None:
        scores = one_hot(pred, self.matrix.num_classes, np.float32)
        self.matrix.update((tensor(scores), tensor(truth)))

    def compute(self) -> dict[str, Any]:
        return {key: metric.compute() for key, metric in self.metrics.items()}

    def reset(self) -> None:
        self.matrix.reset()
