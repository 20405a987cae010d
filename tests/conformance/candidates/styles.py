"""Honest metrics, written in the ways that people write them. None follows the documented signature."""

import functools
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

NUM_CLASSES = 19


def style(metric, says, keys=None, **options):
    """Mark a candidate with what its wiring sentence must say, and the keys that it must answer."""

    def mark(candidate):
        STYLES[candidate.__name__] = (metric.split(), says, (keys or metric).split(), options)
        return candidate

    return mark


STYLES = {}


def fast_hist(a, b, n):
    k = (a >= 0) & (a < n)
    return np.bincount(n * a[k].astype(int) + b[k], minlength=n**2).reshape(n, n)


def per_class_iu(hist):
    return np.diag(hist) / (hist.sum(1) + hist.sum(0) - np.diag(hist))


@style("miou", "y_true=truth, y_pred=pred, n_classes=num_classes")
def confusion_matrix(y_true, y_pred, n_classes):
    return np.nanmean(per_class_iu(fast_hist(y_true.flatten(), y_pred.flatten(), n_classes)))


@style("miou", "preds=pred, target=truth")
def prediction_first(preds, target, num_classes=21, ignore_label=255):
    valid = target != ignore_label
    ious = []
    for c in set(range(num_classes)) - {ignore_label}:
        p, t = (preds == c) & valid, (target == c) & valid
        if (p | t).any():
            ious.append((p & t).sum() / (p | t).sum())
    return sum(ious) / len(ious) if ious else float("nan")


@style("miou", "in percent")
def percent(gt, seg, nclass):
    return 100 * confusion_matrix(gt, seg, nclass)


@style("miou", "result[1]")
def per_class_and_mean(label, pred, class_num):
    ious = per_class_iu(fast_hist(label, pred, class_num))
    return ious, np.nanmean(ious)


@style("miou", "one image at a time")
def pixel_loops(gt_mask, pred_mask, num_cls):
    height, width = gt_mask.shape
    hist = np.zeros((num_cls, num_cls))
    np.add.at(hist, (gt_mask.reshape(height * width), pred_mask.reshape(height * width)), 1)
    return np.nanmean(per_class_iu(hist))


@style("miou", "probabilities")
def from_logits(output, labels):
    return confusion_matrix(labels, output.argmax(axis=1), output.shape[1])


@style("dice", "one-hot planes", "mean_dice")
def one_hot_planes(y_pred, y_true):
    inter = (y_pred * y_true).sum(axis=(0, 2, 3))
    return np.nanmean(2 * inter / (y_pred.sum(axis=(0, 2, 3)) + y_true.sum(axis=(0, 2, 3))))


@style("miou", "channels last")
def keras_style(y_true, y_pred, smooth=1e-6):
    inter = np.sum(y_true * y_pred, axis=(1, 2))
    union = np.sum(y_true, axis=(1, 2)) + np.sum(y_pred, axis=(1, 2)) - inter
    return np.mean((inter + smooth) / (union + smooth))


@style("dice", "2 classes only", "mean_dice")
def binary_dice(im1, im2, empty_score=1.0):
    im1, im2 = np.asarray(im1).astype(bool), np.asarray(im2).astype(bool)
    total = im1.sum() + im2.sum()
    return 2.0 * np.logical_and(im1, im2).sum() / total if total else empty_score


@style("", "result['Mean IoU", "miou pixel_accuracy mean_accuracy fwiou iou[]")
class RunningScore:
    def __init__(self, n_classes):
        self.n_classes = n_classes
        self.reset()

    def update(self, label_trues, label_preds):
        for lt, lp in zip(label_trues, label_preds, strict=True):
            self.hist += fast_hist(lt.flatten(), lp.flatten(), self.n_classes)

    def get_results(self):
        hist, iu = self.hist, per_class_iu(self.hist)
        freq = hist.sum(axis=1) / hist.sum()
        return {
            "Overall Acc: \t": np.diag(hist).sum() / hist.sum(),
            "Mean Acc : \t": np.nanmean(np.diag(hist) / hist.sum(axis=1)),
            "FreqW Acc : \t": (freq[freq > 0] * iu[freq > 0]).sum(),
            "Mean IoU : \t": np.nanmean(iu),
            "Class IoU": dict(enumerate(iu)),
        }

    def reset(self):
        self.hist = np.zeros((self.n_classes, self.n_classes))


TEN = list(STYLES)


