"""COCO average precision and recall, by mask, box or boundary overlap. See docs/metrics-instance.md.

Overlaps, thresholds and the recall grid are doubles, because their rounding decides the official figures.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, groupby, pairwise, zip_longest
from statistics import fmean
from typing import TypeAlias, cast

import numpy as np

from segcert.reference.annotations import Annotations, Detection, Id, Object, Record, Region, read
from segcert.reference.bands import Mask, band, band_width
from segcert.reference.errors import InputError
from segcert.reference.masks import Box, Runs
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result, Value

__all__ = ["evaluate"]

RECALL_GRID = tuple(step * 0.01 for step in range(101))
"""Ten of these lie just above their decimal, so a recall of 7/10 does not reach point 70."""
LARGEST_AREA = 1e10
HIGHEST_THRESHOLD = 1 - 1e-10
_STANDARD = InstanceProtocol()

AreaRange: TypeAlias = tuple[float, float]
Outcome: TypeAlias = bool | None
"""True for a true positive, False for a false positive, None for a detection that is dropped."""


def mask_overlap(detected: Mask, true: Mask, crowd: bool) -> float:
    """IoU, or the share of the detection that lies in a crowd. Masks that do not meet give 0, even if empty.

    >>> detected, true = np.array([[1, 1, 0, 0], [0, 1, 1, 1]], bool)
    >>> mask_overlap(detected, true, crowd=False), mask_overlap(detected, true, crowd=True)
    (0.25, 0.5)
    """
    shared = int(np.count_nonzero(detected & true))
    return shared / int(np.count_nonzero(detected if crowd else detected | true)) if shared else 0.0


def box_overlap(detected: Box, true: Box, crowd: bool) -> float:
    """The same for boxes, which are continuous: no pixel is added to a side.

    >>> box_overlap((0, 0, 2, 2), (1, 0, 3, 2), crowd=False)
    0.25
    """
    (x, y, width, height), (true_x, true_y, true_width, true_height) = detected, true
    across = min(x + width, true_x + true_width) - max(x, true_x)
    down = min(y + height, true_y + true_height) - max(y, true_y)
    if across <= 0 or down <= 0:
        return 0.0
    shared = across * down
    return shared / (width * height if crowd else width * height + true_width * true_height - shared)


@lru_cache(maxsize=4096)
def overlap(detected: Runs | Box, true: Runs | Box, crowd: bool, dilation_ratio: float | None) -> float:
    """Given a ratio, the smaller of the masks' IoU and their bands'. A crowd has no band."""
    if not isinstance(detected, Runs) or not isinstance(true, Runs):
        return box_overlap(cast(Box, detected), cast(Box, true), crowd)
    masks = detected.pixels(), true.pixels()
    whole = mask_overlap(*masks, crowd)
    if dilation_ratio is None or crowd or not whole:
        return whole
    width = band_width(masks[0].shape, dilation_ratio)
    return min(whole, mask_overlap(band(masks[0], width), band(masks[1], width), crowd=False))


def within(region: Region, areas: AreaRange) -> bool:
    """Both ends belong to a range, so an area on a limit is in two."""
    return areas[0] <= region.area <= areas[1]


@dataclass(frozen=True)
class Scene:
    """One category in one image: its objects, its detections by rank, and the overlap of each pair."""

    objects: list[Object]
    detections: list[Detection]
    overlaps: list[list[float]]

    def counted(self, areas: AreaRange) -> list[bool]:
        """Which objects must be found. The others are ignored."""
        return [not each.crowd and within(each, areas) for each in self.objects]

    def matches(self, counted: Sequence[bool], threshold: float) -> Iterator[int | None]:
        """The object that each detection takes, in order of rank. Only a crowd can be taken twice.

        A counted object is preferred to an ignored one, then the greater overlap, then the later in the file.
        """
        free = set(range(len(self.objects)))
        for row in self.overlaps:
            choices = [(counted[index], row[index], index) for index in free if row[index] >= threshold]
            taken = max(choices)[-1] if choices else None
            if taken is not None and not self.objects[taken].crowd:
                free.remove(taken)
            yield taken

    def outcomes(self, areas: AreaRange, threshold: float, *, loses_id_zero: bool) -> Iterator[Outcome]:
        counted = self.counted(areas)
        for detection, taken in zip(self.detections, self.matches(counted, threshold), strict=True):
            if taken is not None and not counted[taken]:
                yield None
            elif taken is not None and not (loses_id_zero and self.objects[taken].id == 0):
                yield True
            else:
                yield False if within(detection, areas) else None


def scenes_by_category(annotations: Annotations, protocol: InstanceProtocol) -> list[list[Scene]]:
    """The cap applies to each image and category. Sorting is stable, so tied scores keep their file order."""
    objects: defaultdict[tuple[Id, Id], list[Object]] = defaultdict(list)
    detections: defaultdict[tuple[Id, Id], list[Detection]] = defaultdict(list)
    for true in annotations.objects:
        objects[true.image, true.category].append(true)
    for detection in sorted(annotations.detections, key=lambda each: -each.score):
        detections[detection.image, detection.category].append(detection)

    ratio = protocol.dilation_ratio if protocol.overlap == "boundary" else None

    def scene(key: tuple[Id, Id]) -> Scene:
        kept = detections[key][: max(protocol.max_detections)]
        rows = [[overlap(one.shape, true.shape, true.crowd, ratio) for true in objects[key]] for one in kept]
        return Scene(objects[key], kept, rows)

    present = objects.keys() | detections.keys()
    return [
        [scene((image, category)) for image in annotations.images if (image, category) in present]
        for category in annotations.categories
    ]


def average_precision(hits: Sequence[bool], objects: int, grid: Sequence[float] = RECALL_GRID) -> float:
    """The mean over the recall grid of the best precision at that recall or beyond, or 0 if none.

    Precision peaks at hits, so only they are visited. The 2^-52 is COCO's guard against dividing by zero.

    >>> round(average_precision([False, True, True], objects=2), 4)
    0.6667
    """
    ranks = [rank for rank, hit in enumerate(hits, 1) if hit]
    precisions = [found / (rank + 2**-52) for found, rank in enumerate(ranks, 1)]
    envelope = list(accumulate(reversed(precisions), max))[::-1]
    terms, covered = [], 0
    for found, precision in enumerate(envelope, 1):
        reached = bisect_right(grid, found / objects)
        terms.append(precision * (reached - covered))
        covered = reached
    return math.fsum(terms) / len(grid)


@dataclass(frozen=True)
class Curve:
    """One category in one range of areas, at one or more thresholds that give the same matches."""

    thresholds: list[float]
    objects: int
    ranked: list[tuple[int, bool]]
    """The detections of all images by falling score: rank within the image, and whether it is a hit."""

    def hits(self, cap: int) -> list[bool]:
        return [hit for rank, hit in self.ranked if rank < cap]

    def matches(self, cap: int) -> int:
        """True positives, summed over the thresholds."""
        return sum(self.hits(cap)) * len(self.thresholds)


def curves(scenes: Sequence[Scene], areas: AreaRange, protocol: InstanceProtocol) -> list[Curve]:
    """A category's curves; none if it has no counted object, whatever was detected."""
    objects = sum(sum(scene.counted(areas)) for scene in scenes)
    if not objects:
        return []
    loses_id_zero = "id-zero" in protocol.faults
    overlaps = sorted({each for scene in scenes for row in scene.overlaps for each in row})

    def least_passing(threshold: float) -> float:
        """Thresholds with no overlap between them need to be matched only once."""
        return (*overlaps, math.inf)[bisect_left(overlaps, min(threshold, HIGHEST_THRESHOLD))]

    found = []
    for least, thresholds in groupby(protocol.iou_thresholds, least_passing):
        points = [
            (scene.detections[rank].score, rank, outcome)
            for scene in scenes
            for rank, outcome in enumerate(scene.outcomes(areas, least, loses_id_zero=loses_id_zero))
            if outcome is not None
        ]
        points.sort(key=lambda point: -point[0])
        found.append(Curve(list(thresholds), objects, [(rank, hit) for _, rank, hit in points]))
    return found


