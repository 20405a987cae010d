"""Softmax in float64, such that pixels with the same logits in another order tie exactly."""

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Reals
from segcert.optimized.jit import kernel
from segcert.optimized.sums import grouped_sums

_LANES = 128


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
