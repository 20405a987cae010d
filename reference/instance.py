"""COCO average precision and recall, by mask, box or boundary overlap. See docs/metrics-instance.md.

Four steps: gather each category's scenes, match them into curves, reduce a curve to its average precision,
and take the means. Overlaps, thresholds and the recall grid are doubles, because their rounding decides the
official figures. What the official tool does by accident is at the end, apart from the definition.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise, zip_longest
from statistics import fmean
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from segcert.reference.annotations import Annotations, Detection, Id, Object, Record, Region, read
from segcert.reference.averaging import mean
from segcert.reference.bands import Mask, band, band_width
from segcert.reference.errors import InputError
from segcert.reference.masks import Box, Runs
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result, Value

__all__ = ["evaluate"]

RECALL_GRID = tuple(step * 0.01 for step in range(101))
"""Ten of these lie just above their decimal, so a recall of 7/10 does not reach point 70."""
LARGEST_AREA = 1e10
SIZES = ("small", "medium", "large")
FREQUENCIES = {"ap_rare": "r", "ap_common": "c", "ap_frequent": "f"}
_STANDARD = InstanceProtocol()

AreaRange: TypeAlias = tuple[float, float]
Overlap: TypeAlias = Callable[[Runs | Box, Runs | Box, bool, float | None], float]


class CategoryScene(NamedTuple):
    """One category in one image: its objects, its detections by falling score, and each pair's overlap."""

    objects: tuple[Object, ...]
    detections: tuple[Detection, ...]
    overlaps: tuple[tuple[float, ...], ...]


class PrecisionCurve(NamedTuple):
    """One category's precision-recall curve, for one size of object and one threshold."""

    size: str
    threshold: float
    objects: int
    ranked: tuple[tuple[int, bool], ...]
    """The detections of all images by falling score: rank within the image, and whether it is a hit."""

    def hits(self, cap: int) -> tuple[bool, ...]:
        return tuple(hit for rank, hit in self.ranked if rank < cap)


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


def scenes_by_category(
    annotations: Annotations, protocol: InstanceProtocol, overlap: Overlap = overlap
) -> list[tuple[CategoryScene, ...]]:
    """The cap applies to each image and category. Sorting is stable, so tied scores keep their file order."""
    objects: defaultdict[tuple[Id, Id], list[Object]] = defaultdict(list)
    detections: defaultdict[tuple[Id, Id], list[Detection]] = defaultdict(list)
    for true in annotations.objects:
        objects[true.image, true.category].append(true)
    for detection in sorted(annotations.detections, key=lambda each: -each.score):
        detections[detection.image, detection.category].append(detection)
    ratio = protocol.dilation_ratio if protocol.overlap == "boundary" else None

    def scene(place: tuple[Id, Id]) -> CategoryScene:
        true, kept = objects[place], detections[place][: max(protocol.max_detections)]
        rows = (tuple(overlap(one.shape, each.shape, each.crowd, ratio) for each in true) for one in kept)
        return CategoryScene(tuple(true), tuple(kept), tuple(rows))

    present = objects.keys() | detections.keys()
    return [
        tuple(scene((image, category)) for image in annotations.images if (image, category) in present)
        for category in annotations.categories
    ]


def within(region: Region, areas: AreaRange) -> bool:
    """Both ends belong to a range, so an area on a limit is in two."""
    return areas[0] <= region.area <= areas[1]


def counts(true: Object, areas: AreaRange) -> bool:
    """Whether an object must be found. The others are ignored."""
    return not true.crowd and within(true, areas)


def matches(scene: CategoryScene, areas: AreaRange, threshold: float) -> Iterator[Object | None]:
    """The object that each detection takes, in order of score. Only a crowd can be taken twice.

    An object that counts comes before an ignored one, then the greater overlap, then the later in the file.
    """
    free = dict(enumerate(scene.objects))
    for row in scene.overlaps:
        choices = [(counts(true, areas), row[at], at) for at, true in free.items() if row[at] >= threshold]
        if choices:
            *_, best = max(choices)
            yield free[best] if free[best].crowd else free.pop(best)
        else:
            yield None


def outcome(detection: Detection, taken: Object | None, areas: AreaRange) -> bool | None:
    """True for a hit, False for a false positive, and None for a detection that is ignored."""
    if taken:
        return True if counts(taken, areas) else None
    return False if within(detection, areas) else None


def curves(
    scenes: Sequence[CategoryScene],
    thresholds: Sequence[float],
    area_limits: Sequence[float],
    loses_id_zero: bool,
) -> tuple[PrecisionCurve, ...]:
    """A category's curves. It has none for a size at which no object counts, whatever was detected."""
    ranges = {"all": (0, LARGEST_AREA)} | dict(
        zip(SIZES, pairwise((0, *area_limits, LARGEST_AREA)), strict=True)
    )
    found = []
    for size, areas in ranges.items():
        objects = sum(counts(true, areas) for scene in scenes for true in scene.objects)
        for threshold in thresholds if objects else ():
            points = []
            for scene in scenes:
                for rank, taken in enumerate(matches(scene, areas, below_one(threshold))):
                    detection = scene.detections[rank]
                    hit = outcome(detection, unless_id_zero(taken, areas) if loses_id_zero else taken, areas)
                    if hit is not None:
                        points.append((detection.score, rank, hit))
            points.sort(key=lambda point: -point[0])
            found.append(PrecisionCurve(size, threshold, objects, tuple(point[1:] for point in points)))
    return tuple(found)


