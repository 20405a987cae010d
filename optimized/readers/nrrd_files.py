"""Read a NRRD volume with its place in the world, and the segments that 3D Slicer lists in it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

import nrrd
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.files import File, decoding
from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.grids import LPS, SlicerSegment, VoxelGrid
from segcert.reference.errors import InputError

_MILLIMETRES = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "nm": 1e-6} | dict.fromkeys(
    ("um", "micron", "microns", "micrometer", "micrometre"), 0.001
)
_TO_RAS = {"ras": (1, 1, 1), "las": (-1, 1, 1), "lps": LPS}


def read_nrrd(file: File) -> tuple[NDArray[Any], VoxelGrid | None]:
    """The axes are in the file's order, as in NIfTI, but one of channels or layers comes last."""
    with decoding(file, "NRRD"), open(file, "rb") as stream:
        header = nrrd.read_header(stream)
        check_pixels(file, header["sizes"].tolist())
        values = nrrd.read_data(header, stream, os.fspath(file))
        if not (header.keys() & {"space directions", "spacings", "kinds"} or _segments(header)):
            return values, None
        steps = _steps(header, values.ndim)
        spatial = [axis for axis, step in enumerate(steps) if step is not None]
        order = spatial + [axis for axis in range(values.ndim) if axis not in spatial]
        grid = _grid(file, header, np.array([steps[axis] for axis in spatial]), values.ndim)
        cropped = "Segmentation_ReferenceImageExtentOffset" in header
        return values.transpose(order), replace(grid, segments=_segments(header), cropped=cropped)


def _steps(header: Mapping[str, Any], axes: int) -> list[NDArray[np.float64] | None]:
    """The vector from one voxel to the next along each axis; None for an axis of channels."""
    if "space directions" in header:
        steps = header["space directions"]
        return [None if step is None or np.isnan(step).all() else np.asarray(step) for step in steps]
    lengths = np.nan_to_num(header.get("spacings", np.ones(axes)), nan=1.0)
    kinds = header.get("kinds", ["domain"] * axes)
    return [
        step if kind in ("domain", "space", "none", "???") else None
        for step, kind in zip(np.diag(lengths), kinds, strict=True)
    ]


def _grid(file: File, header: Mapping[str, Any], steps: NDArray[np.float64], axes: int) -> VoxelGrid:
    units = {each.strip('"').lower() for each in header.get("space units", header.get("units", ()))} - {""}
    if len(units) > 1 or not units <= {*_MILLIMETRES, "pixel", "pixels"}:
        raise InputError(
            f"{file} gives its spacing in {' and '.join(sorted(units))}. "
            "Save it with one unit: mm, um, cm or m."
        )
    unit = _MILLIMETRES.get(min(units, default=""), 1.0)
    lengths = [*np.linalg.norm(steps, axis=1), *[1.0] * (axes - len(steps))]
    space = header.get("space", "").lower()
    signs = _TO_RAS.get("".join(word[0] for word in space.split("-")) if "-" in space else space)
    if signs is None or "space directions" not in header or steps.shape != (3, 3):
        return VoxelGrid.of(lengths, unit)
    origin = np.nan_to_num(header.get("space origin", np.zeros(3)))
    return VoxelGrid.of(lengths, unit, np.diag(signs) @ np.column_stack([*steps, origin]))


def _segments(header: Mapping[str, Any]) -> tuple[SlicerSegment, ...]:
    """Before 4.11, Slicer gave each segment a layer of its own, in which it had the value 1."""
    listed = takewhile(lambda at: f"Segment{at}_ID" in header or f"Segment{at}_Name" in header, count())
    return tuple(
        SlicerSegment(
            header.get(f"Segment{at}_Name", f"Segment_{at + 1}"),
            int(header.get(f"Segment{at}_Layer", at if header["dimension"] > 3 else 0)),
            int(header.get(f"Segment{at}_LabelValue", 1)),
        )
        for at in listed
    )