def mean_precision(chosen: Sequence[Curve], cap: int | None, grid: Sequence[float]) -> Value:
    if not chosen or cap is None:
        return None
    values = [average_precision(curve.hits(cap), curve.objects, grid) for curve in chosen]
    return fmean(values, weights=[len(curve.thresholds) for curve in chosen])


def mean_recall(chosen: Sequence[Curve], cap: int | None) -> Value:
    if not chosen or cap is None:
        return None
    # Over a common denominator, because adding fractions one by one is slow.
    common = math.lcm(*(curve.objects for curve in chosen))
    total = sum(curve.matches(cap) * (common // curve.objects) for curve in chosen)
    return Fraction(total, common * sum(len(curve.thresholds) for curve in chosen))


def summary_caps(protocol: InstanceProtocol) -> tuple[int | None, int]:
    """The cap of the headline AP, and that of the figures by threshold and by size."""
    caps = protocol.max_detections
    if "headline-cap-100" not in protocol.faults:
        return caps[-1], caps[-1]
    if len(caps) < 3:
        raise InputError("pycocotools' summary needs three caps. Give three, or use the protocol standard.")
    return (100 if 100 in caps else None), caps[2]


def evaluate(
    truth: Record,
    pred: Sequence[Record],
    *,
    protocol: InstanceProtocol = _STANDARD,
    recall_grid: Sequence[float] = RECALL_GRID,
) -> Result:
    """COCO's twelve numbers and the AP of each category, for a data set and a results list."""
    headline_cap, cap = summary_caps(protocol)
    largest_cap = max(protocol.max_detections)
    scenes = scenes_by_category(read(truth, pred, protocol), protocol)
    by_category = [curves(each, (0, LARGEST_AREA), protocol) for each in scenes]
    overall = [curve for each in by_category for curve in each]

    metrics = {"ap": mean_precision(overall, headline_cap, recall_grid)}
    for key, threshold in (("ap50", 0.5), ("ap75", 0.75)):
        at_threshold = [
            replace(each, thresholds=[threshold]) for each in overall if threshold in each.thresholds
        ]
        metrics[key] = mean_precision(at_threshold, cap, recall_grid)
    first_caps = zip_longest(("ar1", "ar10", "ar100"), protocol.max_detections[:3])
    recalls = {key: mean_recall(overall, each) for key, each in first_caps}
    limits = (0, *protocol.area_limits, LARGEST_AREA)
    for size, areas in zip(("small", "medium", "large"), pairwise(limits), strict=True):
        sized = [curve for each in scenes for curve in curves(each, areas, protocol)]
        metrics[f"ap_{size}"] = mean_precision(sized, cap, recall_grid)
        recalls[f"ar_{size}"] = mean_recall(sized, cap)

    counts = {
        "objects": [each[0].objects if each else 0 for each in by_category],
        "detections": [sum(len(scene.detections) for scene in each) for each in scenes],
        "matches": [sum(curve.matches(largest_cap) for curve in each) for each in by_category],
    }
    per_class = [mean_precision(each, largest_cap, recall_grid) for each in by_category]
    return Result(metrics | recalls, {"ap": per_class}, counts)
