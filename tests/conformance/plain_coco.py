"""COCO AP and Panoptic Quality as people write them, in steps that a test can replace one by one."""

import numpy as np
from pycocotools import mask as rle
from scipy.ndimage import binary_erosion


def nanmean(values):
    defined = [value for value in np.ravel(values) if not np.isnan(value)]
    return np.mean(defined) if defined else np.nan


def band(mask, ratio=0.02, rounding=round):
    width = max(1, rounding(ratio * np.hypot(*mask.shape)))
    return mask & ~binary_erosion(mask, np.ones((3, 3)), iterations=width)


def encoded(record, image):
    """Any form of mask as an RLE string."""
    given, size = record["segmentation"], (image["height"], image["width"])
    if isinstance(given, list):
        return rle.merge(rle.frPyObjects(given, *size))
    return rle.frPyObjects(given, *size) if isinstance(given["counts"], list) else given


class AveragePrecision:
    """Mask AP over all areas. Keywords replace attributes and steps."""

    thresholds = np.linspace(0.5, 0.95, 10)
    grid = np.linspace(0, 1, 101)
    cap = 100
    passes = staticmethod(np.greater_equal)
    combine = staticmethod(nanmean)

    def __init__(self, **replaced):
        vars(self).update(replaced)

    def ranked(self, results):
        return sorted(results, key=lambda each: -each["score"])[: self.cap]

    def overlaps(self, results, objects, image):
        masks = [[encoded(each, image) for each in listed] for listed in (results, objects)]
        return rle.iou(*masks, [each["iscrowd"] for each in objects])

    def stays_free(self, true):
        return true["iscrowd"]

    def points(self, results, objects, overlaps, threshold):
        taken = set()
        for result, row in zip(results, overlaps, strict=True):
            free = [i for i in np.flatnonzero(self.passes(row, threshold)) if i not in taken]
            best = max(free, key=lambda i, row=row: (not objects[i]["iscrowd"], row[i]), default=None)
            if best is not None and not self.stays_free(objects[best]):
                taken.add(best)
            if best is None or not objects[best]["iscrowd"]:
                yield result["score"], best is not None

    def table(self, truth, pred, category):
        """AP and recall at each threshold."""
        scenes, positives = [], 0
        for image in truth["images"]:
            objects, results = (
                [
                    each
                    for each in listed
                    if (each["image_id"], each["category_id"]) == (image["id"], category)
                ]
                for listed in (truth["annotations"], pred)
            )
            results = self.ranked(results)
            positives += sum(not each["iscrowd"] for each in objects)
            found = (
                self.overlaps(results, objects, image) if objects and results else np.zeros((len(results), 0))
            )
            scenes.append((results, objects, found))
        if not positives:
            return np.full((len(self.thresholds), 2), np.nan)
        return np.array([self.curve(scenes, positives, threshold) for threshold in self.thresholds])

    def curve(self, scenes, positives, threshold):
        points = sorted((p for scene in scenes for p in self.points(*scene, threshold)), key=lambda p: -p[0])
        hits = np.cumsum([hit for _, hit in points])
        envelope = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
        at_grid = np.append(envelope, 0)[np.searchsorted(hits / positives, self.grid)]
        return at_grid.mean(), hits.max(initial=0) / positives

    def by_class(self, truth, pred, column=0):
        return [self.table(truth, pred, each["id"])[:, column].mean() for each in truth["categories"]]

    def ap(self, truth, pred):
        return self.combine(self.by_class(truth, pred))

    def ar(self, truth, pred):
        return self.combine(self.by_class(truth, pred, column=1))


class PanopticQuality:
    """PQ under `standard`. Keywords replace attributes and steps."""

    matches = staticmethod(lambda iou: iou > 0.5)
    band = None

    def __init__(self, **replaced):
        vars(self).update(replaced)

    def area(self, segment, mask):
        return mask.sum()

    def shared(self, true, pred, true_id, pred_id):
        return ((true == true_id) & (pred == pred_id)).sum()

    def in_union(self, mask, void):
        return (mask & ~void).sum()

    def excused(self, mask, void, crowds):
        return (mask & (void | crowds)).sum() > mask.sum() / 2

    def iou(self, true, pred, segment, guess):
        mask, guessed, void = true == segment["id"], pred == guess["id"], true == 0
        shared = self.shared(true, pred, segment["id"], guess["id"])
        iou = shared and shared / (self.area(segment, mask) + self.in_union(guessed, void) - shared)
        if self.band and iou:
            first, second = self.band(mask), self.band(guessed) & ~void
            iou = min(iou, (first & second).sum() / (first | second).sum())
        return iou

    def counts(self, truth, pred, category):
        """Summed IoU, TP, FP and FN."""
        total = np.zeros(4)
        for true, predicted in zip(truth, pred, strict=True):
            listed, guesses = (
                [each for each in image["segments_info"] if each["category_id"] == category]
                for image in (true, predicted)
            )
            crowds = np.isin(true["ids"], [each["id"] for each in listed if each["iscrowd"]])
            regular = [each for each in listed if not each["iscrowd"]]
            ious = [[self.iou(true["ids"], predicted["ids"], a, b) for b in guesses] for a in regular]
            ious = np.reshape(ious, (len(regular), len(guesses)))
            hit = self.matches(ious)
            left = [each["id"] for each, used in zip(guesses, hit.any(0), strict=True) if not used]
            wrong = sum(not self.excused(predicted["ids"] == id_, true["ids"] == 0, crowds) for id_ in left)
            total += ious[hit].sum(), hit.sum(), wrong, (~hit.any(1)).sum()
        return total

    def by_class(self, truth, pred, categories):
        """Rows of PQ, SQ and RQ."""
        iou, tp, fp, fn = np.array([self.counts(truth, pred, each["id"]) for each in categories]).T
        weight = np.where(tp + fp + fn, tp + fp / 2 + fn / 2, np.nan)
        return np.array([iou / weight, iou / np.maximum(tp, 1) + 0 * weight, tp / weight])

    def pq(self, truth, pred, categories):
        return nanmean(self.by_class(truth, pred, categories)[0])
