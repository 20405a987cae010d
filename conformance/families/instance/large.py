"""COCO data sets of the sizes that people score. Masks are drawn coarsely, and their runs are multiplied."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
from numpy.random import Generator

from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.records import Record, drawn
from segcert.conformance.families.matching import overlaps_scale
from segcert.conformance.families.realistic import realistic
from segcert.conformance.model.calls import Call, Limits, Zoom
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask
from segcert.reference.masks import Runs, runs_of, to_string
from segcert.reference.protocols import InstanceProtocol

_ON_A_LIMIT = {0, 1, 9, 64, 256, 576}
"""Coarse areas that are empty, or that one of the zooms turns into 32² or 96², which lie in two ranges."""


def _blob(rng: Generator, shape: tuple[int, int], box: Sequence[float]) -> Mask:
    """A box with rounded corners, given by its centre and its half sides."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    while True:
        mask: Mask = ((rows - box[0]) / box[2]) ** 4 + ((columns - box[1]) / box[3]) ** 4 <= 1
        if not {mask.sum(), mask.any(axis=0).sum() * mask.any(axis=1).sum()} & _ON_A_LIMIT:
            return mask
        box = (*box[:2], *(box[2:] + rng.uniform(0, 0.3, 2)))


def _data_set(shape: tuple[int, int], images: int, categories: int, each: int) -> Callable[[Limits], Case]:
    """Every image has one large object of the first category, and the others have up to `each` in all.

    So no category has a multiple of ten objects of any size, on which honest recall grids differ.
    """

    def case(limits: Limits) -> Case:
        rng = np.random.default_rng([images, *shape])
        others = [category for category in range(2, categories + 1) for _ in range(1 + category % each)]
        places = [(image, 1) for image in range(1, images + 1)]
        places += zip(rng.integers(1, images + 1, len(others)).tolist(), others, strict=True)
        objects: list[Record] = []
        results: list[Record] = []
        for number, (image, category) in enumerate(sorted(places), int("id_zero" in limits.without)):
            half_sides = (
                rng.uniform(4, 7, 2) if category == 1 else rng.uniform(0.8, 1.4, 2) * rng.choice((1, 2, 4))
            )
            box = np.r_[rng.uniform(0.1, 0.9, 2) * shape, half_sides]
            mask, crowd = _blob(rng, shape, box), category > 1 and rng.random() < 0.04
            where = {"image_id": image, "category_id": category}
            objects.append(
                {"id": number, **where, "iscrowd": int(crowd), "area": int(mask.sum())} | drawn(mask)
            )
            for error in rng.uniform(0.02, 0.2, rng.choice((0, 1, 1, 1, 1, 2))):
                guess = _blob(rng, shape, box + error * np.tile(half_sides, 2) * rng.uniform(-1, 1, 4))
                confused = {"category_id": int(rng.integers(1, categories + 1))} if rng.random() < 0.1 else {}
                results.append(where | confused | drawn(guess))
        scores = (rng.permutation(len(results)) + 1) / (len(results) + 1)
        truth = {
            "images": [{"id": id_, "height": shape[0], "width": shape[1]} for id_ in range(1, images + 1)],
            "categories": [{"id": id_, "name": f"class {id_}"} for id_ in range(1, categories + 1)],
            "annotations": objects,
        }
        pred = [
            each | {"score": round(score, 6)} for each, score in zip(results, scores.tolist(), strict=True)
        ]
        return {"truth": truth, "pred": pred}

    return case


LARGE = (
    realistic("wide", "wide, crowded street scenes", _data_set((32, 64), 2, 8, each=8), (32, 32)),
    realistic("tall", "tall images of odd size", _data_set((41, 27), 3, 5, each=4), (15, 15)),
    realistic("many_images", "a long series of photographs", _data_set((30, 40), 201, 80, each=7), (15, 15)),
)


def restated(case: Case, zoom: Zoom) -> Case:
    rows, columns = cast(tuple[int, int], zoom)

    @cache
    def grown(mask: Runs) -> Record:
        lengths = [rows * run for run in runs_of(mask.pixels().repeat(columns, axis=1))]
        return {"size": [rows * mask.height, columns * mask.width], "counts": to_string(lengths)}

    def restate(record: Record) -> Record:
        box = np.multiply(record["bbox"], (columns, rows) * 2).tolist()
        area = {"area": record["area"] * rows * columns} if "area" in record else {}
        return record | area | {"bbox": box, "segmentation": grown(records.runs(case, record))}

    sizes = [
        image | {"height": rows * image["height"], "width": columns * image["width"]}
        for image in records.images(case)
    ]
    return records.with_images(records.each_record(case, restate), sizes)


def enlarged(protocol: InstanceProtocol, case: Case, call: Call) -> InstanceProtocol | None:
    if not overlaps_scale(protocol, case, records.shapes(case), call.zoom):
        return None
    pixels = int(np.prod(call.zoom))
    return replace(protocol, area_limits=tuple(limit / pixels for limit in protocol.area_limits))
