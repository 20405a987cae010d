"""Get the stored samples of a PNG out of a decoder."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.files import damaged
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.jit import repays
from segcert.optimized.readers.picture import Picture, full_palette
from segcert.optimized.readers.png_filters import unfiltered
from segcert.reference.errors import InputError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _PALETTE = 0, 3
_CHANNELS = {_GREY: 1, 2: 3, 4: 2, 6: 4}
_SECONDS_SAVED_A_BYTE = 2.5e-9
# The kernel holds an image twice.
_MOST_BYTES_FOR_KERNEL = 2**26


def decode_png(data: bytes, name: object) -> Picture:
    """The decoder is given the pixel data alone, with a palette image declared as grey.

    It would otherwise replace indices by colours and turn a transparent colour into a channel.
    Pillow keeps indices, but is slower and cuts 16-bit colour down to 8 bits.
    """
    chunks = _chunks(data, name)
    header = _content(*next(chunks), name)
    width, height, depth, colour_type = struct.unpack(">IIBBxxx", header)
    check_pixels(name, (height, width))
    indexed = colour_type == _PALETTE
    palette = None
    packed: list[bytes | memoryview] = []
    for kind, chunk in chunks:
        if kind == b"IDAT":
            packed.append(chunk)
        elif kind == b"PLTE" and indexed:
            palette = full_palette(_content(kind, chunk, name))
        elif kind == b"fdAT":
            raise InputError(f"{name} is an animated PNG. Save each frame as a file, or all as a TIFF stack.")
    plain = header[:9] + bytes([_GREY if indexed else colour_type]) + header[10:]
    pixels = _by_kernel(plain, packed)
    if pixels is None:
        parts = [SIGNATURE, *_chunk(b"IHDR", plain), *packed, *_chunk(b"IEND", b"")]
        pixels = imagecodecs.png_decode(b"".join(parts))
    if depth < 8:
        pixels //= 255 // (2**depth - 1)  # libpng stretches small samples to 0..255.
    return Picture(name, pixels, pixels.ndim == 3, palette)


def _by_kernel(header: bytes, packed: Sequence[bytes | memoryview]) -> NDArray[Any] | None:
    """Several times as fast as libpng on label maps. Anything unusual or damaged is left to libpng."""
    width, height, depth, colour_type, *methods = struct.unpack(">IIBBBBB", header)
    channels = _CHANNELS.get(colour_type, 0)
    step = channels * depth // 8
    size = height * (1 + width * step)
    usual = depth in (8, 16) and not any(methods) and 0 < height < size <= _MOST_BYTES_FOR_KERNEL
    if not (usual and repays(size * _SECONDS_SAVED_A_BYTE) and all(map(_intact, packed))):
        return None
    rows: Any = np.empty((height, size // height), np.uint8)
    try:
        inflated = imagecodecs.deflate_decode(b"".join(chunk[8:-4] for chunk in packed), out=rows.reshape(-1))
    except imagecodecs.DeflateError:
        return None
    if len(inflated) != size or (image := unfiltered(rows, step)) is None:
        return None
    samples = image.view(">u2").astype(np.uint16) if depth == 16 else image
    return samples.reshape(height, width, channels) if channels > 1 else samples


def _chunk(kind: bytes, content: bytes) -> list[bytes | memoryview]:
    checksum = zlib.crc32(content, zlib.crc32(kind))
    return [len(content).to_bytes(4), kind, content, checksum.to_bytes(4)]


def _chunks(data: bytes, name: object) -> Iterator[tuple[bytes, memoryview]]:
    """The kind of each chunk, and the whole chunk with its length and checksum."""
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise damaged(name, "the PNG data ends early")
        kind = data[start + 4 : start + 8]
        yield kind, memoryview(data)[start:end]
        start = end


def _intact(chunk: bytes | memoryview) -> bool:
    return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _content(kind: bytes, chunk: memoryview, name: object) -> bytes:
    if not _intact(chunk):
        raise damaged(name, f"its {kind.decode('latin-1')} chunk has a wrong checksum")
    return bytes(chunk[8:-4])
