"""Count the pixels of each pair of true and predicted class, as a sparse table."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array, flat, slabs
from segcert.optimized.jit import kernel, repays
from segcert.optimized.labels import IGNORED, AllowedLabels, class_ids, ignored_code
from segcert.optimized.threads import in_threads

Bytes: TypeAlias = NDArray[np.uint8]
Words: TypeAlias = NDArray[np.uint64]

_SLAB = 1 << 22
"""Pixels counted at a time. It bounds the copies, and keeps each count within 32 bits."""

_SECONDS_SAVED_A_PIXEL = 1.5e-9

# With rows of 256 cells, the rows of a table would crowd into a few sets of the processor's cache.
_ROW = 256 + 16
# The first word of a block is always looked at. The other 256 fill whole vector registers.
_WORDS_A_BLOCK = 1 + 256


def confusion_tables(
    pairs: Sequence[tuple[Array, Array]], labels: AllowedLabels, threads: int
) -> list[Integers]:
    """For each pair, rows of true class, predicted class and pixels, with IGNORED for the ignore label."""
    cuts = [_cut(truth, pred) for truth, pred in pairs]
    threads = min(threads, sum(truth.size for truth, _ in pairs) // _SLAB)
    counted = iter(in_threads(lambda slab: _count_slab(*slab, labels), [*chain(*cuts)], threads))
    by_image = (list(islice(counted, len(cut))) for cut in cuts)
    return [tables[0] if len(tables) == 1 else summed(np.vstack(tables)) for tables in by_image]


def _cut(truth: Array, pred: Array) -> list[tuple[Array, Array]]:
    if truth.flags.f_contiguous and pred.flags.f_contiguous:
        truth, pred = truth.T, pred.T
    return list(zip(slabs(truth, _SLAB), slabs(pred, _SLAB), strict=True))


def _count_slab(truth: Array, pred: Array, labels: AllowedLabels) -> Integers:
    if truth.dtype == pred.dtype == np.uint8:
        # Any byte is safe to count, so only the few labels that turn up need checking.
        table = _count_bytes(flat(truth), flat(pred))
        labels.check_bytes(table[:, 0], "truth")
        labels.check_bytes(table[:, 1], "pred")
        ignored = labels.ignore_index
    else:
        truth, pred = flat(labels.encode(truth, "truth")), flat(labels.encode(pred, "pred"))
        if not truth.dtype == pred.dtype == np.uint8:
            true, predicted, lengths = _runs(truth, pred)
            return summed(np.column_stack((class_ids(true), class_ids(predicted), lengths)))
        table, ignored = _count_bytes(truth, pred), ignored_code(truth)
    pairs = table[:, :2]
    pairs[pairs == ignored] = IGNORED
    return table


def summed(table: Integers) -> Integers:
    """The table with one row for each pair of classes, in order.

    >>> summed(np.array([[1, 0, 5], [-1, 2, 1], [1, 0, 2]])).tolist()
    [[-1, 2, 1], [1, 0, 7]]
    """
    return np.column_stack(sum_by_pair(table[:, 0], table[:, 1], table[:, 2:]))


def sum_by_pair(first: Integers, second: Integers, amounts: Integers) -> tuple[Integers, Integers, Integers]:
    """The distinct pairs of numbers from IGNORED up, in order, and the sum of each one's `amounts`."""
    span = second.max(initial=0) + 1 - IGNORED
    keys = (first - IGNORED) * span + second - IGNORED
    if keys.max(initial=0) < 4 * keys.size:  # Few enough to list without sorting.
        present = np.bincount(keys) > 0
        distinct, groups = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
    else:
        distinct, groups = np.unique(keys, return_inverse=True)
    return distinct // span + IGNORED, distinct % span + IGNORED, sum_by_group(groups, amounts, distinct.size)


def sum_by_group(groups: Integers, amounts: Integers, size: int) -> Integers:
    """The sum of the rows in each group, as integers: `bincount` would add them as floats."""
    sums = np.zeros((amounts.shape[1], size), np.int64)
    for total, column in zip(sums, amounts.T, strict=True):
        np.add.at(total, groups, column)
    return sums.T


def _runs(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """The true label, the predicted label and the length of each stretch in which neither changes."""
    edges = np.ones(truth.size + 1, bool)
    np.logical_or(truth[1:] != truth[:-1], pred[1:] != pred[:-1], out=edges[1:-1])
    starts = np.flatnonzero(edges)
    return truth[starts[:-1]], pred[starts[:-1]], starts[1:] - starts[:-1]


def _count_bytes(truth: Bytes, pred: Bytes) -> Integers:
    table: Array
    if repays(truth.size * _SECONDS_SAVED_A_PIXEL):
        table, whole = np.zeros(256 * _ROW, np.uint32), truth.size - truth.size % 8
        true_words, pred_words = (flat(side[:whole].view(np.uint64)) for side in (truth, pred))
        _count_words(truth, pred, true_words, pred_words, table)
    else:
        true, predicted, lengths = _runs(truth, pred)
        table = np.bincount(true.astype(np.intp) * _ROW + predicted, lengths)
    cells = (table != 0).nonzero()[0]
    return np.array((*np.divmod(cells, _ROW), table[cells]), np.int64).T


@kernel
def _count_words(truth: Bytes, pred: Bytes, true_words: Words, pred_words: Words, table: Array) -> None:
    """Look only at the words of eight pixels in which a label changes. The words after one repeat its end."""
    flags, busy = np.ones(_WORDS_A_BLOCK, np.uint8), np.empty(_WORDS_A_BLOCK + 1, np.uint32)
    for first in range(0, true_words.size, _WORDS_A_BLOCK):
        size = min(_WORDS_A_BLOCK, true_words.size - first)
        for word in range(1, size):
            # Unsigned indices spare Numba its test for negative ones, which would prevent vectorising.
            last, this = np.uint64(first + word - 1), np.uint64(first + word)
            true, predicted = true_words[this], pred_words[this]
            flags[word] = _changes(true_words[last], true) | _changes(pred_words[last], predicted)
        # Listed without a branch, because no processor can predict where regions end.
        found = np.uint64(0)
        for word in range(size):
            busy[found] = word
            found += flags[word]
        busy[found] = size
        for rank in range(np.int64(found)):
            start, repeats = 8 * (first + busy[rank]), 8 * (busy[rank + 1] - busy[rank] - 1)
            for byte in range(8):
                pixel = np.uint64(start + byte)
                table[np.uint64(truth[pixel] * _ROW + pred[pixel])] += 1 + repeats * (byte == 7)
    for rest in range(8 * true_words.size, truth.size):
        table[truth[rest] * _ROW + pred[rest]] += 1


@kernel
def _changes(before: np.uint64, word: np.uint64) -> bool:
    """Whether any byte of a little-endian word differs from the byte before it."""
    return bool(word != (word << np.uint64(8)) | (before >> np.uint64(56)))
