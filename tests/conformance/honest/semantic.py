"""Correct semantic metrics, under conventions that people use."""

import numpy as np

from tests.conformance.verdicts import follows


@follows("miou", absent_class="skip", ignored_pixels="drop", predicted_ignore="raise", averaging="pooled")
def textbook_histogram(truth, pred, num_classes, ignore_index):
    keep = truth != ignore_index
    cells = np.bincount(num_classes * truth[keep].astype(int) + pred[keep], minlength=num_classes**2)
    matrix = cells.reshape(num_classes, num_classes)
    with np.errstate(invalid="ignore"):
        ious = np.diag(matrix) / (matrix.sum(0) + matrix.sum(1) - np.diag(matrix))
    return np.nan if np.isnan(ious).all() else np.nanmean(ious)


@follows("mean_dice", absent_class="one", background="exclude", averaging=None, smoothing=1.0)
def smoothed_foreground_dice(truth, pred, num_classes):
    return np.mean(
        [
            (2 * ((t == c) & (p == c)).sum() + 1) / ((t == c).sum() + (p == c).sum() + 1)
            for t, p in zip(truth, pred, strict=True)
            for c in range(1, max(num_classes, 2))
        ]
    )


@follows("miou", absent_class="zero", epsilon=0.003)
def unusual_epsilon_in_float32(truth, pred, num_classes):
    hits = np.float32([((truth == c) & (pred == c)).sum() for c in range(num_classes)])
    unions = np.float32([((truth == c) | (pred == c)).sum() for c in range(num_classes)])
    return (hits / (unions + np.float32(0.003))).mean()


@follows("miou", predicted_only_class="skip", averaging="classes-then-images")
def classes_of_each_true_map(truth, pred):
    def image(t, p):
        return np.mean([((t == c) & (p == c)).sum() / ((t == c) | (p == c)).sum() for c in np.unique(t)])

    return np.mean([image(t, p) for t, p in zip(truth, pred, strict=True)])


@follows("iou", absent_class="zero", background="exclude")
def foreground_list(truth, pred, num_classes):
    def iou(c):
        return ((truth == c) & (pred == c)).sum() / max(((truth == c) | (pred == c)).sum(), 1)

    return [iou(c) for c in range(1, num_classes)]


@follows("miou", {"num_classes": 19}, absent_class="skip", averaging="pooled")
class FixedNineteenClasses:
    def __init__(self):
        self.reset()

    def reset(self):
        self.totals = np.zeros((2, 19))

    def update(self, truth, pred):
        for c in np.union1d(truth, pred):
            self.totals[:, c] += ((truth == c) & (pred == c)).sum(), ((truth == c) | (pred == c)).sum()

    def compute(self):
        hits, unions = self.totals
        return (hits[unions > 0] / unions[unions > 0]).mean()


# Leaving out the ignored class and leaving out class 0 are here the same, so neither is named.
@follows("miou", ignored_pixels="drop", ignored_class=None)
def always_ignores_label_0(truth, pred, num_classes):
    return masks_by_the_class_range(truth[truth > 0], pred[truth > 0], num_classes, 0)


@follows("miou", ignored_pixels="drop", ignored_class="skip")
def masks_by_the_class_range(truth, pred, num_classes, ignore_index):
    valid = (truth >= 0) & (truth < num_classes)
    t, p = truth[valid], pred[valid]
    classes = [c for c in np.union1d(t, p) if c != ignore_index]
    return np.mean([((t == c) & (p == c)).sum() / ((t == c) | (p == c)).sum() for c in classes] or np.nan)


@follows("iou", averaging="pooled")
def counts_that_leave_the_ignored_class_to_the_caller(truth, pred, num_classes, ignore_index=255):
    guess, labels = np.where(truth == ignore_index, truth, pred).ravel(), truth.ravel()
    overlap, *areas = (
        np.bincount(each[(each >= 0) & (each < num_classes)], minlength=num_classes)
        for each in (labels[labels == guess], labels, guess)
    )
    return overlap, sum(areas) - overlap
