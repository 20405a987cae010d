"""Panoptic Quality (Kirillov et al. 2019), by mask or boundary overlap. See docs/metrics-panoptic.md."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.reference.annotations import Id, Record, by_id, reading
from segcert.reference.averaging import mean
from segcert.reference.bands import band, band_width
from segcert.reference.errors import InputError
from segcert.reference.protocols import PanopticProtocol
from segcert.reference.results import Result, Value

__all__ = ["evaluate"]

VOID = 0
HALF = Fraction(1, 2)
NEAR_MISS = Fraction(45, 100)
_STANDARD = PanopticProtocol()

IdMap: TypeAlias = NDArray[np.int64]
Table: TypeAlias = Counter[tuple[int, int]]
"""The number of pixels for each pair of a true and a predicted id."""


@dataclass(frozen=True)
class Segment:
    id: int
    category: Id
    crowd: bool
    area: int | Fraction


@dataclass(frozen=True)
class SegmentedImage:
    """One side of one image. Its segments are in listed order."""

    ids: IdMap
    segments: list[Segment]


@dataclass
class CategoryTotals:
    """One category, over all images."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    near_misses: int = 0
    iou_sum: Fraction | float = Fraction(0)

    def qualities(self) -> dict[str, Value]:
        """SQ is the mean IoU of the matches, or 0 if there is none. RQ is their F1, and PQ the product.

        >>> CategoryTotals(tp=2, fp=1, fn=1, iou_sum=Fraction(3, 2)).qualities()
        {'pq': Fraction(1, 2), 'sq': Fraction(3, 4), 'rq': Fraction(2, 3)}
        """
        weight = self.tp + HALF * self.fp + HALF * self.fn
        if not weight:
            return dict.fromkeys(("pq", "sq", "rq"))
        sq = self.iou_sum / self.tp if self.tp else Fraction(0)
        return {"pq": self.iou_sum / weight, "sq": sq, "rq": self.tp / weight}


def read_picture(
    entry: Record, things: Mapping[Id, bool], *, has_crowds: bool, trust_areas: bool
) -> SegmentedImage:
    """The map and the list must name the same segments."""
    given = np.asarray(entry["ids"])
    if given.ndim != 2 or given.dtype.kind not in "iuf" or np.any(given != abs(given).round()):
        raise InputError("its ids are not a 2-D map of whole numbers from 0. Give one id for each pixel.")
    ids = given.astype(np.int64)
    painted = dict(np.transpose(np.unique(ids, return_counts=True)).tolist())
    listed = by_id(entry["segments_info"], "segments")
    if VOID in listed:
        raise InputError("it lists id 0, which means void. Number the segments from 1.")
    for stray in sorted(listed.keys() ^ (painted.keys() - {VOID})):
        state = "listed but not painted" if stray in listed else "painted but not listed"
        raise InputError(f"segment {stray} is {state}. Write the map and segments_info together.")
    segments = []
    for id_, info in listed.items():
        if info["category_id"] not in things:
            raise InputError(f"segment {id_} has the unknown category {info['category_id']!r}. List it.")
        area = Fraction(info["area"]) if trust_areas and "area" in info else painted[id_]
        segments.append(Segment(int(id_), info["category_id"], has_crowds and info.get("iscrowd") == 1, area))
    return SegmentedImage(ids, segments)


def read_categories(categories: Sequence[Record]) -> dict[Id, bool]:
    """Whether each category is a thing, by id."""
    with reading("the categories"):
        return {id_: each["isthing"] == 1 for id_, each in by_id(categories, "categories").items()}


def read_images(
    truth: Sequence[Record], pred: Sequence[Record], things: Mapping[Id, bool], *, trust_areas: bool = False
) -> list[tuple[SegmentedImage, SegmentedImage]]:
    if len(truth) != len(pred) or not len(truth):
        raise InputError(
            f"{len(truth)} true and {len(pred)} predicted images were given. Give pairs of them."
        )
    pairs = []
    for index, (true_entry, predicted_entry) in enumerate(zip(truth, pred, strict=True)):
        with reading(f"the truth of image {index}"):
            true = read_picture(true_entry, things, has_crowds=True, trust_areas=trust_areas)
        with reading(f"the prediction of image {index}"):
            predicted = read_picture(predicted_entry, things, has_crowds=False, trust_areas=False)
        if true.ids.shape != predicted.ids.shape:
            raise InputError(f"The two maps of image {index} differ in shape. Predict at the truth's size.")
        pairs.append((true, predicted))
    return pairs


def merge_stuff(picture: SegmentedImage, things: Mapping[Id, bool]) -> SegmentedImage:
    """Join each stuff segment to the first of its category. Crowds stay apart."""
    ids = picture.ids.copy()
    merged: dict[int, Segment] = {}
    firsts: dict[Id, int] = {}
    for segment in picture.segments:
        apart = things[segment.category] or segment.crowd
        first = segment.id if apart else firsts.setdefault(segment.category, segment.id)
        ids[ids == segment.id] = first
        earlier = merged[first].area if first in merged else 0
        merged[first] = replace(segment, id=first, area=earlier + segment.area)
    return SegmentedImage(ids, list(merged.values()))


