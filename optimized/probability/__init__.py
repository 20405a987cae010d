"""Pixel AP, cross-entropy and soft Dice of class probabilities or logits."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.averaging import (
    ClassRules,
    Integers,
    Reals,
    ValueGrid,
    named_images,
    quotient,
    smoothed,
)
from segcert.optimized.batches import Array, check_map, images, paired
from segcert.optimized.errors import SideError
from segcert.optimized.labels import AllowedLabels
from segcert.optimized.lookalikes import with_background
from segcert.optimized.model_outputs import without_channel
from segcert.optimized.presets import classes_of
from segcert.optimized.probability.image_scores import (
    DROPPED,
    LOSS,
    MASS,
    OVERLAP,
    SQUARES,
    ImageScores,
    ScorePicker,
    missed_of,
)
from segcert.optimized.probability.ranking import RankedScores
from segcert.optimized.sums import all_defined, defined, exact_mean, grouped_sums
from segcert.optimized.threads import in_threads, thread_count
from segcert.reference.errors import InputError
from segcert.reference.protocols import ProbabilityProtocol
from segcert.reference.results import Result

_SCORES_A_THREAD = 1 << 19


class ProbabilityAccumulator(Accumulator[ProbabilityProtocol, ImageScores]):
    """Keeps the score of every pixel that AP ranks, and a few sums for each image and class.

    With `num_classes=None`, the classes are the channels of the scores.

    >>> accumulator = ProbabilityAccumulator(num_classes=2)
    >>> accumulator.update([[0, 1]], [[[0.5, 0.75]], [[0.5, 0.25]]])
    >>> accumulator.compute().per_class["pixel_ap"]
    [0.5, 1.0]
    """

    _protocol_type = ProbabilityProtocol
    _part_type = ImageScores

    def __init__(
        self,
        num_classes: int | None = None,
        ignore_index: int | Literal["default"] | None = "default",
        class_weights: Any = None,
        *,
        protocol: ProbabilityProtocol | str | None = None,
        workers: int | None = None,
    ) -> None:
        self._labels, _ = classes_of(protocol, num_classes, ignore_index)
        self._weights = _checked_weights(class_weights, self._labels.num_classes)
        super().__init__(protocol, **vars(self._labels), class_weights=self._weights)
        self.workers = workers

    def update(self, truth: Any, probs: Any = None, *, logits: Any = None, image_ids: Any = None) -> None:
        """Add label maps (N, H, W) with scores (N, C, H, W), as stacks or lists, in 2-D or 3-D.

        A bare (H, W) with (C, H, W) is one image. The truth may have a channel axis, of length 1 or one-hot.
        One score a pixel is that of the foreground, among two classes.
        """
        if (probs is None) == (logits is None):
            raise InputError("Give either probs or logits.")
        pairs = _paired_scores(images(truth, "truth"), logits if probs is None else probs)
        names = image_names(image_ids, len(pairs))
        threads = self._threads(sum(scores.size for _, scores in pairs))
        within = 1 if len(pairs) >= threads else threads
        parts = in_threads(
            lambda index: self._keep(names[index], *pairs[index], probs is None, within),
            range(len(pairs)),
            threads // within,
        )
        self._add(parts, names)

    def compute(self, protocol: ProbabilityProtocol | str | None = None, *, details: bool = True) -> Result:
        """The metrics under this accumulator's protocol, or another that ranks the same pixels.

        `details` adds the drill-down data.
        """
        protocol = self._protocol_for(protocol, fixed=("pixels", "ignored_pixels"))
        image_sums = np.stack([part.sums for part in self._parts])
        classes = image_sums.shape[1]
        image_true = sizes_of([part.positives for part in self._parts], classes)
        true = image_true.sum(axis=0)
        kept = true + sizes_of([part.negatives for part in self._parts], classes).sum(axis=0)
        rules = ClassRules.of(protocol, classes, self._labels.ignored_class(classes))
        pooled = protocol.averaging == "pooled"
        sums, sizes = (pooled_sums(image_sums), true[None]) if pooled else (image_sums, image_true)
        ap, curves = self._rank(sizes, rules, protocol, self._threads(kept.sum()), details)
        metrics = {
            "mean_ap": ap.mean(protocol.averaging),
            "loss": exact_mean(self._losses(sums, sizes, protocol)),
            "soft_dice": soft_dice(sums, sizes, rules, protocol).mean(protocol.averaging),
        }
        names = [part.name for part in self._parts]
        warnings, drill_down = _warnings(true, metrics["loss"]), {"curves": curves}
        if protocol.pixels == "kept":
            found = true - missed_of(self._parts)
            drill_down["found"] = found.tolist()
            warnings += _never_predicted((true > 0) & (found == 0) & (kept == true) & ~rules.left_out)
        return Result(
            {key: defined(value) for key, value in metrics.items()},
            {"pixel_ap": [*all_defined(ap.by_class())]},
            {"positives": true.tolist(), "kept": kept.tolist()},
            warnings,
            named_images(names, self._losses(image_sums, image_true, protocol)) if details else [],
            drill_down if details else {},
        )

    def _add(self, parts: Sequence[ImageScores], names: Iterable[str | None]) -> None:
        first, *others = dict.fromkeys(len(part.sums) for part in (*self._parts[:1], *parts)) or [0]
        if others:
            raise SideError("pred", f"has scores for {others[0]} classes, but other images have {first}.")
        super()._add(parts, names)

    def _threads(self, scores: int) -> int:
        return max(min(thread_count(self.workers), scores // _SCORES_A_THREAD), 1)

    def _keep(self, name: str | None, truth: Array, scores: Array, logits: bool, threads: int) -> ImageScores:
        truth = without_channel(truth, scores.shape[1:])
        check_map(truth, "truth")
        if scores.shape == (1, *truth.shape) and self._labels.num_classes in (None, 2):
            scores = with_background(scores, logits)
        classes = self._labels.num_classes or len(self._weights or ()) or len(np.atleast_1d(scores)) or 1
        if scores.shape != (classes, *truth.shape):
            raise SideError(
                "pred",
                f"has shape {scores.shape}, but {classes} classes and a truth of shape {truth.shape} need "
                f"{(classes, *truth.shape)}. The class axis comes before the pixel axes.",
            )
        labels = AllowedLabels.of(classes, self._labels.ignore_index)
        ignored_as = {"drop": DROPPED, "background": 0, "keep": labels.ignored_class(classes)}
        picker = ScorePicker(logits, self.protocol.pixels == "all", ignored_as[self.protocol.ignored_pixels])
        return picker.pick(name, labels.encode(truth, "truth"), scores, threads)

    def _rank(
        self, true: Integers, rules: ClassRules, protocol: ProbabilityProtocol, threads: int, curves: bool
    ) -> tuple[ValueGrid, list[dict[str, list[float]] | None]]:
        """The AP of each unit and class, and each class's pooled curve. One class a thread is in memory."""

        def rank(label: int) -> tuple[list[float], dict[str, list[float]] | None]:
            if protocol.averaging == "pooled":
                ranking = ranking_of(self._parts, label)
                return [ranking.average_precision(protocol)], ranking.curve() if curves else None
            own = [part for part in self._parts if label in part.positives]
            values = [ranking_of([part], label).average_precision(protocol) for part in own]
            return values, ranking_of(self._parts, label).curve() if curves else None

        label, unit = np.nonzero(true.T * ~rules.left_out[:, None])
        labels = np.unique(label).tolist()
        ranked = dict(zip(labels, in_threads(rank, labels, threads), strict=True))
        values = np.array([value for each, _ in ranked.values() for value in each])
        return (
            rules.grid(len(true), unit, label, values, protocol.no_positives),
            [ranked[each][1] if each in ranked else None for each in range(true.shape[1])],
        )

    def _losses(self, sums: Reals, true: Integers, protocol: ProbabilityProtocol) -> Reals:
        """The loss of each unit."""
        weights = np.ones(true.shape[1]) if self._weights is None else np.array(self._weights)
        # A class of weight 0 has no term, even an infinite one.
        terms = np.where(weights > 0, sums[..., LOSS], 0.0) * weights
        divisors = true * weights if protocol.loss_divisor == "weights" else true
        return quotient(terms.sum(axis=1), divisors.sum(axis=1))


