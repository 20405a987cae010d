"""Read the one image of a MATLAB file, or the map of ids that HoVer-Net and CoNSeP keep beside others."""

import os
from typing import Any

from numpy.typing import NDArray
from scipy.io import matlab

from segcert.optimized.errors import some
from segcert.optimized.formats.files import File, decoding
from segcert.optimized.formats.limits import check_pixels
from segcert.reference.errors import InputError

_HDF5 = 2


def read_matlab(file: File, of_ids: bool) -> NDArray[Any]:
    path = os.fspath(file)
    with decoding(file, "a MATLAB file"):
        if matlab.matfile_version(path)[0] == _HDF5:
            raise InputError(f"{file} is in MATLAB's version 7.3, which is not read. Save it with '-v7'.")
        variables = matlab.whosmat(path)
        images = {name: shape for name, shape, kind in variables if min(shape) > 1 and kind != "sparse"}
        chosen = ["inst_map"] if of_ids and "inst_map" in images else [*images]
        if len(chosen) != 1:
            held = some([name for name, _, _ in variables]) or "nothing"
            raise InputError(f"{file} holds {held}, but one full matrix is needed. Save the labels alone.")
        check_pixels(file, images[chosen[0]])
        values: NDArray[Any] = matlab.loadmat(path, variable_names=chosen)[chosen[0]]
    return values
