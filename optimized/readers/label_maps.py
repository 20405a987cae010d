"""Read one label map, from a file of any form or from an array."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.batches import numbers
from segcert.optimized.errors import SideError
from segcert.optimized.formats.files import File, decoding
from segcert.optimized.formats.limits import LABELS, check_pixels, shape_text
from segcert.optimized.readers import npy
from segcert.optimized.readers.grids import Grid
from segcert.optimized.readers.images import read_image
from segcert.optimized.readers.picture import Picture
from segcert.optimized.readers.recoding import (
    colour_codes,
    colour_text,
    distinct,
    from_colours,
    narrowest,
    relabelled,
)
from segcert.reference.errors import InputError

Colours: TypeAlias = Mapping[int, int]
"""The label of each colour, which is written as 0xRRGGBB."""

_GZIP = b"\x1f\x8b"
_GREY_RAMP = np.arange(256)[:, None]


@dataclass(frozen=True)
class Given:
    """An array that was passed in place of a file."""

    name: str
    values: Any

    def __str__(self) -> str:
        return self.name

    def array(self) -> NDArray[Any]:
        try:
            return numbers(self.values, "truth")
        except SideError as error:
            raise InputError(f"{self} {error.cause}") from None


Item: TypeAlias = File | Given


@dataclass(frozen=True)
class LabelMap:
    """Whole numbers along two or three axes, in the narrowest type that holds them."""

    name: object
    labels: NDArray[Any]
    palette: NDArray[np.uint8] | None = None
    grid: Grid | None = None


def read_label_map(item: Item, colours: Colours | None = None) -> LabelMap:
    if isinstance(item, Given):
        return _from_array(item, item.array(), colours)
    start = item.read(len(npy.MAGIC))
    if start == npy.MAGIC:
        check_pixels(item, npy.npy_shape(item))
        return _from_array(item, npy.read_npy(item), colours)
    if start.startswith(_GZIP) or str(item).lower().endswith(".nii"):
        from segcert.optimized.readers.nifti import read_nifti

        values, grid = read_nifti(item, packed=start.startswith(_GZIP))
        return _tidy(LabelMap(item, values, grid=grid))
    return _from_picture(read_image(item), colours)


def _from_array(name: object, values: NDArray[Any], colours: Colours | None) -> LabelMap:
    # Without a colour table, such an array is a volume of three or four slices.
    coloured = colours is not None and values.ndim >= 3 and values.shape[-1] in (3, 4)
    return _from_picture(Picture(name, _whole(name, values) if coloured else values, coloured), colours)


def _from_picture(picture: Picture, colours: Colours | None) -> LabelMap:
    labels, palette = picture.pixels, picture.palette
    if palette is not None and _is_grey_ramp(palette):
        palette = None
    if picture.has_channels:
        labels = _from_channels(picture, colours)
    elif palette is not None and colours is not None:
        codes = colour_codes(palette).tolist()
        table = {index: _label_of(codes[index], colours, picture.name) for index in distinct(labels)}
        labels, palette = relabelled(labels, table), None
    return _tidy(LabelMap(picture.name, labels, palette))


def _is_grey_ramp(palette: NDArray[np.uint8]) -> bool:
    """BMP has no other way to store plain grey values."""
    return len(palette) == len(_GREY_RAMP) and bool(np.all(palette == _GREY_RAMP))


def _from_channels(picture: Picture, colours: Colours | None) -> NDArray[Any]:
    pixels, name = picture.pixels, picture.name
    channels = pixels.shape[-1]
    if channels >= 3 and colours is not None:
        table, dtype = colours, narrowest(min(colours.values()), max(colours.values()))
        labels = from_colours(picture.rgb(), lambda code: _label_of(code, table, name), dtype)
    else:
        labels = pixels[..., 0]
        if channels >= 3 and any(np.any(pixels[..., channel] != labels) for channel in (1, 2)):
            raise InputError(
                f"{name} holds RGB colours, not class numbers. "
                "Say which colour is which class with --colours FILE, whose lines read id,r,g,b."
            )
    if channels in (2, 4):
        _check_alpha(name, labels, pixels[..., -1])
    return labels


def _label_of(code: int, colours: Colours, name: object) -> int:
    if code in colours:
        return colours[code]
    swapped = int.from_bytes(code.to_bytes(3), "little") in colours
    raise InputError(
        f"{name} holds the colour {colour_text(code)}, which the colour table lacks. "
        + ("The table has it with red and blue swapped: was the file written as BGR? " if swapped else "")
        + "Add it to the table or, if smoothing blended the edges, resize the labels by nearest neighbour."
    )


def _check_alpha(name: object, labels: NDArray[Any], alpha: NDArray[Any]) -> None:
    """Transparency may follow the labels, as when the background is clear, but may not add to them."""
    solid = alpha == alpha.max()
    if not solid.all() and set(distinct(labels[solid])) & set(distinct(labels[~solid])):
        raise InputError(
            f"{name} has transparent and opaque pixels of the same value, so its alpha channel may be the "
            "mask. Save the labels as grey values without alpha."
        )


def _tidy(found: LabelMap) -> LabelMap:
    shape = found.labels.shape
    kept = list(range(len(shape)))
    for axis in reversed(range(len(shape))):
        if shape[axis] == 1 and len(kept) > 2:
            kept.remove(axis)
    if len(kept) not in (2, 3) or 0 in shape:
        raise InputError(
            f"{found.name} has the shape {shape_text(shape)}, but a label map has two or three axes, none "
            "empty. If one axis runs over classes, take the argmax along it."
        )
    labels = _whole(found.name, found.labels.reshape([shape[axis] for axis in kept]))
    grid = found.grid and replace(found.grid, spacing=tuple(found.grid.spacing[axis] for axis in kept))
    return replace(found, labels=labels, grid=grid)


def _whole(name: object, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "biuf" or not values.size:
        raise InputError(f"{name} holds no plain numbers, but {values.dtype}. Save the labels as integers.")
    low, high = values.min().item(), values.max().item()
    for value in (low, high):
        if not LABELS.start <= value < LABELS.stop:  # Also true of NaN.
            raise InputError(
                f"{name} holds the value {value}, which is no label. "
                "Give such pixels a class or the ignore label."
            )
    with decoding(name, "labels"):
        labels = values.astype(narrowest(low, high), copy=False)
    if values.dtype.kind == "f" and np.any(wrong := labels != values):
        raise InputError(
            f"{name} holds the value {values.flat[wrong.argmax()]!s}, but labels are whole numbers. "
            "Threshold a soft mask, take the argmax of scores, and resize labels by nearest neighbour."
        )
    return labels
