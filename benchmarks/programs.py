"""The peers of `segcert score`. Each is timed as a whole process, so it imports only what it needs."""

import os
from pathlib import Path
from typing import Any

from benchmarks.child import Report

_COCO_KEYS = (
    *("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"),
    *("ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"),
)


def hotcoco_semantic(folder: Path) -> Report:
    from hotcoco.semantic import SemanticEval

    evaluation = SemanticEval(19)
    evaluation.update_folders(folder / "gt", folder / "pred")
    return {"metrics": {"miou": evaluation.report()["metrics"]["mIoU"]}}


def hotcoco_instance(folder: Path) -> Report:
    from hotcoco import COCO, COCOeval

    return _mask_ap(COCO, COCOeval, folder)


def pycocotools(folder: Path) -> Report:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    return _mask_ap(COCO, COCOeval, folder)


def hotcoco_panoptic(folder: Path) -> Report:
    from hotcoco.panoptic import pq_compute

    return _qualities(pq_compute(folder / "gt.json", folder / "pred.json", folder / "gt", folder / "pred"))


def official_panoptic(folder: Path) -> Report:
    from cityscapesscripts.evaluation.evalPanopticSemanticLabeling import evaluatePanoptic

    paths = (str(folder / name) for name in ("gt.json", "gt", "pred.json", "pred"))
    return _qualities(evaluatePanoptic(*paths, os.devnull))


def _mask_ap(dataset: Any, evaluator: Any, folder: Path) -> Report:
    truth = dataset(str(folder / "gt.json"))
    evaluation = evaluator(truth, truth.loadRes(str(folder / "pred.json")), "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    figures = zip(_COCO_KEYS, evaluation.stats, strict=True)
    return {"metrics": {key: None if value == -1 else value for key, value in figures}}


def _qualities(results: dict[str, Any]) -> Report:
    return {"metrics": {key: results["All"][key] for key in ("pq", "sq", "rq")}}
