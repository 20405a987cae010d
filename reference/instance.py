"""COCO average precision and recall, by mask, box or boundary overlap. See docs/metrics-instance.md.

Overlaps, thresholds and the recall grid are doubles, because their rounding decides the official figures.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise, zip_longest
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


def overlap(detection: Region, true: Object, protocol: InstanceProtocol) -> float:
    """Boundary overlap is the smaller of the masks' IoU and their bands'. A crowd has no band."""
    if protocol.overlap == "box":
        return box_overlap(cast(Box, detection.shape), cast(Box, true.shape), true.crowd)
    masks = cast(Runs, detection.shape).pixels(), cast(Runs, true.shape).pixels()
    whole = mask_overlap(*masks, true.crowd)
    if protocol.overlap == "mask" or true.crowd or not whole:
        return whole
    width = band_width(masks[0].shape, protocol.dilation_ratio)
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

    def scene(key: tuple[Id, Id]) -> Scene:
        kept = detections[key][: max(protocol.max_detections)]
        return Scene(
            objects[key], kept, [[overlap(one, true, protocol) for true in objects[key]] for one in kept]
        )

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
    """One category at one threshold, in one range of areas."""

    threshold: float
    objects: int
    ranked: list[tuple[int, bool]]
    """The detections of all images by falling score: rank within the image, and whether it is a hit."""

    def hits(self, cap: int) -> list[bool]:
        return [hit for rank, hit in self.ranked if rank < cap]


def curves(scenes: Sequence[Scene], areas: AreaRange, protocol: InstanceProtocol) -> list[Curve]:
    """A category's curve at each threshold; none if it has no counted object, whatever was detected."""
    objects = sum(sum(scene.counted(areas)) for scene in scenes)
    loses_id_zero = "id-zero" in protocol.faults

    def curve(threshold: float) -> Curve:
        least = min(threshold, HIGHEST_THRESHOLD)
        points = [
            (scene.detections[rank].score, rank, outcome)
            for scene in scenes
            for rank, outcome in enumerate(scene.outcomes(areas, least, loses_id_zero=loses_id_zero))
            if outcome is not None
        ]
        points.sort(key=lambda point: -point[0])
        return Curve(threshold, objects, [(rank, hit) for _, rank, hit in points])

    return [curve(threshold) for threshold in protocol.iou_thresholds] if objects else []


def mean_precision(chosen: Sequence[Curve], cap: int | None, grid: Sequence[float]) -> Value:
    if not chosen or cap is None:
        return None
    return fmean(average_precision(curve.hits(cap), curve.objects, grid) for curve in chosen)


def mean_recall(chosen: Sequence[Curve], cap: int | None) -> Value:
    if not chosen or cap is None:
        return None
    # Over a common denominator, because adding fractions one by one is slow.
    common = math.lcm(*(curve.objects for curve in chosen))
    found = sum(sum(curve.hits(cap)) * (common // curve.objects) for curve in chosen)
    return Fraction(found, common * len(chosen))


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
        at_threshold = [curve for curve in overall if curve.threshold == threshold]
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
        "matches": [sum(sum(curve.hits(largest_cap)) for curve in each) for each in by_category],
    }
    per_class = [mean_precision(each, largest_cap, recall_grid) for each in by_category]
    return Result(metrics | recalls, {"ap": per_class}, counts)
