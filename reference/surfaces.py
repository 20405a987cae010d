"""The points that make up the contour of a mask, and how far each lies from another contour."""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.reference.bands import Mask, band, near_background
from segcert.reference.protocols import ContourProtocol
from segcert.reference.surface_weights import FACETS, NORMAL_SCALE

Reals: TypeAlias = NDArray[np.float64]
Points: TypeAlias = NDArray[np.intp]
"""One row of array indices for each point."""
Spacing: TypeAlias = tuple[float, ...]

_PAIRS_AT_ONCE = 1 << 18


class Surface(NamedTuple):
    """Contour points, each with the weight that it has in means, shares and percentiles."""

    points: Points
    weights: Reals


def surface(mask: Mask, spacing: Spacing, protocol: ContourProtocol) -> Surface:
    """The contour of a mask. Under an open frame, a mask that fills the image has none."""
    open_frame = protocol.frame == "open"
    match protocol.surface:
        case "weighted":
            return elements(mask, spacing, open_frame=open_frame)
        case "face-rim":
            mask = face_rim(mask, open_frame=open_frame)
        case "full-rim":
            mask = band(mask, 1, open_frame=open_frame)
    points = np.argwhere(mask)
    return Surface(points, np.ones(len(points)))


def face_rim(mask: Mask, *, open_frame: bool = False) -> Mask:
    """The pixels of the mask that share a side with background. Touching it at a corner is not enough.

    >>> face_rim(np.array([[0, 1, 1], [1, 1, 1], [1, 1, 1]], bool)).astype(int)
    array([[0, 1, 1],
           [1, 0, 1],
           [1, 1, 1]])
    """
    exposed = np.zeros_like(mask)
    for axis in range(mask.ndim):
        exposed |= near_background(mask, 1, axis, open_frame=open_frame)
    return mask & exposed


def euclidean_band(mask: Mask, limit: float, *, open_frame: bool = False) -> Mask:
    """The pixels of the mask that lie less than `limit` pixels from its face rim, as in Metrics Reloaded.

    >>> euclidean_band(np.ones((5, 5), bool), 2).astype(int)[2]
    array([1, 1, 0, 1, 1])
    """
    rim, near = np.argwhere(face_rim(mask, open_frame=open_frame)), np.zeros_like(mask)
    if len(rim):
        near[mask] = nearest(np.argwhere(mask), rim, (1.0,) * mask.ndim) < limit
    return near


def elements(mask: Mask, spacing: Spacing, *, open_frame: bool = False) -> Surface:
    """One point for each block of 2x2 pixels, or 2x2x2 voxels, through which the surface passes.

    >>> elements(np.ones((1, 1), bool), spacing=(6.0, 8.0)).weights
    array([5., 5., 5., 5.])
    """
    padded = mask if open_frame else np.pad(mask, 1)
    codes = np.zeros([length - 1 for length in padded.shape], np.intp)
    for corner in product((slice(None, -1), slice(1, None)), repeat=mask.ndim):
        codes = 2 * codes + padded[corner]
    sizes = _element_sizes(spacing)[codes]
    return Surface(np.argwhere(sizes), sizes[sizes > 0])


@lru_cache
def _element_sizes(spacing: Spacing) -> Reals:
    """The length or area of the element in each kind of block."""
    stretch = [math.prod(spacing[:axis] + spacing[axis + 1 :]) / NORMAL_SCALE for axis in range(len(spacing))]

    def size(normal: tuple[int, ...]) -> float:
        return math.hypot(*(component * factor for component, factor in zip(normal, stretch, strict=True)))

    return np.array([math.fsum(map(size, facets)) for facets in FACETS[len(spacing)]])


def nearest(sources: Points, targets: Points, spacing: Spacing) -> Reals:
    """The Euclidean distance from each source to its nearest target, found by measuring all pairs.

    >>> nearest(np.array([[0, 0], [3, 1]]), np.array([[3, 2]]), spacing=(1.0, 2.0))
    array([5., 2.])
    """
    rows = max(1, _PAIRS_AT_ONCE // len(targets))
    least = []
    for start in range(0, len(sources), rows):
        block = sources[start : start + rows]
        squares = np.zeros((len(block), len(targets)))
        for axis, step in enumerate(spacing):
            squares += (np.subtract.outer(block[:, axis], targets[:, axis]) * step) ** 2
        least.append(np.sqrt(squares.min(axis=1)))
    return np.concatenate(least)
