"""Correct implementations of COCO AP, under conventions that people use."""

import copy
import io
from contextlib import redirect_stdout

import numpy as np
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from segcert.conformance.families.instance import COCO_KEYS
from tests.conformance.plain_coco import AveragePrecision, band, encoded
from tests.conformance.verdicts import follows


def official_ap(truth, pred, kind="segm"):
    """pycocotools as it is usually called. It raises on empty results."""
    with redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(copy.deepcopy(pred)), kind)
        run.evaluate()
        run.accumulate()
        run.summarize()
    return run.stats


def boundary_overlaps(rounding):
    def overlaps(results, objects, image):
        found = AveragePrecision().overlaps(results, objects, image)
        for row, column in np.argwhere(found >= 0.5):
            if not objects[column]["iscrowd"]:
                pair = results[row], objects[column]
                first, second = (
                    band(rle.decode(encoded(each, image)) > 0, rounding=rounding) for each in pair
                )
                found[row, column] = min(found[row, column], (first & second).sum() / (first | second).sum())
        return found

    return overlaps


@follows(
    COCO_KEYS,
    overlap="mask",
    result_area="box",
    empty_images="score",
    max_detections=[1, 10, 100],
)
def pycocotools_with_fresh_ids(truth, pred):
    objects = [each | {"id": number} for number, each in enumerate(truth["annotations"], 1)]
    return dict(zip(COCO_KEYS, official_ap(truth | {"annotations": objects}, pred), strict=True))


@follows("ap", overlap="box", result_area=None)
def boxes_by_class_with_zero_for_absent(truth, pred):
    def overlaps(results, objects, image):
        boxes = [[each["bbox"] for each in listed] for listed in (results, objects)]
        return rle.iou(*boxes, [each["iscrowd"] for each in objects])

    return np.nan_to_num(AveragePrecision(overlaps=overlaps).by_class(truth, pred)).astype(np.float32)


@follows("ap", overlap="mask", empty_images="skip")
def annotated_images_only(truth, pred):
    annotated = {each["image_id"] for each in truth["annotations"]}
    return AveragePrecision().ap(
        truth | {"images": [i for i in truth["images"] if i["id"] in annotated]}, pred
    )


@follows("ap", overlap="mask", empty_images="score")
def decimal_grids_and_ties_reversed(truth, pred):
    exact = AveragePrecision(thresholds=np.arange(10, 20) / 20, grid=np.arange(101) / 100)
    return exact.ap(truth, pred[::-1])


@follows("ap", overlap="boundary", dilation_ratio=0.02)
def boundary_ap(truth, pred):
    return AveragePrecision(overlaps=boundary_overlaps(round)).ap(truth, pred)


@follows("ar100", overlap="mask")
def takes_its_caps(truth, pred, max_detections):
    return AveragePrecision(cap=max_detections[-1]).ar(truth, pred)
