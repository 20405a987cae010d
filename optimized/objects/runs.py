"""Label images as runs along rows, so that no step after the first reads the background."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array

_LONGEST_TABLE = 1 << 17


@dataclass(frozen=True)
class FlatRuns:
    """Intervals of a flattened image, in order and without overlap.

    The image is flattened with a margin around it, so a neighbour lies at a fixed offset and never wraps.
    """

    starts: Integers
    stops: Integers
    frame: tuple[int, ...]
    """The shape with its margin."""

    @classmethod
    def of(cls, truth: Array, pred: Array, margin: int) -> tuple[Self, Array, Array]:
        """The runs on which neither map changes and one is not 0, with their true and predicted labels.

        >>> runs, true, predicted = FlatRuns.of(np.array([[0, 4, 4, 4]]), np.array([[0, 0, 7, 7]]), margin=1)
        >>> runs.lengths.tolist(), true.tolist(), predicted.tolist()
        ([1, 2], [4, 4], [0, 7])
        """
        true, predicted = truth.reshape(-1), pred.reshape(-1)
        begins = np.empty(true.size + 1, bool)
        np.not_equal(true[1:], true[:-1], out=begins[1:-1])
        begins[1:-1] |= predicted[1:] != predicted[:-1]
        begins[:: truth.shape[-1]] = True
        edges = np.flatnonzero(begins)
        kept = np.flatnonzero((true[edges[:-1]] != 0) | (predicted[edges[:-1]] != 0))
        first = edges[kept]
        frame = tuple(length + 2 * margin for length in truth.shape)
        starts = np.asarray(np.ravel_multi_index(np.unravel_index(first, truth.shape), frame))
        return cls(starts, starts + edges[kept + 1] - first, frame), true[first], predicted[first]

    @property
    def lengths(self) -> Integers:
        return self.stops - self.starts

    def __getitem__(self, chosen: Array) -> "FlatRuns":
        return FlatRuns(self.starts[chosen], self.stops[chosen], self.frame)

    def crossings(self, starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
        """Each of the given intervals with each run that it overlaps, by their positions."""
        first = np.searchsorted(self.stops, starts, "right")
        return spans(first, np.searchsorted(self.starts, stops) - first)

    def components(self, connectivity: str, labels: Integers | None = None) -> Integers:
        """The connected part of each run, numbered from 0 by first pixel. Other `labels` do not connect."""
        moves = self._moves(1 if connectivity == "face" else len(self.frame))
        links = [
            self.crossings(self.starts + by - wide, self.stops + by + wide) for by, wide in moves if by >= 0
        ]
        here, there = np.concatenate(links, axis=1)
        if labels is not None:
            same = labels[here] == labels[there]
            here, there = here[same], there[same]
        root = np.arange(self.starts.size)
        while (apart := here != there).any():
            here, there = here[apart], there[apart]
            np.minimum.at(root, np.maximum(here, there), np.minimum(here, there))
            while not np.array_equal(higher := root[root], root):
                root = higher
            here, there = root[here], root[there]
        numbers: Integers = (np.cumsum(root == np.arange(root.size)) - 1)[root]
        return numbers

    def dilated(self) -> "FlatRuns":
        """With the neighbours that share a face or an edge. Growing into the margin joins nothing new."""
        moves = self._moves(2)
        starts = np.sort(np.concatenate([self.starts + by - wide for by, wide in moves]), kind="stable")
        stops = np.sort(np.concatenate([self.stops + by + wide for by, wide in moves]), kind="stable")
        gaps = np.flatnonzero(starts[1:] > stops[:-1])
        return FlatRuns(
            np.append(starts[:1], starts[gaps + 1]), np.append(stops[gaps], stops[-1:]), self.frame
        )

    def _moves(self, axes: int) -> list[tuple[int, int]]:
        """For a step along at most so many axes: the offset of each row in reach, and how far along it."""
        strides = np.cumprod(self.frame[:0:-1]).tolist()
        return [
            (sum(step * stride for step, stride in zip(steps, strides, strict=True)), int(used < axes))
            for steps in product((-1, 0, 1), repeat=len(strides))
            if (used := len(steps) - steps.count(0)) <= axes
        ]


def spans(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """The whole numbers in some intervals, each after the position of its interval.

    >>> [each.tolist() for each in spans(np.array([5, 9]), np.array([2, 1]))]
    [[0, 0, 1], [5, 6, 9]]
    """
    owner = np.repeat(np.arange(starts.size), lengths)
    return owner, np.arange(owner.size) + (starts - np.cumsum(lengths) + lengths)[owner]


def cropped(*sides: FlatRuns) -> list[NDArray[np.bool_]]:
    """The mask of each side, in the smallest box that holds them all."""
    firsts = [np.array(np.unravel_index(side.starts, side.frame)) for side in sides]
    corner = np.hstack(firsts).min(axis=1, keepdims=True)
    shape = np.hstack(firsts).max(axis=1) + 1
    shape[-1] = max((first[-1] + side.lengths).max() for first, side in zip(firsts, sides, strict=True))
    masks = np.zeros((len(sides), *(shape - corner[:, 0])), bool)
    for mask, first, side in zip(masks, firsts, sides, strict=True):
        starts = np.asarray(np.ravel_multi_index(tuple(first - corner), mask.shape))
        edges = np.concatenate([[0], np.column_stack([starts, starts + side.lengths]).ravel(), [mask.size]])
        mask[...] = np.repeat(np.arange(edges.size - 1) % 2 == 1, np.diff(edges)).reshape(mask.shape)
    return list(masks)


def ranks(values: Integers) -> tuple[Integers, Integers]:
    """The distinct values in order, and the position of each value among them.

    >>> [each.tolist() for each in ranks(np.array([7, 0, 7, 3]))]
    [[0, 3, 7], [2, 0, 2, 1]]
    """
    if values.max(initial=0) < _LONGEST_TABLE:
        present = np.flatnonzero(np.bincount(values) > 0)
        table = np.empty(values.max(initial=0) + 1, np.int64)
        table[present] = np.arange(present.size)
        return present, table[values]
    ordered = np.sort(values)
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return distinct, np.searchsorted(distinct, values)


def totals(groups: Integers, amounts: Integers, size: int = 0) -> Integers:
    """The sum in each group. Counts of pixels stay far below 2^53, so floats hold them exactly."""
    return np.bincount(groups, amounts, size).astype(np.int64)


def members(groups: Integers, size: int) -> list[Integers]:
    """The positions in each group, in order."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups, minlength=size)))[:size]
