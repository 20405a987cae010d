"""The distance from each point of one contour to the nearest point of another."""

from functools import lru_cache

import numpy as np

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.contour.surfaces import FlatSurface, Mask
from segcert.optimized.jit import kernel

# By the number of axes, in steps of the finest spacing. A miss within it costs about one query of a tree.
_PROBE_RADIUS = {2: 24, 3: 8}


def distances(
    source: FlatSurface, target: FlatSurface, shape: tuple[int, ...], spacing: tuple[float, ...]
) -> Reals:
    """Most points of a fair prediction find the other contour close by. A k-d tree serves the rest."""
    offsets, lengths = _neighbourhood(spacing)
    found = _probe(source.points, target.mask.reshape(-1, *shape[-2:]), offsets)
    result: Reals = lengths[found]
    far = found < 0
    if far.any():
        result[far] = _search(source.points[far], target.points, shape, spacing)
    return result


def _lengths(steps: Integers, spacing: tuple[float, ...]) -> Reals:
    lengths: Reals = np.sqrt(np.square(steps * spacing).sum(axis=1))
    return lengths


@lru_cache(maxsize=16)
def _neighbourhood(spacing: tuple[float, ...]) -> tuple[Integers, Reals]:
    """The offsets within a ball, nearest first and always with three axes, and their lengths."""
    radius = _PROBE_RADIUS[len(spacing)]
    steps = np.indices((2 * radius + 1,) * len(spacing)).reshape(len(spacing), -1).T - radius
    lengths = _lengths(steps, spacing)
    within = np.flatnonzero(lengths <= radius * min(spacing))
    order = within[np.argsort(lengths[within])]
    offsets = np.zeros((order.size, 3), np.int64)
    offsets[:, -len(spacing) :] = steps[order]
    return offsets, lengths[order]


def _search(points: Integers, targets: Integers, shape: tuple[int, ...], spacing: tuple[float, ...]) -> Reals:
    from scipy.spatial import cKDTree  # Slow to import, and often not needed.

    here, there = (np.column_stack(np.unravel_index(each, shape)) for each in (points, targets))
    scale = np.divide(spacing, max(spacing))
    tree = cKDTree(there * scale, leafsize=32, balanced_tree=False, compact_nodes=False)
    # Measured afresh from whole steps, since differences of scaled coordinates are rounded.
    return _lengths(here - there[tree.query(here * scale)[1]], spacing)


@kernel
def _probe(points: Integers, target: Mask, offsets: Integers) -> Integers:
    """For each point, the first offset that leads to the target, or -1."""
    planes, rows, columns = target.shape
    found = np.empty(points.size, np.int64)
    for index in range(points.size):
        line, column = divmod(points[index], columns)
        plane, row = divmod(line, rows)
        found[index] = -1
        for rank in range(len(offsets)):
            z, y, x = plane + offsets[rank, 0], row + offsets[rank, 1], column + offsets[rank, 2]
            if 0 <= z < planes and 0 <= y < rows and 0 <= x < columns and target[z, y, x]:
                found[index] = rank
                break
    return found
