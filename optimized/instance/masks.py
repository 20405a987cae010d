"""Masks as spans of pixels, numbered down each column in turn as COCO does, and what is measured on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.bands import band_width, doubling_steps
from segcert.optimized.jit import kernel

Spans: TypeAlias = NDArray[np.int32]
"""Rows of (first pixel, one past the last), ascending. They may touch or be empty, but do not overlap."""


class BadMask(Exception):
    """One of a list of masks cannot be decoded. `cause` reads on from the name of its record."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index, self.cause = index, cause


@dataclass(frozen=True)
class Masks:
    """Many masks in one array."""

    spans: Spans
    rows: Integers
    """For each mask, where its spans start and stop."""

    @classmethod
    def stacked(cls, spans: Spans, counts: Sequence[int] | Integers) -> Self:
        """Masks whose spans follow each other, so many for each."""
        stops = np.cumsum(counts, dtype=np.int64)
        return cls(spans, np.stack([stops - np.asarray(counts, np.int64), stops], axis=1))

    @classmethod
    def of(cls, each: Sequence[Spans]) -> Self:
        return cls.stacked(np.concatenate([np.empty((0, 2), np.int32), *each]), [len(one) for one in each])

    def __getitem__(self, index: int) -> Spans:
        start, stop = self.rows[index]
        return self.spans[start:stop]

    @cached_property
    def areas(self) -> Integers:
        areas = np.zeros(len(self.rows), np.int64)
        _add_areas(self.spans.reshape(-1), self.rows, areas)
        return areas

    def boxes(self, heights: Integers) -> NDArray[np.float64]:
        """The tightest (x, y, width, height) of each mask, and zeros for an empty one."""
        boxes = np.zeros((len(self.rows), 4))
        _fill_boxes(self.spans, self.rows, heights, boxes)
        return boxes

    def shared(self, ours: Integers, other: "Masks", theirs: Integers) -> Integers:
        """The pixels that each of our chosen masks has in common with its partner among the others."""
        pixels = np.zeros(len(ours), np.int64)
        _add_shared(self.spans, self.rows[ours], other.spans, other.rows[theirs], pixels)
        return pixels


def band(spans: Spans, height: int, width: int, dilation_ratio: float) -> Spans:
    """The pixels of a mask whose surrounding square holds background or leaves the image."""
    reach = band_width((height, width), dilation_ratio)
    side = 2 * reach + 1
    if side > min(height, width):
        return spans
    # `corners` holds the top left pixel of each rectangle that fits in the mask. The rectangle grows by
    # doubling, downwards and then to the right, as a shift by `height` is a step of one column.
    corners = spans
    for stride in (1, height):
        for step in doubling_steps(side):
            corners = _intersection(corners, corners - step * stride)
    tops = np.arange(0, height * width, height, dtype=np.int32)
    unwrapped = np.stack([tops, tops + height - 2 * reach], axis=1)
    interior = _intersection(corners, unwrapped) + reach * (height + 1)
    outside = np.concatenate([[0], interior.ravel(), [height * width]], dtype=np.int32)
    return _intersection(spans, outside.reshape(-1, 2))


def _intersection(first: Spans, second: Spans) -> Spans:
    common = np.empty((len(first) + len(second), 2), np.int32)
    return common[: _intersect(first, second, common)]


@kernel
def _intersect(first: Spans, second: Spans, common: Spans) -> int:
    i = j = count = 0
    while i < len(first) and j < len(second):
        start, stop = max(first[i, 0], second[j, 0]), min(first[i, 1], second[j, 1])
        if start < stop:
            common[count, 0], common[count, 1] = start, stop
            count += 1
        if first[i, 1] == stop:
            i += 1
        else:
            j += 1
    return count


@kernel
def _add_shared(first: Spans, rows: Integers, second: Spans, partners: Integers, pixels: Integers) -> None:
    for pair in range(len(pixels)):
        i, i_stop, j, j_stop = rows[pair, 0], rows[pair, 1], partners[pair, 0], partners[pair, 1]
        if i == i_stop or j == j_stop:
            continue
        if first[i_stop - 1, 1] <= second[j, 0] or second[j_stop - 1, 1] <= first[i, 0]:
            continue
        total = 0
        while i < i_stop and j < j_stop:
            # Unsigned indices spare Numba its test for negative ones.
            here, there = np.uint64(i), np.uint64(j)
            ours, theirs = first[here, 1], second[there, 1]
            total += max(0, min(ours, theirs) - max(first[here, 0], second[there, 0]))
            # Which span ends first cannot be predicted, so this has no branch.
            i += ours <= theirs
            j += theirs <= ours
        pixels[pair] = total


@kernel
def _add_areas(edges: NDArray[np.int32], rows: Integers, areas: Integers) -> None:
    for mask in range(len(rows)):
        own = edges[2 * rows[mask, 0] : 2 * rows[mask, 1]]
        total = 0
        for row in range(len(own) // 2):
            total += own[2 * row + 1] - own[2 * row]
        areas[mask] = total


@kernel
def _fill_boxes(spans: Spans, rows: Integers, heights: Integers, boxes: NDArray[np.float64]) -> None:
    for mask in range(len(rows)):
        height = heights[mask]
        left, right, top, bottom = -1, -1, height, -1
        for row in range(rows[mask, 0], rows[mask, 1]):
            if spans[row, 0] < spans[row, 1]:
                column, first = divmod(spans[row, 0], height)
                right, last = divmod(spans[row, 1] - 1, height)
                if right > column:
                    first, last = 0, height - 1
                left, top, bottom = column if left < 0 else left, min(top, first), max(bottom, last)
        if left >= 0:
            boxes[mask, 0], boxes[mask, 1] = left, top
            boxes[mask, 2], boxes[mask, 3] = right - left + 1, bottom - top + 1
