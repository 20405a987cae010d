"""Turn a few images of a COCO set into tables: decode, check, measure, and let the masks go."""

import json

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Reals
from segcert.optimized.formats.coco import UNLISTED, CocoSet, Records
from segcert.optimized.formats.coco_lists import canonical
from segcert.optimized.instance import lvis, oddities
from segcert.optimized.instance.overlaps import BoundaryOverlap, BoxOverlap, MaskOverlap, Overlap
from segcert.optimized.instance.ranking import thresholds_of
from segcert.optimized.instance.shapes import Shapes, image_shapes, lack_box, masks_of, stated_boxes
from segcert.optimized.instance.tables import Detections, Objects, Pairs, Piece
from segcert.reference.protocols import InstanceProtocol


def measure(coco: CocoSet, protocol: InstanceProtocol) -> Piece:
    listed = np.flatnonzero(coco.objects.category != UNLISTED)
    objects, results = coco.objects[listed], _scored(coco, protocol)
    stated = _stated_areas(objects)
    truth = _read(coco, objects, np.isnan(stated), protocol)
    found = _read(coco, results, np.full(len(results.image), not coco.boxed), protocol)
    crowd = np.array([bool(entry.iscrowd) for entry in coco.objects.entries], bool)
    bits = lvis.object_bits(coco)
    lvis_crowds = crowd & (bits > 0)
    crowd &= ~lvis_crowds | (protocol.rules != "lvis")
    area = np.zeros(len(crowd))
    area[listed] = np.where(np.isnan(stated), truth.pixels, stated)

    ours, theirs = (side.image * len(coco.categories) + side.category for side in (results, objects))
    pairs = _overlap(found, truth, crowd[listed], protocol).pairs(ours, theirs)
    box_area = _box_areas(results, protocol) if coco.boxed else found.pixels
    scores, by_box = _scores(results), protocol.overlap == "box"
    return Piece(
        images=json.dumps([image.id for image in coco.images]),
        categories=json.dumps([canonical(category.id) for category in coco.categories]),
        lowest_image=json.dumps(coco.lowest_image),
        object_ids=json.dumps([entry.id for entry in coco.objects.entries]),
        objects=Objects(coco.objects.image, coco.objects.category, coco.objects.number, area, crowd, bits),
        detections=Detections(
            results.image,
            results.category,
            np.unique(ours, return_inverse=True)[1],
            scores,
            box_area if by_box else found.pixels,
            box_area,
            lvis.result_bits(coco, results),
        ),
        pairs=Pairs(pairs.detection, listed[pairs.target], pairs.overlap),
        oddities={
            "unlisted_results": int((coco.results.category == UNLISTED).sum()),
            "federated": int(lvis.federated(coco).sum()),
            f"file_names_{coco.file_names}": 1,
            "lvis_crowds": int(lvis_crowds.sum()),
            **oddities.of_shapes(truth, "objects", by_box),
            **oddities.of_shapes(found, "results", by_box),
            **oddities.of_truth(truth, stated, protocol),
            **({} if by_box else oddities.by_rows(truth, found, (ours, theirs), pairs)),
        },
        confusion=oddities.confusion(truth, found, scores, crowd[listed], by_box),
        moves=json.dumps(coco.moves),
        frequencies="".join(
            each.frequency if each.frequency in ("r", "c", "f") else "-" for each in coco.categories
        ),
    )


def _scored(coco: CocoSet, protocol: InstanceProtocol) -> Records:
    kept = coco.results.category != UNLISTED
    if protocol.empty_images == "skip":
        kept &= np.isin(coco.results.image, coco.objects.image)
    return coco.results[kept]


def _read(
    coco: CocoSet, records: Records, need_area: NDArray[np.bool_], protocol: InstanceProtocol
) -> Shapes:
    by_box = protocol.overlap == "box"
    boxes = stated_boxes(records)
    lacking = lack_box(records, boxes) if by_box else np.zeros(len(boxes), bool)
    read = need_area | lacking | (not by_box)
    chosen = records[read]
    shapes = image_shapes(coco.images, chosen.image, coco.objects.name)
    masks = masks_of(chosen, shapes)
    pixels = np.full(len(boxes), np.nan)
    pixels[read] = masks.areas
    if lacking.any():
        boxes[lacking] = masks.boxes(shapes[chosen.image, 0])[lacking[read]]
    return Shapes(records, masks, shapes[records.image], pixels, boxes)


def _overlap(found: Shapes, truth: Shapes, crowd: NDArray[np.bool_], protocol: InstanceProtocol) -> Overlap:
    least = float(thresholds_of(protocol).min())
    if protocol.overlap == "box":
        return BoxOverlap(crowd, least, found.boxes, truth.boxes)
    if protocol.overlap == "mask":
        return MaskOverlap(crowd, least, found.masks, truth.masks)
    ratio = protocol.dilation_ratio
    return BoundaryOverlap(crowd, least, found.masks, truth.masks, found.frames, truth.frames, ratio)


def _stated_areas(objects: Records) -> Reals:
    areas = np.array([entry.area for entry in objects.entries], np.float64)
    for index in np.flatnonzero(~np.isfinite(areas)).tolist():
        if objects.entries[index].area is not None:
            raise objects.refusal(index, f"has the area {areas[index]}. Correct it, or leave it out.")
    return areas


def _scores(results: Records) -> Reals:
    scores = np.array([entry.score for entry in results.entries.tolist()], np.float64)
    for index in np.flatnonzero(~np.isfinite(scores))[:1]:
        if results.entries[index].score is None:
            raise results.refusal(
                index, "has no score. AP ranks results by score: give each one, and give the truth first."
            )
        raise results.refusal(index, f"has the score {scores[index]}, which cannot be ranked. Correct it.")
    return scores


def _box_areas(results: Records, protocol: InstanceProtocol) -> Reals:
    boxes = stated_boxes(results)
    if protocol.result_area == "box" or protocol.overlap == "box":
        for index in np.flatnonzero(lack_box(results, boxes))[:1]:
            raise results.refusal(
                index,
                "has no bbox, but the first result has one, so this protocol takes areas from boxes. "
                "Give a bbox to all results or to none.",
            )
    with np.errstate(all="ignore"):
        return boxes[:, 2] * boxes[:, 3]
