"""The parts of a panoptic case: `truth` and `pred` list images, each a map of ids with its segments."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from segcert.conformance.families.label_maps import Labels
from segcert.fixtures.cases import Case

Image: TypeAlias = dict[str, Any]
Segment: TypeAlias = dict[str, Any]

SIDES = ("truth", "pred")


def shapes(case: Case) -> list[tuple[int, int]]:
    return [image["ids"].shape for image in case["truth"]]


def select(case: Case, positions: Sequence[int]) -> Case:
    return case | {side: [case[side][position] for position in positions] for side in SIDES}


def segments(case: Case, sides: Sequence[str] = SIDES) -> list[Segment]:
    return [segment for side in sides for image in case[side] for segment in image["segments_info"]]


def is_crowd(segment: Segment) -> bool:
    return bool(segment.get("iscrowd") == 1)


def things(case: Case) -> dict[Any, bool]:
    return {category["id"]: category["isthing"] == 1 for category in case["categories"]}


def pixel_count(image: Image, segment: Segment) -> int:
    return int(np.count_nonzero(image["ids"] == segment["id"]))


def painted(ids: Labels, listed: Iterable[Segment]) -> Image:
    """An image with those of the segments that its map holds, and with their true areas."""
    counted = ({"iscrowd": 0} | each | {"area": pixel_count({"ids": ids}, each)} for each in listed)
    return {"ids": np.ascontiguousarray(ids), "segments_info": [each for each in counted if each["area"]]}


def each_image(case: Case, change: Callable[[Image], Image], sides: Sequence[str] = SIDES) -> Case:
    return case | {side: list(map(change, case[side])) for side in sides}


def each_segment(case: Case, change: Callable[[Segment], Segment], sides: Sequence[str] = SIDES) -> Case:
    return each_image(
        case, lambda image: image | {"segments_info": list(map(change, image["segments_info"]))}, sides
    )


def each_map(case: Case, change: Callable[[Labels], Labels]) -> Case:
    """The case with its maps changed, and its lists as they were."""
    return each_image(case, lambda image: image | {"ids": np.ascontiguousarray(change(image["ids"]))})


def repainted(case: Case, change: Callable[[Labels], Labels]) -> Case:
    """The case with its maps changed and its lists to match. A stated area stays as far off as it was."""

    def repaint(image: Image) -> Image:
        error = {
            each["id"]: each.get("area", 0) - pixel_count(image, each)
            for each in image["segments_info"]
            if "area" in each
        }
        new = painted(change(image["ids"]), image["segments_info"])
        listed = [
            each | {"area": max(each["area"] + error.get(each["id"], 0), 1)} for each in new["segments_info"]
        ]
        return new | {"segments_info": listed}

    return each_image(case, repaint)


def renumbered(case: Case, new_id: Callable[[int], int]) -> Case:
    """The case with other segment ids, given by each segment's position in its list."""

    def renumber(image: Image) -> Image:
        ids, listed = np.zeros(image["ids"].shape, np.int64), []
        for position, segment in enumerate(image["segments_info"]):
            ids[image["ids"] == segment["id"]] = new_id(position)
            listed.append(segment | {"id": new_id(position)})
        return {"ids": ids, "segments_info": listed}

    return each_image(case, renumber)


def renamed_categories(case: Case, names: dict[Any, int]) -> Case:
    case = case | {"categories": [each | {"id": names[each["id"]]} for each in case["categories"]]}
    return each_segment(case, lambda segment: segment | {"category_id": names[segment["category_id"]]})


def unused_id(case: Case) -> int:
    """A small segment id that is free on both sides, and is not the one above the largest category id."""
    taken = {segment["id"] for segment in segments(case)} | {id_ + 1 for id_ in things(case)}
    return min(set(range(1, len(taken) + 2)) - taken)
