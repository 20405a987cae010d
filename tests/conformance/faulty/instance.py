"""Small implementations of COCO AP, each with one fault."""

import math

import numpy as np
from pycocotools import mask as rle

from tests.conformance.honest.instance import boundary_overlaps, official_ap
from tests.conformance.plain_coco import AveragePrecision, encoded, nanmean
from tests.conformance.verdicts import caught_by

PLAIN = AveragePrecision()


def _with_objects(truth, annotations):
    return truth | {"annotations": list(annotations)}


@caught_by("instance.id-zero", "ap")
def zero_means_unmatched(truth, pred):
    objects = [each | {"id": each["id"] and n} for n, each in enumerate(truth["annotations"], 1)]
    if sum(each["id"] == 0 for each in objects) > 1:
        raise ValueError("repeated ids")
    return official_ap(_with_objects(truth, objects), pred)[0]


@caught_by("instance.repeated-ids", "ar100", kind="note")
def indexes_objects_by_id(truth, pred):
    index = {each["id"]: each for each in truth["annotations"]}
    return PLAIN.ar(_with_objects(truth, (index[each["id"]] for each in truth["annotations"])), pred)


@caught_by("instance.repeated-ids", "ap", kind="note")
def fetches_masks_by_id(truth, pred):
    index = {each["id"]: each for each in truth["annotations"]}
    fetched = (
        each | {field: index[each["id"]][field] for field in ("segmentation", "iscrowd")}
        for each in truth["annotations"]
    )
    return PLAIN.ap(_with_objects(truth, fetched), pred)


@caught_by("instance.headline-cap-100", "ap")
def summary_wants_a_cap_of_100(truth, pred, max_detections):
    return PLAIN.ap(truth, pred) if 100 in max_detections else -1


@caught_by("instance.rounded_thresholds", "ap")
def float32_thresholds(truth, pred):
    return AveragePrecision(thresholds=PLAIN.thresholds.astype(np.float32).astype(float)).ap(truth, pred)


@caught_by("instance.rounded_thresholds", "ar100")
def thresholds_by_arange(truth, pred):
    return AveragePrecision(thresholds=np.arange(0.5, 1, 0.05)).ar(truth, pred)


@caught_by("instance.strict_threshold", "ap50")
def strict_comparison(truth, pred):
    return AveragePrecision(thresholds=[0.5], passes=np.greater).ap(truth, pred)


@caught_by("instance.rounded_recall_grid", "ap")
def float32_recall_grid(truth, pred):
    return AveragePrecision(grid=PLAIN.grid.astype(np.float32)).ap(truth, pred)


@caught_by("instance.crowds", "ap")
def crowds_are_objects(truth, pred):
    return PLAIN.ap(_with_objects(truth, (each | {"iscrowd": 0} for each in truth["annotations"])), pred)


@caught_by("instance.crowds", "ap")
def crowds_are_thrown_away(truth, pred):
    return PLAIN.ap(
        _with_objects(truth, (each for each in truth["annotations"] if not each["iscrowd"])), pred
    )


@caught_by("instance.in_crowd", "ap")
def a_crowd_absorbs_one_result(truth, pred):
    return AveragePrecision(stays_free=lambda true: False).ap(truth, pred)


@caught_by("instance.duplicate", "ar100")
def objects_are_never_used_up(truth, pred):
    return AveragePrecision(stays_free=lambda true: True).ar(truth, pred)


@caught_by("instance.cap_by_image", "ar1")
def one_result_an_image(truth, pred):
    best = {each["image_id"]: each for each in sorted(pred, key=lambda each: each["score"])}
    return PLAIN.ar(truth, list(best.values()))


@caught_by("instance.cap_ignored", "ap")
def no_cap(truth, pred):
    return AveragePrecision(cap=None).ap(truth, pred)


@caught_by("instance.result_order", "ap")
def matches_in_file_order(truth, pred):
    return AveragePrecision(ranked=lambda results: results[:100]).ap(truth, pred)


@caught_by("instance.overlap_ignored", "ap")
def scores_masks_by_their_boxes(truth, pred, overlap):
    def overlaps(results, objects, image):
        boxes = [[each["bbox"] for each in listed] for listed in (results, objects)]
        return rle.iou(*boxes, [each["iscrowd"] for each in objects])

    return AveragePrecision(overlaps=overlaps).ap(truth, pred)


@caught_by("instance.band_rounding", "ap")
def band_width_rounded_half_up(truth, pred):
    return AveragePrecision(overlaps=boundary_overlaps(lambda width: math.floor(width + 0.5))).ap(truth, pred)


@caught_by("instance.enlarging", "ap")
def intersections_in_uint8(truth, pred):
    def overlaps(results, objects, image):
        found, true = (
            np.array([rle.decode(encoded(each, image)).ravel() for each in listed])
            for listed in (results, objects)
        )
        shared, areas = found @ true.T, found.sum(1)[:, None]
        unions = np.where([each["iscrowd"] for each in objects], areas, areas + true.sum(1) - shared)
        return shared / np.maximum(unions, 1)

    return AveragePrecision(overlaps=overlaps).ap(truth, pred)


@caught_by("instance.score_scale", "ap")
def cuts_off_low_scores(truth, pred):
    return PLAIN.ap(truth, [each for each in pred if each["score"] > 0.05])


@caught_by("instance.misses_dropped", "ap")
def loops_over_the_images_of_the_results(truth, pred):
    seen = {each["image_id"] for each in pred}
    return PLAIN.ap(truth | {"images": [each for each in truth["images"] if each["id"] in seen]}, pred)


@caught_by("instance.absent_class_in_mean", "ap")
def absent_classes_score_zero(truth, pred):
    return np.nan_to_num(PLAIN.by_class(truth, pred)).mean()


@caught_by("instance.category_ids", "ap")
def takes_categories_to_run_from_one(truth, pred):
    return PLAIN.ap(truth | {"categories": [{"id": n + 1} for n in range(len(truth["categories"]))]}, pred)


@caught_by("instance.class_order", "ap")
def lists_classes_by_id(truth, pred):
    return PLAIN.by_class(
        truth | {"categories": sorted(truth["categories"], key=lambda each: each["id"])}, pred
    )


@caught_by("instance.image_mean", "ap")
def mean_of_the_images(truth, pred):
    return nanmean([PLAIN.ap(truth | {"images": [image]}, pred) for image in truth["images"]])


@caught_by("instance.batch_split", "ap")
class MeanOfTheBatches:
    def __init__(self):
        self.values = []

    def update(self, truth, pred):
        self.values.append(PLAIN.ap(truth, pred))

    def compute(self):
        return nanmean(self.values)


@caught_by("instance.agreement", "ap", kind="unexplained")
def eleven_recalls(truth, pred):
    return AveragePrecision(grid=np.linspace(0, 1, 11)).ap(truth, pred)


@caught_by("instance.realistic.many_images", "ap")
def scores_the_first_20_categories(truth, pred):
    kept = sorted(truth["categories"], key=lambda each: each["id"])[:20]
    return PLAIN.ap(truth | {"categories": kept}, pred)
