"""Read a COCO data set and a results list into the objects and detections that AP ranks and matches."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, TypeAlias

from segcert.reference.errors import InputError
from segcert.reference.masks import Box, Runs, read_mask
from segcert.reference.protocols import InstanceProtocol

Record: TypeAlias = Mapping[str, Any]
Id: TypeAlias = int | str
OF_NO_SIZE = -1.0
"""An area in no size range: such an object need not be found, and such a detection is never false."""


@dataclass(frozen=True)
class Region:
    """What an object and a detection share. `shape` is a box if boxes are matched, otherwise a mask."""

    image: Id
    category: Id
    shape: Runs | Box
    area: float
    """Decides the size range, and nothing else."""


@dataclass(frozen=True)
class Object(Region):
    id: Id | None
    crowd: bool


@dataclass(frozen=True)
class Detection(Region):
    score: float


@dataclass(frozen=True)
class Annotations:
    """Only records of these images and categories are evaluated. Their order breaks ties."""

    images: list[Id]
    """In ascending order, which breaks ties of score between images."""
    categories: list[Id]
    objects: list[Object]
    detections: list[Detection]


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Name the record that cannot be read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use {subject}: {error}") from None
    except KeyError as error:
        raise InputError(f"Cannot use {subject}: it lacks the field {error}. Add it.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use {subject}: it is not in COCO's format ({error}).") from None


def by_id(records: Sequence[Record], kind: str) -> dict[Any, Record]:
    found = {record["id"]: record for record in records}
    if len(found) < len(records):
        raise InputError(f"two {kind} share an id. Give each its own.")
    return found


def read(truth: Record, pred: Sequence[Record], protocol: InstanceProtocol) -> Annotations:
    """Check both inputs, and apply the conventions that concern whole records."""
    with reading("the truth"):
        images = by_id(truth["images"], "images")
        categories = list(by_id(truth["categories"], "categories"))
        order = sorted(images)
        records = list(truth["annotations"])
    with reading("the results"):
        boxed = "box" in (protocol.result_area, protocol.overlap) and bool(pred) and _has_box(pred[0])
    objects = _each("annotation", records, lambda record: _object(record, images, protocol))
    detections = _each("result", pred, lambda record: _detection(record, images, protocol, boxed))

    if protocol.empty_images == "skip":
        annotated = {each.image for each in objects}
        order = [image for image in order if image in annotated]
    federated = {key: image for key, image in images.items() if image.get("neg_category_ids") is not None}
    if federated and protocol.rules == "lvis":
        objects = lvis_objects(objects, records, federated)
        listed = [each for each in detections if each.category in categories]
        detections = lvis_detections(listed, objects, federated, max(protocol.max_detections))
    if "repeated-ids" in protocol.faults:
        objects = fetched_by_id(objects, categories)
    return Annotations(order, categories, objects, detections)


def lvis_objects(
    objects: Sequence[Object], records: Sequence[Record], images: Mapping[Id, Record]
) -> list[Object]:
    """In LVIS's images there are no crowds and no objects without area, and `ignore` is honoured."""
    kept = []
    for each, record in zip(objects, records, strict=True):
        if each.image not in images:
            kept.append(each)
        elif each.area > 0:
            kept.append(replace(each, crowd=False, area=OF_NO_SIZE if record.get("ignore") else each.area))
    return kept


def lvis_detections(
    detections: Sequence[Detection], objects: Sequence[Object], images: Mapping[Id, Record], cap: int
) -> list[Detection]:
    """Of an image's best detections, those whose category is known to be there or known not to be."""
    present = {(each.image, each.category) for each in objects}
    kept, seen = [], Counter[Id]()
    for each in sorted(detections, key=lambda each: -each.score):
        seen[each.image] += 1
        if (image := images.get(each.image)) is None:
            kept.append(each)
            continue
        looked_for = (each.image, each.category) in present or each.category in image["neg_category_ids"]
        if seen[each.image] <= cap and each.area > 0 and looked_for:
            partly_annotated = each.category in (image.get("not_exhaustive_category_ids") or ())
            kept.append(replace(each, area=OF_NO_SIZE) if partly_annotated else each)
    return kept


def fetched_by_id(objects: Sequence[Object], categories: Sequence[Id]) -> list[Object]:
    """An accident of pycocotools: it lists ids image by image, and an id gives its last object."""
    last = {each.id: each for each in objects}
    listed = sorted((each for each in objects if each.category in categories), key=attrgetter("image"))
    return [each if each.id is None else last[each.id] for each in listed]


def _each(kind: str, records: Sequence[Record], convert: Callable[[Record], Any]) -> list[Any]:
    converted = []
    for index, record in enumerate(records):
        with reading(f"{kind} {index}"):
            converted.append(convert(record))
    return converted


def _object(record: Record, images: Mapping[Id, Record], protocol: InstanceProtocol) -> Object:
    shape = _shape(record, images, protocol)
    area = _finite(record["area"], "area") if "area" in record else _own_area(record, shape, images)
    crowd = bool(record.get("iscrowd"))
    return Object(record["image_id"], record["category_id"], shape, area, record.get("id"), crowd)


def _detection(
    record: Record, images: Mapping[Id, Record], protocol: InstanceProtocol, boxed: bool
) -> Detection:
    shape = _shape(record, images, protocol)
    if boxed and not _has_box(record):
        raise InputError("it has no bbox, though the first result has. Give a box to all results or to none.")
    area = math.prod(_box(record)[2:]) if boxed else _own_area(record, shape, images)
    score = _finite(record["score"], "score")
    return Detection(record["image_id"], record["category_id"], shape, area, score)


def _shape(record: Record, images: Mapping[Id, Record], protocol: InstanceProtocol) -> Runs | Box:
    if record["image_id"] not in images:
        raise InputError(f"the truth lists no image {record['image_id']!r}. List it, or remove the record.")
    if protocol.overlap == "box":
        return _box(record) if _has_box(record) else _mask(record, images).box
    if "segmentation" not in record:
        raise InputError("it has no segmentation. To match boxes, set overlap=box.")
    return _mask(record, images)


def _own_area(record: Record, shape: Runs | Box, images: Mapping[Id, Record]) -> float:
    if isinstance(shape, Runs):
        return shape.area
    return _mask(record, images).area if "segmentation" in record else shape[2] * shape[3]


def _mask(record: Record, images: Mapping[Id, Record]) -> Runs:
    image = images[record["image_id"]]
    return read_mask(record["segmentation"], int(image["height"]), int(image["width"]))


def _has_box(record: Record) -> bool:
    return "bbox" in record and len(record["bbox"]) > 0


def _box(record: Record) -> Box:
    x, y, width, height = (_finite(number, "bbox") for number in record["bbox"])
    return (x, y, width, height)


def _finite(number: float, field: str) -> float:
    if not math.isfinite(number):
        raise InputError(f"its {field} holds {number}. Give a finite number.")
    return float(number)
