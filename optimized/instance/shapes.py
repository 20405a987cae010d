"""The masks and boxes of objects or results, decoded and checked against their images."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.formats.coco import MASK_FORMS, Records, Rle, Size
from segcert.optimized.formats.coco_lists import Image
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.instance.masks import BadMask, Masks
from segcert.optimized.instance.polygons import from_polygons
from segcert.optimized.instance.rle import from_lists, from_strings
from segcert.reference.errors import InputError

_NO_BOX = (None,) * 4


@dataclass(frozen=True)
class Shapes:
    """Those of the objects or of the results. Under box overlap, few masks or none are read."""

    records: Records
    masks: Masks
    frames: Integers
    """The height and width of each record's image, or 0 where the truth does not say."""
    pixels: NDArray[np.float64]
    """NaN where the mask was not read."""
    boxes: NDArray[np.float64]


@dataclass
class _Form:
    """The masks that are written in one way, by the position of their record."""

    decode: Callable[[list[Any], Integers], Masks]
    encoded: dict[int, Any] = field(default_factory=dict)

    def decoded(self, records: Records, shapes: Integers) -> tuple[Integers, Masks]:
        indices = np.fromiter(self.encoded, np.int64, len(self.encoded))
        try:
            return indices, self.decode(list(self.encoded.values()), shapes[records.image[indices]])
        except BadMask as bad:
            raise records.refusal(indices[bad.index], bad.cause) from None


def image_shapes(images: Sequence[Image], used: Integers, name: str) -> Integers:
    """The height and width of each image. Only those that are `used` by a mask need to state them."""
    sizes = [(image.height or 0, image.width or 0) for image in images]
    shapes = np.array(sizes, object).clip(0, 1 << 40).astype(np.int64).reshape(-1, 2)
    for index in np.flatnonzero(np.bincount(used)).tolist():
        image = images[index]
        if image.height is None or image.width is None or min(image.height, image.width) < 1:
            raise InputError(
                f"{name}: image {image.id!r} has height {image.height} and width {image.width}. "
                "Its masks need its size in pixels: state both."
            )
        check_pixels(f"{name}: image {image.id!r}", (image.height, image.width))
    return shapes


def masks_of(records: Records, shapes: Integers) -> Masks:
    """The mask of every record, in whichever form it is written. `shapes` is by image."""
    strings, lists, outlines = (_Form(decode) for decode in (from_strings, from_lists, from_polygons))
    sizes = [Size(*shape) for shape in shapes.tolist()]
    masks, images = [entry.segmentation for entry in records.entries.tolist()], records.image.tolist()
    # The usual results, all strings of the right size, need no sorting by form.
    if {*map(type, masks)} == {Rle} and [mask.size for mask in masks] == [sizes[image] for image in images]:
        counts = [mask.counts for mask in masks]
        if {*map(type, counts)} == {str}:
            with suppress(BadMask):
                return from_strings(counts, shapes[records.image])
    for index, (mask, image) in enumerate(zip(masks, images, strict=True)):
        if type(mask) is Rle:
            if mask.size != sizes[image]:
                raise records.refusal(index, _other_size(mask.size, sizes[image]))
            (strings if type(mask.counts) is str else lists).encoded[index] = mask.counts
        elif mask is None:
            raise records.refusal(index, "has no segmentation. To score boxes, add --set overlap=box.")
        else:
            try:
                outlines.encoded[index] = outlines_of(mask)
            except (TypeError, ValueError):
                raise records.refusal(index, f"has a segmentation of no known form. {MASK_FORMS}") from None
    decoded = [form.decoded(records, shapes) for form in (strings, lists, outlines) if form.encoded]
    return _interleaved(decoded, len(records.entries))


def outlines_of(mask: list[Any]) -> list[list[float]]:
    """Polygons as COCO writes them, also from one without the outer list or from lists of points.

    >>> outlines_of([0, 0, 4, 0, 4, 4]) == outlines_of([[0, 0], [4, 0], [4, 4]]) == [[0, 0, 4, 0, 4, 4]]
    True
    """
    if mask and (type(mask[0]) is not list or (len(mask) >= 3 and all(len(part) == 2 for part in mask))):
        mask = [mask]
    return [*map(_flat, mask)]


def _flat(outline: list[Any]) -> list[float]:
    if list not in map(type, outline):
        return outline
    points = np.array(outline, np.float64)
    if points.shape[1:] != (2,):
        raise ValueError(points.shape)
    flat: list[float] = points.ravel().tolist()
    return flat


def stated_boxes(records: Records) -> NDArray[np.float64]:
    """The `bbox` fields, with NaN where there is none or it is not four numbers."""
    given = [entry.bbox for entry in records.entries.tolist()]
    if not any(given):
        return np.full((len(given), 4), np.nan)
    return np.array([box if box and len(box) == 4 else _NO_BOX for box in given], np.float64)


def lack_box(records: Records, boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which records have no box. One that has an unusable box is refused."""
    lacking = np.asarray(~np.isfinite(boxes).all(axis=1))
    for index in np.flatnonzero(lacking).tolist():
        if box := records.entries[index].bbox:
            raise records.refusal(index, f"has the bbox {list(box)}. Give four numbers: x, y, width, height.")
    return lacking


def _interleaved(decoded: list[tuple[Integers, Masks]], count: int) -> Masks:
    if len(decoded) <= 1:
        return decoded[0][1] if decoded else Masks.of([])
    rows, earlier = np.empty((count, 2), np.int64), 0
    for indices, masks in decoded:
        rows[indices] = masks.rows + earlier
        earlier += len(masks.spans)
    return Masks(np.concatenate([masks.spans for _, masks in decoded]), rows)


def _other_size(mask: Size, image: Size) -> str:
    swapped = (mask.height, mask.width) == (image.width, image.height)
    advice = "The order is [height, width]." if swapped else "Encode the mask at the size of its image."
    return (
        f"has a mask of size [{mask.height}, {mask.width}], but the truth gives the image height "
        f"{image.height} and width {image.width}. {advice}"
    )
