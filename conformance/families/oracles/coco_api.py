"""COCO AP by pycocotools. Its accidents are switched off by rewriting the input, never the figures."""

import copy
import io
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from segcert.fixtures.cases import Case
from segcert.reference.annotations import read
from segcert.reference.errors import InputError
from segcert.reference.masks import Runs
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result, Value

_SIZES = ("small", "medium", "large")
_STATS = (
    *("ap", "ap50", "ap75", *(f"ap_{size}" for size in _SIZES)),
    *("ar1", "ar10", "ar100", *(f"ar_{size}" for size in _SIZES)),
)


def pycocotools(case: Case, protocol: InstanceProtocol) -> Result | None:
    """The twelve numbers, AP by category, and the counts behind them."""
    if not _can_score(case, protocol):
        return None
    with redirect_stdout(io.StringIO()):
        run = _evaluated(copy.deepcopy(case), protocol)
        metrics = _summary(run) if "headline-cap-100" in protocol.faults else _at_largest_cap(run)
    ids = [category["id"] for category in case["truth"]["categories"]]
    precision = run.eval["precision"]
    per_class = [_mean(precision[:, :, run.params.catIds.index(id_), 0, -1]) for id_ in ids]
    return Result(metrics, {"ap": per_class}, _counts(run, ids))


def _can_score(case: Case, protocol: InstanceProtocol) -> bool:
    """It has no Boundary AP, hangs on malformed runs, and stops comparing at a run of length 0."""
    try:
        annotations = read(case["truth"], case["pred"], protocol)
    except InputError:
        return False
    shapes = [each.shape for each in (*annotations.objects, *annotations.detections)]
    several_zeros = sum(each.id == 0 for each in annotations.objects) > 1
    return not (
        protocol.overlap == "boundary"
        or protocol.rules == "lvis"
        or any(isinstance(shape, Runs) and 0 in shape.lengths[1:] for shape in shapes)
        or ("headline-cap-100" in protocol.faults and len(protocol.max_detections) < 3)
        or (several_zeros and "id-zero" in protocol.faults and "repeated-ids" not in protocol.faults)
    )


def _evaluated(case: Case, protocol: InstanceProtocol) -> Any:
    from pycocotools.cocoeval import COCOeval

    truth = _truth(case["truth"], protocol)
    run = COCOeval(
        truth, _results(truth, case["pred"], protocol), "bbox" if protocol.overlap == "box" else "segm"
    )
    small, large = protocol.area_limits
    run.params.areaRng = [[0, 1e10], [0, small], [small, large], [large, 1e10]]
    run.params.maxDets = list(protocol.max_detections)
    run.params.iouThrs = np.array(protocol.iou_thresholds)
    if protocol.empty_images == "skip":
        run.params.imgIds = sorted({each["image_id"] for each in case["truth"]["annotations"]})
    run.evaluate()
    run.accumulate()
    return run


def _indexed(dataset: dict[str, Any]) -> Any:
    from pycocotools.coco import COCO

    coco = COCO()
    coco.dataset = dataset
    coco.createIndex()
    return coco


def _truth(dataset: dict[str, Any], protocol: InstanceProtocol) -> Any:
    """Objects get fresh ids, except where a fault is wanted, and the fields that they may leave out."""
    from pycocotools import mask

    images = _indexed({"images": dataset["images"]})
    fresh: dict[Any, int] = {}
    for number, record in enumerate(dataset["annotations"], 1):
        given = record.get("id")
        shared = "repeated-ids" in protocol.faults and given is not None
        record["id"] = fresh.setdefault(given, number) if shared else number
        if given == 0 and "id-zero" in protocol.faults:
            record["id"] = 0
        record.setdefault("iscrowd", 0)
        if "segmentation" in record:
            record["segmentation"] = _encoded(images, record)
            record.setdefault("area", mask.area(record["segmentation"]))
            record["bbox"] = record.get("bbox") or mask.toBbox(record["segmentation"]).tolist()
        record.setdefault("area", record["bbox"][2] * record["bbox"][3])
    return _indexed(dataset)


def _results(truth: Any, records: list[dict[str, Any]], protocol: InstanceProtocol) -> Any:
    if not records:
        return _indexed(truth.dataset | {"annotations": []})
    for record in records:
        if "segmentation" in record:
            record["segmentation"] = _encoded(truth, record)
        if protocol.overlap == protocol.result_area == "mask" or not record.get("bbox"):
            record.pop("bbox", None)
    return truth.loadRes(records)


def _encoded(images: Any, record: dict[str, Any]) -> Any:
    """The string form, which alone is taken everywhere. Polygons of under three points make it raise."""
    segmentation = record["segmentation"]
    if isinstance(segmentation, list):
        nothing = [[0] * 6]
        segmentation = [polygon for polygon in segmentation if len(polygon) >= 6] or nothing
    return images.annToRLE(record | {"segmentation": segmentation})


def _summary(run: Any) -> dict[str, Value]:
    run.summarize()
    return {key: None if value == -1 else float(value) for key, value in zip(_STATS, run.stats, strict=True)}


def _at_largest_cap(run: Any) -> dict[str, Value]:
    """The same means of its own arrays, whose last axes are the range of areas and the cap."""
    precision, recall, thresholds = run.eval["precision"], run.eval["recall"], run.params.iouThrs
    selections = (
        *(
            precision[chosen][..., 0, -1]
            for chosen in (thresholds >= 0, thresholds == 0.5, thresholds == 0.75)
        ),
        *(precision[..., size, -1] for size in (1, 2, 3)),
        *(recall[..., 0, cap : cap + 1] for cap in (0, 1, 2)),
        *(recall[..., size, -1] for size in (1, 2, 3)),
    )
    return dict(zip(_STATS, map(_mean, selections), strict=True))


def _mean(values: Any) -> Value:
    defined = values[values > -1]
    return float(defined.mean()) if defined.size else None


def _counts(run: Any, ids: list[Any]) -> dict[str, list[int]]:
    counts = {key: [0] * len(ids) for key in ("objects", "detections", "matches")}
    for scene in run.evalImgs:
        if scene and scene["aRng"] is run.params.areaRng[0]:
            place = ids.index(scene["category_id"])
            counts["objects"][place] += int(np.sum(scene["gtIgnore"] == 0))
            counts["detections"][place] += len(scene["dtIds"])
            counts["matches"][place] += int(np.sum((scene["dtMatches"] != 0) & (scene["dtIgnore"] == 0)))
    return counts
