"""Read a TIFF, whose pages are the slices of a volume."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import TiffFile, TiffPage

from segcert.optimized.formats.files import damaged
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.picture import Picture, lossy
from segcert.reference.errors import InputError

# Some of these have a lossless mode, but the tags do not say whether it was used.
_LOSSY = ("JPEG", "JP2", "JPG", "WEBP")
_RGB, _PALETTE = 2, 3


def decode_tiff(data: bytes, name: object) -> Picture:
    with TiffFile(io.BytesIO(data)) as tiff:
        pages = _pages(tiff, name)
        _check_whole(tiff, pages, len(data), name)
        for page in pages:
            scheme = getattr(page.compression, "name", "")
            if any(word in scheme for word in _LOSSY):
                raise lossy(name, f"{scheme}-compressed")
        # Thumbnails, overviews and no-data masks are not slices.
        series = [each for each in tiff.series if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
        first = series[0]
        if any((each.shape, each.dtype) != (first.shape, first.dtype) for each in series):
            raise InputError(f"{name} has pages of different sizes or types. Save each as a file of its own.")
        sizes = [size for size, axis in zip(first.shape, first.axes, strict=True) if axis != "S"]
        check_pixels(name, sizes if len(series) == 1 else [len(series), *sizes])
        slices = [each.asarray(maxworkers=1) for each in series]
        pixels = slices[0][None] if len(slices) == 1 else np.stack(slices)
        return _picture(name, pixels, "Z" + first.axes, first.keyframe)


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


def _picture(name: object, pixels: NDArray[Any], axes: str, page: TiffPage) -> Picture:
    if pixels.dtype == bool:
        pixels = pixels.view(np.uint8)
    if page.photometric == _PALETTE and page.colormap is not None:
        colours = page.colormap.T
        palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        return Picture(name, pixels[0] if len(pixels) == 1 else pixels, palette=palette)
    has_channels = "S" in axes and (page.photometric == _RGB or page.samplesperpixel == 2)
    if "S" in axes and not has_channels:
        raise InputError(
            f"{name} has {page.samplesperpixel} bands that are not RGB. Save the labels as a single band."
        )
    if has_channels:
        pixels = np.moveaxis(pixels, axes.index("S"), -1)
    return Picture(name, pixels[0] if len(pixels) == 1 else pixels, has_channels)
