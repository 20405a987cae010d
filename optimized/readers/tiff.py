"""Read a TIFF, whose pages are the slices of a volume."""

import io
import logging
import re
import struct
import zlib
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from tifffile import TiffFile, TiffPage

from segcert.optimized.formats.files import damaged
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.picture import Picture, Place, Tags, lossy
from segcert.reference.errors import InputError

# Some of these have a lossless mode, but the tags do not say whether it was used.
_LOSSY = ("JPEG", "JP2", "JPG", "WEBP", "JETRAW", "PIXARLOG", "SGILOG")
_WHITE_IS_ZERO, _RGB, _PALETTE = 0, 2, 3
_ALPHA = ((1,), (2,))

# What it logs about a file is checked here too. Without a handler, Python would print it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(data: bytes, name: object, exact: bool) -> Picture:
    with TiffFile(io.BytesIO(data)) as tiff:
        pages = _pages(tiff, name)
        _check_whole(tiff, pages, len(data), name)
        for page in pages:
            if exact and _is_lossy(page, data):
                raise lossy(name, f"{getattr(page.compression, 'name', '')}-compressed")
        # Thumbnails, overviews and no-data masks are not slices.
        series = [each for each in tiff.series if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
        first = series[0]
        if any((each.shape, each.dtype) != (first.shape, first.dtype) for each in series):
            raise InputError(f"{name} has pages of different sizes or types. Save each as a file of its own.")
        sizes = [size for size, axis in zip(first.shape, first.axes, strict=True) if axis != "S"]
        check_pixels(name, sizes if len(series) == 1 else [len(series), *sizes])
        slices = [each.asarray(maxworkers=1) for each in series]
        pixels = slices[0][None] if len(slices) == 1 else np.stack(slices)
        picture = _picture(name, pixels, "Z" + first.axes, first.keyframe)
        hides = any(page.is_mask and not page.is_reduced and not page.asarray().all() for page in pages)
        return replace(picture, tags=replace(picture.tags, hides_pixels=hides, spacing=_spacing(tiff)))


def _spacing(tiff: TiffFile) -> tuple[float, ...]:
    """Only where a microscope's software calibrated it. A plain resolution is mostly a printer's."""
    sizes: list[Any] = []
    if tiff.is_ome:
        stated = dict(re.findall(r'PhysicalSize([XYZ])="([0-9]*\.?[0-9]+)"', tiff.ome_metadata or ""))
        sizes = [stated.get(axis) for axis in "ZYX"]
    elif (notes := tiff.imagej_metadata or {}).get("unit") not in (None, "pixel", "pixels", "inch"):
        sizes = [notes.get("spacing"), *(each and 1 / each for each in tiff.pages.first.resolution[::-1])]
    found = tuple(float(each) for each in sizes if each)
    return found if set(found) - {1} else ()


def _pages(tiff: TiffFile, name: object) -> list[TiffPage]:
    """Each page points to the next, and tifffile would follow a circle for ever."""
    pages: dict[int, TiffPage] = {}
    for page in tiff.pages:
        if page.offset in pages:
            raise damaged(name, "its pages form a circle")
        pages[page.offset] = page.aspage()
    return list(pages.values())


def _check_whole(tiff: TiffFile, pages: list[TiffPage], size: int, name: object) -> None:
    """tifffile logs lost pages and fills lost strips with zeros, which would pass for background."""
    if not pages:
        raise damaged(name, "the TIFF has no page")
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    more_pages = tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)
    for page in pages:
        check_pixels(name, (page.imagelength, page.imagewidth))
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if more_pages or max(ends) > size or len(page.dataoffsets) < np.prod(page.chunked):
            raise damaged(name, "the TIFF data ends early")


def _is_lossy(page: TiffPage, data: bytes) -> bool:
    scheme = getattr(page.compression, "name", "")
    if scheme != "LERC":
        return any(word in scheme for word in _LOSSY)
    block = data[page.dataoffsets[0] :][: page.databytecounts[0]]
    if block and not block.startswith(b"Lerc2 "):
        packed = imagecodecs.zstd_check(block)
        block = bytes(imagecodecs.zstd_decode(block) if packed else zlib.decompress(block))
    # The header gives the error that was allowed. Up to a half, whole numbers stay what they are.
    version = int.from_bytes(block[6:10], "little")
    start = 34 + 4 * (version >= 3) + 4 * (version >= 4) + 8 * (version >= 6)
    return bool(block) and struct.unpack_from("<d", block, start)[0] > 0.5


def _picture(name: object, pixels: NDArray[Any], axes: str, page: TiffPage) -> Picture:
    if pixels.dtype == bool:
        pixels = pixels.view(np.uint8)
    orientation = page.tags.valueof("Orientation", 1)
    pixels = _upright(pixels, axes, orientation)
    palette = None
    if page.photometric == _PALETTE and page.colormap is not None:
        colours = page.colormap.T
        palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    has_channels = "S" in axes and (page.photometric == _RGB or page.extrasamples in _ALPHA)
    band = None if has_channels else next((axis for axis in "SC" if axis in axes), None)
    if has_channels:
        pixels = np.moveaxis(pixels, axes.index("S"), -1)
    elif band:
        pixels = np.moveaxis(pixels, axes.index(band), 0)
    nodata = page.tags.valueof("GDAL_NODATA")
    by_tifffile = page.software.startswith("tifffile")
    tags = Tags(
        bands=band is not None and len(pixels) > 1,
        may_be_slices=by_tifffile and band == "C",
        nodata=None if nodata is None else float(nodata.replace(",", ".")),
        place=_place(page),
        turned=orientation in range(2, 9),
        # tifffile labels every boolean array so, and means nothing by it.
        white_is_zero=page.photometric == _WHITE_IS_ZERO and not by_tifffile,
    )
    return Picture(name, pixels[0] if len(pixels) == 1 else pixels, has_channels, palette, tags)


def _upright(pixels: NDArray[Any], axes: str, orientation: int) -> NDArray[Any]:
    """The orientations 5 to 8 are 1 to 4 with rows and columns exchanged."""
    if orientation not in range(2, 9):
        return pixels
    rows, columns = axes.index("Y"), axes.index("X")
    if orientation > 4:
        pixels = pixels.swapaxes(rows, columns)
    return np.flip(pixels, ((), columns, (rows, columns), rows)[(orientation - 1) % 4])


def _place(page: TiffPage) -> Place:
    if (matrix := page.tags.valueof("ModelTransformationTag")) is not None:
        across, down, _, origin = np.reshape(matrix, (4, 4))[:2].T.tolist()
        return tuple(origin), tuple(across), tuple(down)
    scale, point = (page.tags.valueof(tag) for tag in ("ModelPixelScaleTag", "ModelTiepointTag"))
    if scale is None or point is None:
        return ()
    column, row, _, x, y = np.ravel(point)[:5].tolist()
    return (x - column * scale[0], y + row * scale[1]), (scale[0], 0), (0, -scale[1])
