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
# A run is one number, which holds a true id, a predicted id and a length.
_ID_BITS, _LENGTH_BITS = 24, 15
_LONGEST_RUN = 2**_LENGTH_BITS - 1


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
    runs = np.empty(len(truth) // 3, np.int64)
    true_words, found_words = (side[: len(side) // 8 * 8].view(np.uint64) for side in (truth, pred))
    return _totals(runs[: _colour_runs(truth, pred, true_words, found_words, runs)])


def _count_ids(truth: NDArray[Any], pred: NDArray[Any]) -> _Columns:
    changed = np.append(True, (truth[1:] != truth[:-1]) | (pred[1:] != pred[:-1]))
    changed[::_LONGEST_RUN] = True
    starts = np.flatnonzero(changed)
    true_ids, true = np.unique(truth[starts], return_inverse=True)
    found_ids, found = np.unique(pred[starts], return_inverse=True)
    lengths = np.diff(starts, append=len(truth))
    true, found, pixels = _totals((true << _ID_BITS | found) << _LENGTH_BITS | lengths)
    return true_ids[true], found_ids[found], pixels


def _totals(runs: NDArray[np.int64]) -> _Columns:
    runs = np.sort(runs)
    pairs = runs >> _LENGTH_BITS
    firsts = np.append(0, np.flatnonzero(pairs[1:] != pairs[:-1]) + 1)
    true, found = np.divmod(pairs[firsts], 2**_ID_BITS)
    return true, found, np.add.reduceat(runs & _LONGEST_RUN, firsts)


@kernel
def _colour_runs(
    truth: NDArray[np.uint8],
    pred: NDArray[np.uint8],
    true_words: NDArray[np.uint64],
    found_words: NDArray[np.uint64],
    runs: NDArray[np.int64],
) -> int:
    """Eight pixels are three words. They are skipped if each repeats the pixel before it."""
    count, pair, length = 0, 0, 0
    for first in range(0, len(runs), 8):
        word = first // 8 * 3
        if 0 < length <= _LONGEST_RUN - 8 and first + 8 <= len(runs):
            change = np.uint64(0)
            for at in range(word, word + 3):
                # Unsigned indices spare Numba its test for negative ones.
                last, this = np.uint64(at - 1), np.uint64(at)
                change |= _shifted(true_words[last], true_words[this]) ^ true_words[this]
                change |= _shifted(found_words[last], found_words[this]) ^ found_words[this]
            if not change:
                length += 8
                continue
        for pixel in range(first, min(first + 8, len(runs))):
            red, green, blue = np.uint64(3 * pixel), np.uint64(3 * pixel + 1), np.uint64(3 * pixel + 2)
            now = _spelled(truth[red], truth[green], truth[blue]) << _ID_BITS
            now |= _spelled(pred[red], pred[green], pred[blue])
            if length and (now != pair or length == _LONGEST_RUN):
                runs[count] = pair << _LENGTH_BITS | length
                count, length = count + 1, 0
            pair, length = now, length + 1
    runs[count] = pair << _LENGTH_BITS | length
    return count + 1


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
