"""Read .npy files that hold numbers. Nothing is ever unpickled."""

import math
import os
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from segcert.optimized.formats.files import File, damaged, decoding
from segcert.reference.errors import InputError

MAGIC = b"\x93NUMPY"


def npy_shape(file: File) -> tuple[int, ...]:
    """The shape in the header, once it is known that the file holds that many numbers."""
    if file.read(len(MAGIC)) != MAGIC:
        raise InputError(f"{file} is damaged, or is not a .npy file. Save one array with numpy.save.")
    with decoding(file, ".npy"), open(file, "rb") as stream:
        old = npy_format.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0)(
            stream
        )
        stored = os.path.getsize(file) - stream.tell()
    if dtype.hasobject:
        raise InputError(f"{file} holds pickled objects, which are never loaded. Save an array of numbers.")
    if stored < math.prod(shape) * dtype.itemsize:
        raise damaged(file, f"its header declares the shape {shape}, but the data ends early")
    return shape


def read_npy(file: File) -> NDArray[Any]:
    """Call `npy_shape` first, and check the shape."""
    with decoding(file, ".npy"):
        return np.asarray(np.load(os.fspath(file), allow_pickle=False))
