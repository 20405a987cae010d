"""Rank the results, match them to objects, and trace the precision-recall curves.

The order that pools all images (falling score, image id, place in the file) is also the order of rank
within each image, so one sort serves both.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.formats.coco import UNLISTED
from segcert.optimized.instance.tables import Detections, Objects, Pairs, unrolled
from segcert.optimized.jit import kernel
from segcert.reference.protocols import InstanceProtocol

Flags: TypeAlias = NDArray[np.bool_]

SIZES = ("all", "small", "medium", "large")
# Products of doubles, as in COCO: ten of them lie just above the hundredth that they stand for.
RECALLS = np.arange(101) * 0.01
_LARGEST_AREA = 1e10
_EPSILON = 2.0**-52
_UNMATCHED, _HIT, _DROPPED = 0, 1, 2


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
        rank[order] = _earlier(detections.group[order], np.ones(len(order), bool), len(order))
        return cls(order, rank)


@dataclass(frozen=True)
class Curves:
    """The outcome under one cap. The axes, as far as each array goes: size, class, threshold, recall."""

    counted: Integers
    matches: Integers
    precision: Reals
    """The best precision at each recall or beyond."""
    hits: Integers
    """By detection, at how many thresholds it is a true positive among objects of all sizes."""


def thresholds_of(protocol: InstanceProtocol) -> Reals:
    return np.minimum(protocol.iou_thresholds, 1 - 1e-10)


def in_sizes(areas: Reals, protocol: InstanceProtocol) -> Flags:
    """By size and area, whether it lies in the range. Each range includes both its ends."""
    small, large = protocol.area_limits
    ranges = ((0, _LARGEST_AREA), (0, small), (small, large), (large, _LARGEST_AREA))
    return np.stack([(low <= areas) & (areas <= high) for low, high in ranges])


def counted_in(objects: Objects, protocol: InstanceProtocol) -> Flags:
    """By size and object, whether it is there to be found."""
    listed: Flags = objects.category != UNLISTED
    return in_sizes(objects.area, protocol) & listed & ~objects.crowd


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
        found, thresholds = self.detections, thresholds_of(self.protocol)
        kept = ranking.order[(ranking.rank < cap)[ranking.order]]
        areas = found.box_area if self.protocol.result_area == "box" else found.area
        category, sized = found.category[kept], in_sizes(areas[kept], self.protocol)
        # Most detections have no pair. They only lower the precision, for which it is enough to count them.
        paired, stops, pairs = self._pairs_of(kept)
        counts = counted_in(self.objects, self.protocol)
        counted = np.stack([np.bincount(self.objects.category[each], None, self.classes) for each in counts])
        matches = np.zeros((*counted.shape, len(thresholds)), np.int64)
        precision = np.zeros((*matches.shape, len(RECALLS)))
        outcomes = np.zeros((len(SIZES), len(thresholds), len(paired)), np.int8)
        for size, outcome in enumerate(outcomes):
            rewards = np.where(counts[size], np.where(self.unscored, _UNMATCHED, _HIT), _DROPPED)
            _match(stops, pairs.target, pairs.overlap, thresholds, rewards, self.objects.crowd, outcome)
            before = _earlier(category, sized[size], self.classes)[paired]
            own = category[paired], sized[size, paired]
            _trace(outcome, *own, before, counted[size], matches[size], precision[size])
        hits = np.zeros_like(ranking.order)
        hits[kept[paired]] = (outcomes[0] == _HIT).sum(axis=0)
        envelope = np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]
        return Curves(counted, matches, envelope, hits)

    def _pairs_of(self, kept: Integers) -> tuple[Integers, Integers, Pairs]:
        """The places among `kept` of those that have pairs, where each one's pairs stop, and those pairs."""
        counts = np.bincount(self.pairs.detection, minlength=len(self.detections.score))
        paired = np.flatnonzero((counts > 0)[kept])
        starts, counts = np.cumsum(counts)[kept[paired]], counts[kept[paired]]
        return paired, np.cumsum(counts), self.pairs[unrolled(starts - counts, counts)[1]]


def _earlier(keys: Integers, flags: Flags, distinct: int) -> Integers:
    """For each item, how many of the flagged items before it have its key."""
    earlier = np.empty_like(keys)
    _count_off(keys, flags, np.zeros(distinct, np.int64), earlier)
    return earlier


@kernel
def _count_off(keys: Integers, flags: Flags, seen: Integers, earlier: Integers) -> None:
    for item in range(len(keys)):
        earlier[item] = seen[keys[item]]
        seen[keys[item]] += flags[item]


@kernel
def _match(
    stops: Integers,
    target: Integers,
    overlap: Reals,
    thresholds: Reals,
    rewards: Integers,
    crowd: Flags,
    outcomes: NDArray[np.int8],
) -> None:
    """Each detection in turn takes a free object: a counted one first, then the closest, then the later."""
    for level in range(len(thresholds)):
        taken, start = np.zeros(len(crowd), np.bool_), 0
        for detection in range(len(stops)):
            chosen, best, best_counts = -1, thresholds[level], False
            for pair in range(start, stops[detection]):
                if overlap[pair] >= thresholds[level] and not taken[target[pair]]:
                    counts = rewards[target[pair]] != _DROPPED
                    if counts > best_counts or (counts == best_counts and overlap[pair] >= best):
                        chosen, best, best_counts = target[pair], overlap[pair], counts
            if chosen >= 0:
                taken[chosen] = not crowd[chosen]
                outcomes[level, detection] = rewards[chosen]
            start = stops[detection]


@kernel
def _trace(
    outcomes: NDArray[np.int8],
    categories: Integers,
    sized: Flags,
    sized_before: Integers,
    counted: Integers,
    matches: Integers,
    precision: Reals,
) -> None:
    """Precision only rises at a hit, so it is noted there, at the last recall that the hit reaches."""
    for level in range(len(outcomes)):
        matched_before = np.zeros(len(counted), np.int64)
        for detection in range(len(categories)):
            outcome, category = outcomes[level, detection], categories[detection]
            if outcome == _HIT:
                matches[category, level] += 1
                hits, misses = matches[category, level], sized_before[detection] - matched_before[category]
                point = category, level, _last_point(hits / counted[category])
                precision[point] = max(precision[point], hits / (hits + misses + _EPSILON))
            if outcome != _UNMATCHED:
                matched_before[category] += sized[detection]


@kernel
def _last_point(recall: float) -> int:
    nearest = int(recall * 100 + 0.5)
    return nearest if RECALLS[nearest] <= recall else nearest - 1
