"""The properties of a panoptic case that point to a cause."""

from collections import Counter
from collections.abc import Iterator

from segcert.conformance.families import categories, matching
from segcert.conformance.families.panoptic.segments import (
    SIDES,
    is_crowd,
    pixel_count,
    segments,
    shapes,
    things,
)
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case
from segcert.reference.panoptic import evaluate
from segcert.reference.protocols import PanopticProtocol


def _has_void(case: Case, side: str) -> bool:
    return not all(image["ids"].all() for image in case[side])


def has_stale_area(case: Case) -> bool:
    return any(
        segment.get("area") not in (None, pixel_count(image, segment))
        for side in SIDES
        for image in case[side]
        for segment in image["segments_info"]
    )


def _true_categories(case: Case) -> set[int]:
    return {segment["category_id"] for segment in segments(case, ["truth"]) if not is_crowd(segment)}


def _repeated_categories(case: Case, side: str, crowd: bool) -> Iterator[int]:
    for image in case[side]:
        counts = Counter(each["category_id"] for each in image["segments_info"] if is_crowd(each) == crowd)
        yield from (category for category, count in counts.items() if count > 1)


def _counts(case: Case) -> dict[str, list[int]]:
    protocol = PanopticProtocol(overlap=case.get("overlap", "mask"))
    return evaluate(case["truth"], case["pred"], categories=case["categories"], protocol=protocol).counts


def _has_unmatched_class(case: Case) -> bool:
    counts = _counts(case)
    return any(
        not tp and fp + fn for tp, fp, fn in zip(counts["tp"], counts["fp"], counts["fn"], strict=True)
    )


def _is_irregular(case: Case) -> bool:
    kinds = things(case)
    return any(
        each.get("iscrowd", 0) not in (0, 1) or (is_crowd(each) and not kinds[each["category_id"]])
        for each in segments(case)
    )


def _largest_id(case: Case) -> int:
    return max((segment["id"] for segment in segments(case)), default=0)


TRAITS = (
    Trait(
        "irregular", "the lists are irregular", "A field is taken for granted.", _is_irregular, refusable=True
    ),
    Trait(
        "empty_group",
        "the truth has no thing, or no stuff",
        "A mean over no category is 0/0, which spreads to the other means.",
        lambda case: len({things(case)[category] for category in _true_categories(case)}) < 2,
        refusable=True,
    ),
    Trait(
        "stale_area",
        "a stated area is not the pixel count",
        "An area field is trusted. Count the pixels.",
        has_stale_area,
        refusable=True,
    ),
    Trait(
        "crowds",
        "there is a crowd",
        "A crowd is never matched or missed, stays in the union, and excuses only its own category.",
        lambda case: any(map(is_crowd, segments(case, ["truth"]))),
    ),
    Trait(
        "several_crowds",
        "an image has several crowds of a category",
        "One crowd is kept for each category, and it is not the last listed. Add them all up.",
        lambda case: bool(list(_repeated_categories(case, "truth", crowd=True))),
        refusable=True,
    ),
    Trait(
        "true_void",
        "the truth has void pixels",
        "Predicted pixels on true void leave the union, and excuse a prediction if they are over half of it.",
        lambda case: _has_void(case, "truth"),
    ),
    Trait(
        "predicted_void",
        "the prediction has void pixels",
        "Void is taken for a segment, or the true pixels under it are dropped from some counts.",
        lambda case: _has_void(case, "pred"),
        refusable=True,
    ),
    Trait(
        "split_stuff",
        "an image has several segments of a stuff category",
        "Stuff is merged on one side only, or one segment replaces the others.",
        lambda case: any(
            not things(case)[category]
            for side in SIDES
            for category in _repeated_categories(case, side, crowd=False)
        ),
        refusable=True,
    ),
    *matching.SETTING_TRAITS,
    Trait(
        "ids_over_16_bits",
        "a segment id is above 65,535",
        "Ids are colours of 24 bits. true * offset + pred needs int64, and an offset of at least 2^24.",
        lambda case: _largest_id(case) >= 2**16,
    ),
    Trait(
        "ids_over_8_bits",
        "a segment id is above 255",
        "Ids are stored in 8 bits, or the offset in true * offset + pred is smaller than they are.",
        lambda case: _largest_id(case) > 255,
    ),
    Trait(
        "near_miss",
        "an IoU is 0.5, or just under",
        "A match needs an IoU strictly above 0.5.",
        lambda case: any(_counts(case)["near_misses"]),
    ),
    Trait(
        "class_not_in_truth",
        "a category has no true segment",
        "A category counts if it has any TP, FP or FN, and only then.",
        lambda case: len(_true_categories(case)) < len(case["categories"]),
    ),
    Trait(
        "unmatched_class",
        "a category has no match",
        "Its SQ is 0/0. The official tools take 0, and keep the category in every mean.",
        _has_unmatched_class,
    ),
    Trait(
        "several_instances",
        "an image has several segments of a category",
        "Segments are looked up by category, so they are merged or replace each other.",
        lambda case: any(list(_repeated_categories(case, side, crowd=False)) for side in SIDES),
    ),
    *categories.TRAITS,
    *matching.shape_traits(shapes),
)
