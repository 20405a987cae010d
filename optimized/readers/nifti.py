"""Read a NIfTI volume with its place in the world."""

import gzip
import math
import os
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.files import File, damaged, decoding
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.grids import VoxelGrid
from segcert.reference.errors import InputError

_MILLIMETRES = {1: 1000.0, 3: 0.001}
"""By the code of the unit: metres and microns. An unknown unit is taken for millimetres."""
_BEST_DEFLATE_RATIO = 1032


def read_nifti(file: File, packed: bool) -> tuple[NDArray[Any], VoxelGrid]:
    with decoding(file, "NIfTI"), (gzip.open if packed else open)(file, "rb") as stream:
        start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        second = nibabel.Nifti2Header.may_contain_header(start)
        if not second and not nibabel.Nifti1Header.may_contain_header(start):
            raise InputError(f"{file} is damaged, or is not a NIfTI file. Save it as .nii or .nii.gz.")
        stream.seek(0)
        image: Any = (nibabel.Nifti2Image if second else nibabel.Nifti1Image).from_stream(stream)
        check_pixels(file, image.shape)
        room = os.path.getsize(file) * (_BEST_DEFLATE_RATIO if packed else 1)
        if math.prod(image.shape) * image.get_data_dtype().itemsize > room:
            raise damaged(file, f"its header declares the shape {image.shape}, but the data ends early")
        values = _unscaled(np.asarray(image.dataobj), image.dataobj.slope)
        stream.seek(0, os.SEEK_END)  # gzip compares its checksum only on reaching the end.
        return values, _grid(image)


def _unscaled(values: NDArray[Any], slope: float) -> NDArray[Any]:
    """Writers store floats as integers times a slope, which leaves whole numbers up to half a step off."""
    if slope == 1 or values.dtype.kind != "f":
        return values
    whole = np.rint(values)
    return whole if np.all(np.abs(values - whole) <= min(abs(slope) / 2, 0.05) + 1e-6) else values


def _grid(image: Any) -> VoxelGrid:
    header = image.header
    unit = _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
    placed = header["sform_code"] or header["qform_code"]
    return VoxelGrid.of(header.get_zooms(), unit, image.affine[:3] if placed else None)
