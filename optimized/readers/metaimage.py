"""Read a MetaImage volume (.mha, or .mhd with its data file) with its place in the world."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.files import File, damaged, decoding
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.grids import LPS, VoxelGrid
from segcert.reference.errors import InputError


def read_metaimage(file: File) -> tuple[NDArray[Any], VoxelGrid]:
    """The axes are in the file's order, as in NIfTI, and channels come last."""
    try:
        import SimpleITK
    except ImportError:
        raise InputError(
            f"{file} is a MetaImage, which takes SimpleITK to read. Install segcert's extra `itk`, "
            "or run: pip install SimpleITK"
        ) from None
    itk: Any = SimpleITK
    with decoding(file, "MetaImage"):
        reader = itk.ImageFileReader()
        reader.SetImageIO("MetaImageIO")
        reader.SetFileName(os.fspath(file))
        try:
            reader.ReadImageInformation()
            check_pixels(file, (*reader.GetSize(), reader.GetNumberOfComponents()))
            image = reader.Execute()
        except RuntimeError:  # Its text is a trace through ITK's sources.
            raise damaged(file, "it cannot be read as MetaImage, or its data file is missing") from None
        values, axes = itk.GetArrayFromImage(image), image.GetDimension()
    values = values.transpose(*reversed(range(axes)), *range(axes, values.ndim))
    lengths = [*image.GetSpacing(), *[1.0] * (values.ndim - axes)]
    directions, origin = np.eye(max(axes, 3)), [*image.GetOrigin(), 0.0][:3]
    directions[:axes, :axes] = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    return values, VoxelGrid.of(lengths, 1.0, np.diag(LPS) @ np.column_stack([directions[:3, :3], origin]))
