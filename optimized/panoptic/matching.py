"""Match the segments of one image, and count what is left over."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

import msgspec
import numpy as np

from segcert.optimized.panoptic.pixels import interior, shared_pixels
from segcert.optimized.panoptic.scene import VOID, CountedSegment, PanopticScene, Side, margins
from segcert.reference.protocols import PanopticProtocol

THRESHOLD = 0.5
NEAR = 0.45

Match: TypeAlias = tuple[int, int, int, float]
"""Category position, true id, predicted id and IoU."""


class CategoryTally(msgspec.Struct, gc=False, array_like=True):
    category: int
    tp: int = 0
    fp: int = 0
    fn: int = 0
    iou: float = 0.0
    """Summed over the matches."""


def match(
    scene: PanopticScene, protocol: PanopticProtocol, filler: int | None
) -> tuple[list[CategoryTally], list[Match]]:
    """The counts of each category in the image, and the pairs that fall just short of a match.

    `filler` is one above the last category id, for the fault filler-collision.
    """
    pairs = list(_pairs(scene, protocol, filler))
    matches = [pair for pair in pairs if pair[3] > THRESHOLD]
    ious = defaultdict(list)
    for category, _, _, iou in matches:
        ious[category].append(iou)
    tallies = {
        category: CategoryTally(category, len(each), iou=math.fsum(each)) for category, each in ious.items()
    }
    for category in _missed(scene, {pair[1] for pair in matches}, protocol):
        tallies.setdefault(category, CategoryTally(category)).fn += 1
    for category in _invented(scene, {pair[2] for pair in matches}, protocol):
        tallies.setdefault(category, CategoryTally(category)).fp += 1
    return [tallies[key] for key in sorted(tallies)], [each for each in pairs if NEAR < each[3] <= THRESHOLD]


def _pairs(scene: PanopticScene, protocol: PanopticProtocol, filler: int | None) -> Iterator[Match]:
    shared, forgiven = scene.shared, protocol.predicted_void == "forgiven"
    by_boundary = _boundary_iou(scene, protocol, filler) if protocol.overlap == "boundary" else None
    for (ours, theirs), pixels in shared.items():
        if ours == VOID or theirs == VOID:
            continue
        true, found = scene.truth.regions[ours], scene.pred.regions[theirs]
        if true.category is None or true.category != found.category or true.crowd:
            continue
        excused = shared[VOID, theirs] + forgiven * shared[ours, VOID]
        iou = _ratio(pixels, found.pixels + _area(true, protocol) - pixels - excused)
        yield (
            true.category,
            int(ours),
            int(theirs),
            min(iou, by_boundary(ours, theirs)) if by_boundary else iou,
        )


def _area(true: CountedSegment, protocol: PanopticProtocol) -> float:
    return true.stated if "area-field" in protocol.faults else true.pixels


def _missed(scene: PanopticScene, matched: set[int], protocol: PanopticProtocol) -> Iterator[int]:
    for key, true in scene.truth.regions.items():
        forgiven = protocol.predicted_void == "forgiven" and 2 * scene.shared[key, VOID] > _area(
            true, protocol
        )
        if true.category is not None and not (key in matched or true.crowd or forgiven):
            yield true.category


def _invented(scene: PanopticScene, matched: set[int], protocol: PanopticProtocol) -> Iterator[int]:
    crowds = defaultdict(list)
    for key, true in scene.truth.regions.items():
        if true.crowd:
            crowds[true.category].append(key)
    for key, found in scene.pred.regions.items():
        if found.category is not None and key not in matched:
            own = crowds[found.category]
            excusing = [VOID, *(own if protocol.crowds == "all" else own[-1:])]
            if 2 * sum(scene.shared[other, key] for other in excusing) <= found.pixels:
                yield found.category


def _boundary_iou(
    scene: PanopticScene, protocol: PanopticProtocol, filler: int | None
) -> Callable[[int, int], float]:
    """Each segment's interior is painted over with a filler, so that its id is left on its band alone."""
    taken = scene.truth.regions.keys() | scene.pred.regions.keys()
    if "filler-collision" not in protocol.faults or filler not in taken:
        filler = next(key for key in range(1, len(taken) + 2) if key not in taken)
    sides = (scene.truth, scene.pred)
    maps = [side.ids() for side in sides]
    ratio = protocol.dilation_ratio
    shared = shared_pixels(*(np.where(interior(ids, ratio) & (ids != VOID), filler, ids) for ids in maps))
    true_bands, found_bands = margins(shared)
    for side, bands in zip(sides, (true_bands, found_bands), strict=True):
        if filler in side.regions:
            bands[filler] = _collided_band(side, filler, ratio)

    def iou(ours: int, theirs: int) -> float:
        common = shared[ours, theirs]
        return _ratio(common, true_bands[ours] + found_bands[theirs] - common - shared[VOID, theirs])

    return iou


def _collided_band(side: Side, filler: int, ratio: float) -> int:
    """The segment whose id is the filler has taken in the interiors of those listed before it."""
    ids, listed = side.ids(), list(side.regions)
    grown = (ids == filler) | (interior(ids, ratio) & np.isin(ids, listed[: listed.index(filler)]))
    return int(np.count_nonzero(grown & ~interior(grown, ratio)))


def _ratio(shared: int, union: float) -> float:
    """Only a fault can make a union zero or negative."""
    return shared / union if union else math.inf if shared else 0.0
