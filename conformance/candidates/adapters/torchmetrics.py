"""torchmetrics, with its defaults except where the input's form needs an option."""

from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone.shaping import CannotAsk, one_hot, tensor


class Collection:
    """Metric objects by key, all fed alike."""

    def __init__(self, **metrics: Any) -> None:
        self.metrics = metrics

    def update(self, truth: Any, pred: Any) -> None:
        for metric in self.metrics.values():
            metric.update(tensor(pred), tensor(truth))

    def compute(self) -> dict[str, Any]:
        return {key: metric.compute() for key, metric in self.metrics.items()}

    def reset(self) -> None:
        for metric in self.metrics.values():
            metric.reset()


class Jaccard(Collection):
    def __init__(self, num_classes: int, ignore_index: Any) -> None:
        from torchmetrics.classification import MulticlassJaccardIndex

        super().__init__(
            miou=MulticlassJaccardIndex(num_classes, "macro", ignore_index),
            iou=MulticlassJaccardIndex(num_classes, "none", ignore_index),
        )


class SegmentationIoU(Collection):
    def __init__(self, num_classes: int) -> None:
        from torchmetrics import segmentation

        super().__init__(
            miou=segmentation.MeanIoU(num_classes, input_format="index"),
            iou=segmentation.MeanIoU(num_classes, per_class=True, input_format="index"),
        )


class SegmentationDice(Collection):
    def __init__(self, num_classes: int) -> None:
        from torchmetrics.segmentation import DiceScore

        super().__init__(
            mean_dice=DiceScore(num_classes, average="macro", input_format="index"),
            dice=DiceScore(num_classes, average="none", input_format="index"),
        )


class MulticlassAP(Collection):
    def __init__(self, num_classes: int, ignore_index: Any) -> None:
        from torchmetrics.classification import MulticlassAveragePrecision

        super().__init__(
            mean_ap=MulticlassAveragePrecision(num_classes, "macro", ignore_index=ignore_index),
            pixel_ap=MulticlassAveragePrecision(num_classes, "none", ignore_index=ignore_index),
        )

    def update(self, truth: Any, probs: Any) -> None:
        super().update(truth, probs)


def hausdorff(truth: Any, pred: Any, spacing: Any) -> Any:
    from torchmetrics.functional.segmentation import hausdorff_distance

    planes = [tensor(one_hot(each[None], 2, bool)) for each in (pred, truth)]
    return {"hausdorff": hausdorff_distance(*planes, num_classes=2, spacing=list(spacing))}


def category_and_instance(image: Any, known: set[int]) -> Any:
    """It has no list of segments, and its check of categories is turned off here to let void through."""
    listed = {each["id"]: each["category_id"] for each in image["segments_info"]}
    if not (set(listed.values()) <= known and np.isin(image["ids"], [0, *listed]).all()):
        raise CannotAsk("an unlisted segment or category would be taken for void")
    void = max(known) + 1
    pairs = np.stack([np.full_like(image["ids"], void), image["ids"]], axis=-1)
    for segment in image["segments_info"]:
        pairs[image["ids"] == segment["id"], 0] = segment["category_id"]
    return pairs[None]


class PanopticQuality(Collection):
    def __init__(self, categories: Any) -> None:
        from torchmetrics import detection

        things = {each["id"] for each in categories if each["isthing"]}
        stuff = {each["id"] for each in categories} - things
        self.known = things | stuff
        options = {"allow_unknown_preds_category": True, "return_sq_and_rq": True}
        super().__init__(means=detection.PanopticQuality(things, stuff, **options))

    def update(self, truth: Any, pred: Any) -> None:
        for number, image in enumerate(truth):
            super().update(*(category_and_instance(each, self.known) for each in (image, pred[number])))

    def compute(self) -> dict[str, Any]:
        pq, sq, rq = super().compute()["means"]
        return {"pq": pq, "sq": sq, "rq": rq}
