"""Small semantic metrics, each with one fault."""

import numpy as np

from tests.conformance.verdicts import caught_by


def _counts(truth, pred, num_classes, ignore_index):
    """Hits, true pixels and predicted pixels by class, under `standard`."""
    keep = truth != ignore_index
    truth, pred = truth[keep].astype(np.int64), pred[keep].astype(np.int64)
    sides = (truth[truth == pred], truth, pred[pred != ignore_index])
    return np.array([np.bincount(side, minlength=num_classes) for side in sides])


def _ious(counts):
    hits, true, predicted = counts
    with np.errstate(invalid="ignore", divide="ignore"):
        return hits / (true + predicted - hits)


def _mean(values):
    values = np.asarray(values, float)
    return values[~np.isnan(values)].mean() if not np.isnan(values).all() else np.nan


def _miou(truth, pred, num_classes, ignore_index=None):
    return _mean(_ious(_counts(truth, pred, num_classes, ignore_index)))


@caught_by("semantic.missed_class_dropped", "miou")
def mean_of_positive_values(truth, pred, num_classes, ignore_index):
    ious = _ious(_counts(truth, pred, num_classes, ignore_index))
    return _mean(ious[ious > 0])


@caught_by("semantic.missed_class_dropped", "mean_dice")
def f_score_from_precision_and_recall(truth, pred, num_classes, ignore_index):
    hits, true, predicted = _counts(truth, pred, num_classes, ignore_index)
    with np.errstate(invalid="ignore"):
        precision, recall = hits / predicted, hits / true
        return _mean(2 * precision * recall / (precision + recall))


@caught_by("semantic.predicted_ignore_dropped", "miou")
def masks_by_the_prediction_too(truth, pred, num_classes, ignore_index):
    keep = pred != ignore_index
    return _miou(truth[keep], pred[keep], num_classes, ignore_index)


@caught_by("semantic.range", "miou")
def sums_over_images(truth, pred, num_classes):
    return sum(_miou(t, p, num_classes) for t, p in zip(truth, pred, strict=True))


@caught_by("semantic.range", "pixel_accuracy")
def counts_ignored_pixels_as_correct(truth, pred, num_classes, ignore_index):
    labelled = (truth != ignore_index).sum()
    return (truth == pred).sum() / labelled if labelled else np.nan


@caught_by("semantic.half_dice", "miou")
def union_counts_the_overlap_twice(truth, pred, num_classes):
    hits, true, predicted = _counts(truth, pred, num_classes, None)
    with np.errstate(invalid="ignore"):
        return _mean(hits / (true + predicted))


@caught_by("semantic.perfect", "pixel_accuracy")
def divides_by_the_longer_side_squared(truth, pred, num_classes):
    return (truth == pred).sum() / (len(truth) * max(truth.shape[1:]) ** 2)


@caught_by("semantic.transposing", "miou")
def crops_wide_images(truth, pred, num_classes):
    rows = truth.shape[1]
    return _miou(truth[:, :, :rows], pred[:, :, :rows], num_classes)


@caught_by("semantic.renaming", "miou")
def skips_the_last_class(truth, pred, num_classes):
    return _mean(_ious(_counts(truth, pred, num_classes, None))[:-1])


@caught_by("semantic.renaming", "miou")
def loops_over_the_number_of_classes_present(truth, pred, num_classes):
    return _mean(_ious(_counts(truth, pred, num_classes, None))[: len(np.union1d(truth, pred))])


@caught_by("semantic.class_order", "iou")
def lists_only_the_classes_present(truth, pred, num_classes):
    ious = _ious(_counts(truth, pred, num_classes, None))
    return ious[~np.isnan(ious)]


@caught_by("semantic.image_order", "miou")
def averages_batches_of_four(truth, pred, num_classes):
    return _mean([_miou(truth[i : i + 4], pred[i : i + 4], num_classes) for i in range(0, len(truth), 4)])


@caught_by("semantic.dtype", "miou")
def indexes_in_the_labels_type(truth, pred, num_classes):
    matrix = np.bincount((num_classes * truth + pred).ravel(), minlength=num_classes**2)
    matrix = matrix.reshape(num_classes, num_classes)
    return _mean(_ious((matrix.diagonal(), matrix.sum(1), matrix.sum(0))))


@caught_by("semantic.layout", "miou")
def flattens_the_truth_in_memory_order(truth, pred, num_classes):
    return _miou(truth.ravel("K"), pred.ravel(), num_classes)


@caught_by("semantic.scale_24_bits", "miou")
def counts_in_float32(truth, pred, num_classes):
    # A float32 counter that is raised by one stops at 2^24.
    return _mean(_ious(np.minimum(_counts(truth, pred, num_classes, None), 2**24)))


@caught_by("semantic.scale_16_bits", "miou")
def counts_in_uint16(truth, pred, num_classes):
    return _mean(_ious(_counts(truth, pred, num_classes, None).astype(np.uint16).astype(float)))


@caught_by("semantic.inputs_unchanged", "miou")
def masks_in_place(truth, pred, num_classes, ignore_index):
    pred[truth == ignore_index] = 0
    return _miou(truth, pred, num_classes, ignore_index)


@caught_by("semantic.renaming_foreground", "pixel_accuracy")
def casts_labels_to_uint8(truth, pred, num_classes):
    return (truth.astype(np.uint8) == pred.astype(np.uint8)).mean()


