"""scikit-learn as the oracle of the semantic and probability families.

It knows nothing of images or ignore labels, so those conventions are met by choosing the samples that it sees
and the values that are averaged. What it cannot compute, such as a smoothed ratio, is left out of the result.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.fixtures.cases import Case
from segcert.reference.protocols import LabelProtocol, ProbabilityProtocol, SemanticProtocol
from segcert.reference.results import Result, Value

Array: TypeAlias = NDArray[Any]

_FILL = {"skip": np.nan, "zero": 0.0, "one": 1.0}


@dataclass(frozen=True)
class _Samples:
    """The counted pixels. A unit is what gets values of its own: one image, or the pooled set."""

    truth: Array
    """An ignore label that is no class is renamed to `classes`."""
    pred: Array
    """A label, or a row of scores, for each pixel."""
    unit: Array
    units: int
    classes: int
    ignore: int | None
    protocol: LabelProtocol

    @classmethod
    def of(cls, case: Case, pred: Array, classes: int, protocol: LabelProtocol) -> "_Samples":
        truth, ignore = _flat(case["truth"]), case.get("ignore_index", 255)
        sizes = [len(truth)] if protocol.averaging == "pooled" else [np.size(each) for each in case["truth"]]
        unit = np.repeat(np.arange(len(sizes)), sizes)
        if protocol.ignored_pixels == "background":
            truth[truth == ignore] = 0
        counted = (truth != ignore) | (protocol.ignored_pixels != "drop")
        truth = _renamed(truth[counted], classes)
        return cls(truth, pred[counted], unit[counted], len(sizes), classes, ignore, protocol)

    @property
    def scored(self) -> Array:
        """Which classes are not left out."""
        ids = np.arange(self.classes)
        background = (ids == 0) & (self.protocol.background == "exclude")
        ignored = (ids == self.ignore) & (self.protocol.ignored_class == "skip")
        return np.asarray(~background & ~ignored)

    def with_absences(self, table: Array, in_truth: Array, in_pred: Array) -> Array:
        """A table of units by classes, under the conventions for classes that the truth lacks."""
        if self.protocol.predicted_only_class != "score":
            table = np.where(in_truth, table, _FILL[self.protocol.predicted_only_class])
        return np.where(in_truth | in_pred, table, _FILL[self.protocol.absent_class])

    def averaged(self, table: Array) -> tuple[list[Value], Value]:
        """The value of each class and the overall mean."""
        if self.protocol.ignored_class == "always-zero":
            table = np.where(np.arange(self.classes) == self.ignore, 0.0, table)
        table = np.where(self.scored, table, np.nan)
        by_class: list[Value] = [_mean(column) for column in table.T]
        if self.protocol.averaging == "flat":
            return by_class, _mean(table)
        first_axis = 1 if self.protocol.averaging == "classes-then-images" else 0
        return by_class, _mean(np.nanmean(table, axis=first_axis))


@contextmanager
def _metrics() -> Iterator[Any]:
    """`sklearn.metrics`, silent about empty classes, and without its slow checks of argument types."""
    import sklearn.metrics

    with warnings.catch_warnings(action="ignore"), sklearn.config_context(skip_parameter_validation=True):
        yield sklearn.metrics


def _flat(maps: Any) -> Array:
    return np.concatenate([np.ravel(each).astype(np.int64) for each in maps])


def _renamed(labels: Array, classes: int) -> Array:
    return np.where((labels >= 0) & (labels < classes), labels, classes)


def _only_known_labels(maps: Any, classes: int, case: Case) -> bool:
    labels = _flat(maps)
    return bool(np.all((labels == case.get("ignore_index", 255)) | (_renamed(labels, classes) < classes)))


def _mean(values: Any) -> float | None:
    mean = float(np.nanmean(values))
    return None if np.isnan(mean) else mean


def _of_regions(case: Case, protocol: SemanticProtocol) -> Result | None:
    """Each region as class 1 of a pair of binary maps. Only the values by class are given."""
    ignore, found = case.get("ignore_index", 255), []
    for members in case["regions"].values():
        void = 1 if protocol.ignored_pixels == "background" and 0 in members else 255
        truth = [np.where(np.equal(each, ignore), void, np.isin(each, members)) for each in case["truth"]]
        pred = [np.isin(each, members).astype(int) for each in case["pred"]]
        if not (own := semantic({"truth": truth, "pred": pred, "num_classes": 2}, protocol)):
            return None
        found.append(own)
    return Result(
        {},
        {key: [each.per_class[key][1] for each in found] for key in found[0].per_class},
        {key: [each.counts[key][1] for each in found] for key in found[0].counts},
    )


def semantic(case: Case, protocol: SemanticProtocol) -> Result | None:
    """From `confusion_matrix`, `jaccard_score` and `precision_recall_fscore_support`."""
    classes = case["num_classes"]
    if not all(_only_known_labels(case[side], classes, case) for side in ("truth", "pred")):
        return None
    if "regions" in case:
        return _of_regions(case, protocol)
    samples = _Samples.of(case, _renamed(_flat(case["pred"]), classes), classes, protocol)
    if protocol.predicted_ignore == "raise" and classes in samples.pred:
        return None

    # Every unit gets labels of its own, so that one call scores them all.
    # The last label belongs to a spare pixel, because scikit-learn refuses an empty input.
    labels = np.arange(samples.units * (classes + 1) + 1)
    pair = [
        np.append(samples.unit * (classes + 1) + side, labels[-1]) for side in (samples.truth, samples.pred)
    ]

    def by_unit(values: Array) -> Array:
        return values[:-1].reshape(samples.units, classes + 1)

    with _metrics() as sk:
        matrix = sk.confusion_matrix(*pair, labels=labels)
        right, true, predicted = map(by_unit, (matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)))
        metrics: dict[str, Value] = {"pixel_accuracy": _mean(right.sum(axis=1) / true.sum(axis=1))}
        right, true, predicted = right[:, :-1], true[:, :-1], predicted[:, :-1]
        tables = {"tp": right, "fp": predicted - right, "fn": true - right}
        counts = {name: table.sum(axis=0).tolist() for name, table in tables.items()}
        if protocol.epsilon or protocol.smoothing:
            return Result(metrics, {}, counts)

        iou = sk.jaccard_score(*pair, labels=labels, average=None, zero_division=0)
        precision, recall, f1, _ = sk.precision_recall_fscore_support(
            *pair, labels=labels, zero_division=_FILL[protocol.undefined_ratio]
        )
        per_class: dict[str, list[Value]] = {}
        for key, mean_key, values in (
            ("iou", "miou", iou),
            ("dice", "mean_dice", f1),
            ("f1", "mean_dice", f1),
            ("precision", "mean_precision", precision),
            ("recall", "mean_accuracy", recall),
        ):
            table = samples.with_absences(by_unit(values)[:, :-1], true > 0, predicted > 0)
            per_class[key], metrics[mean_key] = samples.averaged(table)
        # Micro IoU is the mean IoU weighted by each class's union.
        for key, weights in (("fwiou", true), ("micro_iou", true + predicted - right)):
            weighted = (by_unit(iou)[:, :-1] * weights)[:, samples.scored]
            metrics[key] = _mean(weighted.sum(axis=1) / weights[:, samples.scored].sum(axis=1))
    return Result(metrics, per_class, counts)


def probability(case: Case, protocol: ProbabilityProtocol) -> Result | None:
    """From `average_precision_score`, `precision_recall_curve`, `auc`, `log_loss` and `f1_score`."""
    images = case["logits"] if "logits" in case else case["probs"]
    classes = len(images[0])
    if not _only_known_labels(case["truth"], classes, case):
        return None
    rows = np.concatenate([np.reshape(image, (classes, -1)).T for image in images], dtype=np.float64)
    samples = _Samples.of(case, rows, classes, protocol)
    probs = _softmax(samples.pred) if "logits" in case else samples.pred
    positive = samples.truth[:, None] == np.arange(classes)
    predicted = samples.pred.argmax(axis=1)[:, None] == np.arange(classes)
    kept = positive | predicted | (protocol.pixels == "all")

    with _metrics() as sk:
        table = np.full((samples.units, classes), _FILL[protocol.no_positives])
        for unit, label in np.ndindex(table.shape):
            ranked = kept[:, label] & (samples.unit == unit)
            if positive[ranked, label].any():
                table[unit, label] = _area(sk, positive[ranked, label], probs[ranked, label], protocol)
        pixel_ap, mean_ap = samples.averaged(table)
        metrics = {"mean_ap": mean_ap} | _loss(sk, samples, probs, case.get("class_weights"), protocol)
        if protocol.dice_denominator == "linear" and not (protocol.epsilon or protocol.smoothing):
            metrics["soft_dice"] = _soft_dice(sk, samples, probs, positive)
    counts = {"positives": positive.sum(axis=0).tolist(), "kept": kept.sum(axis=0).tolist()}
    return Result(metrics, {"pixel_ap": pixel_ap}, counts)


def _softmax(logits: Array) -> Array:
    """Summed in ascending order, as the definition says: otherwise rounding would decide which pixels tie."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / np.sort(powers, axis=1).cumsum(axis=1)[:, -1:])


