"""Read the one array of a .npz file, or the probabilities that nnU-Net saves in it."""

import os
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from segcert.optimized.errors import some
from segcert.optimized.formats.files import File, decoding
from segcert.optimized.formats.limits import check_pixels
from segcert.reference.errors import InputError

MAGIC = b"PK\x03\x04"
_NNUNET_KEYS = ("probabilities", "softmax")


def read_npz(file: File, x_first: bool) -> NDArray[Any]:
    """nnU-Net's axes are class, z, y and x. They are turned for a truth whose axes are `x_first`."""
    with decoding(file, ".npz"), np.load(os.fspath(file), allow_pickle=False) as archive:
        keys = [key for key in _NNUNET_KEYS if key in archive.files] or archive.files
        if len(keys) != 1 or f"{keys[0]}.npy" not in archive.zip.namelist():
            raise InputError(
                f"{file} holds {some(keys)}, but one array is needed. Save it alone, with numpy.save."
            )
        with archive.zip.open(f"{keys[0]}.npy") as stream:
            old = npy_format.read_magic(stream) == (1, 0)
            shape = (npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0)(stream)[0]
        check_pixels(file, shape[1:] if keys[0] in _NNUNET_KEYS else shape)
        values: NDArray[Any] = archive[keys[0]]
    return (
        values.transpose(0, 3, 2, 1) if x_first and keys[0] in _NNUNET_KEYS and values.ndim == 4 else values
    )
