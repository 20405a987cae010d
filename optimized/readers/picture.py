"""A decoded image file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Picture:
    """The numbers that a file stores, neither scaled nor looked up in its palette."""

    name: object
    pixels: NDArray[Any]
    has_channels: bool = False
    """The last axis holds grey and alpha, RGB or RGBA."""
    palette: NDArray[np.uint8] | None = None
    """If the pixels are indices, the red, green and blue of each index that the depth allows."""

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


def lossy(name: object, form: str) -> InputError:
    return InputError(
        f"{name} holds {form} data, whose lossy compression changes the labels along every edge. "
        "Save the original labels as PNG; converting this file does not bring them back."
    )
