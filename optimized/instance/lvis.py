"""LVIS's rules, as a choice among the rows of the tables. They bind the images that have LVIS's lists."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from segcert.optimized.formats.coco import UNLISTED, CocoSet, Records
from segcert.optimized.formats.coco_lists import Id
from segcert.optimized.instance.tables import Tables
from segcert.reference.protocols import InstanceProtocol

FREQUENCIES = {"ap_rare": "r", "ap_common": "c", "ap_frequent": "f"}
FEDERATED, EXCUSED, ABSENT = 1, 2, 4
"""The bits of a row's `lvis`: its image has the lists; it is an object to ignore, or a result of a category
that is not exhaustive there; it is a result of a category that is known to be absent there."""
_OF_NO_SIZE = -1.0


def federated(coco: CocoSet) -> NDArray[np.bool_]:
    return np.array([image.neg_category_ids is not None for image in coco.images], bool)


def object_bits(coco: CocoSet) -> NDArray[np.uint8]:
    bits = federated(coco)[coco.objects.image].astype(np.uint8)
    if bits.any():
        bits[[bool(entry.ignore) for entry in coco.objects.entries]] *= FEDERATED | EXCUSED
    return bits


def result_bits(coco: CocoSet, results: Records) -> NDArray[np.uint8]:
    if not (lists := federated(coco)).any():
        return np.zeros(len(results.image), np.uint8)
    position: dict[Id, int] = {category.id: at for at, category in enumerate(coco.categories)}
    table = np.repeat(lists.astype(np.uint8)[:, None], len(position), axis=1)
    for row, image in zip(table, coco.images, strict=True):
        if image.neg_category_ids is not None:
            for bit, keys in ((ABSENT, image.neg_category_ids), (EXCUSED, image.not_exhaustive_category_ids)):
                row[[position[key] for key in keys or () if key in position]] |= bit
    return table[results.image, results.category]


def under_rules(tables: Tables, protocol: InstanceProtocol) -> Tables:
    """What is ignored unless it is matched gets an area that lies in no range of sizes."""
    if protocol.rules != "lvis":
        return tables
    true, found = tables.objects, tables.detections
    real = (true.lvis == 0) | (true.area > 0)
    best_first = np.lexsort((-found.score, found.image))
    place = np.empty_like(best_first)
    place[best_first] = np.arange(place.size) - np.searchsorted(
        found.image[best_first], found.image[best_first]
    )
    present = (true.image * tables.classes + true.category)[real & (true.category != UNLISTED)]
    checked = (found.lvis & ABSENT > 0) | np.isin(found.image * tables.classes + found.category, present)
    area = found.box_area if protocol.result_area == "box" else found.area
    judged = (found.lvis == 0) | (checked & (place < protocol.max_detections[-1]) & ~(area <= 0))
    excused = found.lvis & EXCUSED > 0
    return replace(
        tables,
        objects=replace(true, area=np.where(true.lvis & EXCUSED, _OF_NO_SIZE, true.area)),
        detections=replace(
            found,
            area=np.where(excused, _OF_NO_SIZE, found.area),
            box_area=np.where(excused, _OF_NO_SIZE, found.box_area),
        ),
    ).narrowed(judged, real)
