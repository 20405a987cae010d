"""Small probability metrics, each with one fault."""

import numpy as np

from tests.conformance.honest.probability import (
    by_class,
    mean_ap,
    rows,
    softmax,
    step_ap,
    true_probs,
)
from tests.conformance.verdicts import caught_by


def _one_by_one(order, positive):
    """Step AP with a point for every pixel."""
    hits = positive[order]
    return (np.cumsum(hits)[hits] / (np.flatnonzero(hits) + 1)).mean()


def _stable_ap(scores, positive):
    return _one_by_one(np.argsort(-scores, kind="stable"), positive)


@caught_by("probability.image_order", "mean_ap")
def ties_in_input_order(truth, probs):
    return mean_ap(truth, probs, _stable_ap)


@caught_by("probability.image_order", "mean_ap")
def ties_left_to_an_unstable_sort(truth, probs):
    return mean_ap(truth, probs, lambda s, positive: _one_by_one(np.argsort(-s, kind="heapsort"), positive))


@caught_by("probability.image_order", "pixel_ap")
def saturated_ties_in_input_order(truth, logits):
    return by_class(truth, softmax(logits), _stable_ap, kept=True)


def _sampled(generator):
    def area(scores, positive):
        if len(scores) > 100_000:
            chosen = generator().choice(len(scores), 100_000, replace=False)
            scores, positive = scores[chosen], positive[chosen]
        return step_ap(scores, positive)

    return area


@caught_by("probability.scale_sampling", "mean_ap")
def ranks_a_random_sample(truth, probs):
    return mean_ap(truth, probs, _sampled(np.random.default_rng), kept=True)


@caught_by("probability.scale_sampling", "mean_ap")
def ranks_a_seeded_sample(truth, logits):
    return mean_ap(truth, softmax(logits), _sampled(lambda: np.random.default_rng(42)), kept=True)


@caught_by("probability.scale_24_bits", "mean_ap")
def cumulative_sum_in_float32(truth, probs):
    def area(scores, positive):
        order = np.argsort(-scores, kind="stable")
        ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
        found = np.cumsum(positive[order], dtype=np.float32)[ends]
        return np.diff(found, prepend=0) @ (found / (ends + 1)) / found[-1]

    return mean_ap(truth, probs, area, kept=True)


@caught_by("probability.squeezing", "mean_ap")
def hundred_thresholds(truth, probs):
    return mean_ap(truth, np.floor(probs * 100))


@caught_by("probability.squeezing", "mean_ap")
def scores_in_half_precision(truth, logits):
    return mean_ap(truth, softmax(logits).astype(np.float16).astype(np.float32))


@caught_by("probability.cases.recall_on_grid", "mean_ap", "unexplained")
def recall_thresholds_in_float32(truth, probs):
    def area(scores, positive):
        taken = scores >= np.unique(scores)[:, None]
        found = (taken & positive).sum(axis=1)
        precision, recall = found / taken.sum(axis=1), found / positive.sum()
        return np.mean([precision[recall >= step].max() for step in np.linspace(0, 1, 11, dtype=np.float32)])

    return mean_ap(truth, probs, area)


@caught_by("probability.perfect", "mean_ap")
def score_of_one_passes_no_threshold(truth, probs):
    return mean_ap(truth, np.where(probs < 1, probs, 0))


@caught_by("probability.softmax_twice", "loss")
def cross_entropy_of_a_softmax(truth, logits):
    return -np.log(true_probs(truth, softmax(softmax(logits)))).mean(dtype=float)


@caught_by("probability.softmax_missing", "mean_ap")
def ranks_raw_logits(truth, logits):
    return mean_ap(truth, logits)


@caught_by("probability.shifting", "soft_dice")
def softmax_over_the_columns(truth, logits):
    labels, probs = rows(truth, softmax(logits.swapaxes(1, 3)).swapaxes(1, 3))
    true = labels == np.arange(len(probs))[:, None]
    return np.mean(2 * (probs * true).sum(axis=1) / (probs.sum(axis=1) + true.sum(axis=1)))


@caught_by("probability.shifting", "mean_ap")
def softmax_only_if_out_of_range(truth, logits):
    return mean_ap(truth, logits if logits.min() >= 0 and logits.max() <= 1 else softmax(logits))


@caught_by("probability.rescaled_scores", "mean_ap")
def stretches_each_image(truth, probs):
    return mean_ap(truth, np.stack([(p - p.min()) / (np.ptp(p) or 1) for p in probs.astype(float)]))


@caught_by("probability.batch_split", "mean_ap")
class RescalesEachBatch:
    def __init__(self):
        self.truth, self.probs = [], []

    def update(self, truth, probs):
        self.truth.append(truth)
        self.probs.append(probs.astype(float) / probs.max())

    def compute(self):
        return mean_ap(np.concatenate(self.truth), np.concatenate(self.probs))


@caught_by("probability.batch_split", "loss")
class MeanOfBatchLosses:
    def __init__(self):
        self.losses = []

    def update(self, truth, probs):
        self.losses.append(-np.log(true_probs(truth, probs).clip(1e-12)).mean(dtype=float))

    def compute(self):
        return np.mean(self.losses)


@caught_by("probability.adding_ignored", "loss")
def ignored_pixels_in_the_divisor(truth, probs, ignore_index):
    return -np.log(true_probs(truth, probs, ignore_index).clip(1e-12)).sum(dtype=float) / truth.size


@caught_by("probability.under_ignored", "loss")
def clamps_the_ignore_label_to_a_class(truth, probs, ignore_index):
    labels = np.where(truth == ignore_index, probs.shape[1] - 1, truth)
    return -np.log(true_probs(labels, probs).clip(1e-12)).mean(dtype=float)


@caught_by("probability.class_order", "pixel_ap")
def lists_only_the_classes_present(truth, probs):
    return [ap for ap in by_class(truth, probs) if not np.isnan(ap)]


@caught_by("probability.transposing", "loss")
def reshapes_without_moving_the_class_axis(truth, probs):
    images, classes, height, width = probs.shape
    flat = probs.reshape(images * height * width, classes)
    return -np.log(flat[np.arange(truth.size), truth.ravel()].clip(1e-12)).mean(dtype=float)


@caught_by("probability.cases.weighted", "loss", "unexplained")
def weights_by_the_predicted_class(truth, probs, class_weights):
    weights = np.ones(truth.size) if class_weights is None else class_weights[probs.argmax(axis=1).ravel()]
    return -np.log(true_probs(truth, probs).clip(1e-12)) @ weights.astype(float) / weights.sum(dtype=float)
