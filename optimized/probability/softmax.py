"""Softmax in float64, such that pixels with the same logits in another order tie exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Reals
from segcert.optimized.jit import kernel
from segcert.optimized.sums import grouped_sums

_LANES = 128
_NEARLY_ONE, _NEARLY_ZERO = 1 - 2**-30, 1e-300


def softmax(scores: Reals, truth: NDArray[np.int32]) -> Reals:
    """Turn logits (classes, pixels) into probabilities in place, and give each class's summed loss.

    The loss comes from the log-softmax, which stays finite where a probability underflows.
    """
    labelled = np.flatnonzero(truth >= 0)
    labels = truth[labelled].astype(np.int64)
    with np.errstate(over="ignore", under="ignore"):
        scores -= scores.max(axis=0)
        true_logits = scores.take(labels * truth.size + labelled)
        np.exp(scores, out=scores)
        totals = _ascending_sums(scores)
        scores /= totals
        return grouped_sums(np.log(totals[labelled]) - true_logits, labels, len(scores))


def separate_extremes(probs: Reals, logits: NDArray[Any], winners: NDArray[np.int32]) -> bool:
    """Give the probabilities that round towards 1 or 0 their log-odds, in place. Whether there were any.

    The order stays, since those are above 1 or below 0, but large logits no longer tie.

    >>> logits = np.array([[0.0, 0, 0], [1, 50, 1000]])
    >>> _ = softmax(probs := logits.copy(), np.zeros(3, np.int32))
    >>> separate_extremes(probs, logits, np.ones(3, np.int32)), probs.round(2).tolist()
    (True, [[0.27, 0.0, -1000.0], [0.73, 50.0, 1000.0]])
    """
    best = probs.max(axis=0)
    pixels = np.flatnonzero((best > _NEARLY_ONE) | (probs.min(axis=0) < _NEARLY_ZERO))
    if not pixels.size or len(probs) == 1:
        return False
    chosen, best, top = probs[:, pixels], best[pixels], (winners[pixels], np.arange(pixels.size))
    with np.errstate(over="ignore", under="ignore"):
        gaps = logits[:, pixels].astype(np.float64, order="C")
        gaps = np.maximum(gaps - gaps[top], np.finfo(np.float64).min)
        np.copyto(chosen, gaps + np.log(best), where=chosen < _NEARLY_ZERO)
        gaps[top] = -np.inf
        second = gaps.max(axis=0)
        odds = -second - np.log(_ascending_sums(np.exp(gaps - second)))
    chosen[top] = np.where(best > _NEARLY_ONE, odds, best)
    probs[:, pixels] = chosen
    return True


@kernel
def _ascending_sums(planes: Reals) -> Reals:
    """Each pixel's sum over the planes, with its smallest term added first."""
    classes, pixels = planes.shape
    totals, tile = np.zeros(pixels), np.zeros((classes, _LANES))
    for start in range(0, pixels, _LANES):
        own = totals[start : start + _LANES]
        for label in range(classes):
            plane = planes[label][start:]
            for lane in range(own.size):
                tile[label, lane] = plane[lane]
        _sort_columns(tile)
        for rank in range(classes):
            for lane in range(own.size):
                own[lane] += tile[rank, lane]
    return totals


@kernel
def _sort_columns(tile: Reals) -> None:
    """Batcher's odd-even merge sort. It compares fixed pairs of rows, so all columns are sorted at once."""
    rows, run = len(tile), 1
    while run < rows:
        gap = run
        while gap:
            for start in range(gap % run, rows - gap, 2 * gap):
                for row in range(start, min(start + gap, rows - gap)):
                    if row // (2 * run) == (row + gap) // (2 * run):
                        low, high = tile[row], tile[row + gap]
                        for lane in range(low.size):
                            low[lane], high[lane] = min(low[lane], high[lane]), max(low[lane], high[lane])
            gap //= 2
        run *= 2
