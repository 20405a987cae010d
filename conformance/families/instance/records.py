"""The parts of an instance case: a COCO data set in `truth`, and a results list in `pred`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from segcert.conformance.families.categories import categories, with_categories
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask
from segcert.reference.masks import Runs, read_mask, runs_of, to_string

Record: TypeAlias = dict[str, Any]


def images(case: Case) -> list[Record]:
    return list(case["truth"]["images"])


def objects(case: Case) -> list[Record]:
    return list(case["truth"]["annotations"])


def shapes(case: Case) -> list[tuple[int, int]]:
    return [(image["height"], image["width"]) for image in images(case)]


def with_objects(case: Case, records: Iterable[Record]) -> Case:
    return case | {"truth": case["truth"] | {"annotations": list(records)}}


def with_images(case: Case, records: Iterable[Record]) -> Case:
    return case | {"truth": case["truth"] | {"images": list(records)}}


def with_results(case: Case, records: Iterable[Record]) -> Case:
    return case | {"pred": list(records)}


def each_record(case: Case, change: Callable[[Record], Record]) -> Case:
    """The case with every object and every result changed."""
    return with_results(with_objects(case, map(change, objects(case))), map(change, case["pred"]))


def select(case: Case, positions: Sequence[int]) -> Case:
    chosen = [images(case)[position] for position in positions]

    def on_them(records: list[Record]) -> list[Record]:
        return [record for image in chosen for record in records if record["image_id"] == image["id"]]

    return with_results(
        with_objects(with_images(case, chosen), on_them(objects(case))), on_them(case["pred"])
    )


def renamed_categories(case: Case, names: dict[Any, int]) -> Case:
    case = with_categories(case, (each | {"id": names[each["id"]]} for each in categories(case)))
    return each_record(case, lambda record: record | {"category_id": names.get(record["category_id"], -1)})


def place(record: Record) -> tuple[Any, Any]:
    """Only records of one image and category can match."""
    return record["image_id"], record["category_id"]


def by_place(records: Iterable[Record]) -> defaultdict[tuple[Any, Any], list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[place(record)].append(record)
    return groups


@lru_cache(maxsize=8192)
def _decoded(counts: str | bytes | tuple[int, ...], height: int, width: int) -> Runs:
    return read_mask({"size": (height, width), "counts": counts}, height, width)


def runs(case: Case, record: Record) -> Runs:
    given = record["segmentation"]
    if isinstance(given, dict):
        counts = given["counts"]
        return _decoded(counts if isinstance(counts, str | bytes) else tuple(counts), *given["size"])
    sizes = {image["id"]: (image["height"], image["width"]) for image in images(case)}
    return read_mask(given, *sizes[record["image_id"]])


def drawn(mask: Mask) -> Record:
    """The fields that give a mask and its box."""
    lengths = runs_of(mask)
    box = [float(number) for number in Runs(len(mask), len(mask[0]), lengths).box]
    return {"bbox": box, "segmentation": {"size": list(mask.shape), "counts": to_string(lengths)}}


def specks(case: Case, where: Record, count: int) -> list[Record]:
    """Results of one pixel in a record's image and category, which outscore the others and fill the caps."""
    speck = np.zeros_like(runs(case, where).pixels())
    speck[-1, -1] = True
    record = {"image_id": where["image_id"], "category_id": where["category_id"]} | drawn(speck)
    return [record | {"score": round(0.999 - index / 100_000, 5)} for index in range(count)]


def most_results(case: Case) -> int:
    """In any one image and category."""
    return max(map(len, by_place(case["pred"]).values()), default=0)


def redrawn(case: Case, change: Callable[[Mask], Mask]) -> Case:
    """The case with every mask changed. A stated area keeps its ratio to the pixels."""

    def redraw(record: Record) -> Record:
        before = runs(case, record)
        after = change(before.pixels())
        if "area" in record and before.area:
            record = record | {"area": int(record["area"] * int(after.sum()) // before.area)}
        return record | drawn(after)

    def resize(image: Record) -> Record:
        height, width = change(read_mask([], image["height"], image["width"]).pixels()).shape
        return image | {"height": height, "width": width}

    return with_images(each_record(case, redraw), map(resize, images(case)))
