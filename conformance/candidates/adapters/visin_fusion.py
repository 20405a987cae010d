"""visin-fusion's `utils/metrics.py`, called as its test engine calls it. Both leave out class 0."""

from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone.shaping import one_hot, tensor


def iou(truth: Any, pred: Any, num_classes: int) -> dict[str, Any]:
    from visin_fusion.utils import metrics

    scores = tensor(one_hot(pred, num_classes, np.float32))
    overlap, _, _, union = metrics.find_overlap_exclude_bg_ignore(num_classes, scores, tensor(truth))
    return {"iou": [None, *(overlap / union)]}


class StoredAP:
    def __init__(self, num_classes: int) -> None:
        self.classes = list(range(1, num_classes))
        self.scores: dict[int, list[Any]] = {each: [] for each in self.classes}
        self.targets: dict[int, list[Any]] = {each: [] for each in self.classes}

    def update(self, truth: Any, logits: Any) -> None:
        from visin_fusion.utils import metrics

        stores = self.scores, self.targets
        metrics.store_predictions_for_ap(tensor(logits), tensor(truth), *stores, self.classes, self.classes)

    def compute(self) -> dict[str, Any]:
        from visin_fusion.utils import metrics

        values = [metrics.compute_ap_for_class(each, self.scores, self.targets) for each in self.classes]
        return {"pixel_ap": [None, *values]}
