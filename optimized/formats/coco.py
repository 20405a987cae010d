"""Read a COCO data set and its results. Nothing here depends on a protocol, and masks stay encoded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.coco_lists import (
    SKIP_ADVICE,
    Category,
    Id,
    Image,
    as_file_names,
    check_numbering,
    id_order,
    listed_ids,
    renumbering_advice,
    unknown_ids,
)
from segcert.optimized.formats.json_arrays import Indexed, StoredRecords, indexed
from segcert.optimized.formats.json_files import Layout, name_of
from segcert.reference.errors import InputError

UNLISTED = -1
"""The position of a category that the truth does not list."""

# A piece is decoded at once. It ends after so many images or so many objects, whichever comes first.
_IMAGES_A_PIECE, _OBJECTS_A_PIECE = 50, 2000


class Size(msgspec.Struct, frozen=True, gc=False, array_like=True, forbid_unknown_fields=True):
    height: int
    width: int


class Rle(msgspec.Struct, frozen=True, gc=False):
    size: Size
    counts: str | list[int]


class _Head(msgspec.Struct, frozen=True, gc=False):
    image_id: Id
    category_id: Id


class Record(_Head, frozen=True, gc=False):
    segmentation: Rle | list[float | list[float | list[float]]] | None = None
    bbox: tuple[float | None, ...] | None = None


class Annotation(Record, frozen=True, gc=False):
    id: Id | None = None
    area: float | None = None
    iscrowd: bool | int | None = None
    ignore: Any = None


class ResultRecord(Record, frozen=True, gc=False):
    score: float | None = None


class _Truth(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


class _Wrapped(msgspec.Struct):
    annotations: list[ResultRecord]
    images: list[Image] | None = None
    categories: list[Category] | None = None


MASK_FORMS = 'A segmentation is [[x, y, x, y, ...], ...] or {"size": [height, width], "counts": ...}.'
_TRUTH = Layout(
    _Truth,
    "a COCO data set",
    "The truth comes first, as one object with the lists images, categories and annotations; "
    f"if this holds results, the two are swapped. {MASK_FORMS}",
)
_RESULTS = Layout(
    list[ResultRecord] | _Wrapped,
    "a list of COCO results",
    f"Each result needs image_id, category_id, score and segmentation. {MASK_FORMS}",
)


@dataclass(frozen=True)
class Records:
    """The objects or the results, with the positions of their images and categories."""

    name: str
    noun: str
    entries: NDArray[np.object_] | StoredRecords
    """Those of a large file are parsed at each use, until they are `loaded`."""
    number: NDArray[np.intp]
    """Each entry's place in its file."""
    image: NDArray[np.intp]
    category: NDArray[np.intp]

    def __getitem__(self, chosen: Any) -> Self:
        columns = ("entries", "number", "image", "category")
        return replace(self, **{column: getattr(self, column)[chosen] for column in columns})

    def loaded(self) -> Self:
        if isinstance(self.entries, StoredRecords):
            return replace(self, entries=np.fromiter(self.entries.tolist(), object, len(self.entries)))
        return self

    def refusal(self, index: int | np.integer[Any], cause: str) -> InputError:
        place = f"{self.noun} {self.number[index]} (counting from 0)"
        return InputError(f"{self.name}: {place}, on image {self.entries[index].image_id!r}, {cause}")

    def of_images(self, start: int, stop: int) -> Self:
        """Those on a range of images, which are counted anew. The records must be in order of image."""
        chosen = self[slice(*np.searchsorted(self.image, (start, stop)))]
        return replace(chosen, image=chosen.image - start)


@dataclass(frozen=True)
class CocoSet:
    """Images in ascending order of id, with their objects and results in that order and then as filed."""

    images: list[Image]
    categories: list[Category]
    objects: Records
    results: Records
    lowest_image: int | str
    """The lowest image id of the whole file, of which this may be a piece."""
    boxed: bool
    """Whether the first result of the whole file has a box."""
    moves: tuple[tuple[Id, Id], ...] = ()
    """How the results' categories were renumbered."""
    file_names: Literal["none", "possible", "used"] = "none"
    """Whether the results' image ids were taken for names of files, or would fit other images as such."""

    def loaded(self) -> Self:
        return replace(self, objects=self.objects.loaded(), results=self.results.loaded())

    def pieces(self) -> Iterator["CocoSet"]:
        """A few images at a time, cut in a way that depends on the truth alone."""
        images = np.arange(len(self.images))
        earlier_objects = np.searchsorted(self.objects.image, images)
        piece = images // _IMAGES_A_PIECE + earlier_objects // _OBJECTS_A_PIECE
        for start, stop in pairwise([*np.unique(piece, return_index=True)[1].tolist(), len(images)]):
            yield replace(
                self,
                images=self.images[start:stop],
                objects=self.objects.of_images(start, stop),
                results=self.results.of_images(start, stop),
            )


