"""What is counted on the pixels of two segment maps. NumPy is enough: only the ends of runs are looked at."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.bands import band_width, doubling_steps

Shared: TypeAlias = Counter[tuple[int, int]]
"""How many pixels each true id has in common with each predicted id."""

_PIXELS_AT_ONCE = 2**21


def ids_of(pixels: NDArray[Any]) -> NDArray[np.int32]:
    """The ids that colours spell."""
    red, green, blue = (pixels[..., channel].astype(np.int32) for channel in range(3))
    return red | green << 8 | blue << 16


def shared_pixels(truth: NDArray[Any], pred: NDArray[Any]) -> Shared:
    """Of two maps of one shape, which hold ids or colours.

    >>> dict(shared_pixels(np.array([[1, 1, 2]]), np.array([[5, 5, 5]])))
    {(1, 5): 2, (2, 5): 1}
    """
    shared: Shared = Counter()
    rows = max(1, _PIXELS_AT_ONCE // max(1, truth.shape[1]))
    for top in range(0, len(truth) if truth.size else 0, rows):
        shared.update(
            _count(truth[top : top + rows].ravel(), pred[top : top + rows].ravel(), truth.ndim == 3)
        )
    return shared


def _count(truth: NDArray[Any], pred: NDArray[Any], coloured: bool) -> dict[tuple[int, int], int]:
    step = 3 if coloured else 1
    changed = truth[step:] != truth[:-step]
    changed |= pred[step:] != pred[:-step]
    # A pixel that differs from the one before in several channels starts several runs, all but one empty.
    edges = np.concatenate([[0], np.flatnonzero(changed) // step + 1, [len(truth) // step]])
    lengths = np.diff(edges)
    starts, lengths = edges[:-1][lengths > 0], lengths[lengths > 0]
    (true_ids, true), (found_ids, found) = (
        np.unique(ids_of(side.reshape(-1, 3)[starts]) if coloured else side[starts], return_inverse=True)
        for side in (truth, pred)
    )
    pairs, pair = np.unique(true * len(found_ids) + found, return_inverse=True)
    keys = zip(
        true_ids[pairs // len(found_ids)].tolist(), found_ids[pairs % len(found_ids)].tolist(), strict=True
    )
    return dict(zip(keys, np.bincount(pair, lengths).astype(np.int64).tolist(), strict=True))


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