def _paired_scores(truths: list[Array], given: Any) -> list[tuple[Array, Array]]:
    """Each truth with scores whose first axis runs over the channels, even if there is only one."""
    scores = images(given, "pred")
    if [each.shape for each in scores] == [each.shape[-2:] for each in truths]:
        return paired(truths, [each[None] for each in scores])
    return paired(truths, images(given, "pred", bare_axes=3) if scores and scores[0].ndim < 3 else scores)


def _checked_weights(class_weights: Any, num_classes: int | None) -> list[float] | None:
    if class_weights is None:
        return None
    try:
        weights = np.asarray(class_weights, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"class_weights cannot be read as numbers: {error}") from error
    if (
        weights.shape != (num_classes or weights.size or 1,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
    ):
        raise InputError(
            f"class_weights needs one finite number from 0 for each class, not {weights.tolist()}."
        )
    return [float(weight) for weight in weights]


def ranking_of(parts: Sequence[ImageScores], label: int) -> RankedScores:
    return RankedScores.of(
        [part.positives[label] for part in parts if label in part.positives],
        [part.negatives[label] for part in parts if label in part.negatives],
    )


def sizes_of(groups: Sequence[dict[int, Array]], classes: int) -> Integers:
    sizes = np.zeros((len(groups), classes), np.int64)
    for row, group in zip(sizes, groups, strict=True):
        row[list(group)] = [scores.size for scores in group.values()]
    return sizes


def pooled_sums(sums: Reals) -> Reals:
    """The sums of all images as those of one unit."""
    cells = sums[0].size
    return grouped_sums(sums.ravel(), np.arange(sums.size) % cells, cells).reshape(1, *sums.shape[1:])


def soft_dice(sums: Reals, true: Integers, rules: ClassRules, protocol: ProbabilityProtocol) -> ValueGrid:
    unit, label = np.nonzero((true > 0) | (sums[..., MASS] > 0))
    sums, pixels = sums[unit, label], true[unit, label]
    predicted = sums[:, SQUARES if protocol.dice_denominator == "squared" else MASS]
    # The square of a tiny probability can underflow, which leaves 0/0 for a class that does score 0.
    values = np.nan_to_num(smoothed(2 * sums[:, OVERLAP], predicted + pixels, protocol))
    if protocol.predicted_only_class != "score":
        values[pixels == 0] = np.nan if protocol.predicted_only_class == "skip" else 1
    return rules.grid(len(true), unit, label, values, protocol.absent_class)


def _warnings(true: Integers, loss: float) -> list[str]:
    if not true.any():
        return ["Every pixel's truth is the ignore label, so no class has a true pixel."]
    if loss == np.inf:
        return ["The loss is infinite: a pixel gives its true class probability 0, and nothing is clipped."]
    return []


def _never_predicted(classes: NDArray[np.bool_]) -> list[str]:
    if not classes.any():
        return []
    listed = ", ".join(map(str, np.flatnonzero(classes)))
    return [
        f"Never predicted: class {listed}. Such a class has pixel AP 1, because pixels=kept ranks only the "
        "pixels that are labelled or predicted as it. For an AP that shows the miss, set pixels=all."
    ]
