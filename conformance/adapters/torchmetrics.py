"""torchmetrics, with its defaults except where the input's form needs an option."""

from typing import Any

import numpy as np

from segcert.conformance.adapters.coco_apis import STATS
from segcert.conformance.candidates.standalone.shaping import one_hot, tensor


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


class MeanIoU(Collection):
    def __init__(self, num_classes: int) -> None:
        from torchmetrics import segmentation

        super().__init__(
            miou=segmentation.MeanIoU(num_classes, input_format="index"),
            iou=segmentation.MeanIoU(num_classes, per_class=True, input_format="index"),
        )


class Dice(Collection):
    def __init__(self, num_classes: int) -> None:
        from torchmetrics.segmentation import DiceScore

        super().__init__(
            mean_dice=DiceScore(num_classes, average="macro", input_format="index"),
            dice=DiceScore(num_classes, average="none", input_format="index"),
        )


class AveragePrecision(Collection):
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


def image_record(records: list[Any], image: Any, fields: dict[str, str]) -> dict[str, Any]:
    """One image's objects or results, as tensors."""
    from pycocotools import mask

    size = image["height"], image["width"]
    own = [each for each in records if each["image_id"] == image["id"]]
    masks = np.zeros((len(own), *size), bool)
    for number, shape in enumerate(each["segmentation"] for each in own):
        if isinstance(shape, list):
            shape = mask.merge(mask.frPyObjects(shape, *size))
        elif isinstance(shape["counts"], list):
            shape = mask.frPyObjects(shape, *size)
        masks[number] = mask.decode(shape)
    types = {"labels": np.int64, "iscrowd": np.int64, "area": np.float64, "scores": np.float64}
    columns = {name: np.array([each[key] for each in own], types[name]) for name, key in fields.items()}
    return dict(tensor({"masks": masks, **columns}))


def mask_ap(truth: Any, pred: Any) -> Any:
    from torchmetrics.detection import MeanAveragePrecision

    images = sorted(truth["images"], key=lambda each: each["id"])
    objects = {"labels": "category_id", "iscrowd": "iscrowd", "area": "area"}
    metric = MeanAveragePrecision(iou_type="segm")
    metric.update(
        [image_record(pred, image, {"labels": "category_id", "scores": "score"}) for image in images],
        [image_record(truth["annotations"], image, objects) for image in images],
    )
    result = {key.replace("_", ""): value for key, value in metric.compute().items()}
    return {key: result["m" + key.replace("_", "")] for key in STATS}


def category_and_instance(image: Any, void: int) -> Any:
    pairs = np.stack([np.full_like(image["ids"], void), image["ids"]], axis=-1)
    for segment in image["segments_info"]:
        pairs[image["ids"] == segment["id"], 0] = segment["category_id"]
    return pairs[None]


class PanopticQuality(Collection):
    def __init__(self, categories: Any) -> None:
        from torchmetrics import detection

        things = {each["id"] for each in categories if each["isthing"]}
        stuff = {each["id"] for each in categories} - things
        self.void = max(things | stuff) + 1
        options = {"allow_unknown_preds_category": True, "return_sq_and_rq": True}
        super().__init__(means=detection.PanopticQuality(things, stuff, **options))

    def update(self, truth: Any, pred: Any) -> None:
        for number, image in enumerate(truth):
            super().update(*(category_and_instance(each, self.void) for each in (image, pred[number])))

    def compute(self) -> dict[str, Any]:
        pq, sq, rq = super().compute()["means"]
        return {"pq": pq, "sq": sq, "rq": rq}
