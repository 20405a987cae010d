"""Match results to objects and trace the precision-recall curves, in one pass down the scores.

The order that pools all images (falling score, image id, place in the file) is also the order of rank
within each image, so one sort serves both.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.instance.masks import Integers
from segcert.optimized.instance.tables import Detections, Objects, Pairs
from segcert.optimized.jit import kernel
from segcert.optimized.readers.coco import UNLISTED
from segcert.reference.protocols import InstanceProtocol

Reals: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

SIZES = ("all", "small", "medium", "large")
# Products of doubles, as in COCO: ten of them lie just above the hundredth that they stand for.
RECALLS = np.arange(101) * 0.01
_LARGEST_AREA = 1e10
_EPSILON = 2.0**-52


@dataclass(frozen=True)
class Ranking:
    order: Integers
    """The detections, best first."""
    rank: Integers
    """By detection, how many of its image and category come before it."""

    @classmethod
    def by_score(cls, detections: Detections) -> Self:
        by_image = np.argsort(detections.image, kind="stable")
        level = np.unique(-detections.score[by_image], return_inverse=True)[1]
        # Two unstable sorts are vectorised, and together far quicker than one stable sort.
        places = np.sort(level << 32 | np.arange(len(level))) & (2**32 - 1)
        return cls._of(by_image[places], detections)

    def with_ties_reversed(self, detections: Detections) -> Self:
        """As if the file listed each image's results the other way round."""
        score, image = detections.score[self.order], detections.image[self.order]
        cuts = np.flatnonzero((score[1:] != score[:-1]) | (image[1:] != image[:-1])) + 1
        starts, stops = np.append(0, cuts), np.append(cuts, len(score))
        mirrored = np.repeat(starts + stops - 1, stops - starts) - np.arange(len(score))
        return self._of(self.order[mirrored], detections)

    @classmethod
    def _of(cls, order: Integers, detections: Detections) -> Self:
        rank = np.empty_like(order)
        _count_off(order, detections.group, np.zeros_like(order), rank)
        return cls(order, rank)


@dataclass(frozen=True)
class Curves:
    """The outcome under one cap. The axes are class, size, threshold and recall, as far as each array goes."""

    counted: Integers
    matches: Integers
    precision: Reals
    """The best precision at each recall or beyond."""
    hits: Integers
    """By detection, at how many thresholds it is a true positive among objects of all sizes."""


class _Found(NamedTuple):
    """The detections under the cap, best first."""

    category: Integers
    sized: Flags
    first_pair: Integers
    pair_stop: Integers


class _Truth(NamedTuple):
    ignored: Flags
    crowd: Flags
    unscored: Flags


def thresholds_of(protocol: InstanceProtocol) -> Reals:
    return np.minimum(protocol.iou_thresholds, 1 - 1e-10)


def in_sizes(areas: Reals, protocol: InstanceProtocol) -> Flags:
    """By area and size, whether it lies in the range. Each range includes both its ends."""
    small, large = protocol.area_limits
    ranges = ((0, _LARGEST_AREA), (0, small), (small, large), (large, _LARGEST_AREA))
    return np.stack([(low <= areas) & (areas <= high) for low, high in ranges], axis=1)


def counted_in(objects: Objects, protocol: InstanceProtocol) -> Flags:
    """By object and size, whether it is there to be found."""
    return in_sizes(objects.area, protocol) & (~objects.crowd & (objects.category != UNLISTED))[:, None]


@dataclass(frozen=True)
class Contest:
    """Objects, detections and their pairs, with a protocol's faults already applied."""

    classes: int
    objects: Objects
    unscored: Flags
    """The objects that a match uses up without earning anything."""
    detections: Detections
    pairs: Pairs
    protocol: InstanceProtocol

    def curves(self, ranking: Ranking, cap: int) -> Curves:
        counts, thresholds = counted_in(self.objects, self.protocol), thresholds_of(self.protocol)
        by_size = [np.bincount(self.objects.category[flags], minlength=self.classes) for flags in counts.T]
        counted = np.stack(by_size, axis=1)
        kept = ranking.order[ranking.rank[ranking.order] < cap]
        matches = np.zeros((*counted.shape, len(thresholds)), np.int64)
        precision, hits = np.zeros((*matches.shape, len(RECALLS))), np.zeros(len(kept), np.int64)
        truth = _Truth(~counts, self.objects.crowd, self.unscored)
        target, overlap = self.pairs.target, self.pairs.overlap
        _trace(self._found(kept), truth, target, overlap, thresholds, counted, matches, precision, hits)
        by_detection = np.zeros_like(ranking.order)
        by_detection[kept] = hits
        envelope = np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]
        return Curves(counted, matches, envelope, by_detection)

    def _found(self, kept: Integers) -> _Found:
        found = self.detections
        areas = found.box_area if self.protocol.result_area == "box" else found.area
        stops = np.append(0, np.cumsum(np.bincount(self.pairs.detection, minlength=len(areas))))
        return _Found(
            found.category[kept], in_sizes(areas[kept], self.protocol), stops[kept], stops[1:][kept]
        )


@kernel
def _count_off(order: Integers, group: Integers, seen: Integers, rank: Integers) -> None:
    for detection in order:
        rank[detection] = seen[group[detection]]
        seen[group[detection]] += 1


@kernel
def _trace(
    found: _Found,
    truth: _Truth,
    target: Integers,
    overlap: Reals,
    thresholds: Reals,
    counted: Integers,
    matches: Integers,
    precision: Reals,
    hits: Integers,
) -> None:
    """Precision only rises at a match, so it is noted there, at the last recall that the match reaches."""
    taken = np.zeros((len(truth.crowd), len(SIZES), len(thresholds)), np.bool_)
    # The false positives are the detections of a size less those that matched something, so that the
    # many detections without a pair cost nothing for each threshold.
    seen, excused = np.zeros_like(counted), np.zeros_like(matches)
    for detection, category in enumerate(found.category):
        first, stop = found.first_pair[detection], found.pair_stop[detection]
        for size in range(len(SIZES)):
            sized = found.sized[detection, size]
            seen[category, size] += sized
            for level in range(len(thresholds) if first < stop else 0):
                chosen = _choice(
                    first, stop, target, overlap, thresholds[level], truth.ignored, taken, size, level
                )
                if chosen < 0:
                    continue
                counts = not truth.ignored[chosen, size]
                cell = category, size, level
                taken[chosen, size, level] = not truth.crowd[chosen]
                if counts and truth.unscored[chosen]:
                    continue
                excused[cell] += sized
                if counts:
                    matches[cell] += 1
                    hits[detection] += size == 0
                    ranked = matches[cell] + seen[category, size] - excused[cell]
                    point = (*cell, _last_point(matches[cell] / counted[category, size]))
                    precision[point] = max(precision[point], matches[cell] / (ranked + _EPSILON))


@kernel
def _choice(
    first: int,
    stop: int,
    target: Integers,
    overlap: Reals,
    least: float,
    ignored: Flags,
    taken: Flags,
    size: int,
    level: int,
) -> int:
    """The free object that a detection takes, or -1: a counted one first, then the closest, then the later."""
    chosen, best, best_counts = -1, least, False
    for pair in range(first, stop):
        other = target[pair]
        if overlap[pair] >= least and not taken[other, size, level]:
            counts = not ignored[other, size]
            if counts > best_counts or (counts == best_counts and overlap[pair] >= best):
                chosen, best, best_counts = other, overlap[pair], counts
    return chosen


@kernel
def _last_point(recall: float) -> int:
    nearest = int(recall * 100 + 0.5)
    return nearest if RECALLS[nearest] <= recall else nearest - 1
