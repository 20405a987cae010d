"""One pass over an image's scores: pick those that AP ranks, and form the sums of the loss and soft Dice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.batches import Array
from segcert.optimized.errors import SideError
from segcert.optimized.jit import kernel
from segcert.optimized.labels import IGNORED, class_ids
from segcert.optimized.probability.softmax import separate_extremes, softmax
from segcert.optimized.threads import in_threads

DROPPED = -2
"""In place of a true class: the pixel is not counted."""
OVERLAP, LOSS, MASS, SQUARES = range(4)
"""The columns of a class's sums: p and -ln p over its true pixels, and p and p² over all counted pixels."""

# Blocks depend on the number of classes alone, so every sum is formed in the same order on any thread.
_SCORES_A_BLOCK = 1 << 19
_FEWEST_PIXELS = 1 << 12
_LANES = 256


class ImageScores(msgspec.Struct, frozen=True):
    """What is kept of an image: by class, the scores of its true pixels and of the others that AP ranks."""

    name: str | None
    positives: dict[int, NDArray[Any]]
    negatives: dict[int, NDArray[Any]]
    sums: Reals
    missed: Integers | None = None
    """How many true pixels of each class were predicted as another. Counted only if AP ranks kept pixels."""


@dataclass(frozen=True)
class ScorePicker:
    """How an update's images are read."""

    logits: bool
    rank_all: bool
    ignored_as: int
    """What a pixel with the ignore label counts as: a class, IGNORED for none of them, or DROPPED."""

    def pick(self, name: str | None, codes: Array, scores: Array, threads: int) -> ImageScores:
        """`codes` is the encoded truth, with no class beyond the channels of `scores`."""
        codes, scores = codes.reshape(-1), scores.reshape(len(scores), -1)
        step = max(_SCORES_A_BLOCK // len(scores), _FEWEST_PIXELS)
        spans = [slice(start, start + step) for start in range(0, codes.size, step)]
        blocks = in_threads(lambda span: self._block(codes[span], scores[:, span]), spans, threads)
        return ImageScores(
            name,
            _joined([block.positives for block in blocks]),
            _joined([block.negatives for block in blocks]),
            np.stack([block.sums for block in blocks], axis=-1).sum(axis=-1),
            missed_of(blocks),
        )

    def _block(self, codes: Array, given: Array) -> ImageScores:
        truth = class_ids(codes)
        truth[truth == IGNORED] = self.ignored_as
        narrow = not self.logits and np.can_cast(given.dtype, np.float32)
        scores: Array = given.astype(np.float32 if narrow else np.float64, order="C")
        self._check(scores)
        winners = _winners(scores)
        sums = np.zeros((len(scores), 4))
        if self.logits:
            sums[:, LOSS] = softmax(scores, truth)
        counted = truth != DROPPED
        _add_planes(scores, counted, sums)
        positives = _picked(scores, truth)
        for label, kept in positives.items():
            wide = kept.astype(np.float64)
            sums[label, OVERLAP] = wide.sum()
            if not self.logits:
                with np.errstate(divide="ignore"):
                    sums[label, LOSS] -= np.log(wide, out=wide).sum()
        if self.logits and separate_extremes(scores, given, winners):
            positives = _picked(scores, truth)
        if self.rank_all:
            negatives = {label: plane[counted & (truth != label)] for label, plane in enumerate(scores)}
            return ImageScores(None, positives, negatives, sums, np.zeros(len(scores), np.int64))
        wrong, missed = np.flatnonzero(counted & (winners != truth)), np.zeros(len(scores), np.int64)
        _count_labels(truth[wrong], missed)
        return ImageScores(None, positives, _picked(scores.take(wrong, axis=1), winners[wrong]), sums, missed)

    def _check(self, scores: Array) -> None:
        for score in (scores.min(), scores.max()):
            if not np.isfinite(score):
                raise SideError("pred", f"holds the score {score}. Every score must be finite.")
            if not self.logits and not 0 <= score <= 1:
                raise SideError(
                    "pred", f"holds {score}, which is no probability. If these are logits, give them as such."
                )


def missed_of(parts: Sequence[ImageScores]) -> Integers:
    return sum(
        (part.missed for part in parts if part.missed is not None), np.zeros(len(parts[0].sums), np.int64)
    )


def _joined(groups: Sequence[dict[int, Array]]) -> dict[int, Array]:
    """Each class's scores from all groups, in one new array."""
    labels = sorted({label for group in groups for label in group})
    return {label: np.concatenate([group[label] for group in groups if label in group]) for label in labels}


def _picked(scores: Array, labels: NDArray[np.int32]) -> dict[int, Array]:
    """Each pixel's score for the class that `labels` gives it, if any, grouped by that class."""
    packed, sizes = np.empty(labels.size, scores.dtype), np.zeros(len(scores), np.int64)
    _count_labels(labels, sizes)
    ends = np.cumsum(sizes)
    _pack(scores, labels, ends - sizes, packed)
    return {
        label: packed[ends[label] - sizes[label] : ends[label]] for label in np.flatnonzero(sizes).tolist()
    }


@kernel
def _winners(scores: Array) -> NDArray[np.int32]:
    """The first class with the highest score. Unlike `argmax`, it reads the planes in their own order."""
    winners = np.zeros(scores.shape[1], np.int32)
    best = scores[0].copy()
    for label in range(1, scores.shape[0]):
        plane = scores[label]
        for pixel in range(plane.size):
            winners[pixel] = max(winners[pixel], np.int32(label * (plane[pixel] > best[pixel])))
            best[pixel] = max(best[pixel], plane[pixel])
    return winners


@kernel
def _add_planes(scores: Array, counted: NDArray[np.bool_], sums: Reals) -> None:
    """Fill in MASS and SQUARES. Many running sums side by side are faster than one, and round less."""
    for label in range(scores.shape[0]):
        mass, squares = np.zeros(_LANES), np.zeros(_LANES)
        for start in range(0, counted.size, _LANES):
            tile, weights = scores[label][start : start + _LANES], counted[start : start + _LANES]
            for lane in range(tile.size):
                score = np.float64(tile[lane]) * weights[lane]
                mass[lane] += score
                squares[lane] += score * score
        for lane in range(_LANES):
            sums[label, MASS] += mass[lane]
            sums[label, SQUARES] += squares[lane]


@kernel
def _count_labels(labels: NDArray[np.int32], sizes: Integers) -> None:
    for pixel in range(labels.size):
        label = labels[pixel]
        if label >= 0:
            sizes[label] += 1


@kernel
def _pack(scores: Array, labels: NDArray[np.int32], cursors: Integers, packed: Array) -> None:
    for pixel in range(labels.size):
        label = labels[pixel]
        if label >= 0:
            packed[np.uint64(cursors[label])] = scores[label, pixel]
            cursors[label] += 1
