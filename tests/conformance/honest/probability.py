"""Correct probability metrics, under conventions that people use."""

import numpy as np
from sklearn.metrics import average_precision_score, log_loss

from tests.conformance.verdicts import follows


def softmax(logits):
    """In the type of the logits, with the rounding that this brings."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def rows(truth, scores, ignore_index=None):
    """The labels of the pixels that count, and a row of their scores for each class."""
    labels, scores = truth.ravel(), scores.swapaxes(0, 1).reshape(scores.shape[1], -1)
    if ignore_index is None or ignore_index not in labels:
        return labels, scores
    return labels[labels != ignore_index], scores[:, labels != ignore_index]


def true_probs(truth, probs, ignore_index=None):
    labels, probs = rows(truth, probs, ignore_index)
    return np.take_along_axis(probs, labels[None], axis=0)[0]


def nanmean(values):
    defined = [value for value in values if not np.isnan(value)]
    return np.mean(defined) if defined else np.nan


def curve(scores, positive):
    """The steps in recall, and the precision after each, from the highest score down."""
    levels, gained = np.unique(scores[positive], return_counts=True)
    taken = len(scores) - np.searchsorted(np.sort(scores), levels)
    return gained[::-1] / gained.sum(), np.cumsum(gained[::-1]) / taken[::-1]


def step_ap(scores, positive):
    steps, precision = curve(scores, positive)
    return steps @ precision


def by_class(truth, scores, area=step_ap, kept=False, ignore_index=None):
    labels, scores = rows(truth, scores, ignore_index)
    predicted = scores.argmax(axis=0) if kept else None
    values = np.full(len(scores), np.nan)
    for label in np.flatnonzero(np.bincount(labels)):
        positive = labels == label
        ranked = positive | (predicted == label) if kept else slice(None)
        values[label] = area(scores[label][ranked], positive[ranked])
    return values


def mean_ap(truth, scores, area=step_ap, kept=False):
    return nanmean(by_class(truth, scores, area, kept))


@follows("pixel_ap", pixels="kept", interpolation="voc2010", no_positives="skip", ignored_pixels="drop")
def envelope_after_a_float32_softmax(truth, logits, ignore_index):
    def area(scores, positive):
        steps, precision = curve(scores, positive)
        return steps @ np.maximum.accumulate(precision[::-1])[::-1]

    return by_class(truth, softmax(logits), area, kept=True, ignore_index=ignore_index)


@follows("mean_ap", pixels="all", interpolation="step")
def softmax_that_rounds_by_position(truth, logits):
    probs = softmax(logits)
    # Like a vectorised exp, whose remainder loop is off by a unit of rounding except at exact values.
    tail = probs.reshape(*probs.shape[:2], -1)[..., truth[0].size // 16 * 16 :]
    tail[...] = np.where((tail > 1e-19) & (tail < 1), np.nextafter(tail, 1), tail)
    return mean_ap(truth, probs)


@follows("mean_ap", {"num_classes": 5}, pixels="all", interpolation="step", background="exclude")
def scikit_learn_on_the_foreground(truth, probs):
    labels, probs = rows(truth, probs)
    return nanmean([average_precision_score(labels == c, probs[c]) for c in np.unique(labels[labels > 0])])


@follows("loss", {"num_classes": 5}, loss_divisor="weights", averaging="pooled")
def scikit_learn_loss_that_clips(truth, probs, class_weights):
    labels, probs = rows(truth, probs)
    weights = None if class_weights is None else class_weights[labels]
    return log_loss(labels, probs.T, labels=range(len(probs)), sample_weight=weights)


@follows("loss", loss_divisor="pixels", ignored_pixels="drop", averaging="pooled")
def epsilon_inside_the_logarithm(truth, logits, ignore_index, class_weights):
    losses = -np.log(true_probs(truth, softmax(logits), ignore_index) + np.float32(1e-6))
    return (losses if class_weights is None else losses * class_weights[truth[truth != ignore_index]]).mean()


@follows("soft_dice", dice_denominator="squared", smoothing=1.0, absent_class="one")
def smoothed_dice_of_each_image(truth, probs):
    true = truth[:, None] == np.arange(probs.shape[1])[:, None, None]
    overlap, size = ((probs * true).sum(axis=(2, 3)), (probs**2).sum(axis=(2, 3)) + true.sum(axis=(2, 3)))
    return ((2 * overlap + 1) / (size + 1)).mean()


@follows("soft_dice", predicted_only_class="one", absent_class="one", averaging="pooled")
def dice_that_charges_only_for_true_classes(truth, probs):
    labels, probs = rows(truth, probs)
    costs = [1 - 2 * probs[c, labels == c].sum() / (probs[c] + (labels == c)).sum() for c in set(labels)]
    return 1 - sum(costs) / len(probs)


@follows("loss", averaging="pooled")
class RunningLoss:
    def __init__(self, ignore_index):
        self.ignore_index = ignore_index
        self.reset()

    def reset(self):
        self.total, self.pixels = 0.0, 0

    def update(self, truth, probs):
        true = true_probs(truth, probs, self.ignore_index)
        self.total -= np.log(true.clip(1e-7, 1 - 1e-7)).sum(dtype=float)
        self.pixels += true.size

    def compute(self):
        return self.total / self.pixels if self.pixels else np.nan
