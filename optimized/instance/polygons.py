"""Fill polygons exactly as COCO does, a column at a time.

COCO moves the vertices to a lattice five times as fine as the pixels and walks along each edge. Where the
walk steps over the middle of a column it leaves a marker, and a column is filled between its markers.
Here each such step is found directly, so that the cost does not grow with the length of an edge.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from segcert.optimized.averaging import Integers
from segcert.optimized.instance.masks import BadMask, Masks
from segcert.optimized.jit import kernel

MAX_COORDINATE = 10**7
MAX_CROSSINGS = 50_000_000
"""How often the outlines that are filled together may cross a column: each crossing is kept and sorted."""

# A marker is its owner's number above its pixel's, so that one sort orders all of them.
_OWNER = 32
_PIXEL = 2**_OWNER - 1


def from_polygons(outlines: Sequence[list[list[float]]], shapes: Integers) -> Masks:
    """Each mask is the union of its polygons. One with under three points fills nothing.

    >>> from_polygons([[[1, 0, 3, 0, 3, 2, 1, 2]]], np.array([[4, 4]]))[0].tolist()
    [[4, 6], [8, 10]]
    """
    owners = np.array([mask for mask, parts in enumerate(outlines) for p in parts if len(p) >= 6], np.int64)
    polygons = [part[: len(part) // 2 * 2] for parts in outlines for part in parts if len(part) >= 6]
    corners = np.array([len(polygon) // 2 for polygon in polygons], np.int64)
    polygon_of = np.repeat(np.arange(len(polygons)), corners)
    mask_of = owners[polygon_of]
    edges = _edges(polygons, corners, mask_of)
    ends = np.stack([np.minimum(edges[:, 0], edges[:, 2]), np.maximum(edges[:, 0], edges[:, 2])], axis=1)
    columns = np.clip((ends + 2) // 5, 0, shapes[mask_of, 1:])
    crossings = np.bincount(mask_of, columns[:, 1] - columns[:, 0], len(outlines))
    if (total := int(crossings.sum())) > MAX_CROSSINGS:
        raise BadMask(
            int(crossings.argmax()),
            f"has the longest of some outlines that together cross pixel columns {total:,} times, and the "
            f"limit is {MAX_CROSSINGS:,}. Simplify the polygons, or give the masks as runs.",
        )
    markers = np.empty(total, np.int64)
    _mark(edges, columns, shapes[mask_of, 0], polygon_of << _OWNER, markers)
    markers.sort()
    if (np.diff(owners) == 0).any():
        markers = _united(owners[markers >> _OWNER] << _OWNER | markers & _PIXEL)
        crossings = np.bincount(markers >> _OWNER, minlength=len(outlines))
    # Narrowing the markers drops their owners.
    return Masks.stacked(markers.astype(np.int32).reshape(-1, 2), crossings.astype(np.int64) // 2)


def _edges(polygons: Sequence[list[float]], corners: Integers, mask_of: Integers) -> Integers:
    """The lattice points (x0, y0, x1, y1) at the two ends of every edge."""
    points = np.fromiter(chain.from_iterable(polygons), np.float64, 2 * len(mask_of))
    for index in np.flatnonzero(~(np.abs(points) <= MAX_COORDINATE))[:1].tolist():
        raise BadMask(
            int(mask_of[index // 2]),
            f"has the polygon coordinate {points[index]:g}, but coordinates must be numbers within "
            f"±{MAX_COORDINATE:,}. Correct it, or clip the polygon to the image.",
        )
    lattice = (5 * points + 0.5).astype(np.int64).reshape(-1, 2)
    following = np.arange(1, len(lattice) + 1)
    following[np.cumsum(corners) - 1] -= corners
    return np.hstack([lattice, lattice[following]])


def _united(markers: Integers) -> Integers:
    """With starts and stops each in order, a gap lies wherever a start comes after the stop before it."""
    starts, stops = np.sort(markers[::2]), np.sort(markers[1::2])
    opens = np.ones(len(starts), bool)
    opens[1:] = starts[1:] > stops[:-1]
    return np.stack([starts[opens], stops[np.roll(opens, -1)]], axis=1).ravel()


@kernel
def _mark(edges: Integers, columns: Integers, heights: Integers, owners: Integers, markers: Integers) -> None:
    count = 0
    for edge in range(len(edges)):
        x0, y0, x1, y1 = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        if x0 == x1:
            continue
        flat = abs(x1 - x0) >= abs(y1 - y0)
        if (x1 < x0) if flat else (y1 < y0):
            x0, y0, x1, y1 = x1, y1, x0, y0
        slope = (y1 - y0) / (x1 - x0) if flat else (x1 - x0) / (y1 - y0)
        for column in range(columns[edge, 0], columns[edge, 1]):
            middle = 5 * column + 2
            if flat:
                y = min(_sample(y0, slope, middle - x0), _sample(y0, slope, middle + 1 - x0))
            else:
                y = y0 + _last_step_before(middle, x0, slope)
            row = min(heights[edge], max(0, (y + 2) // 5))
            markers[count] = owners[edge] + column * heights[edge] + row
            count += 1


@kernel
def _sample(start: int, slope: float, step: int) -> int:
    return int(start + slope * step + 0.5)


@kernel
def _last_step_before(middle: int, x0: int, slope: float) -> int:
    """The last step of a steep edge that is still on its first side of the line after `middle`."""
    step = int((middle + 0.5 - x0) / slope)
    # The samples are rounded doubles, so they decide, and the division only says where to look.
    while (_sample(x0, slope, step) > middle) == (slope > 0):
        step -= 1
    while (_sample(x0, slope, step + 1) > middle) != (slope > 0):
        step += 1
    return step
