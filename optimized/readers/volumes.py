"""What the headers of two volumes mean for comparing them."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from segcert.optimized.formats.limits import check_pixels
from segcert.optimized.readers.grids import VoxelGrid, offset
from segcert.optimized.readers.label_maps import LabelMap

Margins: TypeAlias = list[tuple[int, int]]

PADDED = (
    "3D Slicer cropped the segmentation of {}. Truth and prediction were put in place by their headers, and "
    "filled with background to the box around both."
)


def margins(truth: LabelMap, pred: LabelMap) -> tuple[Margins, Margins] | None:
    """What each side lacks of the box around both, if only files that may be cropped lack anything."""
    ours, theirs = truth.grid, pred.grid
    if not (
        ours and theirs and (ours.cropped or theirs.cropped) and len(truth.shape) == len(pred.shape) == 3
    ):
        return None
    if (start := offset(ours, theirs)) is None:
        return None
    starts = np.array([(0, 0, 0), start])
    stops = starts + np.array([truth.shape, pred.shape])
    lacking = np.stack([starts - starts.min(axis=0), stops.max(axis=0) - stops], axis=-1)
    if not lacking.any() or any(
        own.any() and not grid.cropped for own, grid in zip(lacking, (ours, theirs), strict=True)
    ):
        return None
    check_pixels(
        f"The box around {truth.name} and {pred.name}", (stops.max(axis=0) - starts.min(axis=0)).tolist()
    )
    return [*map(tuple, lacking[0].tolist())], [*map(tuple, lacking[1].tolist())]


def widened(grid: VoxelGrid, by: Margins) -> VoxelGrid:
    if grid.affine is None:
        return grid
    origin = grid.affine @ (*(-before for before, _ in by), 1)
    return replace(grid, affine=np.column_stack([grid.affine[:, :3], origin]))


def distance_remarks(grid: VoxelGrid, spacing_stated: bool) -> list[str]:
    remarks = []
    if grid.one_slice:
        remarks.append(
            "The volume of {} has one slice, and was measured as a plane. Given its three axes, MedPy, MONAI "
            "and surface-distance count the faces of the slice as surface, and so give other distances."
        )
    if not spacing_stated and grid.at_odds():
        remarks.append(
            "The header of {} gives one voxel spacing in pixdim and another in its sform. Distances follow "
            "pixdim, as nibabel's get_zooms does. If the sform is right, correct the header or add --spacing."
        )
    return remarks