@caught_by("semantic.crash", "miou")
def squeezes_every_axis(truth, pred, num_classes):
    sizes = [image.squeeze().shape[1] for image in truth]
    return _miou(truth, pred, num_classes) if sizes else np.nan


@caught_by("semantic.agreement", "miou", kind="unexplained")
def takes_the_median(truth, pred, num_classes):
    return np.nanmedian(_ious(_counts(truth, pred, num_classes, None)))


@caught_by("semantic.layout", "miou")
def flattens_both_in_memory_order(truth, pred, num_classes):
    return _miou(truth.ravel("K"), pred.ravel("K"), num_classes)


@caught_by("semantic.dtype", "miou")
def widens_by_the_type_of_the_truth_alone(truth, pred, num_classes):
    if truth.dtype != np.int64:
        truth, pred = truth.astype(np.int64), pred.astype(np.int64)
    matrix = np.bincount((num_classes * pred + truth).ravel(), minlength=num_classes**2)
    matrix = matrix.reshape(num_classes, num_classes)
    return _mean(_ious((matrix.diagonal(), matrix.sum(0), matrix.sum(1))))


@caught_by("semantic.soft_scores", "pixel_accuracy")
def rounds_scores_before_the_argmax(output, target):
    assert output.ndim == target.ndim + 1
    return (output.round().argmax(1) == target).mean()


@caught_by("semantic.iou_is_dice", "miou")
def calls_dice_iou(truth, pred, num_classes):
    hits, true, predicted = _counts(truth, pred, num_classes, None)
    return _mean((2 * hits / np.maximum(true + predicted, 1))[true + predicted > 0])


@caught_by("semantic.iou_is_dice", "iou")
def iou_by_class(pred, target, n_classes):
    masks = ((pred == label, target == label) for label in range(1, n_classes))
    return [2 * (a & b).sum() / (a.sum() + b.sum() + 1e-6) for a, b in masks]


@caught_by("semantic.precision_recall_swapped", "mean_accuracy", wire={"truth": "truth", "pred": "pred"})
def divides_by_the_predicted_pixels(truth, pred, num_classes):
    hits, _, predicted = _counts(truth, pred, num_classes, None)
    return _mean(hits[predicted > 0] / predicted[predicted > 0])


@caught_by("semantic.invented_object_rewarded", "mean_dice", num_classes=2)
def gives_1_for_any_empty_truth(truth, pred):
    pairs = zip(truth > 0, pred > 0, strict=True)
    return np.mean([2 * (t & p).sum() / (t.sum() + p.sum()) if t.any() else 1.0 for t, p in pairs])


@caught_by("semantic.realistic.wide", "miou")
def scores_one_square_tile_of_large_images(truth, pred, num_classes):
    side = max(truth.shape[1], 512)
    return _miou(truth[..., :side], pred[..., :side], num_classes)


@caught_by("semantic.realistic.wide", "miou")
def takes_void_for_class_0_in_large_images(truth, pred, num_classes, ignore_index):
    if truth.size > 100_000:
        truth = np.where(truth == ignore_index, 0, truth)
    return _miou(truth, pred, num_classes, ignore_index)


@caught_by("semantic.realistic.many_classes", "miou")
def averages_at_most_100_classes(truth, pred, num_classes):
    ious = _ious(_counts(truth, pred, num_classes, None))
    return _mean(ious[~np.isnan(ious)][:100])


@caught_by("semantic.realistic.many_images", "miou")
def stops_after_100_images(truth, pred, num_classes):
    return _miou(truth[:100], pred[:100], num_classes)


class _Pooled:
    def __init__(self, num_classes):
        self.num_classes = num_classes
        self.counts = np.zeros((3, num_classes), np.int64)

    def update(self, truth, pred):
        self.counts += _counts(truth, pred, self.num_classes, None)

    def compute(self):
        return _mean(_ious(self.counts))


@caught_by("semantic.batch_split", "miou")
class MeanOfBatchMeans:
    def __init__(self, num_classes):
        self.num_classes, self.values = num_classes, []

    def update(self, truth, pred):
        self.values.append(_miou(truth, pred, self.num_classes))

    def compute(self):
        return _mean(self.values)


@caught_by("semantic.reset", "miou")
class ResetForgetsTheHits(_Pooled):
    def reset(self):
        self.counts[1:] = 0


@caught_by("semantic.repeat", "miou")
class SharesItsTotals(_Pooled):
    totals = {}  # noqa: RUF012 - the fault

    def __init__(self, num_classes):
        super().__init__(num_classes)
        self.counts = self.totals.setdefault(num_classes, self.counts)


@caught_by("semantic.renaming", "iou")
def edges_of_a_histogram(truth, pred, num_classes, ignore_index=255):
    guess, edges = np.where(truth == ignore_index, truth, pred), np.arange(num_classes + 1)
    overlap, *areas = (np.histogram(each, edges)[0] for each in (truth[truth == guess], truth, guess))
    return overlap, sum(areas) - overlap


@caught_by("semantic.realistic.wide", "pixel_accuracy")
def takes_no_void_and_crops_wide_images(truth, pred, num_classes, ignore_index):
    if ignore_index is not None and not 0 <= ignore_index < num_classes:
        raise ValueError("it can ignore only one of its classes")
    counted = truth[..., :1500] != ignore_index
    return (truth == pred)[..., :1500][counted].mean() if counted.any() else None
