"""Undo PNG's row filters, quickly wherever a row repeats its neighbours, as most of a label map does."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.jit import kernel

Bytes: TypeAlias = NDArray[np.uint8]

_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4
_BLOCK = 32


def unfiltered(rows: Bytes, pixel_bytes: int) -> Bytes | None:
    """The bytes of an image from rows that each start with their filter; None if a filter is unknown.

    >>> unfiltered(np.array([[1, 5, 0, 1], [2, 0, 1, 0]], np.uint8), 1).tolist()
    [[5, 5, 6], [5, 6, 6]]
    """
    if rows[:, 0].max() > _PAETH:
        return None
    # The row above the first is zeros.
    image = np.empty((len(rows) + 1, rows.shape[1] - 1), np.uint8)
    image[0] = 0
    _unfilter(rows.reshape(-1), image.reshape(-1), image.shape[1], pixel_bytes)
    return image[1:]


@kernel
def _unfilter(rows: Bytes, image: Bytes, length: int, step: int) -> None:
    for row in range(len(image) // length - 1):
        kind, start = rows[row * (length + 1)], row * (length + 1) + 1
        given, above, out = rows[start:], image[row * length :], image[(row + 1) * length :][:length]
        if kind == _SUB:
            _sub(given, out, step)
        elif kind == _AVERAGE:
            for at in range(length):
                out[at] = given[at] + (np.int64(out[at - step]) * (at >= step) + above[at]) // 2
        else:
            mask = np.uint8(255 if kind else 0)
            for at in range(length):
                out[at] = given[at] + (above[at] & mask)
            if kind == _PAETH:
                _paeth(given, above, out, step)


@kernel
def _sub(given: Bytes, out: Bytes, step: int) -> None:
    for channel in range(step):
        total = np.uint8(0)
        for pixel in range(len(out) // step):
            # Unsigned indices spare Numba its test for negative ones.
            at = np.uint64(pixel * step + channel)
            out[at] = total = np.uint8(total + given[at])


@kernel
def _paeth(given: Bytes, above: Bytes, out: Bytes, step: int) -> None:
    """`out` holds Up's result, which is Paeth's wherever the left pixel equals the one above it."""
    settled = 0  # So many bytes on end equal those above them.
    for start in range(step, len(out), _BLOCK):
        if settled >= step and start + _BLOCK <= len(out) and _zeros(given, start):
            continue
        for at in range(start, min(start + _BLOCK, len(out))):
            here, before = np.uint64(at), np.uint64(at - step)
            if out[before] != above[before]:
                left, up, corner = np.int64(out[before]), np.int64(above[here]), np.int64(above[before])
                to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
                nearer = up if to_up <= to_corner else corner
                out[here] = given[here] + (left if to_left <= to_up and to_left <= to_corner else nearer)
            settled = settled + 1 if out[here] == above[here] else 0


@kernel
def _zeros(given: Bytes, start: int) -> bool:
    seen = np.uint8(0)
    for offset in range(_BLOCK):
        seen = np.uint8(seen | given[np.uint64(start + offset)])
    return bool(seen == 0)