def read_coco(
    truth: Any, pred: Any, *, skip_unknown_categories: bool, moves: Mapping[Any, Id] | None = None
) -> CocoSet:
    """`truth` and `pred` are paths of JSON files, or what such files hold. `moves` renumbers the results."""
    truth_name, pred_name = name_of(truth, "truth"), name_of(pred, "pred")
    true_index = indexed(truth, _TRUTH, Annotation, _Head)
    dataset: _Truth = true_index.rest if true_index else _TRUTH.read(truth, truth_name)
    image_ids = listed_ids((image.id for image in dataset.images), "image", truth_name)
    category_ids = listed_ids((category.id for category in dataset.categories), "category", truth_name)
    by_id = dict(zip(image_ids, dataset.images, strict=True))
    image_ids.sort(key=id_order)
    index = indexed(pred, _RESULTS, ResultRecord, _Head)
    detections = _unwrapped(
        index.rest if index else _RESULTS.read(pred, pred_name), dataset, pred_name, bool(moves)
    )
    first = index.records[:1].tolist() if index else detections[:1]

    def records(
        name: str,
        noun: str,
        parsed: Sequence[Record],
        stored: Indexed | None,
        named: Mapping[Id, Id],
        moved: Mapping[Any, Id],
    ) -> Records:
        heads = stored.heads if stored else parsed
        entries = stored.records if stored else np.fromiter(parsed, object, len(parsed))
        images, categories = [each.image_id for each in heads], [each.category_id for each in heads]
        images = [named[key] for key in images] if named else images
        categories = [moved.get(key, key) for key in categories] if moved else categories
        image, category = _positions(images, image_ids), _positions(categories, category_ids)
        if UNLISTED in image:
            cause = unknown_ids(images, image_ids, "image", name)
            raise InputError(f"{cause} Correct the ids, or remove those {noun}s.")
        if UNLISTED in category and not skip_unknown_categories:
            cause = unknown_ids(categories, category_ids, "category", name)
            advice = renumbering_advice(categories, category_ids) if noun == "result" and not moved else ""
            raise InputError(f"{cause} {advice}{SKIP_ADVICE}")
        filed = Records(name, noun, entries, np.arange(len(entries)), image, category)
        return filed[np.argsort(image, kind="stable")]

    used = {each.image_id for each in (index.heads if index else detections)}
    known = used <= by_id.keys()
    names = as_file_names(used, dataset.images, quickly=known)
    return CocoSet(
        images=[msgspec.structs.replace(by_id[key], id=key) for key in image_ids],
        categories=dataset.categories,
        objects=records(truth_name, "annotation", dataset.annotations, true_index, {}, {}),
        results=records(pred_name, "result", detections, index, {} if known else names, moves or {}),
        lowest_image=image_ids[0] if image_ids else 0,
        boxed=bool(first and first[0].bbox),
        moves=tuple((moves or {}).items()),
        file_names="none" if not names else "possible" if known else "used",
    )


def _unwrapped(
    results: list[ResultRecord] | _Wrapped, truth: _Truth, name: str, renumbered: bool
) -> list[ResultRecord]:
    if isinstance(results, list):
        return results
    ours, theirs = ([(each.id, each.file_name) for each in side.images or ()] for side in (results, truth))
    check_numbering(ours, theirs, "image", name)
    ours, theirs = ([(each.id, each.name) for each in side.categories or ()] for side in (results, truth))
    check_numbering(() if renumbered else ours, theirs, "category", name)
    return results.annotations


def _positions(used: list[Id], listed: Sequence[Id]) -> NDArray[np.intp]:
    position = {key: index for index, key in enumerate(listed)}
    return np.fromiter(map(position.get, used, repeat(UNLISTED)), np.intp, len(used))