def average_precision(hits: Sequence[bool], objects: int, grid: Sequence[float] = RECALL_GRID) -> float:
    """The mean over the recall grid of the best precision at that recall or beyond, or 0 if there is none.

    >>> round(average_precision([False, True, True], objects=2), 4)
    0.6667
    """
    points = [(found / objects, found / guarded(rank)) for rank, found in enumerate(accumulate(hits), 1)]
    return fmean(max((precision for recall, precision in points if recall >= at), default=0) for at in grid)


def summary(
    by_category: Sequence[Sequence[PrecisionCurve]],
    protocol: InstanceProtocol,
    precision: Callable[[Sequence[bool], int], float],
) -> Result:
    """COCO's twelve numbers, each a mean over categories and thresholds, and the AP of each category."""
    every = [curve for each in by_category for curve in each]

    def ap(
        cap: int | None, size: str = "all", at: float | None = None, among: Sequence[PrecisionCurve] = every
    ) -> Value:
        chosen = [curve for curve in among if curve.size == size and at in (None, curve.threshold)]
        return (
            fmean(precision(curve.hits(cap), curve.objects) for curve in chosen) if cap and chosen else None
        )

    def ar(cap: int | None, size: str = "all") -> Value:
        chosen = [curve for curve in every if curve.size == size]
        return mean(Fraction(sum(curve.hits(cap)), curve.objects) for curve in chosen) if cap else None

    largest = max(protocol.max_detections)
    headline, cap = (
        pycocotools_caps(protocol) if "headline-cap-100" in protocol.faults else (largest, largest)
    )
    metrics = {
        "ap": ap(headline),
        "ap50": ap(cap, at=0.5),
        "ap75": ap(cap, at=0.75),
        **{f"ap_{size}": ap(cap, size) for size in SIZES},
        **{key: ar(each) for key, each in zip_longest(("ar1", "ar10", "ar100"), protocol.max_detections[:3])},
        **{f"ar_{size}": ar(cap, size) for size in SIZES},
        **dict.fromkeys(FREQUENCIES),
    }
    overall = [[curve for curve in each if curve.size == "all"] for each in by_category]
    totals = {
        "objects": [each[0].objects if each else 0 for each in overall],
        "matches": [sum(sum(curve.hits(largest)) for curve in each) for each in overall],
    }
    return Result(metrics, {"ap": [ap(largest, among=each) for each in overall]}, totals)


def evaluate(
    truth: Record,
    pred: Sequence[Record],
    *,
    protocol: InstanceProtocol = _STANDARD,
    recall_grid: Sequence[float] = RECALL_GRID,
) -> Result:
    """COCO's twelve numbers and the AP of each category, for a data set and a results list."""
    scenes = scenes_by_category(read(truth, pred, protocol), protocol)
    return score(scenes, truth["categories"], protocol, curves, partial(average_precision, grid=recall_grid))


def score(
    scenes: Sequence[Sequence[CategoryScene]],
    categories: Sequence[Record],
    protocol: InstanceProtocol,
    curves: Callable[..., Sequence[PrecisionCurve]],
    precision: Callable[[Sequence[bool], int], float],
) -> Result:
    """The last three steps. The two functions are passed in so that a caller may cache them."""
    rules = protocol.iou_thresholds, protocol.area_limits, "id-zero" in protocol.faults
    result = summary([curves(each, *rules) for each in scenes], protocol, precision)
    result.counts["detections"] = [sum(len(scene.detections) for scene in each) for each in scenes]
    frequencies = [category.get("frequency") for category in categories]
    if any(frequencies) and protocol.rules == "lvis":
        for key, letter in FREQUENCIES.items():
            of_group = zip(result.per_class["ap"], frequencies, strict=True)
            result.metrics[key] = mean(ap for ap, frequency in of_group if frequency == letter)
    return result


# The accidents of pycocotools. The official figures have the first two; the others come with `faults`.


def below_one(threshold: float) -> float:
    """A threshold of 1 is lowered by a hair."""
    return min(threshold, 1 - 1e-10)


def guarded(rank: int) -> float:
    """The divisor of precision has 2^-52 added, against a zero that cannot occur."""
    return rank + 2**-52


def unless_id_zero(taken: Object | None, areas: AreaRange) -> Object | None:
    """A match is recorded as the object's id, so a hit on id 0 reads as none. The object is still used up."""
    return None if taken and taken.id == 0 and counts(taken, areas) else taken


def pycocotools_caps(protocol: InstanceProtocol) -> tuple[int | None, int]:
    """The headline AP looks for a cap of 100, and the figures by threshold and by size take the third cap."""
    caps = protocol.max_detections
    if len(caps) < 3:
        raise InputError("pycocotools' summary needs three caps. Give three, or use the protocol standard.")
    return (100 if 100 in caps else None), caps[2]
