"""Small implementations of object metrics, each with one fault."""

import numpy as np

from tests.conformance.honest import objects as honest
from tests.conformance.plain_objects import aji, ious, masks, quality
from tests.conformance.verdicts import caught_by


def _pq(true, pred):
    iou = ious(true, pred)
    return quality(iou[iou > 0.5], *iou.shape)


@caught_by("objects.background_object", "pq")
def background_is_an_object(truth, pred):
    return _pq(masks(truth, np.unique(truth)), masks(pred, np.unique(pred)))


@caught_by("objects.matched_twice", "object_f1")
def no_assignment_below_one_half(truth, pred, threshold=0.5):
    iou = ious(masks(truth), masks(pred))
    return quality(iou > threshold, *iou.shape)


@caught_by("objects.matched_twice", "pq")
def both_halves_match(truth, pred):
    iou = ious(masks(truth), masks(pred))
    return quality(iou[iou >= 0.5], *iou.shape)


@caught_by("objects.highest_id_as_count", "pq")
def counts_by_the_highest_id(truth, pred):
    return _pq(*(masks(ids, np.arange(int(ids.max())) + 1) for ids in (truth, pred)))


@caught_by("objects.whole_errors", "pq")
def divides_by_all_errors(truth, pred):
    iou = ious(masks(truth), masks(pred))
    found = iou[iou > 0.5]
    return found.sum() / (sum(iou.shape) - len(found)) if sum(iou.shape) else np.nan


@caught_by("objects.aji_unpaired", "aji")
def false_objects_are_free_in_aji(truth, pred):
    return aji(masks(truth), masks(pred), unused=False)


@caught_by("objects.many_objects", "pq")
def ids_as_bytes(truth, pred):
    return _pq(masks(truth.astype(np.uint8)), masks(pred.astype(np.uint8)))


@caught_by("objects.realistic.wide", "pq")
def looks_at_the_first_1024_columns(truth, pred):
    return _pq(masks(truth[..., :1024]), masks(pred[..., :1024]))


@caught_by("objects.realistic.lesions", "lesion_dice")
def lesions_of_the_first_100_slices(gt, pred):
    return honest.lesion_wise_dice(gt[:100], pred[:100])
