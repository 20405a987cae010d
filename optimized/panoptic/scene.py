"""One image's true and predicted segments, checked against their pixels."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.coco_lists import Id, some, unknown_ids
from segcert.optimized.formats.coco_panoptic import SegmentMap
from segcert.optimized.formats.limits import shape_text
from segcert.optimized.panoptic.pixels import Shared, ids_of, shared_pixels
from segcert.reference.errors import InputError

VOID = 0


@dataclass
class CountedSegment:
    category: int | None
    """A position in the list of categories; None for one that is left out."""
    crowd: bool
    pixels: int
    stated: float
    """The `area` field, or the pixels if there is none."""


@dataclass
class Side:
    given: SegmentMap
    regions: dict[int, CountedSegment]
    """By id, in the order in which they are listed."""
    merged_into: dict[int, int] = field(default_factory=dict)

    def ids(self) -> NDArray[np.int64]:
        pixels = self.given.pixels
        ids = ids_of(pixels) if pixels.ndim == 3 else pixels.astype(np.int64)
        for part, whole in self.merged_into.items():
            ids[ids == part] = whole
        return ids

    def merge(self, stuff: frozenset[int]) -> None:
        """Make one segment of each stuff category, with the id and the place of its first part."""
        first: dict[int, int] = {}
        for key, region in list(self.regions.items()):
            if region.category in stuff and not region.crowd:
                whole = first.setdefault(region.category, key)
                if whole != key:
                    self.merged_into[key] = whole
                    self.regions[whole].pixels += region.pixels
                    self.regions[whole].stated += self.regions.pop(key).stated


@dataclass
class PanopticScene:
    truth: Side
    pred: Side
    shared: Shared


def scene_of(
    truth: SegmentMap, pred: SegmentMap, categories: Mapping[Id, int], stuff: frozenset[int]
) -> PanopticScene:
    """`stuff` holds the positions of the categories whose segments are to be merged."""
    if truth.pixels.shape != pred.pixels.shape:
        raise InputError(
            f"{pred.painted_in} is {shape_text(pred.pixels.shape[:2])} pixels, but {truth.painted_in} is "
            f"{shape_text(truth.pixels.shape[:2])}. Write the prediction at the size of the truth."
        )
    shared = shared_pixels(truth.pixels, pred.pixels)
    true_areas, found_areas = margins(shared)
    true = Side(truth, _regions(truth, true_areas, categories, has_crowds=True))
    found = Side(pred, _regions(pred, found_areas, categories, has_crowds=False))
    if not stuff:
        return PanopticScene(true, found, shared)
    true.merge(stuff)
    found.merge(stuff)
    merged: Shared = Counter()
    for (ours, theirs), pixels in shared.items():
        merged[true.merged_into.get(ours, ours), found.merged_into.get(theirs, theirs)] += pixels
    return PanopticScene(true, found, merged)


def margins(shared: Shared) -> tuple[dict[int, int], dict[int, int]]:
    """The pixels of each true id, and of each predicted id."""
    true: dict[int, int] = {}
    found: dict[int, int] = {}
    for (ours, theirs), pixels in shared.items():
        true[ours] = true.get(ours, 0) + pixels
        found[theirs] = found.get(theirs, 0) + pixels
    return true, found


def _regions(
    given: SegmentMap, areas: dict[int, int], categories: Mapping[Id, int], *, has_crowds: bool
) -> dict[int, CountedSegment]:
    _check_ids(given, areas)
    regions = {}
    for segment in given.segments:
        if segment.category_id not in categories and not given.skip_unknown_categories:
            used = [each.category_id for each in given.segments]
            raise InputError(f"{unknown_ids(used, categories, 'category', given.listed_in)} Correct the ids.")
        pixels = areas[segment.id]
        stated = segment.area if segment.area is not None and math.isfinite(segment.area) else pixels
        crowd = has_crowds and segment.iscrowd == 1
        regions[segment.id] = CountedSegment(categories.get(segment.category_id), crowd, pixels, stated)
    return regions


def _check_ids(given: SegmentMap, painted: Mapping[int, Any]) -> None:
    listed = Counter(segment.id for segment in given.segments)
    if VOID in listed:
        raise InputError(f"{given.listed_in} lists segment 0, which means void. Number segments from 1.")
    if repeated := [key for key, count in listed.items() if count > 1]:
        raise InputError(f"{given.listed_in} lists {some('segment', repeated)} twice. List each one once.")
    if unlisted := [key for key in painted if key != VOID and key not in listed]:
        spelling = " An id is R + 256 G + 65536 B, so resizing or another channel order changes it."
        raise InputError(
            f"{given.painted_in} holds {some('segment', unlisted)}, which {given.listed_in} does not list. "
            f"List every painted id, or paint those pixels 0 (void).{spelling * (given.pixels.ndim == 3)}"
        )
    if unpainted := [key for key in listed if key not in painted]:
        raise InputError(
            f"{given.listed_in} lists {some('segment', unpainted)}, which {given.painted_in} does not hold. "
            "List only the segments that have pixels."
        )
