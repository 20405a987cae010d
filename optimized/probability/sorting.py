"""Sort probabilities, which is most of the work of pixel AP.

Non-negative floats rank as their bits do, so many float32 scores are sorted by radix: one pass deals them
into buckets by their high half, and each bucket is then sorted by the low half, in the processor's cache.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array
from segcert.optimized.jit import kernel

Keys: TypeAlias = NDArray[np.uint32]
Shift: TypeAlias = int | np.int64
"""Kernels pass each other np.int64, because Numba would compile anew for each literal."""

_FEWEST = 1 << 16
_LOW_VALUES = 1 << 16
# A number from 0 to 1 has 30 bits. Leaving out the sign also puts -0.0 with 0.0.
_BUCKETS = 1 << 14


def ascending(pieces: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    """All the pieces' scores, which lie from 0 to 1, in one new array that is the only large allocation."""
    size = sum(piece.size for piece in pieces)
    if dtype != np.float32 or size < _FEWEST:
        scores = np.concatenate([np.empty(0, dtype), *pieces])
        scores.sort()
        return scores
    counts = np.zeros(_BUCKETS, np.int64)
    for piece in pieces:
        _count(piece.view(np.uint32), 16, counts)
    cursors, keys = np.cumsum(counts) - counts, np.empty(size, np.uint32)
    for piece in pieces:
        _deal(piece.view(np.uint32), 16, cursors, keys)
    _sort_buckets(keys, cursors)
    return keys.view(np.float32)


@kernel
def _count(keys: Keys, shift: Shift, counts: Integers) -> None:
    """Count the digit that starts at bit `shift`. The length of `counts`, a power of 2, is its radix."""
    for index in range(keys.size):
        counts[np.uint64((keys[index] >> shift) & (counts.size - 1))] += 1


@kernel
def _deal(keys: Keys, shift: Shift, cursors: Integers, out: Keys) -> None:
    """Put each key at the cursor of its digit, and move that on."""
    for index in range(keys.size):
        digit = np.uint64((keys[index] >> shift) & (cursors.size - 1))
        out[np.uint64(cursors[digit])] = keys[index]
        cursors[digit] += 1


@kernel
def _sort_buckets(keys: Keys, ends: Integers) -> None:
    spare = np.empty(_LOW_VALUES, np.uint32)
    start = 0
    for high in range(ends.size):
        bucket = keys[start : ends[high]]
        start = ends[high]
        if bucket.size > spare.size:
            _rewrite(bucket, high)
        elif bucket.size > 1:
            _sort_by_byte(bucket, np.int64(0), spare[: bucket.size])
            _sort_by_byte(spare[: bucket.size], np.int64(8), bucket)


@kernel
def _sort_by_byte(keys: Keys, shift: Shift, out: Keys) -> None:
    cursors = np.zeros(256, np.int64)
    _count(keys, shift, cursors)
    start = 0
    for digit in range(256):
        cursors[digit], start = start, start + cursors[digit]
    _deal(keys, shift, cursors, out)


@kernel
def _rewrite(bucket: Keys, high: int) -> None:
    """Write a large bucket anew from the counts of its values, which needs no second copy of it."""
    counts = np.zeros(_LOW_VALUES, np.int64)
    _count(bucket, np.int64(0), counts)
    start = 0
    for low in range(_LOW_VALUES):
        bucket[start : start + counts[low]] = high * _LOW_VALUES + low
        start += counts[low]
