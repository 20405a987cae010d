"""Models of the known mistakes in code for Panoptic Quality."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from segcert.conformance.families import categories, matching
from segcert.conformance.families.categories import category_ids
from segcert.conformance.families.faults import confusing, rewriting
from segcert.conformance.families.panoptic import METRICS, segments
from segcert.conformance.families.panoptic.segments import Image, is_crowd
from segcert.conformance.model.suite import Fault, Mistake, Model
from segcert.fixtures.cases import Case
from segcert.reference.panoptic import CategoryTotals, group_means, summarise
from segcert.reference.results import Result, Value


def _tallies(result: Result) -> list[CategoryTotals]:
    rows = zip(*(result.counts[key] for key in ("tp", "fp", "fn")), result.per_class["sq"], strict=True)
    return [CategoryTotals(tp, fp, fn, iou_sum=tp * (sq or Fraction(0))) for tp, fp, fn, sq in rows]


def _summary(case: Case, tallies: list[CategoryTotals]) -> Result:
    return summarise(tallies, list(segments.things(case).values()))


def _inclusive(model: Model, case: Case, protocol: Any) -> Result:
    """True areas that are a hair too small lift an IoU of exactly 0.5 over the threshold."""
    if "area-field" not in protocol.faults:
        case = segments.each_image(case, lambda image: segments.painted(image["ids"], image["segments_info"]))
    case = segments.each_segment(case, lambda each: each | {"area": each["area"] - 2**-30}, ["truth"])
    return model(case, replace(protocol, faults=(*protocol.faults, "area-field")))


def _void_as_crowd(case: Case, category: int) -> Case:
    """True void then stays in every union, and excuses only predictions of this category."""
    spare = segments.unused_id(case)

    def fill(image: Image) -> Image:
        crowds = [
            each for each in image["segments_info"] if is_crowd(each) and each["category_id"] == category
        ]
        if image["ids"].all():
            return image
        new = [] if crowds else [{"id": spare, "category_id": category, "iscrowd": 1, "area": 1}]
        ids = np.where(image["ids"], image["ids"], (crowds + new)[-1]["id"])
        return {"ids": ids, "segments_info": image["segments_info"] + new}

    return segments.each_image(case, fill, ["truth"])


def _void_is_labelled(model: Model, case: Case, protocol: Any) -> Result:
    other = {"id": min(category_ids(case)) - 1, "isthing": 1}
    widened = _void_as_crowd(case, other["id"]) | {"categories": [*case["categories"], other]}
    return _summary(case, _tallies(model(widened, protocol))[:-1])


def _void_stays_in_the_union(model: Model, case: Case, protocol: Any) -> Result:
    runs = (model(_void_as_crowd(case, category), protocol) for category in category_ids(case))
    return _summary(case, [_tallies(run)[position] for position, run in enumerate(runs)])


def _all_unmatched_count(side: str, field: str) -> Mistake:
    """Every unmatched segment of one side is an error, crowd or not, excused or not."""

    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        listed = Counter(each["category_id"] for each in segments.segments(case, [side]))
        tallies = _tallies(model(case, protocol))
        for category, tally in zip(category_ids(case), tallies, strict=True):
            setattr(tally, field, max(listed[category] - tally.tp, 0))
        return _summary(case, tallies)

    return faulty


def _crowds_as_void(image: Image) -> Image:
    crowds = [each["id"] for each in image["segments_info"] if is_crowd(each)]
    listed = [each for each in image["segments_info"] if not is_crowd(each)]
    return {"ids": np.where(np.isin(image["ids"], crowds), 0, image["ids"]), "segments_info": listed}


def _averaged(stand_in: Callable[[CategoryTotals, Value], Value]) -> Mistake:
    """The means take another value for some categories, or with None, leave them out."""

    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        result = model(case, protocol)
        used = {key: list(map(stand_in, _tallies(result), row)) for key, row in result.per_class.items()}
        return replace(result, metrics=group_means(used, list(segments.things(case).values())))

    return faulty


def _product_of_means(model: Model, case: Case, protocol: Any) -> Result:
    result = model(case, protocol)
    for group in ("", "_things", "_stuff"):
        sq, rq = result.metrics["sq" + group], result.metrics["rq" + group]
        result.metrics["pq" + group] = None if sq is None or rq is None else sq * rq
    return result


def _sides_swapped(order: Literal["C", "F"]) -> Mistake:
    """Reading a buffer with height and width swapped moves no pixel between segments, but garbles bands."""
    return rewriting(
        lambda case: segments.each_map(case, lambda ids: ids.reshape(ids.shape[::-1], order=order))
    )


FAULTS = (
    Fault(
        "filler-collision",
        "a segment whose id is one above the largest category id gets a wrong band",
        "Interiors are painted with that number, and so join the segment. Paint them with -1.",
    ),
    Fault(
        "inclusive_threshold",
        "an IoU of exactly 0.5 matches",
        "The comparison is >=, which lets a segment match twice. Panoptic Quality needs an IoU above 0.5.",
        [_inclusive],
    ),
    Fault(
        "void",
        "predictions on true void are penalised",
        "Void is unlabelled. Take a prediction's pixels on void out of its union, and count no FP "
        "for one that has over half of its pixels on void and crowds of its category.",
        (_void_is_labelled, _void_stays_in_the_union, _all_unmatched_count("pred", "fp")),
    ),
    Fault(
        "crowd_rules",
        "crowds are not treated as the definition says",
        "A crowd is taken for a segment or for void. It is never matched or missed, it stays in the union, "
        "and it excuses only predictions of its own category.",
        (
            rewriting(lambda case: segments.each_segment(case, lambda each: each | {"iscrowd": 0})),
            rewriting(lambda case: segments.each_image(case, _crowds_as_void, ["truth"])),
            _all_unmatched_count("truth", "fn"),
        ),
    ),
    Fault(
        "swapped_sides",
        "boundary bands are wrong on images that are not square",
        "The map is read with height and width swapped. Mask IoU survives that, but the bands do not.",
        (_sides_swapped("C"), _sides_swapped("F")),
    ),
    matching.band_rounding(segments.shapes),
    matching.overlap_ignored("mask"),
    Fault(
        "absent_class_in_mean",
        "a category that occurs on neither side counts in the mean",
        "The sum is divided by the number of categories. Count only those with a TP, FP or FN.",
        (
            _averaged(lambda tally, value: 0.0 if value is None else value),
            _averaged(lambda tally, value: 1.0 if value is None else value),
        ),
    ),
    Fault(
        "unmatched_class_dropped",
        "a category without a match drops out of the mean",
        "The mean takes only categories with a match, or only those in the truth, so errors raise it. "
        "A category with any FP or FN scores 0.",
        (
            _averaged(lambda tally, value: value if tally.tp else None),
            _averaged(lambda tally, value: value if tally.tp + tally.fn else None),
        ),
    ),
    Fault(
        "one_factor",
        "its PQ is SQ or RQ alone",
        "PQ is their product: the summed IoU of the matches, divided by TP + FP/2 + FN/2.",
        [confusing(METRICS, {"pq": factor}) for factor in ("sq", "rq")],
    ),
    Fault(
        "product_of_means",
        "mean PQ is computed as mean SQ times mean RQ",
        "PQ = SQ × RQ holds within a category only. Multiply first, and then average.",
        [_product_of_means],
    ),
    categories.image_mean(segments.shapes, segments.select),
    categories.CLASS_ORDER,
)
