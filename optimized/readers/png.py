"""Get the stored samples of a PNG out of a decoder."""

import struct
import zlib
from collections.abc import Iterator

import imagecodecs
import kornia_rs

from segcert.optimized.formats.files import damaged
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.picture import Picture, full_palette
from segcert.reference.errors import InputError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB, _PALETTE = 0, 2, 3
_MOST_PIXELS_IN_RUST = 2**23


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
    parts = [SIGNATURE, *_chunk(b"IHDR", plain), *packed, *_chunk(b"IEND", b"")]
    if (depth, colour_type) == (8, _RGB) and height * width <= _MOST_PIXELS_IN_RUST:
        # Three times as fast as libpng on segment maps. It holds the GIL, which grey maps do better without.
        pixels = kornia_rs.io.decode_image_png_u8(b"".join(parts), (height, width), "rgb")
    else:
        pixels = imagecodecs.png_decode(b"".join(parts))
    if depth < 8:
        pixels //= 255 // (2**depth - 1)  # libpng stretches small samples to 0..255.
    return Picture(name, pixels, pixels.ndim == 3, palette)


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


def _content(kind: bytes, chunk: memoryview, name: object) -> bytes:
    if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
        raise damaged(name, f"its {kind.decode('latin-1')} chunk has a wrong checksum")
    return bytes(chunk[8:-4])
