"""Count the pixels of each pair of true and predicted class, as a sparse table."""

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array, flat, slabs
from segcert.optimized.jit import kernel
from segcert.optimized.labels import IGNORED, MAX_CLASSES, Labels, class_ids

SLAB = 1 << 22
"""Pixels counted at a time. It bounds the copies, and keeps each count within 32 bits."""

# With rows of 256 cells, the rows of a table would crowd into a few sets of the processor's cache.
_ROW = 256 + 16
_WORDS_A_BLOCK = 2048


def slab_pairs(truth: Array, pred: Array) -> list[tuple[Array, Array]]:
    if truth.flags.f_contiguous and pred.flags.f_contiguous:
        truth, pred = truth.T, pred.T
    return list(zip(slabs(truth, SLAB), slabs(pred, SLAB), strict=True))


def count_slab(truth: Array, pred: Array, labels: Labels) -> Integers:
    """Rows of true class, predicted class and pixels, with IGNORED for the ignore label."""
    if truth.dtype == pred.dtype == np.uint8:
        # Any byte is safe to count, so only the few labels that turn up need checking.
        true, predicted, pixels = _count_bytes(flat(truth), flat(pred))
        true, predicted = labels.encode(true, "truth"), labels.encode(predicted, "pred")
    else:
        truth, pred = flat(labels.encode(truth, "truth")), flat(labels.encode(pred, "pred"))
        if not truth.dtype == pred.dtype == np.uint8:
            return summed(np.column_stack(_runs(truth, pred)))
        true, predicted, pixels = _count_bytes(truth, pred)
    return np.column_stack((class_ids(true), class_ids(predicted), pixels.astype(np.int64)))


def summed(table: Integers) -> Integers:
    """The table with one row for each pair of classes, in order.

    >>> summed(np.array([[1, 0, 5], [-1, 2, 1], [1, 0, 2]])).tolist()
    [[-1, 2, 1], [1, 0, 7]]
    """
    keys, sums = sum_by_key((table[:, 0] - IGNORED) * (MAX_CLASSES + 1) + table[:, 1] - IGNORED, table[:, 2])
    true, predicted = np.divmod(keys, MAX_CLASSES + 1)
    return np.column_stack((true + IGNORED, predicted + IGNORED, sums))


def sum_by_key(keys: Integers, amounts: Integers) -> tuple[Integers, Integers]:
    """The distinct keys, ascending, and the sum of the amounts (or rows of amounts) of each."""
    order = np.argsort(keys)
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return keys[starts], np.add.reduceat(amounts[order], starts)


def _runs(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    changes = np.flatnonzero((truth[1:] != truth[:-1]) | (pred[1:] != pred[:-1]))
    ends = np.append(changes, truth.size - 1)
    return class_ids(truth[ends]), class_ids(pred[ends]), np.diff(ends, prepend=-1)


def _count_bytes(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    table = np.zeros(256 * _ROW, np.uint32)
    whole = truth.size - truth.size % 8
    _count_words(flat(truth[:whole].view(np.uint64)), flat(pred[:whole].view(np.uint64)), table)
    np.add.at(table, truth[whole:].astype(np.intp) * _ROW + pred[whole:], 1)
    cells = np.flatnonzero(table != 0)
    true, predicted = np.divmod(cells, _ROW)
    return true.astype(np.uint8), predicted.astype(np.uint8), table[cells]


@kernel
def _count_words(truth: NDArray[np.uint64], pred: NDArray[np.uint64], table: NDArray[np.uint32]) -> None:
    """Count eight pixels to the word, and each run of equal words once.

    The ends of the runs are listed first and without a branch, because no processor can predict them.
    """
    ends = np.empty(_WORDS_A_BLOCK, np.uint32)
    for first in range(0, truth.size, _WORDS_A_BLOCK):
        true, predicted = truth[first : first + _WORDS_A_BLOCK], pred[first : first + _WORDS_A_BLOCK]
        runs = np.uint64(0)
        for index in range(true.size - 1):
            ends[runs] = index
            runs += np.uint64((true[index] != true[index + 1]) | (predicted[index] != predicted[index + 1]))
        ends[runs] = true.size - 1
        previous = -1
        for end in ends[: np.int64(runs) + 1]:
            true_word, predicted_word = true[end], predicted[end]
            for shift in range(0, 64, 8):
                table[((true_word >> shift) & 255) * _ROW + ((predicted_word >> shift) & 255)] += (
                    end - previous
                )
            previous = end
