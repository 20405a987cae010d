"""vernier's three evaluators, in their default parity mode."""

import json
from typing import Any

import numpy as np

from segcert.conformance.candidates.adapters.coco_apis import STATS


def encoded(value: Any) -> bytes:
    return json.dumps(value).encode()


def by_image(maps: Any) -> dict[int, Any]:
    """It documents unsigned types only."""
    return {
        number: each if each.dtype.kind == "u" else each.astype(np.uint32) for number, each in enumerate(maps)
    }


def semantic(truth: Any, pred: Any, num_classes: int, ignore_index: Any) -> dict[str, Any]:
    from vernier.semantic import Dataset, Evaluator, Predictions

    dataset = Dataset.from_arrays(by_image(truth), num_classes, ignore_index)
    summary = Evaluator().evaluate(dataset, Predictions.from_arrays(by_image(pred)))
    rows = summary.per_class()
    means = {key: getattr(summary, key) for key in ("miou", "fwiou", "pixel_accuracy", "mean_accuracy")}
    return {**means, "iou": [rows[each].iou if each in rows else None for each in range(num_classes)]}


def instance(truth: Any, pred: Any, overlap: str, max_detections: Any, dilation_ratio: float) -> Any:
    from vernier.instance import Bbox, Boundary, Evaluator, Segm

    kind = {"mask": Segm(), "box": Bbox(), "boundary": Boundary(dilation_ratio)}[overlap]
    stats = Evaluator(kind, max_dets=tuple(max_detections)).evaluate(encoded(truth), encoded(pred)).stats
    return {key: stats[number] for number, key in enumerate(STATS)}


def qualities(truth: Any, pred: Any, categories: Any, **options: Any) -> dict[str, Any]:
    from vernier.panoptic import Dataset, Evaluator, Predictions

    def side(images: Any) -> tuple[Any, bytes]:
        maps = {number: image["ids"].astype(np.uint32) for number, image in enumerate(images)}
        return maps, encoded({number: image["segments_info"] for number, image in enumerate(images)})

    dataset = Dataset.from_arrays(*side(truth), encoded(categories))
    summary = Evaluator(**options).evaluate(dataset, Predictions.from_arrays(*side(pred)))
    keys = [key + group for key in ("pq", "sq", "rq") for group in ("", "_things", "_stuff")]
    return {key: getattr(summary, key) for key in keys}


def panoptic(truth: Any, pred: Any, categories: Any) -> dict[str, Any]:
    return qualities(truth, pred, categories)


def boundary_panoptic(truth: Any, pred: Any, categories: Any, dilation_ratio: float) -> dict[str, Any]:
    return qualities(truth, pred, categories, boundary=True, dilation_ratio=dilation_ratio)
