"""Read one label map, from a file of any form or from an array."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.batches import numbers
from segcert.optimized.errors import SideError
from segcert.optimized.formats.files import File, decoding
from segcert.optimized.formats.limits import LABELS, check_pixels, shape_text
from segcert.optimized.lookalikes import (
    DARK,
    are_logits,
    are_scores,
    extra_axis,
    highest_along,
    is_one_hot,
    is_picture,
    likeliest,
    one_hot_axis,
)
from segcert.optimized.readers import npy, npz, segments
from segcert.optimized.readers.grids import VoxelGrid
from segcert.optimized.readers.images import read_image
from segcert.optimized.readers.picture import LossyError, Picture, Tags
from segcert.optimized.readers.recoding import (
    colour_codes,
    colour_text,
    distinct,
    from_colours,
    narrowest,
    relabelled,
)
from segcert.reference.errors import InputError
from segcert.reference.regions import Regions

Colours: TypeAlias = Mapping[int, int]
"""The label of each colour, which is written as 0xRRGGBB."""

_GZIP = b"\x1f\x8b"
_PRIMARIES = ("red", "green", "blue")
_JPEG_TINT = 64
_GREY_RAMP = np.arange(256)[:, None]


class SoftMaskError(InputError):
    """A file that a threshold may make a mask of. Its arguments are the cause and the way out."""

    def __str__(self) -> str:
        return " ".join(self.args)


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
    grid: VoxelGrid | None = None
    tags: Tags = field(default_factory=Tags)
    missing: NDArray[np.bool_] | None = None
    """The pixels whose value was a declared nodata that can be no class. Their label is 0."""
    has_regions: bool = False
    """In place of labels it has boolean masks, along a first axis that runs over the regions."""

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the image."""
        return self.labels.shape[self.has_regions :]


@dataclass(frozen=True)
class Hints:
    """What is known about a file before it is read."""

    channel: int | None = None
    cutoff: float | None = None
    """If given, the file is a soft mask, whose foreground lies above this value."""
    num_classes: int | None = None
    shape: tuple[int, ...] | None = None
    """That of the other side's label map."""
    x_first: bool = False
    """The other side has its axes in the order of NIfTI."""
    regions: Regions = field(default_factory=dict)
    of_ids: bool = False
    """Its values tell objects apart, and are no classes."""


def read_label_map(item: Item, colours: Colours | None = None, hints: Hints = Hints()) -> LabelMap:
    found = read_values(item, colours, hints)
    if hints.regions and (masks := _region_masks(found, hints)):
        return masks
    if found.grid and found.grid.segments and found.labels.ndim == 4:
        labels, numbered = segments.merged(item, found.labels, found.grid.segments)
        found = _reduced(replace(found, grid=replace(found.grid, segments=numbered)), -1, labels)
    if (reduced := _without_class_axis(found, hints)) is not None:
        found = reduced
    elif hints.cutoff is not None and not any(max(own, default=0) > 1 for own in hints.regions.values()):
        if np.isnan(found.labels.min()):
            raise InputError(f"{item} holds the value nan, which no threshold can judge. Write it again.")
        found = replace(found, labels=found.labels > hints.cutoff)
    return _tidy(found)


def read_values(item: Item, colours: Colours | None, hints: Hints) -> LabelMap:
    """The numbers of a file, without colours and spare axes. They need not be labels yet."""
    try:
        stored, grid = _stored(item, hints)
    except LossyError as error:
        raise SoftMaskError(str(error), "If it is a black and white mask, add --threshold 0.5.") from None
    values = stored.pixels if isinstance(stored, Picture) else stored
    if values.dtype.kind not in "biuf":
        raise InputError(f"{item} holds no plain numbers, but {values.dtype}. Save the labels as integers.")
    if grid is not None:
        found = LabelMap(item, values, grid=grid)
    else:
        picture = stored if isinstance(stored, Picture) else _as_picture(item, values, colours, hints)
        found = _from_picture(picture, colours, hints)
    if grid is not None and grid.segments:  # Slicer may have cropped it to one slice of a whole volume.
        return found
    return _without_nodata(_picked(_squeezed(found), hints))


