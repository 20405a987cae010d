"""How much a result overlaps an object: by mask, by boundary or by box."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.instance.masks import Masks, band
from segcert.optimized.instance.tables import Pairs, equal_keys, unrolled

# Bounds the memory of an image with thousands of objects and results of one category.
_PAIRS_AT_ONCE = 2**19


@dataclass
class Overlap(ABC):
    crowd: NDArray[np.bool_]
    least: float
    """An overlap below this matches at no threshold, so its value is not needed."""

    def pairs(self, result_groups: Integers, object_groups: Integers) -> Pairs:
        """The pairs of one group that reach `least`."""
        starts, counts, order = equal_keys(result_groups, object_groups)
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
        found = []
        for block in np.split(np.arange(len(counts)), cuts):
            ranges, members = unrolled(starts[block], counts[block])
            results, objects = block[ranges], order[members]
            overlap = self._measure(results, objects)
            found.append(Pairs(results, objects, overlap)[overlap >= self.least])
        return Pairs.joined(found)

    @abstractmethod
    def _measure(self, results: Integers, objects: Integers) -> Reals: ...


@dataclass
class BoxOverlap(Overlap):
    found: Reals
    true: Reals

    def _measure(self, results: Integers, objects: Integers) -> Reals:
        ours, theirs = self.found[results], self.true[objects]
        with np.errstate(all="ignore"):  # Absurd boxes overflow, and then match nothing.
            far = np.minimum(ours[:, :2] + ours[:, 2:], theirs[:, :2] + theirs[:, 2:])
            sides = np.maximum(far - np.maximum(ours[:, :2], theirs[:, :2]), 0)
            shared, own, other = sides.prod(axis=1), ours[:, 2:].prod(axis=1), theirs[:, 2:].prod(axis=1)
            return _iou(shared, own, other, self.crowd[objects])


@dataclass
class MaskOverlap(Overlap):
    found: Masks
    true: Masks

    def _measure(self, results: Integers, objects: Integers) -> Reals:
        own, other, crowd = self.found.areas[results], self.true.areas[objects], self.crowd[objects]
        # Most pairs differ so much in area that even one inside the other would not match.
        close = _iou(np.minimum(own, other), own, other, crowd) >= self.least
        shared = np.zeros(len(results), np.int64)
        shared[close] = self.found.shared(results[close], self.true, objects[close])
        return _iou(shared, own, other, crowd)


@dataclass
class BoundaryOverlap(MaskOverlap):
    found_shapes: Integers
    true_shapes: Integers
    dilation_ratio: float

    def _measure(self, results: Integers, objects: Integers) -> Reals:
        overlap = super()._measure(results, objects)
        close = (overlap >= self.least) & ~self.crowd[objects]
        needed, ours = np.unique(results[close], return_inverse=True)
        bands, theirs = self._bands(self.found, self.found_shapes, needed), objects[close]
        shared = bands.shared(ours, self._true_bands, theirs)
        of_bands = _iou(shared, bands.areas[ours], self._true_bands.areas[theirs], self.crowd[theirs])
        overlap[close] = np.minimum(overlap[close], of_bands)
        return overlap

    @cached_property
    def _true_bands(self) -> Masks:
        return self._bands(self.true, self.true_shapes, np.arange(len(self.crowd)))

    def _bands(self, masks: Masks, shapes: Integers, chosen: Integers) -> Masks:
        sizes = zip(chosen.tolist(), shapes[chosen].tolist(), strict=True)
        return Masks.of([band(masks[index], h, w, self.dilation_ratio) for index, (h, w) in sizes])


def _iou(
    shared: Integers | Reals, own: Integers | Reals, other: Integers | Reals, crowd: NDArray[np.bool_]
) -> Reals:
    """Against a crowd, the share of the result that it covers."""
    union = np.where(crowd, own, own + other - shared)
    return np.divide(shared, union, out=np.zeros(len(union)), where=shared > 0)
