"""Masks of the sizes that people measure.

Distances do not scale with a zoom, so only empty rows and columns are repeated: the objects stay small, and
move apart. Bands do scale, so Boundary IoU also gets large objects.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from segcert.conformance.families.contour import METRICS
from segcert.conformance.families.contour.cases import adapt
from segcert.conformance.families.contour.edge_cases import BAND_KEYS
from segcert.conformance.families.matching import bands_scale
from segcert.conformance.families.realistic import realistic
from segcert.conformance.model.calls import Call, Limits
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask
from segcert.reference.protocols import ContourProtocol

_DISTANCE_KEYS = [key + end for key in METRICS.metrics for end in ("", "[]") if key not in BAND_KEYS]
_CELL = 30
"""The side of a square that holds one object, with so wide a margin that no other object is nearest."""


def _far_apart(limits: Limits) -> Case | None:
    truth, pred = np.zeros((2, 1, 8, 300), bool)
    truth[0, 1:5, 1:5] = pred[0, 2:7, 294:299] = True
    return adapt({"truth": truth, "pred": pred}, limits)


def _long_contours(limits: Limits) -> Case | None:
    """Two gratings of over 1,000 contour points, of which a few lie far from the other grating."""
    truth, pred = np.zeros((2, 1, 56, 56), bool)
    truth[0, 1:48:2, 1:48] = pred[0, 1:46, 1:48:2] = pred[0, 52, 50:53] = pred[0, 1:48:2, 1:9] = True
    return adapt({"truth": truth, "pred": pred}, limits)


def _width_of_two_and_a_half(limits: Limits) -> Case | None:
    """The diagonal is 125, the shortest on which the usual ratio tells the ways of rounding halves apart."""
    truth, pred = np.zeros((2, 1, 35, 120), bool)
    truth[0, 2:14, 2:14] = pred[0, 4:16, 3:17] = True
    return adapt({"truth": truth, "pred": pred}, limits)


def _blob_pair(rng: Generator, shape: Sequence[int], radius: float, error: float) -> list[Mask]:
    """An ellipse in the middle, and another that is about `error` pixels off in place and size."""
    centre, radii = (np.array(shape) - 1) / 2, radius * rng.uniform(0.75, 1, 2)
    guess = centre + error * rng.uniform(-1, 1, 2), radii + error * rng.uniform(-0.5, 0.5, 2)
    pixels = np.moveaxis(np.indices(shape), 0, -1)
    return [np.linalg.norm((pixels - at) / size, axis=-1) <= 1 for at, size in ((centre, radii), guess)]


def _scattered(name: str, resembles: str, cells: tuple[int, int], size: tuple[int, int]) -> Large:
    """An object in each cell of a grid. The worst prediction is the last, in the far corner."""

    def case(limits: Limits) -> Case | None:
        rng, count = np.random.default_rng(size), cells[0] * cells[1]
        pairs = np.array([_blob_pair(rng, (_CELL, _CELL), 6, 1.5) for _ in range(count)])
        pairs[-1, 1] = np.roll(pairs[-1, 0], (3, 4), (0, 1))
        truth, pred = (
            side.reshape(*cells, _CELL, _CELL).swapaxes(1, 2).reshape(-1, cells[1] * _CELL)
            for side in pairs.swapaxes(0, 1)
        )
        return adapt({"truth": truth[None], "pred": pred[None]}, limits)

    rows, columns = map(_gaps, cells, size)
    return realistic(name, resembles, case, (rows, columns), _DISTANCE_KEYS)


def _gaps(cells: int, length: int) -> list[int]:
    """Counts that bring so many cells to this length, by repeating the empty first line of all but one."""
    counts = np.ones((cells, _CELL), int)
    counts[min(cells - 1, 1) :, 0] += [
        len(part) for part in np.array_split(range(length - counts.size), max(cells - 1, 1))
    ]
    return list(counts.ravel().tolist())


def _vessel(limits: Limits) -> Case | None:
    """It winds through 120 slices. The prediction strays more the further it goes, and ends early."""
    depth, row, column = np.indices((120, 14, 14))
    centre = 6.5 + 2 * np.sin(depth / 9), 6.5 + 2 * np.cos(depth / 14)
    truth = (np.hypot(row - centre[0], column - centre[1]) < 1.7) & (depth > 1) & (depth < 118)
    pred = (np.hypot(row - centre[0] - depth / 60, column - centre[1]) < 1.4) & (depth > 2) & (depth < 113)
    spacing = (2.5, 0.75, 0.75) if limits.varies("spacing") else None
    return adapt({"truth": truth[None], "pred": pred[None], "spacing": spacing}, limits)


def _organ(limits: Limits) -> Case | None:
    """The diagonal is 100, so that the usual ratios give a whole width."""
    truth, pred = _blob_pair(np.random.default_rng(0), (60, 80), 14, 1.5)
    return adapt({"truth": truth[None], "pred": pred[None]}, limits)


def _series(count: int, limits: Limits, *, with_empty: bool = False) -> Case | None:
    rng = np.random.default_rng(count)
    truth, pred = np.array([_blob_pair(rng, (16, 16), 4, 1.8) for _ in range(count)]).swapaxes(0, 1).copy()
    truth[3::10] &= not with_empty or "empty_truth" in limits.without
    pred[7::10] &= not with_empty or "empty_prediction" in limits.without
    return adapt({"truth": truth, "pred": pred}, limits)


LARGE = (
    Large(
        "band_tie",
        "the boundary band has the wrong width when that falls on a half",
        "Halves are rounded up. Boundary IoU rounds them to even, so an image of 375 × 500 has the width 12.",
        _width_of_two_and_a_half,
        keys=BAND_KEYS,
    ),
    Large(
        "far_apart",
        "the result is wrong once the masks lie over 255 pixels apart",
        "Coordinates, distances or their squares are kept in 8 or 16 bits, or distances are capped.",
        _far_apart,
    ),
    Large(
        "long_contours",
        "the result is wrong once a contour has over 1,000 points",
        "Long contours are sampled or cut short, or their points are counted in 8 bits.",
        _long_contours,
    ),
    _scattered("wide", "wide images with scattered objects", (2, 3), (1024, 2048)),
    _scattered("tall", "tall images of odd size with scattered objects", (3, 2), (1101, 433)),
    realistic("large_objects", "images of large objects", _organ, (13, 13), BAND_KEYS),
    realistic(
        "volume", "volumes of many slices", _vessel, ([70, *[1] * 13], [*[1] * 13, 66]), _DISTANCE_KEYS
    ),
    realistic("many_images", "a long series of small images", lambda limits: _series(201, limits)),
    realistic(
        "missed_objects",
        "scans in which an organ may be missed or invented",
        lambda limits: _series(20, limits, with_empty=True),
    ),
)


def enlarged(protocol: ContourProtocol, case: Case, call: Call) -> ContourProtocol | None:
    """The background has a contour along the frame, which a zoom moves."""
    if call.zoom == (1, 1):
        return protocol
    if protocol.background == "include":
        return None
    ratio = case.get("dilation_ratio", protocol.dilation_ratio)
    only_gaps = not isinstance(call.zoom[0], int)
    return protocol if only_gaps or bands_scale([case["truth"].shape[1:]], ratio, call.zoom) else None