@style("miou pixel_accuracy", "Fed through add_batch")
class Evaluator:
    def __init__(self, num_class):
        self.hist = np.zeros((num_class,) * 2)

    def add_batch(self, gt_image, pre_image):
        self.hist += fast_hist(gt_image, pre_image, len(self.hist))

    def Pixel_Accuracy(self):
        return np.diag(self.hist).sum() / self.hist.sum()

    def Mean_Intersection_over_Union(self):
        return np.nanmean(per_class_iu(self.hist))


@style("miou", "num_classes")
class Module:
    def __init__(self, num_classes):
        self.num_classes = num_classes

    def __call__(self, *args, **kwargs):
        return self.forward(*args, **kwargs)

    def forward(self, input, target):
        return confusion_matrix(target, input, self.num_classes)


@style("", "gt=truth", "miou pixel_accuracy")
class Toolbox:
    def __init__(self, n_classes):
        self.n_classes = n_classes

    def mean_iou(self, pred, gt):
        return confusion_matrix(gt, pred, self.n_classes)

    def pixel_accuracy(self, pred, gt):
        return (pred == gt).mean()


@style("miou", "result[2]")
def four_figures(label_trues, label_preds, n_class):
    score = RunningScore(n_class)
    score.update(label_trues, label_preds)
    overall, mean, weighted, miou, _ = score.get_results().values()
    return overall, mean, miou, weighted


@style("miou", "iou by class", "iou[]")
def only_per_class(annotation, prediction, num_labels):
    return list(per_class_iu(fast_hist(annotation, prediction, num_labels)))


@style("iou", "from class 1 on", "iou[]")
def without_background(gt, pred, num_classes):
    return per_class_iu(fast_hist(gt, pred, num_classes))[1:]


@style("iou", "iou by class", "iou[]")
def keyed_by_class(gt, pred, classes):
    both = {c: ((gt == c) & (pred == c)).sum() for c in classes}
    return {f"class_{c}": both[c] / ((gt == c) | (pred == c)).sum() for c in classes}


@style("iou", "['IoU']", "iou[]")
def record_a_class(gt, pred, n):
    return [{"name": f"c{c}", "IoU": iou} for c, iou in enumerate(per_class_iu(fast_hist(gt, pred, n)))]


@style("miou", "integer label maps")
def classes_from_the_data(y, y_hat):
    return confusion_matrix(y, y_hat, int(max(y.max(), y_hat.max())) + 1)


@style("miou", "19 classes only")
def class_count_written_in(gt, pred):
    return confusion_matrix(gt, pred, NUM_CLASSES)


@style("miou", "7 classes only")
def absent_is_zero_of_seven(gt, pred):
    return np.nan_to_num(per_class_iu(fast_hist(gt, pred, 7))).mean()


@style("iou", "19 classes only", "iou[]")
def nineteen_values(gt, pred):
    return per_class_iu(fast_hist(gt, pred, NUM_CLASSES))


@style("miou", "3 classes only")
def three_classes(gt, pred):
    return np.nanmean([((gt == c) & (pred == c)).sum() / ((gt == c) | (pred == c)).sum() for c in range(3)])


@style("miou", "9 classes only", num_classes=9)
def nine_planes(gt, scores):
    assert scores.shape[1] == 9
    return from_logits(scores, gt)


@style("miou", "n_classes=num_classes, output=pred, anno=truth; ")
def count_first(n_classes, output, anno, k=1):
    return from_logits(output, anno) * k


@style("recall", "y=pred", "mean_accuracy")
def x_and_y(x, y, n):
    hist = fast_hist(x, y, n)
    return np.nanmean(np.diag(hist) / hist.sum(1))


@style("miou", "b=truth")
def nameless_with_void(a, b, n, void=255):
    return prediction_first(a, b, n, void)


@style("pixel_accuracy", "flat")
def plain_python(actual, predicted):
    assert isinstance(actual, list)
    return sum(int(a) == int(p) for a, p in zip(actual, predicted, strict=True)) / len(actual)


@style("pixel_accuracy", "one image at a time")
def divided_by_one_image(gt, pred):
    return (gt == pred).sum() / (gt.shape[-1] * gt.shape[-2])


@style("miou", "one image at a time")
def one_value_an_image(outputs, labels, num_classes):
    assert labels.ndim == 3
    return np.array([confusion_matrix(t, p, num_classes) for t, p in zip(labels, outputs, strict=True)])


@style("iou", "boolean masks", "miou")
def needs_booleans(pred, target):
    return np.count_nonzero(pred[target]) / np.count_nonzero(~(~pred & ~target))


@style("iou", "0 and 255", "miou")
def thresholds_grey(pred, gt):
    return ((pred > 127) & (gt > 127)).sum() / ((pred > 127) | (gt > 127)).sum()


