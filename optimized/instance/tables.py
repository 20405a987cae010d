"""What is kept of objects and results once their overlaps are known: a few numbers each, and no masks."""

import json
from collections.abc import Sequence
from itertools import compress
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.formats.coco_lists import id_order


class _Columns(msgspec.Struct, frozen=True):
    """Arrays of one length."""

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(column[chosen] for column in msgspec.structs.astuple(self)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*map(msgspec.structs.astuple, tables), strict=True)))


class Objects(_Columns, frozen=True):
    """In order of image, then as filed. Those of unlisted categories are here too, for their ids."""

    image: Integers
    category: Integers
    number: Integers
    """The place in the file."""
    area: NDArray[np.float64]
    crowd: NDArray[np.bool_]
    lvis: NDArray[np.uint8]


class Detections(_Columns, frozen=True):
    """In order of image, then as filed."""

    image: Integers
    category: Integers
    group: Integers
    """One number from 0 for each pair of image and category, and below the number of detections."""
    score: NDArray[np.float64]
    area: NDArray[np.float64]
    box_area: NDArray[np.float64]
    """The area under `result_area=box`; NaN where that needs a box which is missing."""
    lvis: NDArray[np.uint8]


class Pairs(_Columns, frozen=True):
    """The pairs that reach the lowest threshold, in order of detection and then of object."""

    detection: Integers
    target: Integers
    overlap: NDArray[np.float64]


class Piece(msgspec.Struct, frozen=True):
    """A few images. Lists of ids are JSON text, as an id may be a number of any size."""

    images: str
    categories: str
    lowest_image: str
    object_ids: str
    objects: Objects
    detections: Detections
    pairs: Pairs
    oddities: dict[str, int]
    """Counts of what may deserve a warning."""
    confusion: Integers
    """The categories of some objects, above those of the results that lie on them."""
    moves: str
    frequencies: str
    """LVIS's letter for each category."""


class Tables(msgspec.Struct, frozen=True):
    """All pieces. An `image` is now a position in `images`, which ascend."""

    images: list[int | str]
    classes: int
    object_ids: list[Any]
    objects: Objects
    detections: Detections
    pairs: Pairs
    frequencies: str

    def narrowed(self, detections: NDArray[np.bool_], objects: NDArray[np.bool_]) -> "Tables":
        """With only the chosen rows, and the pairs among them."""
        found, pairs = self.detections[detections], self.pairs
        pairs = pairs[detections[pairs.detection] & objects[pairs.target]]
        return msgspec.structs.replace(
            self,
            object_ids=list(compress(self.object_ids, objects)),
            objects=self.objects[objects],
            detections=msgspec.structs.replace(found, group=np.unique(found.group, return_inverse=True)[1]),
            pairs=Pairs(
                (np.cumsum(detections) - 1)[pairs.detection],
                (np.cumsum(objects) - 1)[pairs.target],
                pairs.overlap,
            ),
        )


def joined(pieces: Sequence[Piece]) -> Tables:
    """The same tables for the pieces in any order.

    The files of separate updates are taken to follow each other in order of their lowest image id.
    """
    listed = sorted(((json.loads(piece.images), piece) for piece in pieces), key=lambda p: id_order(p[0][0]))
    images = sorted((key for keys, _ in listed for key in keys), key=id_order)
    position = {key: index for index, key in enumerate(images)}
    files = sorted({json.loads(piece.lowest_image) for piece in pieces}, key=id_order)
    file_start = {key: index << 32 for index, key in enumerate(files)}
    objects, detections, pairs = [], [], []
    earlier_objects = earlier_detections = 0
    for keys, piece in listed:
        image = np.array([position[key] for key in keys])
        truth, found, met = piece.objects, piece.detections, piece.pairs
        number = truth.number + file_start[json.loads(piece.lowest_image)]
        objects.append(msgspec.structs.replace(truth, image=image[truth.image], number=number))
        group = found.group + earlier_detections
        detections.append(msgspec.structs.replace(found, image=image[found.image], group=group))
        pairs.append(Pairs(met.detection + earlier_detections, met.target + earlier_objects, met.overlap))
        earlier_objects += len(truth.image)
        earlier_detections += len(found.image)
    return Tables(
        images,
        len(json.loads(pieces[0].categories)),
        [key for _, piece in listed for key in json.loads(piece.object_ids)],
        Objects.joined(objects),
        Detections.joined(detections),
        Pairs.joined(pairs),
        pieces[0].frequencies,
    )


def equal_keys(ours: Integers, theirs: Integers) -> tuple[Integers, Integers, Integers]:
    """Where the equals of each of our keys start in an order of theirs, their number, and that order."""
    order = np.argsort(theirs, kind="stable")
    starts, stops = np.searchsorted(theirs[order], ours), np.searchsorted(theirs[order], ours, "right")
    return starts, stops - starts, order


def unrolled(starts: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """Every member of some ranges, beside the number of its range.

    >>> [each.tolist() for each in unrolled(np.array([5, 9, 2]), np.array([2, 0, 1]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (starts - np.cumsum(counts) + counts)[ranges]
