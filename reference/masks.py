"""COCO's three ways to write a mask: run lengths, their string form, and polygons.

Pixels are numbered down the columns: row y, column x of a mask of height h has position x * h + y.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from segcert.reference.bands import Mask
from segcert.reference.errors import InputError

Box: TypeAlias = tuple[float, float, float, float]
"""x, y, width and height."""
Point: TypeAlias = tuple[int, int]

_LAST_DIGITS = range(48, 80)
_EARLIER_DIGITS = range(80, 112)


@dataclass(frozen=True)
class Runs:
    """A mask as runs of background and foreground in turn, background first."""

    height: int
    width: int
    lengths: tuple[int, ...]

    @cached_property
    def area(self) -> int:
        return sum(self.lengths[1::2])

    def pixels(self) -> Mask:
        """The mask, drawn.

        >>> Runs(2, 3, (1, 2, 2, 1)).pixels().astype(int).tolist()
        [[0, 1, 0], [1, 0, 1]]
        """
        foreground: Mask = np.arange(len(self.lengths)) % 2 == 1
        return foreground.repeat(self.lengths).reshape(self.width, self.height).T

    @cached_property
    def box(self) -> Box:
        """The tightest box in whole pixels; all zeros for an empty mask.

        >>> Runs(2, 3, (3, 1, 1, 1)).box
        (1, 1, 2, 1)
        """
        if not self.area:
            return (0, 0, 0, 0)
        xs, ys = (np.flatnonzero(self.pixels().any(axis)).tolist() for axis in (0, 1))
        return (min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)


def runs_of(pixels: Mask) -> tuple[int, ...]:
    """The run lengths of a mask. Only the first can be 0.

    >>> runs_of(np.array([[1, 0, 1], [1, 0, 0]], bool))
    (0, 2, 2, 1, 1)
    """
    changes = np.flatnonzero(np.diff(pixels.T.ravel(), prepend=False)).tolist()
    return tuple(end - start for start, end in pairwise([0, *changes, pixels.size]))


def to_string(runs: Sequence[int]) -> str:
    """From the fourth on, a run is stored as its difference from the run two before.

    A value is written in two's complement, in digits of five bits, the lowest first.

    >>> to_string([1, 2, 3, 4, 5]), to_string([0, 18, 1, 1])
    ('12322', '0b01_O')
    """
    codes = []
    for index, run in enumerate(runs):
        value = run - runs[index - 2] if index > 2 else run
        while not -16 <= value < 16:
            value, digit = divmod(value, 32)
            codes.append(_EARLIER_DIGITS[digit])
        codes.append(_LAST_DIGITS[value % 32])
    return bytes(codes).decode()


def from_string(text: str | bytes) -> list[int]:
    """The inverse of `to_string`.

    >>> from_string("0b01_O")
    [0, 18, 1, 1]
    """
    runs: list[int] = []
    value, weight = 0, 1
    for code in map(ord, text) if isinstance(text, str) else text:
        if code in _EARLIER_DIGITS:
            value += weight * _EARLIER_DIGITS.index(code)
            weight *= 32
        elif code in _LAST_DIGITS:
            digit = _LAST_DIGITS.index(code)
            value += weight * (digit if digit < 16 else digit - 32)
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value, weight = 0, 1
        else:
            raise InputError(f"an RLE string cannot hold {chr(code)!r}. Encode the mask again.")
    if weight > 1:
        raise InputError("its RLE string ends in the middle of a number. Encode the mask again.")
    return runs


def _edge(start: Point, end: Point) -> list[Point]:
    """One lattice point for each step along the edge's longer axis.

    The slope is a rounded double, and `int` cuts toward zero. Both decide pixels.

    >>> _edge((4, 2), (0, 0))
    [(0, 0), (1, 1), (2, 1), (3, 2), (4, 2)]
    """
    if abs(end[0] - start[0]) < abs(end[1] - start[1]):
        return [(x, y) for y, x in _edge((start[1], start[0]), (end[1], end[0]))]
    if start == end:
        return []
    (x0, y0), (x1, y1) = sorted((start, end))
    slope = (y1 - y0) / (x1 - x0)
    return [(x0 + step, int(y0 + slope * step + 0.5)) for step in range(x1 - x0 + 1)]


def _crossings(corners: Sequence[Point]) -> Iterator[Point]:
    """Each column whose middle the outline crosses, with the first row past the crossing."""
    for start, end in pairwise([*corners, *corners[:1]]):
        for (x0, y0), (x1, y1) in pairwise(_edge(start, end)):
            column, offset = divmod(min(x0, x1), 5)
            if x0 != x1 and offset == 2:
                yield column, math.ceil((min(y0, y1) - 2) / 5)


def fill(polygon: Sequence[float], height: int, width: int) -> Mask:
    """The pixels inside x0, y0, x1, y1..., by the even-odd rule on a lattice five times finer.

    This is not the test of pixel centres. A polygon of under three points fills nothing.

    >>> fill([1, 0, 3, 0, 3, 1, 1, 1], height=2, width=4).astype(int).tolist()
    [[0, 1, 1, 0], [0, 0, 0, 0]]
    """
    lattice = [int(5 * coordinate + 0.5) for coordinate in polygon]
    corners = list(zip(lattice[::2], lattice[1::2], strict=False))
    inside = np.zeros((height, width), bool)
    for column, row in _crossings(corners):
        if 0 <= column < width:
            inside[max(row, 0) :, column] ^= True
    return inside


def read_mask(segmentation: Any, height: int, width: int) -> Runs:
    """A `segmentation` in any of its forms. Several polygons are united, so they make no holes.

    >>> read_mask({"size": [2, 2], "counts": "121"}, 2, 2).lengths
    (1, 2, 1)
    """
    if isinstance(segmentation, Runs) and (segmentation.height, segmentation.width) == (height, width):
        return segmentation
    if isinstance(segmentation, Mapping):
        size, counts = list(segmentation["size"]), segmentation["counts"]
        if size != [height, width]:
            raise InputError(
                f"its mask has size {size}, but its image {[height, width]}. "
                "Encode masks at the image's height and width."
            )
        return _checked_runs(counts if isinstance(counts, str | bytes) else tuple(counts), height, width)
    pixels = np.zeros((height, width), bool)
    for polygon in _polygons(segmentation):
        if not isinstance(polygon, Iterable) or not all(map(math.isfinite, polygon)):
            raise InputError("its polygons are not lists of finite numbers. Write [[x0, y0, x1, y1, ...]].")
        pixels |= fill(list(polygon), height, width)
    return Runs(height, width, runs_of(pixels))


def _polygons(segmentation: Any) -> list[Any]:
    """Some tools leave out the outer list of a lone polygon, and some write each point as a pair."""
    parts = list(segmentation)
    if parts and (
        np.ndim(parts[0]) == 0 or (len(parts) >= 3 and all(np.shape(each) == (2,) for each in parts))
    ):
        parts = [parts]
    return [np.ravel(each).tolist() if np.shape(each)[1:] == (2,) else each for each in parts]


def _checked_runs(counts: str | bytes | tuple[int, ...], height: int, width: int) -> Runs:
    runs = counts if isinstance(counts, tuple) else from_string(counts)
    if any(run < 0 or run % 1 for run in runs) or sum(runs) != height * width:
        raise InputError(
            f"its runs are not whole lengths that add up to {height} × {width}. Encode the mask again."
        )
    return Runs(height, width, tuple(map(int, runs)))
