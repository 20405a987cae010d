"""The band inside a mask's boundary, on which Boundary IoU is measured (Cheng et al., CVPR 2021)."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]


def band_width(shape: Sequence[int], dilation_ratio: float) -> int:
    """That share of the image's diagonal, in pixels, rounded half to even, and at least 1.

    >>> band_width((1024, 2048), 0.02), band_width((375, 500), 0.02), band_width((8, 8), 0.02)
    (46, 12, 1)
    """
    return max(1, round(dilation_ratio * math.sqrt(sum(length**2 for length in shape))))


def near_background(mask: Mask, reach: int, axis: int, *, open_frame: bool = False) -> Mask:
    """The pixels that are at most `reach` steps from background along one axis, or are background.

    What lies outside the image is background, unless the frame is open.

    >>> near_background(np.array([1, 1, 1, 1, 0], bool), 1, axis=0).astype(int)
    array([1, 0, 0, 1, 1])
    """
    background = ~mask.swapaxes(0, axis)
    near = background.copy()
    for step in range(1, min(reach, len(near)) + 1):
        near[step:] |= background[:-step]
        near[:-step] |= background[step:]
    if not open_frame:
        near[:reach] = near[-reach:] = True
    return near.swapaxes(0, axis)


def band(mask: Mask, width: int, *, open_frame: bool = False) -> Mask:
    """The pixels of the mask that have background in the square, or cube, of side 2 * width + 1 around them.

    >>> band(np.ones((3, 4), bool), 1).astype(int)
    array([[1, 1, 1, 1],
           [1, 0, 0, 1],
           [1, 1, 1, 1]])
    """
    # A square is a column of rows, so it can be searched one axis at a time.
    core = mask
    for axis in range(mask.ndim):
        core = ~near_background(core, width, axis, open_frame=open_frame)
    return mask & ~core
