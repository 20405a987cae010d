"""Pixel AP, cross-entropy and soft Dice of per-class probabilities or logits."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.averaging import STAND_INS, average, mean
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, check_image_counts, numbers
from segcert.reference.protocols import ProbabilityProtocol
from segcert.reference.ranking import average_precision
from segcert.reference.results import Result, Value

__all__ = ["evaluate"]

_STANDARD = ProbabilityProtocol()


class Prediction(NamedTuple):
    """What a model says of one pixel."""

    label: int
    """The first class with the highest score."""
    probs: list[float]
    log_probs: list[float]
    ranks: list[float]
    """What AP sorts by: the probabilities, but their log-odds where they round towards 1 or 0."""


Pixels: TypeAlias = list[tuple[int, Prediction]]
"""The true label and the prediction of each counted pixel, in one image or in the pooled set."""


def from_probs(probs: list[float]) -> Prediction:
    """Probabilities are taken as they are: neither renormalised nor clipped.

    >>> from_probs([0.0, 1.0])
    Prediction(label=1, probs=[0.0, 1.0], log_probs=[-inf, 0.0], ranks=[0.0, 1.0])
    """
    return Prediction(probs.index(max(probs)), probs, [math.log(p) if p else -math.inf for p in probs], probs)


def from_logits(logits: list[float]) -> Prediction:
    """Softmax, exp(x) / sum(exp(x)). Its logarithm is taken apart, and stays finite where it underflows.

    >>> from_logits([-1000.0, 0.0])
    Prediction(label=1, probs=[0.0, 1.0], log_probs=[-1000.0, 0.0], ranks=[-1000.0, 1000.0])
    """
    top = max(logits)
    powers = [math.exp(logit - top) for logit in logits]
    total = _ascending_sum(powers)
    log_total = math.log(total)
    probs, log_probs = [power / total for power in powers], [logit - top - log_total for logit in logits]
    ranks = [
        _log_odds(logits, label) if len(logits) > 1 and not 1e-300 <= p <= 1 - 2**-30 else p
        for label, p in enumerate(probs)
    ]
    return Prediction(logits.index(top), probs, log_probs, ranks)


def _log_odds(logits: list[float], label: int) -> float:
    """ln(p / (1 - p)), which orders pixels as p does, and tells apart those whose p rounds to 1 or 0."""
    others = logits[:label] + logits[label + 1 :]
    top = max(others)
    return logits[label] - top - math.log(_ascending_sum([math.exp(logit - top) for logit in others]))


def _ascending_sum(terms: list[float]) -> float:
    """Ascending order makes permuted logits tie exactly. The built-in `sum` rounds differently by version."""
    total = 0.0
    for term in sorted(terms):
        total += term
    return total


def evaluate(
    truth: Sequence[ArrayLike] | NDArray[Any],
    probs: Sequence[ArrayLike] | NDArray[Any] | None = None,
    *,
    logits: Sequence[ArrayLike] | NDArray[Any] | None = None,
    num_classes: int | None = None,
    ignore_index: int | None = 255,
    class_weights: ArrayLike | None = None,
    protocol: ProbabilityProtocol = _STANDARD,
) -> Result:
    """Every probability metric of a sequence of label maps, each with scores of shape (C, ...).

    >>> result = evaluate([[[1, 0, 1]]], [[[[0.1, 0.2, 0.3]], [[0.9, 0.8, 0.7]]]])
    >>> result.per_class["pixel_ap"], round(result.metrics["loss"], 4)
    ([Fraction(1, 1), Fraction(5, 6)], 0.6905)
    """
    kind, given = ("probs", probs) if logits is None else ("logits", logits)
    if given is None or (probs is not None and logits is not None):
        raise InputError("Give either probs or logits.")
    check_image_counts(truth, given, kind)
    scores = [_checked_scores(image, kind, index) for index, image in enumerate(given)]
    labels = Labels(len(scores[0]) if num_classes is None else num_classes, ignore_index)
    weights = _checked_weights(class_weights, labels)

    images = [
        labels.counted(_pixels(truth[i], scores[i], kind, i, labels), protocol) for i in range(len(truth))
    ]
    pooled = list(chain.from_iterable(images))
    units = [pooled] if protocol.averaging == "pooled" else images

    imposed = labels.imposed(protocol)
    ap, dice = (
        [
            [imposed[c] if c in imposed else metric(unit, c, protocol) for c in labels.classes]
            for unit in units
        ]
        for metric in (_pixel_ap, _soft_dice)
    )
    pixel_ap, mean_ap = average(ap, protocol)
    metrics = {
        "mean_ap": mean_ap,
        "loss": mean(_loss(unit, weights, protocol) for unit in units),
        "soft_dice": average(dice, protocol)[1],
    }
    counts = {
        "positives": [sum(true == c for true, _ in pooled) for c in labels.classes],
        "kept": [len(_ranked(pooled, c, protocol)) for c in labels.classes],
    }
    return Result(metrics, {"pixel_ap": pixel_ap}, counts)


def _ranked(pixels: Pixels, label: int, protocol: ProbabilityProtocol) -> list[tuple[float, bool]]:
    """The score of each pixel that competes for a class, and whether it truly has that class."""
    if protocol.pixels == "kept":
        pixels = [(true, each) for true, each in pixels if true == label or each.label == label]
    return [(prediction.ranks[label], true == label) for true, prediction in pixels]


def _pixel_ap(pixels: Pixels, label: int, protocol: ProbabilityProtocol) -> Fraction | None:
    area = average_precision(_ranked(pixels, label, protocol), protocol)
    return STAND_INS[protocol.no_positives] if area is None else area


def _loss(pixels: Pixels, weights: dict[int, float], protocol: ProbabilityProtocol) -> float | None:
    """Cross-entropy: the weighted mean of -ln p, where p is the probability of the true class."""
    # A counted ignore label that is no class has no probability, and so no term.
    terms = [(weights[true], prediction.log_probs[true]) for true, prediction in pixels if true in weights]
    total = math.fsum(-weight * log_prob for weight, log_prob in terms if weight)
    divisor = len(terms) if protocol.loss_divisor == "pixels" else math.fsum(weight for weight, _ in terms)
    return total / divisor if divisor else None


def _soft_dice(pixels: Pixels, label: int, protocol: ProbabilityProtocol) -> Value:
    """Dice with probabilities in place of a predicted mask: 2 sum(p y) / (sum(p) + sum(y))."""
    everywhere = [prediction.probs[label] for _, prediction in pixels]
    on_class = [prediction.probs[label] for true, prediction in pixels if true == label]
    if not on_class and not any(everywhere):
        return STAND_INS[protocol.absent_class]
    if not on_class and protocol.predicted_only_class != "score":
        return STAND_INS[protocol.predicted_only_class]
    if protocol.dice_denominator == "squared":
        everywhere = [p * p for p in everywhere]
    above = 2 * math.fsum(on_class) + protocol.smoothing
    below = math.fsum(everywhere) + len(on_class) + protocol.smoothing + protocol.epsilon
    # The squares of tiny probabilities can underflow, which would make a plain zero into 0/0.
    return above / below if above else 0.0


def _pixels(truth: ArrayLike, scores: NDArray[Any], kind: str, index: int, labels: Labels) -> Pixels:
    truth = numbers(truth, f"truth[{index}]")
    true_labels = labels.read(truth, f"truth[{index}]")
    if scores.shape != (labels.num_classes, *truth.shape):
        raise InputError(
            f"{kind}[{index}] has shape {scores.shape}, but {labels.num_classes} classes and truth[{index}] "
            f"call for {(labels.num_classes, *truth.shape)}. Put the class axis first, at the truth's size."
        )
    predict = from_logits if kind == "logits" else from_probs
    vectors = scores.reshape(labels.num_classes, truth.size).T.tolist()
    return [(true, predict(vector)) for true, vector in zip(true_labels, vectors, strict=True)]


def _checked_scores(image: ArrayLike, kind: str, index: int) -> NDArray[np.float64]:
    name = f"{kind}[{index}]"
    scores = numbers(image, name).astype(np.float64)
    if scores.ndim not in (3, 4):
        raise InputError(f"{name} has shape {scores.shape}. Give (C, H, W) or (C, D, H, W) for each image.")
    if not np.isfinite(scores).all():
        raise InputError(f"{name} holds NaN or infinity. Give finite scores.")
    if kind == "probs" and ((scores < 0) | (scores > 1)).any():
        raise InputError(f"{name} holds values outside 0 to 1. If these are logits, pass them as logits.")
    return scores


def _checked_weights(class_weights: ArrayLike | None, labels: Labels) -> dict[int, float]:
    if class_weights is None:
        return dict.fromkeys(labels.classes, 1.0)
    weights = numbers(class_weights, "class_weights").astype(np.float64)
    if weights.shape != (labels.num_classes,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(
            f"class_weights cannot be {weights.tolist()}. "
            f"Give {labels.num_classes} finite numbers from 0, one for each class."
        )
    return dict(enumerate(weights.tolist()))