def _area(sk: Any, positive: Array, scores: Array, protocol: ProbabilityProtocol) -> float:
    if protocol.interpolation == "step":
        return float(sk.average_precision_score(positive, scores))
    # The curve runs from full recall down to an added point at recall 0 and precision 1.
    precision, recall, _ = sk.precision_recall_curve(positive, scores)
    if protocol.interpolation == "trapezoid":
        return float(sk.auc(recall, precision))
    if protocol.interpolation == "voc2010":
        return float(-np.diff(recall) @ np.maximum.accumulate(precision[:-1]))
    points = 11 if protocol.interpolation == "voc2007" else 101
    # A quotient is correctly rounded, as recall is, so the two are equal exactly when the fractions are.
    grid = np.linspace(0, 1, points) if protocol.recall_grid == "float" else np.arange(points) / (points - 1)
    return float(np.where(recall[:-1] >= grid[:, None], precision[:-1], 0).max(axis=1).mean())


def _loss(
    sk: Any, samples: _Samples, probs: Array, class_weights: Any, protocol: ProbabilityProtocol
) -> dict[str, Value]:
    """Nothing where `log_loss` would clip a probability, or would refuse a single class."""
    has_term = samples.truth < samples.classes
    truth, probs, unit = samples.truth[has_term], probs[has_term], samples.unit[has_term]
    if samples.classes < 2 or np.any(probs[np.arange(len(truth)), truth] < np.finfo(np.float64).eps):
        return {}
    weights = np.ones(len(truth)) if class_weights is None else np.asarray(class_weights, np.float64)[truth]
    labels = np.arange(samples.classes)
    losses = np.zeros(samples.units)
    for each in np.unique(unit[weights > 0]):
        here = unit == each
        losses[each] = sk.log_loss(
            truth[here], probs[here], labels=labels, sample_weight=weights[here], normalize=False
        )
    divisors = np.bincount(unit, weights if protocol.loss_divisor == "weights" else None, samples.units)
    return {"loss": _mean(losses / divisors)}


def _soft_dice(sk: Any, samples: _Samples, probs: Array, positive: Array) -> Value:
    """The F1 score of pixels that are each a prediction of the class with weight p, and none with 1 - p."""
    other = samples.units * samples.classes
    label = samples.unit[:, None] * samples.classes + np.arange(samples.classes)
    true = np.where(positive, label, other).ravel()
    f1 = sk.f1_score(
        np.concatenate([true, true, [other]]),
        np.concatenate([label.ravel(), np.full(label.size + 1, other)]),
        sample_weight=np.concatenate([probs.ravel(), 1 - probs.ravel(), [1]]),
        labels=np.arange(other),
        average=None,
        zero_division=0,
    )
    shape = (samples.units, samples.classes)
    in_truth, in_pred = (
        np.isin(np.arange(other), label[seen]).reshape(shape) for seen in (positive, probs > 0)
    )
    return samples.averaged(samples.with_absences(f1.reshape(shape), in_truth, in_pred))[1]