def _stored(item: Item, hints: Hints) -> tuple[Picture | NDArray[Any], VoxelGrid | None]:
    if isinstance(item, Given):
        return item.array(), None
    start = item.read(len(npy.MAGIC))
    if start == npy.MAGIC:
        check_pixels(item, npy.npy_shape(item))
        return npy.read_npy(item), None
    if start.startswith(_GZIP) or str(item).lower().endswith(".nii"):
        from segcert.optimized.readers.nifti import read_nifti

        return read_nifti(item, packed=start.startswith(_GZIP))
    if start.startswith(npz.MAGIC):
        return npz.read_npz(item, hints.x_first), None
    if start.startswith(b"NRRD"):
        from segcert.optimized.readers.nrrd_files import read_nrrd

        return read_nrrd(item)
    if start and str(item).lower().endswith((".mha", ".mhd")):
        from segcert.optimized.readers.metaimage import read_metaimage

        return read_metaimage(item)
    if start and str(item).lower().endswith(".mat"):
        from segcert.optimized.readers.matlab import read_matlab

        return read_matlab(item, hints.of_ids), None
    return read_image(item, hints.cutoff is None), None


def _region_masks(found: LabelMap, hints: Hints) -> LabelMap | None:
    """The masks of the regions, if the file holds those and not labels."""
    values, regions, grid = found.labels, hints.regions, found.grid
    bare = not any(regions.values())
    if bare and grid and grid.segments:
        masks = segments.by_name(found.name, values, grid.segments, regions)
        flat = _reduced(found, -1, masks) if values.ndim == 4 else found
        return replace(flat, labels=masks, has_regions=True)
    if bare and len(regions) == 1 and values.ndim < 4:
        found = replace(found, labels=values[None])
    elif (axis := segments.region_axis(values, regions, hints.shape, grid is not None)) is not None:
        found = _reduced(found, axis, np.moveaxis(values, axis, 0))
    elif bare:
        raise InputError(
            f"{found.name} has the shape {shape_text(values.shape)}, but needs a first or last axis with a "
            f"channel for each of the {len(regions)} regions. For a label map, give --region NAME=1,2,3."
        )
    else:
        return None
    values, soft = found.labels, are_scores(found.labels)
    low, high = values.min(), values.max()
    if np.isnan(low):
        raise InputError(f"{found.name} holds the value nan, which no threshold can judge. Write it again.")
    if hints.cutoff is None and (soft or low < 0 or np.any((values != 0) & (values != high))):
        raise SoftMaskError(
            f"{found.name} holds more than two values, but the channels of regions are masks.",
            _for_fractions(values) if soft else "For a label map, give --region NAME=1,2,3.",
        )
    return replace(found, labels=values > (hints.cutoff or 0), has_regions=True)


def _as_picture(name: object, values: NDArray[Any], colours: Colours | None, hints: Hints) -> Picture:
    """An array does not say whether an axis of three or four holds colours or slices."""
    if values.ndim == 3 and len(values) == 3 and values.shape[-1] > 4:
        last = np.moveaxis(values, 0, -1)
        if colours is not None:
            values = last if values.max() > max(colours.values()) else values
        elif values.shape != hints.shape and not hints.regions and hints.channel is None and is_picture(last):
            # Three equal slices are a volume, unless the other side is a plane.
            values = last if values.shape[1:] == hints.shape or np.any(values != values[0]) else values
    coloured = values.ndim >= 3 and values.shape[-1] in (3, 4)
    if colours is None and values.ndim >= 3 and values.shape[-1] == len(hints.regions):
        coloured = False
    if coloured and colours is None:
        coloured = values.shape != hints.shape and is_picture(values)
    return Picture(name, _whole(name, values) if coloured else values, coloured)


def _from_picture(picture: Picture, colours: Colours | None, hints: Hints) -> LabelMap:
    labels, palette = picture.pixels, picture.palette
    if palette is not None and _is_grey_ramp(palette):
        palette = None
    if palette is not None and hints.cutoff is not None:
        labels, palette = palette.max(axis=1)[labels], None
    elif picture.has_channels and hints.channel is not None:
        labels = _channel(picture.name, labels, -1, hints.channel)
    elif picture.has_channels and labels.shape[-1] == len(hints.regions) and not any(hints.regions.values()):
        pass
    elif picture.has_channels:
        labels = _from_channels(picture, colours, soft=hints.cutoff is not None)
    elif palette is not None and colours is not None:
        codes = colour_codes(palette).tolist()
        table = {index: _label_of(codes[index], colours, picture.name) for index in distinct(labels)}
        labels, palette = relabelled(labels, table), None
    return LabelMap(picture.name, labels, palette, tags=picture.tags)


