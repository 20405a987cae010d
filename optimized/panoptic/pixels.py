"""What is counted on the pixels of two segment maps, run by run."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.bands import band_width, doubling_steps
from segcert.optimized.jit import kernel, repays

Shared: TypeAlias = Counter[tuple[int, int]]
"""How many pixels each true id has in common with each predicted id."""
_Columns: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[np.int64]]

_PIXELS_AT_ONCE = 2**21
_SECONDS_SAVED_A_BYTE = 4e-9
# A pair is one number, which holds a true id and a predicted id.
_ID_BITS = 24
_SLOT_BITS = 10
_SLOTS = 1 << _SLOT_BITS
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: 2**64 over the golden ratio.


def ids_of(colours: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The ids that colours spell."""
    return np.asarray(colours @ np.array([1, 2**8, 2**16]))


def shared_pixels(truth: NDArray[Any], pred: NDArray[Any]) -> Shared:
    """Of two maps of one shape, which hold ids or colours.

    >>> dict(shared_pixels(np.array([[1, 1, 2]]), np.array([[5, 5, 5]])))
    {(1, 5): 2, (2, 5): 1}
    """
    shared: Shared = Counter()
    count = _count_colours if truth.ndim == 3 else _count_ids
    rows = max(1, _PIXELS_AT_ONCE // max(1, truth.shape[1]))
    for top in range(0, len(truth) if truth.size else 0, rows):
        true, found, pixels = count(truth[top : top + rows].ravel(), pred[top : top + rows].ravel())
        shared.update(
            dict(zip(zip(true.tolist(), found.tolist(), strict=True), pixels.tolist(), strict=True))
        )
    return shared


def _count_colours(truth: NDArray[np.uint8], pred: NDArray[np.uint8]) -> _Columns:
    if not repays(len(truth) * _SECONDS_SAVED_A_BYTE):
        return _count_ids(*(ids_of(side.reshape(-1, 3)) for side in (truth, pred)))
    counts = np.empty((_SLOTS + len(truth) // 3, 2), np.int64)
    counts[:_SLOTS] = 0
    true_words, found_words = (side[: len(side) // 8 * 8].view(np.uint64) for side in (truth, pred))
    counts = counts[: _count_pairs(truth, pred, true_words, found_words, counts)]
    return _totals(*counts[counts[:, 1] > 0].T)


def _count_ids(truth: NDArray[Any], pred: NDArray[Any]) -> _Columns:
    starts = np.flatnonzero(np.append(True, (truth[1:] != truth[:-1]) | (pred[1:] != pred[:-1])))
    true_ids, true = np.unique(truth[starts], return_inverse=True)
    found_ids, found = np.unique(pred[starts], return_inverse=True)
    true, found, pixels = _totals(true << _ID_BITS | found, np.diff(starts, append=len(truth)))
    return true_ids[true], found_ids[found], pixels


def _totals(pairs: NDArray[np.int64], pixels: NDArray[np.int64]) -> _Columns:
    order = pairs.argsort()
    pairs = pairs[order]
    firsts = np.append(0, np.flatnonzero(pairs[1:] != pairs[:-1]) + 1)
    true, found = np.divmod(pairs[firsts], 2**_ID_BITS)
    return true, found, np.add.reduceat(pixels[order], firsts)


@kernel
def _count_pairs(
    truth: NDArray[np.uint8],
    pred: NDArray[np.uint8],
    true_words: NDArray[np.uint64],
    found_words: NDArray[np.uint64],
    counts: NDArray[np.int64],
) -> int:
    """Fill rows of a pair and its pixels, and give their number. A pair may have several.

    The first rows are a hash table. A pair that loses its slot there moves to the end.
    """
    rows, slot, start, seen = _SLOTS, np.uint64(0), 0, 0
    words, pixels, word = len(true_words), len(truth) // 3, 0
    while word <= words:
        # A word needs no closer look if each of its bytes repeats that of the pixel before.
        while 0 < word < words:
            # Unsigned indices spare Numba its test for negative ones.
            last, this = np.uint64(word - 1), np.uint64(word)
            change = _shifted(true_words[last], true_words[this]) ^ true_words[this]
            if change | _shifted(found_words[last], found_words[this]) ^ found_words[this]:
                break
            word += 1
        first, seen = max(8 * word // 3, seen), min((8 * word + 10) // 3, pixels)
        for pixel in range(first, seen):
            red, green, blue = np.uint64(3 * pixel), np.uint64(3 * pixel + 1), np.uint64(3 * pixel + 2)
            pair = _spelled(truth[red], truth[green], truth[blue]) << _ID_BITS
            pair |= _spelled(pred[red], pred[green], pred[blue])
            counts[slot, 1] += pixel - start
            start, slot = pixel, np.uint64(pair) * _SCATTER >> np.uint64(64 - _SLOT_BITS)
            if counts[slot, 0] != pair:
                counts[rows, 0], counts[rows, 1] = counts[slot, 0], counts[slot, 1]
                counts[slot, 0], counts[slot, 1] = pair, 0
                rows += 1
        word += 1
    counts[slot, 1] += pixels - start
    return rows


@kernel
def _shifted(before: np.uint64, word: np.uint64) -> np.uint64:
    """The eight bytes that lie one pixel before those of a little-endian word."""
    return (word << np.uint64(24)) | (before >> np.uint64(40))


@kernel
def _spelled(red: np.uint8, green: np.uint8, blue: np.uint8) -> int:
    return int(np.int64(red) | np.int64(green) << 8 | np.int64(blue) << 16)


def interior(ids: NDArray[Any], dilation_ratio: float) -> NDArray[np.bool_]:
    """The pixels that lie in no boundary band: their surrounding square is in the image and of one value."""
    reach = band_width(ids.shape, dilation_ratio)
    inside = np.zeros(ids.shape, bool)
    if 2 * reach < min(ids.shape):
        corner = ids[:-1, :-1]
        # A square is of one value if each of its blocks of 2 x 2 pixels is.
        even = (corner == ids[1:, :-1]) & (corner == ids[:-1, 1:]) & (corner == ids[1:, 1:])
        inside[reach:-reach, reach:-reach] = _all_along(_all_along(even, 2 * reach).T, 2 * reach).T
    return inside


def _all_along(flags: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """Where so many rows on end are set."""
    for step in doubling_steps(length):
        flags = flags[:-step] & flags[step:]
    return flags
