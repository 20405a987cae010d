"""Read BMP and GIF files through Pillow."""

import io

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile

from segcert.optimized.readers.limits import check_pixels
from segcert.optimized.readers.picture import Picture, full_palette
from segcert.reference.errors import InputError


def decode_bitmap(data: bytes, name: object) -> Picture:
    # Not Image.open, whose own pixel limit is lower than ours and is shared by the whole process.
    image = (BmpImageFile if data.startswith(b"BM") else GifImageFile)(io.BytesIO(data))
    check_pixels(name, image.size[::-1])
    if getattr(image, "is_animated", False):
        raise InputError(f"{name} is an animated GIF. Save each frame as a file, or all as a TIFF stack.")
    pixels = np.asarray(image).astype(np.uint8, copy=False)
    palette = full_palette(bytes(image.getpalette() or ())) if image.mode == "P" else None
    return Picture(name, pixels, pixels.ndim == 3, palette)
