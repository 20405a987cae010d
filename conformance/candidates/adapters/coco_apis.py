"""pycocotools, and the libraries that offer its interface."""

from typing import Any

from segcert.conformance.candidates.standalone.shaping import json_file

STATS = (
    *("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"),
    *("ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"),
)
IOU_TYPES = {"mask": "segm", "box": "bbox", "boundary": "boundary"}


def summary(load: Any, evaluator: Any, truth: Any, pred: Any, overlap: str, caps: Any, **options: Any) -> Any:
    """From files, because these classes write into the dicts that they are given."""
    dataset = load(json_file(truth, "truth"))
    run = evaluator(dataset, dataset.loadRes(json_file(pred, "pred")), IOU_TYPES[overlap], **options)
    run.params.maxDets = caps
    run.evaluate()
    run.accumulate()
    run.summarize()
    return {key: run.stats[number] for number, key in enumerate(STATS)}


def original(truth: Any, pred: Any, overlap: str, max_detections: Any) -> Any:
    from pycocotools import coco, cocoeval

    return summary(coco.COCO, cocoeval.COCOeval, truth, pred, overlap, max_detections)


def hot(truth: Any, pred: Any, overlap: str, max_detections: Any) -> Any:
    from hotcoco import COCO, COCOeval

    return summary(COCO, COCOeval, truth, pred, overlap, max_detections)


def faster(truth: Any, pred: Any, overlap: str, max_detections: Any, dilation_ratio: float) -> Any:
    from faster_coco_eval import COCO, COCOeval_faster

    return summary(
        COCO, COCOeval_faster, truth, pred, overlap, max_detections, boundary_dilation_ratio=dilation_ratio
    )


def ultrafast(truth: Any, pred: Any, overlap: str, max_detections: Any, dilation_ratio: float) -> Any:
    from ultrafast_pycocotools import COCO, COCOeval

    return summary(
        COCO, COCOeval, truth, pred, overlap, max_detections, boundary_dilation_ratio=dilation_ratio
    )
