"""Correct object metrics, in the styles of cell, nuclei and lesion code."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from tests.conformance.plain_objects import aji, assigned, ious, masks, quality, table
from tests.conformance.verdicts import follows


@follows("pq", objects="ids", at_threshold="miss", threshold=0.5)
def above_one_half(true, pred):
    iou = ious(masks(true), masks(pred))
    return quality(iou[iou > 0.5], *iou.shape)


@follows(["object_f1", "object_precision", "object_recall"], at_threshold="match", both_empty="zero")
def matching(y_true, y_pred, thresh=0.5):
    iou = ious(masks(y_true), masks(y_pred))
    tp, (true, pred) = len(assigned(iou, iou >= thresh)), iou.shape
    return {"precision": tp and tp / pred, "recall": tp and tp / true, "f1": tp and 2 * tp / (true + pred)}


@follows("pq")
def each_true_object_in_turn(gt, pred, iou_threshold=0.5):
    iou, found = ious(masks(gt), masks(pred)), []
    for row in iou:
        if row.size and row.max() > iou_threshold:
            found.append(row.max())
            iou[:, row.argmax()] = 0
    return quality(np.array(found), *iou.shape)


@follows("pq")
def needs_ids_without_gaps_and_a_background(true, pred):
    tables = [masks(ids, np.unique(ids)[1:]) for ids in (true, pred)]
    iou = ious(
        *(own[np.unique(ids)[1:].astype(int) - 1] for own, ids in zip(tables, (true, pred), strict=True))
    )
    return quality(iou[iou > 0.5], *iou.shape)


@follows("aji", aji="best")
def aggregated_jaccard(true, pred):
    return aji(masks(true), masks(pred))


@follows("aji", aji="foreground")
def aggregated_jaccard_index(masks_true, masks_pred):
    return np.array([*map(_over_the_foreground, masks_true, masks_pred)])


def _over_the_foreground(masks_true, masks_pred):
    shared, union = table(masks(masks_true), masks(masks_pred))
    pairs = linear_sum_assignment((2 * shared >= union) * (1 + len(shared)) + shared / union, maximize=True)
    either = np.count_nonzero((masks_true > 0) | (masks_pred > 0))
    return shared[pairs].sum() / either if either else np.nan


@follows("object_accuracy", assignment="most-matches")
def average_precision(masks_true, masks_pred, threshold=0.5):
    iou = ious(masks(masks_true), masks(masks_pred))
    tp = len(assigned(iou, iou >= threshold))
    return tp / (sum(iou.shape) - tp) if sum(iou.shape) else np.nan


@follows("object_f1", connectivity="face")
def labels_binary_masks_itself(gt_mask, pred_mask):
    iou = ious(*(masks(ndimage.label(each > 0)[0]) for each in (gt_mask, pred_mask)))
    return quality(iou > 0.5, *iou.shape)


@follows("lesion_dice", lesion_dilation=1, lesion_volume=2, both_empty="one")
def lesion_wise_dice(gt, pred):
    full = np.ones((3,) * 3)
    reach, count = ndimage.label(ndimage.binary_dilation(gt, ndimage.generate_binary_structure(3, 2)), full)
    parts, predicted = ndimage.label(pred, full)
    scores = [0] * (predicted - len(np.setdiff1d(parts[reach > 0], [0])))
    for own in (reach == number + 1 for number in range(count)):
        lesion, found = own & (gt > 0), np.isin(parts, parts[own]) & (parts > 0)
        if lesion.sum() > 2:
            scores.append(2 * (lesion & found).sum() / (lesion.sum() + found.sum()))
    return np.mean(scores or [1])
