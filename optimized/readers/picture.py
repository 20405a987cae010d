"""A decoded image file."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.reference.errors import InputError

Place: TypeAlias = tuple[tuple[float, float], ...]
"""On a map: the first pixel, and the steps to the next column and to the next row. Empty if unknown."""


@dataclass(frozen=True)
class Tags:
    """What a TIFF says about its own pixels."""

    bands: bool = False
    """The first axis holds channels that are no colours."""
    may_be_slices: bool = False
    """Its writer declares the slices of a volume as channels, unless it is told otherwise."""
    nodata: float | None = None
    hides_pixels: bool = False
    """A mask page, as GDAL writes it, marks some pixels as nodata."""
    spacing: tuple[float, ...] = ()
    """The size of a pixel that ImageJ or OME gives: between slices if known, between rows, and columns."""
    place: Place = ()
    turned: bool = False
    """The pixels were stored mirrored or rotated, and are now upright."""
    white_is_zero: bool = False


@dataclass(frozen=True)
class Picture:
    """The numbers that a file stores, neither scaled nor looked up in its palette."""

    name: object
    pixels: NDArray[Any]
    has_channels: bool = False
    """The last axis holds grey and alpha, RGB or RGBA."""
    palette: NDArray[np.uint8] | None = None
    """If the pixels are indices, the red, green and blue of each index that the depth allows."""
    tags: Tags = Tags()

    def rgb(self) -> NDArray[np.uint8]:
        """The colour of each pixel, along a last axis. Alpha is dropped."""
        if self.palette is not None:
            return self.palette.take(self.pixels, axis=0)
        if self.pixels.dtype != np.uint8:
            raise InputError(
                f"{self.name} holds {self.pixels.dtype} values, where colours are expected. "
                "Save it as an RGB PNG with 8 bits a channel."
            )
        if self.has_channels and self.pixels.shape[-1] >= 3:
            return self.pixels[..., :3]
        grey = self.pixels[..., 0] if self.has_channels else self.pixels
        return np.broadcast_to(grey[..., None], (*grey.shape, 3))


def full_palette(entries: bytes) -> NDArray[np.uint8]:
    """A palette of 256 colours from packed RGB. Writers leave out entries, which viewers show as black."""
    return np.frombuffer(entries[:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)


class LossyError(InputError):
    """The file is sound, but its values are not those that were saved."""


def lossy(name: object, form: str) -> LossyError:
    return LossyError(
        f"{name} holds {form} data, whose lossy compression changes the labels along every edge. "
        "Save the original labels as PNG; converting this file does not bring them back."
    )