def _is_grey_ramp(palette: NDArray[np.uint8]) -> bool:
    """BMP has no other way to store plain grey values."""
    return len(palette) == len(_GREY_RAMP) and bool(np.all(palette == _GREY_RAMP))


def _from_channels(picture: Picture, colours: Colours | None, soft: bool) -> NDArray[Any]:
    pixels, name = picture.pixels, picture.name
    channels = pixels.shape[-1]
    if channels >= 3 and colours is not None and pixels.dtype == np.uint8:
        table, dtype = colours, narrowest(min(colours.values()), max(colours.values()))
        labels = from_colours(picture.rgb(), lambda code: _label_of(code, table, name), dtype)
    else:
        labels = pixels[..., 0]
        tinted = channels >= 3 and any(np.any(pixels[..., channel] != labels) for channel in (1, 2))
        if tinted and not (soft and np.ptp(pixels[..., :3], axis=-1).max() <= _JPEG_TINT):
            raise InputError(_not_grey(name, pixels[..., :3], soft))
    if channels in (2, 4):
        _check_alpha(name, labels, pixels)
    return labels


def _not_grey(name: object, pixels: NDArray[Any], soft: bool) -> str:
    highest = [int(pixels[..., channel].max()) for channel in range(3)]
    likely = min(range(3), key=lambda channel: highest[channel] or math.inf)
    if soft or pixels.dtype != np.uint8:
        return (
            f"{name} has three channels that differ. Say which of them to read, counting from 0: "
            f"add --channel {likely} for {_PRIMARIES[likely]}."
        )
    message = (
        f"{name} holds RGB colours, not class numbers. "
        "Say which colour is which class with --colours FILE, whose lines read id,r,g,b."
    )
    if highest[likely] < DARK:
        message += f" If its {_PRIMARIES[likely]} values are the classes, add --channel {likely} instead."
    return message


def _label_of(code: int, colours: Colours, name: object) -> int:
    if code in colours:
        return colours[code]
    way_out = (
        "Add it to the table or, if smoothing blended the edges, resize the labels by nearest neighbour."
    )
    if as_bgr(code) in colours:
        way_out = (
            "The table has it with red and blue exchanged, as when OpenCV (BGR) writes an RGB array. "
            "If so, convert the colours with cv2.cvtColor and write the file again."
        )
    raise InputError(f"{name} holds the colour {colour_text(code)}, which the colour table lacks. {way_out}")


def as_bgr(code: int) -> int:
    """
    >>> hex(as_bgr(0x804001))
    '0x14080'
    """
    return int.from_bytes(code.to_bytes(3), "little")


def _check_alpha(name: object, labels: NDArray[Any], pixels: NDArray[Any]) -> None:
    """Transparency may follow the labels, as when the background is clear, but may not add to them."""
    solid = pixels[..., -1] == pixels[..., -1].max()
    if not solid.all() and set(distinct(labels[solid])) & set(distinct(labels[~solid])):
        raise InputError(
            f"{name} has transparent and opaque pixels of the same value, so its alpha channel may be the "
            f"mask. If it is, add --channel {pixels.shape[-1] - 1}; if not, add --channel 0."
        )


def _channel(name: object, values: NDArray[Any], axis: int, channel: int) -> NDArray[Any]:
    if channel >= values.shape[axis]:
        raise InputError(f"{name} has no channel {channel}: its channels are 0 to {values.shape[axis] - 1}.")
    return np.asarray(values.take(channel, axis))


def _squeezed(found: LabelMap) -> LabelMap:
    for axis in reversed(range(found.labels.ndim)):
        if found.labels.shape[axis] == 1 and found.labels.ndim > 2:
            found = _reduced(found, axis, found.labels.squeeze(axis))
            if found.grid and axis < 3:
                found = replace(found, grid=replace(found.grid, one_slice=True))
    return found


