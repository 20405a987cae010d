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
from segcert.optimized.sums import grouped_sums
from segcert.optimized.threads import in_threads

DROPPED = -2
"""In place of a true class: the pixel is not counted."""
OVERLAP, LOSS, MASS, SQUARES = range(4)
"""The columns of a class's sums: p and -ln p over its true pixels, and p and p² over all counted pixels."""

# Blocks depend on the number of classes alone, so every sum is formed in the same order on any thread.
_SCORES_A_BLOCK = 1 << 19
_FEWEST_PIXELS = 1 << 12
_TILE = 512


class Sifted(msgspec.Struct, frozen=True):
    """What is kept of an image: by class, the scores of its true pixels and of the others that AP ranks."""

    name: str | None
    positives: dict[int, NDArray[Any]]
    negatives: dict[int, NDArray[Any]]
    sums: Reals


@dataclass(frozen=True)
class Sieve:
    """How an update's images are read."""

    logits: bool
    rank_all: bool
    ignored_as: int
    """What a pixel with the ignore label counts as: a class, IGNORED for none of them, or DROPPED."""

    def sift(self, name: str | None, codes: Array, scores: Array, threads: int) -> Sifted:
        """`codes` is the encoded truth, with no class beyond the channels of `scores`."""
        codes, scores = codes.reshape(-1), scores.reshape(len(scores), -1)
        step = max(_SCORES_A_BLOCK // len(scores), _FEWEST_PIXELS)
        spans = [slice(start, start + step) for start in range(0, codes.size, step)]
        blocks = in_threads(lambda span: self._block(codes[span], scores[:, span]), spans, threads)
        return Sifted(
            name,
            joined([block.positives for block in blocks]),
            joined([block.negatives for block in blocks]),
            np.stack([block.sums for block in blocks], axis=-1).sum(axis=-1),
        )

    def _block(self, codes: Array, given: Array) -> Sifted:
        truth = class_ids(codes)
        truth[truth == IGNORED] = self.ignored_as
        narrow = not self.logits and np.can_cast(given.dtype, np.float32)
        scores = given.astype(np.float32 if narrow else np.float64, order="C")
        self._check(scores)
        winners = _winners(scores)
        sums = np.zeros((len(scores), 4))
        if self.logits:
            sums[:, LOSS] = _softmax(scores, truth)
        # One cell to spare, since the kernel writes each score before it knows whether to keep it.
        positives = np.empty(truth.size + 1, scores.dtype)
        negatives = np.empty((scores.size if self.rank_all else truth.size) + 1, scores.dtype)
        ends = np.zeros((2, len(scores) + 1), np.int64)
        _sift(scores, truth, winners, self.rank_all, positives, negatives, ends, sums)
        block = Sifted(None, _cut(positives, ends[0]), _cut(negatives, ends[1]), sums)
        for label, kept in block.positives.items():
            wide = kept.astype(np.float64)
            sums[label, OVERLAP] = wide.sum()
            if not self.logits:
                with np.errstate(divide="ignore"):
                    sums[label, LOSS] -= np.log(wide, out=wide).sum()
        return block

    def _check(self, scores: Array) -> None:
        for score in (scores.min(), scores.max()):
            if not np.isfinite(score):
                raise SideError("pred", f"holds the score {score}. Every score must be finite.")
            if not self.logits and not 0 <= score <= 1:
                raise SideError(
                    "pred", f"holds {score}, which is no probability. If these are logits, give them as such."
                )


def joined(groups: Sequence[dict[int, Array]]) -> dict[int, Array]:
    """Each class's scores from all groups, in one new array."""
    labels = sorted({label for group in groups for label in group})
    return {label: np.concatenate([group[label] for group in groups if label in group]) for label in labels}


def _cut(scores: Array, ends: Integers) -> dict[int, Array]:
    return {
        label: scores[ends[label] : ends[label + 1]].copy()
        for label in np.flatnonzero(np.diff(ends)).tolist()
    }


def _softmax(scores: Reals, truth: NDArray[np.int32]) -> Reals:
    """Turn logits into probabilities in place, and give each class's summed loss by log-softmax."""
    labelled = np.flatnonzero(truth >= 0)
    labels = truth[labelled]
    with np.errstate(over="ignore", under="ignore"):
        scores -= scores.max(axis=0)
        true_logits = scores[labels, labelled]
        np.exp(scores, out=scores)
        # Added in ascending order, so that pixels with the same logits in another order tie exactly.
        totals = _row_sums(np.sort(scores.T.copy(), axis=1))
        scores /= totals
        return grouped_sums(np.log(totals[labelled]) - true_logits, labels.astype(np.int64), len(scores))


@kernel
def _row_sums(rows: Reals) -> Reals:
    """Strictly from left to right, which NumPy's sum does not promise."""
    sums = np.zeros(rows.shape[0])
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            sums[row] += rows[row, column]
    return sums


@kernel
def _winners(scores: Array) -> NDArray[np.int32]:
    """The first class with the highest score. Unlike `argmax`, it reads the planes in their own order."""
    winners = np.zeros(scores.shape[1], np.int32)
    best = scores[0].copy()
    for label in range(1, scores.shape[0]):
        plane = scores[label]
        for pixel in range(plane.size):
            better = plane[pixel] > best[pixel]
            winners[pixel] = label if better else winners[pixel]
            best[pixel] = plane[pixel] if better else best[pixel]
    return winners


@kernel
def _sift(
    scores: Array,
    truth: NDArray[np.int32],
    winners: NDArray[np.int32],
    rank_all: bool,
    positives: Array,
    negatives: Array,
    ends: Integers,
    sums: Reals,
) -> None:
    """Pack the ranked scores class after class, without branches. Summing by tiles keeps rounding small."""
    hits = others = np.uint64(0)
    for label in range(scores.shape[0]):
        for start in range(0, truth.size, _TILE):
            tile = slice(start, start + _TILE)
            plane, true, predicted = scores[label, tile], truth[tile], winners[tile]
            mass = squares = 0.0
            for pixel in range(plane.size):
                score, counted, hit = plane[pixel], true[pixel] != DROPPED, true[pixel] == label
                positives[hits] = negatives[others] = score
                hits += np.uint64(hit)
                others += np.uint64(counted & (not hit) & (rank_all | (predicted[pixel] == label)))
                share = np.float64(score) * counted
                mass += share
                squares += share * share
            sums[label, MASS] += mass
            sums[label, SQUARES] += squares
        ends[0, label + 1], ends[1, label + 1] = hits, others
