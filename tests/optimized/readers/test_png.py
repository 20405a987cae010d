"""The kernel that undoes PNG's filters, against an encoder written from the specification."""

import struct
import zlib

import imagecodecs
import numba
import numpy as np
import pytest

from segcert import InputError
from segcert.optimized.jit import ENDLESS, job_of
from segcert.optimized.readers import png_filters
from segcert.optimized.readers.images import decode_image

COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}


def filtered(image, filters):
    """The rows of an array (height, width, channels) as PNG stores them."""
    here = image.astype(image.dtype.newbyteorder(">")).view(np.uint8).astype(int)
    around = np.pad(here, ((1, 0), (1, 0), (0, 0)))
    left, up, corner = neighbours = np.stack([around[1:, :-1], around[:-1, 1:], around[:-1, :-1]])
    paeth = np.choose(np.abs(left + up - corner - neighbours).argmin(axis=0), neighbours)
    guess = np.choose(filters[:, None, None], [0, left, up, (left + up) // 2, paeth])
    return np.column_stack([filters, (here - guess).reshape(len(here), -1) % 256]).astype(np.uint8).tobytes()


def png_of(image, packed):
    height, width, channels = image.shape
    header = struct.pack(">IIBBxxx", width, height, 8 * image.itemsize, COLOUR_TYPES[channels])
    chunks = [b"IHDR" + header, b"IDAT" + packed[:9], b"IDAT" + packed[9:], b"IEND"]
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def blobs(rng, width, channels, dtype, longest):
    edges = np.cumsum(rng.random((30, width)) < 1 / longest, axis=1)
    rows = edges[np.cumsum(rng.random(30) < 0.5) - 1] + np.cumsum(rng.random((30, 1)) < 0.2, axis=0)
    colours = rng.choice([0, 1, 2, 129, np.iinfo(dtype).max], (rows.max() + 1, channels))
    return colours[rows].astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", COLOUR_TYPES)
def test_every_filter_is_undone_without_libpng(monkeypatch, channels, dtype):
    monkeypatch.setattr(imagecodecs, "png_decode", None)
    rng = np.random.default_rng(channels)
    for width in (1, 2, 31, 32, 33, 34, 65, 300):
        for longest in (1, 10, 100):
            image = blobs(rng, width, channels, dtype, longest)
            data = png_of(image, zlib.compress(filtered(image, rng.choice([0, 1, 2, 3, 4, 4], 30))))
            with job_of(ENDLESS):
                pixels = decode_image(data, "a.png").pixels
            np.testing.assert_array_equal(pixels, image if channels > 1 else image[..., 0], strict=True)


@pytest.mark.slow
def test_the_kernel_stays_within_its_arrays(monkeypatch):
    for name, value in list(vars(png_filters).items()):
        if hasattr(value, "py_func"):
            monkeypatch.setattr(png_filters, name, numba.njit(boundscheck=True)(value.py_func))
    for channels in COLOUR_TYPES:
        test_every_filter_is_undone_without_libpng(monkeypatch, channels, np.uint8)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("damage", ["short rows", "unknown filter", "cut stream", "wrong sum", "flipped bit"])
def test_damage_is_refused_by_name(damage):
    image = blobs(np.random.default_rng(0), 50, 1, np.uint8, 5)
    rows = filtered(image, np.full(30, 4))
    packed = zlib.compress(rows)
    whole = png_of(image, packed)
    data = {
        "short rows": png_of(image, zlib.compress(rows[:-1])),
        "unknown filter": png_of(image, zlib.compress(b"\5" + rows[1:])),
        "cut stream": png_of(image, packed[:-20]),
        "wrong sum": whole[:-13] + bytes([whole[-13] ^ 1]) + whole[-12:],
        "flipped bit": whole[:-40] + bytes([whole[-40] ^ 1]) + whole[-39:],
    }[damage]
    with pytest.raises(InputError, match=r"a\.png is cut off or damaged"):
        decode_image(data, "a.png")
