"""The properties of an instance case that point to a cause, or that leave its value open."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from segcert.conformance.families import categories, matching
from segcert.conformance.families.categories import category_ids
from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.cached_reference import scenes_by_category
from segcert.conformance.families.instance.records import Record, images, objects
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case
from segcert.reference.instance import CategoryScene
from segcert.reference.protocols import InstanceProtocol

_LIMITS = InstanceProtocol().area_limits
_BY_SIZE = [f"{kind}_{size}" for kind in ("ap", "ar") for size in ("small", "medium", "large")]
_open = partial(Trait, unsettled=True)


def _values(listed: list[Record], field: str) -> list[Any]:
    return [record.get(field) for record in listed]


def _repeats(values: list[Any]) -> bool:
    return len(set(values)) < len(values)


def _regular(case: Case) -> list[Record]:
    return [record for record in objects(case) if not record.get("iscrowd")]


def _distinct(listed: list[Record]) -> list[Record]:
    """Without the copies of a mask, of which there may be hundreds."""
    return list({(str(record["segmentation"]), records.place(record)): record for record in listed}.values())


def _scenes(case: Case, *overlaps: str) -> Iterator[CategoryScene]:
    for overlap in dict.fromkeys(overlaps):
        protocol = InstanceProtocol(overlap=overlap, dilation_ratio=case.get("dilation_ratio", 0.02))
        for scenes in scenes_by_category(records.with_results(case, _distinct(case["pred"])), protocol):
            yield from scenes


def _has_tied_overlaps(case: Case) -> bool:
    """Also under an overlap that faulty code may use in place of the one asked for."""
    return _repeats(list(map(records.place, objects(case)))) and any(
        _repeats([overlap for overlap in row if overlap >= 0.5])
        for scene in _scenes(case, "mask", "box", case.get("overlap", "boundary"))
        for row in scene.overlaps
    )


def _on_a_threshold(case: Case) -> bool:
    scenes = _scenes(case, case.get("overlap", "mask"))
    twentieths = (20 * overlap for scene in scenes for row in scene.overlaps for overlap in row)
    return any(10 <= each < 20 and abs(each - round(each)) < 1e-9 for each in twentieths)


def _class_sizes(case: Case) -> list[int]:
    """The number of objects to be found in each category, overall and in each range of areas."""
    ranges = ((0, 1e10), *pairwise((0, *_LIMITS, 1e10)))
    sizes = Counter(
        (record["category_id"], areas)
        for record in _regular(case)
        for areas in ranges
        if areas[0] <= record.get("area", 0) <= areas[1]
    )
    return list(sizes.values())


def _has_open_area(case: Case) -> bool:
    sizes = [records.runs(case, each).area for each in _distinct(case["pred"])]
    sizes += [each["bbox"][2] * each["bbox"][3] for each in case["pred"] if each.get("bbox")]
    stated = [(each.get("area"), records.runs(case, each).area) for each in objects(case)]
    return any(area != pixels or area in _LIMITS for area, pixels in stated) or bool(
        set(sizes) & set(_LIMITS)
    )


def _is_irregular(case: Case) -> bool:
    def is_plain(record: Record) -> bool:
        mask = records.runs(case, record)
        known = record["category_id"] in category_ids(case) and isinstance(record["image_id"], int)
        return known and 0 not in mask.lengths[1:] and record.get("bbox") == list(mask.box)

    def is_plain_object(record: Record) -> bool:
        polygons = record["segmentation"] if isinstance(record["segmentation"], list) else [[0] * 6]
        return (
            record.keys() == {"id", "image_id", "category_id", "iscrowd", "area", "bbox", "segmentation"}
            and repr(record["iscrowd"]) in "01"
            and min(record["id"], record["area"]) >= 0
            and bool(polygons)
            and all(len(polygon) >= 6 and len(polygon) % 2 == 0 for polygon in polygons)
        )

    results = _distinct(case["pred"])
    return not (
        all(map(is_plain, (*objects(case), *results)))
        and all(map(is_plain_object, objects(case)))
        and all(_form(record) is str and len(record) == 5 for record in results)
    )


def _form(record: Record) -> type | None:
    """The type of the run lengths; None for polygons."""
    return type(record["segmentation"]["counts"]) if isinstance(record["segmentation"], dict) else None


def _lacks(field: str, everything: list[Any], listed: list[Record]) -> bool:
    return bool(set(everything) - set(_values(listed, field)))


UNSETTLED = (
    _open(
        "tied_scores",
        "results of a category have equal scores",
        "COCO takes them by image id and then in file order, but any order is as good.",
        lambda case: _repeats([(each["category_id"], each["score"]) for each in case["pred"]]),
        ordered=True,
    ),
    _open(
        "tied_overlaps",
        "a result overlaps two objects equally",
        "COCO takes the later object, but either is as good.",
        _has_tied_overlaps,
    ),
    _open("no_results", "there is no result", "pycocotools raises here.", lambda case: not case["pred"]),
    _open("no_objects", "there is no object to find", "Recall is 0/0.", lambda case: not _regular(case)),
    _open(
        "empty_mask",
        "a mask is empty",
        "Its IoU with another empty mask is 0/0, and it has no box.",
        lambda case: any(
            not records.runs(case, each).area for each in _distinct(objects(case) + case["pred"])
        ),
    ),
    _open(
        "open_area",
        "an area is on a size limit, or is not that of the mask",
        "COCO trusts the area field, and puts an area of 32² or 96² into two ranges.",
        _has_open_area,
        keys=_BY_SIZE,
    ),
    _open(
        "recall_in_tenths",
        "a category has a multiple of ten objects",
        "A recall of 7/10 reaches the exact grid point 0.7, but not COCO's 0.7000000000000001.",
        lambda case: any(size % 10 == 0 for size in _class_sizes(case)),
    ),
    _open(
        "polygons",
        "an object is a polygon",
        "Libraries fill the pixels along an edge differently.",
        lambda case: None in map(_form, objects(case)),
    ),
    _open(
        "unusual_scores",
        "a score is outside 0 to 1, or needs double precision",
        "Scores are clipped, or stored as float32.",
        lambda case: any(
            not 0 < score <= 1 or round(score, 6) != score for score in _values(case["pred"], "score")
        ),
    ),
)

TRAITS = (
    *UNSETTLED,
    Trait(
        "irregular", "the files are irregular", "A field is taken for granted.", _is_irregular, refusable=True
    ),
    Trait(
        "run_lists",
        "an object's runs are a list",
        "COCO writes crowds so. The list is read along rows, or as if it began with foreground.",
        lambda case: list in map(_form, objects(case)),
        refusable=True,
    ),
    Trait(
        "id_zero",
        "an object has id 0",
        "A match is recorded as the object's id, with 0 for none. Record positions, with -1 for none.",
        lambda case: 0 in _values(objects(case), "id"),
        refusable=True,
    ),
    Trait(
        "repeated_ids",
        "objects share an id",
        "Objects are looked up by id, so one stands in for the others. Use positions.",
        lambda case: _repeats(_values(objects(case), "id")),
        refusable=True,
    ),
    Trait(
        "wide_ids",
        "an object's id needs over 32 bits",
        "COCO's crowds have such ids. They are kept in int32 or float32.",
        lambda case: any((id_ or 0) >= 2**31 for id_ in _values(objects(case), "id")),
        refusable=True,
    ),
    Trait(
        "crowds",
        "there is a crowd",
        "A crowd is never missed, overlaps by the share of the result inside it, and absorbs any number.",
        lambda case: len(_regular(case)) < len(objects(case)),
    ),
    Trait(
        "box_overlap",
        "box overlap is asked for",
        "Boxes are x, y, width and height, not corners, and no pixel is added to a side.",
        lambda case: case.get("overlap") == "box",
        refusable=True,
    ),
    Trait(
        "other_caps",
        "the caps are not 1, 10 and 100",
        "A cap is fixed in the code, or the wrong one is read.",
        lambda case: list(case.get("max_detections", [1, 10, 100])) != [1, 10, 100],
        refusable=True,
    ),
    *matching.SETTING_TRAITS,
    Trait(
        "over_100_results",
        "an image has over 100 results of a category",
        "The largest cap is another number, is off by one, or is applied before sorting by score.",
        lambda case: records.most_results(case) > 100,
    ),
    Trait(
        "over_10_results",
        "an image has over ten results of a category",
        "The cap is another number, is off by one, or is applied before sorting by score.",
        lambda case: records.most_results(case) > 10,
    ),
    Trait(
        "image_without_objects",
        "an image has no object",
        "Its results are false positives, but the loop runs over annotated images.",
        lambda case: _lacks("image_id", _values(images(case), "id"), objects(case)),
    ),
    Trait(
        "image_without_results",
        "an image has no result",
        "Its objects are misses, but the loop runs over the results.",
        lambda case: _lacks("image_id", _values(images(case), "id"), case["pred"]),
    ),
    Trait(
        "class_without_objects",
        "a category has no object",
        "Its 0/0, or the -1 that stands for it, reaches the mean.",
        lambda case: _lacks("category_id", category_ids(case), _regular(case)),
    ),
    Trait(
        "class_without_results",
        "a category has no result",
        "It scores 0, but its empty curve is left out or indexed.",
        lambda case: _lacks("category_id", category_ids(case), case["pred"]),
    ),
    Trait(
        "low_scores",
        "a score is 0.05 or less",
        "Results under a fixed score are cut off. AP ranks them all.",
        lambda case: min(_values(case["pred"], "score"), default=1) <= 0.05,
    ),
    Trait(
        "middling_scores",
        "a score is 0.5 or less",
        "Results under a fixed score are cut off, or scores are rounded. AP ranks them all.",
        lambda case: min(_values(case["pred"], "score"), default=1) <= 0.5,
    ),
    Trait(
        "on_threshold",
        "an overlap equals a threshold",
        "The comparison is strict, or the threshold or the IoU is rounded. Compare doubles with >=.",
        _on_a_threshold,
    ),
    Trait(
        "recall_in_fifths",
        "a category has five objects",
        "A recall such as 3/5 lies on the grid, and float32 moves one of the two. Use doubles.",
        lambda case: 5 in _class_sizes(case),
    ),
    Trait(
        "rival_results",
        "an image has several results of a category",
        "Results must choose in order of score, and an object can be taken only once.",
        lambda case: records.most_results(case) > 1,
    ),
    Trait(
        "image_ids",
        "the image ids are not 1, 2, 3...",
        "An image id is used as a position, or is tested for truth.",
        lambda case: _values(images(case), "id") != list(range(1, len(images(case)) + 1)),
    ),
    *categories.TRAITS,
    *matching.shape_traits(records.shapes),
)