@style("iou", "cls=1", "miou")
def one_class(pred, target, cls):
    return ((pred == cls) & (target == cls)).sum() / ((pred == cls) | (target == cls)).sum()


Scores = namedtuple("Scores", "accuracy jaccard")


@style("", "result['jaccard']", "miou pixel_accuracy")
def named_tuple(*, gt, pred, n_classes):
    return Scores((gt == pred).mean(), confusion_matrix(gt, pred, n_classes))


@dataclass(slots=True)
class Outcome:
    mIoU: float
    name: str = "run"


@style("miou", "result['mIoU']")
def data_class(masks, predictions, n_classes, /):
    return Outcome(confusion_matrix(masks, predictions, n_classes))


def undecorated(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    wrapper.__name__ = function.__name__
    return wrapper


@style("miou", "#2=truth")
@undecorated
def behind_a_decorator(scores, labels):
    return from_logits(scores, labels)


partially_applied = functools.partial(confusion_matrix, n_classes=5)
STYLES["partially_applied"] = (["miou"], "n_classes=num_classes", ["miou"], {})
built_already = RunningScore(6)
STYLES["built_already"] = (["miou"], "6 classes only", ["miou"], {})


def softmax(logits):
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


@style("loss", "logits")
def cross_entropy(output, target, weight=None):
    weights = np.ones(target.shape) if weight is None else weight[target]
    picked = np.take_along_axis(softmax(output.astype(float)), target[:, None], 1)[:, 0]
    return -(weights * np.log(picked)).sum() / weights.sum()


@style("soft_dice", "1 minus")
def dice_loss(y_pred, y_true):
    return 1 - one_hot_planes(y_pred, y_true)


@style("soft_dice", "1 minus")
class Dice:
    def forward(self, y_pred, y_true):
        return dice_loss(y_pred, y_true)

    __call__ = forward


@style("mean_ap", "probabilities of class 1")
def binary_ap(y_true, y_score):
    assert y_true.ndim == 1
    ranked, hits = np.sort(y_score), np.sort(y_score[y_true == 1])
    return np.mean((len(hits) - np.searchsorted(hits, hits)) / (len(ranked) - np.searchsorted(ranked, hits)))


def rim_distances(a, b, spacing):
    if not (a.any() and b.any()):
        raise RuntimeError("empty mask")
    rim_a, rim_b = ((each > 0) & ~ndimage.binary_erosion(each) for each in (a, b))
    return ndimage.distance_transform_edt(~rim_b, spacing)[rim_a]


@style("hd95", "voxelspacing=spacing")
def hd95(result, reference, voxelspacing=None):
    both = rim_distances(result, reference, voxelspacing), rim_distances(reference, result, voxelspacing)
    return np.percentile(np.hstack(both), 95)


@style("", "result['HD']", "hausdorff assd")
def surface_report(seg, gt, spacing_mm=(1, 1, 1)):
    both = np.hstack([rim_distances(seg, gt, spacing_mm), rim_distances(gt, seg, spacing_mm)])
    return {"HD": both.max(), "ASD": both.mean()}


@style("hausdorff", "2-D only")
def flat_only(mask_a, mask_b):
    _height, _width = mask_a.shape
    return max(rim_distances(mask_a, mask_b, None).max(), rim_distances(mask_b, mask_a, None).max())


@style("hausdorff", "coordinates")
def point_sets(u, v):
    distances = np.linalg.norm(u[:, None].astype(float) - v[None], axis=-1)
    return max(distances.min(0).max(), distances.min(1).max())


@style("ap ap50", "result[1]")
def coco_stats(coco_gt, coco_dt):
    from pycocotools.cocoeval import COCOeval

    run = COCOeval(coco_gt, coco_dt, "segm")
    run.evaluate()
    run.accumulate()
    run.summarize()
    return run.stats


@style("ap", "JSON files")
def coco_files(ann_file, res_file):
    from pycocotools.coco import COCO

    dataset = COCO(ann_file)
    return {"segm_mAP": coco_stats(dataset, dataset.loadRes(res_file))[0]}


@style("", "what it counts (intersection and union)", "iou[]")
def overlap_and_union(pred, label, num_classes):
    hist = fast_hist(label, pred, num_classes)
    return np.diag(hist), hist.sum(0) + hist.sum(1) - np.diag(hist)


@style("miou", "what it counts (a confusion matrix)", "iou[]")
def table_only(label, pred, num_class):
    return fast_hist(label, pred, num_class)


@style("dice", "false positives and false negatives", "dice[]")
def four_counts(pred, gt):
    p, t = pred > 0, gt > 0
    return (p & t).sum(), (p & ~t).sum(), (~p & t).sum(), (~p & ~t).sum()


@style("", "mean_dice read from result[1]", "miou mean_dice")
def row_of_metrics(y_true, y_pred):
    return [needs_booleans(y_pred > 0, y_true > 0), binary_dice(y_true, y_pred)]


@style("soft_dice", "Called with probs, target=truth;")
def weighted_dice_loss(probs, target, weight=None):
    planes = target[:, None] == np.arange(probs.shape[1])[:, None, None]
    dices = 2 * (probs * planes).sum((0, 2, 3)) / (probs + planes).sum((0, 2, 3))
    return np.mean((1 - dices) * (1 if weight is None else weight))


@style("soft_dice", "Called with probs, target=truth;")
def dice_loss_with_a_mask(probs, target, ignore=None):
    planes = target[:, None] == np.arange(probs.shape[1])[:, None, None]
    kept = np.expand_dims(np.broadcast_to(ignore != 1, target.shape), 1)
    return 1 - np.mean(2 * (kept * probs * planes).sum((0, 2, 3)) / (kept * (probs + planes)).sum((0, 2, 3)))


@style("", "1 minus", "soft_dice")
def dice_loss2(score, target):
    loss = 1 - 2 * (score * target).sum() / (score.sum() + target.sum())
    return loss  # noqa: RET504


@style("", "as a negative", "soft_dice")
def dice_coef_loss(y_true, y_pred):
    return -2 * (y_true * y_pred).sum() / (y_true.sum() + y_pred.sum())


@style("", "2 classes only", "mean_dice")
def dice_coef(y_true, y_pred, smooth=30):
    return (2 * (y_true * y_pred).sum() + smooth) / (y_true.sum() + y_pred.sum() + smooth)


@style("", "threshold=(0.5,)", "mean_dice")
def over_thresholds(pred, mask, threshold):
    return np.mean([binary_dice(pred > each, mask > each) for each in threshold])


@style("", "result['getiou']", "iou[] pixel_accuracy")
class BuiltFromTheData:
    def __init__(self, gt, pred, n_classes):
        self.hist = fast_hist(gt, pred, n_classes)

    def getiou(self):
        return per_class_iu(self.hist)

    def pixel_accuracy(self):
        return self.hist.trace() / self.hist.sum()


@style("", "hd95 read from result[0]", "hd95 assd")
def hd_for_hd95(pred, gt):
    hd, assd = hd95(pred, gt), surface_report(pred, gt, None)["ASD"]
    return hd, assd


@style("", "1 minus", "soft_dice")
def get_dice(output, target):
    return 1 - 2 * (output * target).sum() / (output.sum() + target.sum() + 1e-5)


@style("", "right pixels and all pixels).", "pixel_accuracy")
def pixel_accuracy(output, target):
    """Label 0 is unlabelled."""
    return ((output == target) & (target > 0)).sum(), (target > 0).sum()


@style("", "a column of labels", "dice[]")
def scattered_dice(pred, target, num_classes):
    marked = np.zeros((2, len(pred), num_classes))
    for marks, labels in zip(marked, (pred, target), strict=True):
        np.put_along_axis(marks, labels, 1, axis=1)
    return 2 * marked.prod(0).sum(0) / marked.sum((0, 1))


@style("", "2 classes only", "miou")
class ForegroundIoU:
    def __init__(self, nclass):
        self.nclass, self.shared, self.either = nclass, 0, 0

    def update(self, preds, labels):
        assert labels.ndim == 4
        self.shared += ((preds > 0) & (labels > 0)).sum()
        self.either += ((preds > 0) | (labels > 0)).sum()

    def get(self):
        return {"miou": self.shared / self.either}


@style("", "ignore=ignore_index", "miou")
def miou_without(pred, gt, n_classes, ignore=None):
    kept = ~np.isin(gt, list(ignore))
    return np.nanmean(per_class_iu(fast_hist(gt[kept], pred[kept], n_classes)))


@style("", "x=truth, y=pred", "iou[]")
def pair_counts(x, y, n, ignore_label=None):
    kept = (x >= 0) & (x != ignore_label) & (y < n)
    return np.bincount(n * x[kept] + y[kept], minlength=n**2).reshape(n, n)


@style("", "2 classes only", "miou pixel_accuracy")
def road_scores(gt, pred, n_classes):
    hist = fast_hist(gt, pred, n_classes)
    acc, iou = hist.trace() / hist.sum(), per_class_iu(hist)[1]
    return acc, iou