def _reduced(found: LabelMap, axis: int, labels: NDArray[Any]) -> LabelMap:
    """The map with other labels, which lack one of its axes."""
    axis %= found.labels.ndim
    grid = found.grid
    if grid is not None:
        spacing, stored = (each[:axis] + each[axis + 1 :] for each in (grid.spacing, grid.stored))
        grid = replace(grid, spacing=spacing, stored=stored)
    missing = None if found.missing is None else np.asarray(found.missing.any(axis))
    tags = replace(found.tags, bands=found.tags.bands and axis > 0)
    return replace(found, labels=labels, grid=grid, tags=tags, missing=missing)


def _picked(found: LabelMap, hints: Hints) -> LabelMap:
    """The channel that was asked for, of a file that has channels."""
    shape = found.labels.shape
    if hints.channel is None or shape == hints.shape or len(shape) < (4 if found.grid else 3):
        return found
    axis = 0 if found.tags.bands else extra_axis(shape, hints.shape) if hints.shape else None
    if axis is None:
        axis = -1 if found.grid or shape[-1] < shape[0] else 0
    return _reduced(found, axis, _channel(found.name, found.labels, axis, hints.channel))


def _without_nodata(found: LabelMap) -> LabelMap:
    """A nodata from 0 to 255 stays, since it is often copied from a photo to a mask where it is a class."""
    nodata, values = found.tags.nodata, found.labels
    if nodata is None or 0 <= nodata <= 255:
        return found
    # The tag is text, and may have fewer digits than the lowest float.
    missing = np.isclose(values, np.float64(nodata), rtol=1e-5 * (abs(nodata) > 1e30), equal_nan=True)
    return replace(found, labels=np.where(missing, 0, values), missing=missing) if missing.any() else found


def _without_class_axis(found: LabelMap, hints: Hints) -> LabelMap | None:
    """The labels that one-hot planes or scores by class stand for, if the values are such."""
    values = found.labels
    if values.ndim < 3 or not values.size or values.shape == hints.shape:
        return None
    axis = 0 if found.tags.bands else extra_axis(values.shape, hints.shape) if hints.shape else None
    if axis is None:
        axis = one_hot_axis(values, hints.num_classes)
    elif not is_one_hot(values, axis):
        if hints.cutoff is not None or not are_scores(values):
            return None
        try:
            return _reduced(found, axis, likeliest(values, axis, hints.num_classes))
        except SideError as error:
            raise InputError(f"{found.name} {error.cause}") from None
    return None if axis is None else _reduced(found, axis, highest_along(values, axis))


def _tidy(found: LabelMap) -> LabelMap:
    shape = found.labels.shape
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(
            f"{found.name} has the shape {shape_text(shape)}, but a label map has two or three axes, none "
            "empty. If one axis runs over classes, save the argmax along it; if over regions that may "
            "overlap, name each of them in order with --region NAME."
        )
    if len(shape) == 3 and found.tags.bands and not found.tags.may_be_slices:
        raise InputError(
            f"{found.name} has {shape[0]} channels, which do not mark one class at each pixel. "
            "Read one of them, counting from 0: for the first, add --channel 0."
        )
    return replace(found, labels=_whole(found.name, found.labels))


def _whole(name: object, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == np.uint8 or not values.size:
        return values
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
        raise SoftMaskError(
            f"{name} holds the value {values.flat[wrong.argmax()]!s}, but labels are whole numbers.",
            _for_fractions(values),
        )
    return labels


def _for_fractions(values: NDArray[Any]) -> str:
    low, high = values.min(), values.max()
    if are_logits(low, high):
        return "If these are the logits of a foreground, add --threshold 0."
    if (
        low >= 0
        and (high < 0.5 or values.shape[-1] == 3)
        and np.allclose(values * 255, np.rint(values * 255))
    ):
        return "They seem to have been divided by 255, as ToTensor does: multiply them, and round."
    if high < 2 or high > 255 / 2:
        return "If it is a soft mask, or the probability of a foreground, add --threshold 0.5."
    return "If resizing blended the labels, resize them by nearest neighbour."
