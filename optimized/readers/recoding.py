"""Whole-array steps on label maps, done by runs and in blocks to be fast and to need little memory."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 18


def narrowest(low: int, high: int) -> type[np.integer[Any]]:
    """The type in which labels are handed on, so that equal maps have equal bytes.

    >>> narrowest(0, 255).__name__, narrowest(0, 300).__name__, narrowest(-1, 3).__name__
    ('uint8', 'uint16', 'int32')
    """
    return np.int32 if low < 0 or high > 65535 else np.uint16 if high > 255 else np.uint8


def distinct(labels: NDArray[Any]) -> list[int]:
    """
    >>> distinct(np.array([[7, 7], [0, 7]]))
    [0, 7]
    """
    flat = labels.ravel(order="K")
    blocks = (flat[block] for block in _blocks(len(flat)))
    return sorted({label for block in blocks for label in np.unique(block[_starts(block)]).tolist()})


def highest_below_255(labels: NDArray[np.uint8]) -> int:
    """
    >>> highest_below_255(np.array([255, 18, 0], np.uint8)), highest_below_255(np.array([255], np.uint8))
    (18, 0)
    """
    flat = labels.ravel(order="K")
    # Adding 1 wraps 255 round to 0, which is far faster than a mask.
    return max(1, *(int((flat[block] + 1).max()) for block in _blocks(len(flat)))) - 1


def relabelled(labels: NDArray[Any], table: Mapping[int, int]) -> NDArray[Any]:
    """All entries apply at the same time, and labels without an entry stay.

    >>> relabelled(np.array([[1, 2, 3]]), {1: 2, 2: 1}).tolist()
    [[2, 1, 3]]
    """
    if labels.flags.f_contiguous and not labels.flags.c_contiguous:
        return relabelled(labels.T, table).T
    flat = labels.ravel()
    ends = (int(flat.min()), int(flat.max()), *table.values())
    out = np.empty(len(flat), narrowest(min(ends), max(ends)))
    for block in _blocks(len(flat)):
        out[block] = _translated(flat[block], lambda label: table.get(label, label), out.dtype)
    return out.reshape(labels.shape)


def from_colours(pixels: NDArray[Any], label_of: Callable[[int], int], dtype: Any) -> NDArray[Any]:
    """The label of each pixel, given that of a colour written as 0xRRGGBB."""
    flat = pixels.reshape(-1, pixels.shape[-1])
    out = np.empty(len(flat), dtype)
    for block in _blocks(len(flat)):
        out[block] = _translated(colour_codes(flat[block]), label_of, dtype)
    return out.reshape(pixels.shape[:-1])


def colour_codes(colours: NDArray[Any]) -> NDArray[Any]:
    """
    >>> hex(colour_codes(np.array([[128, 64, 1]], np.uint8))[0])
    '0x804001'
    """
    red, green, blue = (colours[:, channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def colour_text(code: int) -> str:
    """
    >>> colour_text(0x804001)
    '(128, 64, 1)'
    """
    return str(tuple(code.to_bytes(3)))


def _blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, size, _BLOCK))


def _starts(flat: NDArray[Any]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])


def _translated(flat: NDArray[Any], translate: Callable[[int], int], dtype: Any) -> NDArray[Any]:
    starts = _starts(flat)
    values, positions = np.unique(flat[starts], return_inverse=True)
    targets = np.array([translate(value) for value in values.tolist()], dtype)
    return np.repeat(targets[positions], np.diff(starts, append=len(flat)))
