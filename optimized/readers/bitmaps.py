"""Read BMP, GIF and JPEG files through Pillow."""

import io

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.Image import Image
from PIL.JpegImagePlugin import JpegImageFile

from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.picture import Picture, full_palette
from segcert.reference.errors import InputError

_TINT = 0x55


def decode_bitmap(data: bytes, name: object) -> Picture:
    # Not Image.open, whose own pixel limit is lower than ours and is shared by the whole process.
    kind = GifImageFile if data.startswith(b"GIF") else JpegImageFile
    image = _bmp(data) if data.startswith(b"BM") else kind(io.BytesIO(data))
    check_pixels(name, image.size[::-1])
    if getattr(image, "is_animated", False):
        raise InputError(f"{name} is an animated GIF. Save each frame as a file, or all as a TIFF stack.")
    pixels = np.asarray(image)
    if image.mode != "P":
        return Picture(name, pixels, pixels.ndim == 3)
    entries = bytearray(image.getpalette() or ())
    if image.format == "BMP":
        entries[2] ^= _TINT
    return Picture(name, pixels, palette=full_palette(bytes(entries)))


def _bmp(data: bytes) -> Image:
    """The file with the blue of its first palette entry tinted.

    Pillow unpacks a black and white palette as 1 bit a pixel, and a grey one as 8, whatever the depth is.
    """
    header_size = int.from_bytes(data[14:18], "little")
    depth = data[24 if header_size == 12 else 28]
    tinted = bytearray(data)
    if depth <= 8:
        tinted[14 + header_size] ^= _TINT
    return BmpImageFile(io.BytesIO(tinted))