def only_bands(picture: SegmentedImage, dilation_ratio: float, filler: int) -> SegmentedImage:
    """Each segment cut down to its band, and its interior painted with `filler`."""
    ids = picture.ids.copy()
    width = band_width(ids.shape, dilation_ratio)
    segments = []
    for segment in picture.segments:
        mask = ids == segment.id
        rim = band(mask, width)
        ids[mask & ~rim] = filler
        segments.append(replace(segment, area=int(rim.sum())))
    return SegmentedImage(ids, segments)


def tabulate(truth: SegmentedImage, pred: SegmentedImage) -> Table:
    return Counter(zip(truth.ids.ravel().tolist(), pred.ids.ravel().tolist(), strict=True))


def ious(
    truth: SegmentedImage, pred: SegmentedImage, table: Table, *, forgive: bool
) -> dict[tuple[int, int], Fraction | float]:
    """The IoU of each pair that could match. Predicted pixels on true void are not in the union."""
    found: dict[tuple[int, int], Fraction | float] = {}
    for true in truth.segments:
        for predicted in pred.segments:
            shared = table[true.id, predicted.id]
            if shared and true.category == predicted.category and not true.crowd:
                unlabelled = table[VOID, predicted.id] + (table[true.id, VOID] if forgive else 0)
                union = true.area + predicted.area - shared - unlabelled
                # Only a fault can empty the union.
                found[true.id, predicted.id] = Fraction(shared, union) if union else math.inf
    return found


def excused(predicted: Segment, truth: SegmentedImage, table: Table, protocol: PanopticProtocol) -> bool:
    """An unmatched prediction is no false positive if over half of it is on void or its category's crowds."""
    crowds = [true.id for true in truth.segments if true.crowd and true.category == predicted.category]
    unlabelled = [VOID, *(crowds if protocol.crowds == "all" else crowds[-1:])]
    return sum(table[true, predicted.id] for true in unlabelled) > HALF * predicted.area


def count_image(
    truth: SegmentedImage,
    pred: SegmentedImage,
    tallies: Mapping[Id, CategoryTotals],
    protocol: PanopticProtocol,
) -> None:
    """Add one image. An IoU above one half leaves no room for a rival, so matching needs no search."""
    table = tabulate(truth, pred)
    forgive = protocol.predicted_void == "forgiven"
    pairs = ious(truth, pred, table, forgive=forgive)
    if protocol.overlap == "boundary":
        numbered = [category for category in tallies if not isinstance(category, str)]
        filler = max(numbered) + 1 if numbered and "filler-collision" in protocol.faults else -1
        bands = [only_bands(side, protocol.dilation_ratio, filler) for side in (truth, pred)]
        of_bands = ious(bands[0], bands[1], tabulate(*bands), forgive=False)
        pairs = {pair: min(iou, of_bands.get(pair, Fraction(0))) for pair, iou in pairs.items()}

    for true in truth.segments:
        tally = tallies[true.category]
        own = [iou for (true_id, _), iou in pairs.items() if true_id == true.id]
        matches = [iou for iou in own if iou > HALF]
        forgiven = forgive and table[true.id, VOID] > HALF * true.area
        tally.tp += len(matches)
        tally.iou_sum += sum(matches)
        tally.near_misses += sum(NEAR_MISS < iou <= HALF for iou in own)
        tally.fn += not (matches or true.crowd or forgiven)
    matched = {predicted for (_, predicted), iou in pairs.items() if iou > HALF}
    for predicted in pred.segments:
        if predicted.id not in matched and not excused(predicted, truth, table, protocol):
            tallies[predicted.category].fp += 1


def evaluate(
    truth: Sequence[Record],
    pred: Sequence[Record],
    *,
    categories: Sequence[Record],
    protocol: PanopticProtocol = _STANDARD,
) -> Result:
    """PQ, SQ and RQ of each category, and their means over all categories, things and stuff.

    An image is {"ids": a map of segment ids, "segments_info": [{"id", "category_id", "iscrowd"}, ...]}.
    """
    things = read_categories(categories)
    tallies = {category: CategoryTotals() for category in things}
    for pair in read_images(truth, pred, things, trust_areas="area-field" in protocol.faults):
        true, predicted = (merge_stuff(side, things) if protocol.stuff == "merged" else side for side in pair)
        count_image(true, predicted, tallies, protocol)
    return summarise(list(tallies.values()), list(things.values()))


def summarise(tallies: Sequence[CategoryTotals], things: Sequence[bool]) -> Result:
    qualities = [tally.qualities() for tally in tallies]
    per_class = {key: [each[key] for each in qualities] for key in ("pq", "sq", "rq")}
    counts = {key: [getattr(tally, key) for tally in tallies] for key in ("tp", "fp", "fn", "near_misses")}
    return Result(group_means(per_class, things), per_class, counts)


def group_means(per_class: Mapping[str, Sequence[Value]], things: Sequence[bool]) -> dict[str, Value]:
    """Each mean is over the categories that occur, so mean PQ is not mean SQ times mean RQ."""
    return {
        key + group: mean(value for value, thing in zip(values, things, strict=True) if thing in kinds)
        for group, kinds in (("", {True, False}), ("_things", {True}), ("_stuff", {False}))
        for key, values in per_class.items()
    }
