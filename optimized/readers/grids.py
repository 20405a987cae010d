"""Where the voxels of a volume lie, and whether two volumes share that place."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from segcert.reference.errors import InputError

LPS = (-1, -1, 1)
"""The signs that turn ITK's world axes into NIfTI's."""
# Headers hold float32, and converters round differently.
_SAME_SPACING = 1e-3
_FLOAT32_ERROR = 2e-7


class SlicerSegment(NamedTuple):
    """What 3D Slicer says of one structure."""

    name: str
    layer: int
    label: int


@dataclass(frozen=True)
class VoxelGrid:
    spacing: tuple[float, ...]
    """Millimetres along each axis of the array."""
    orientation: str | None = None
    """Where the axes point, such as "RAS"; None if the header does not say."""
    affine: NDArray[np.float64] | None = None
    stored: tuple[float, ...] = ()
    """The spacing as float32 holds it, which is what a digest covers."""
    one_slice: bool = False
    """The file has three axes in space, and one of length 1 was dropped."""
    segments: tuple[SlicerSegment, ...] = ()
    cropped: bool = False
    """The file may cover only the part of the image that holds its segments."""

    @classmethod
    def of(cls, lengths: Iterable[float], unit: float, affine: NDArray[np.float64] | None = None) -> Self:
        """From a header's numbers, and the millimetres in its unit. `affine` leads to NIfTI's world axes."""
        sizes = [float(length) for length in lengths]
        spacing = tuple(
            _meant(size) * unit if unit >= 1 else _meant(size) / round(1 / unit) for size in sizes
        )
        stored = tuple(float(np.float32(size)) * unit for size in sizes)
        if affine is None:
            return cls(spacing, stored=stored)
        from nibabel import aff2axcodes

        codes = aff2axcodes(np.vstack([affine, (0, 0, 0, 1)]))
        return cls(spacing, "".join(code or "?" for code in codes), affine * unit, stored)

    def at_odds(self) -> bool:
        """Whether the affine steps by other lengths than the spacing."""
        if self.affine is None:
            return False
        steps = np.linalg.norm(self.affine[:, :3], axis=0)
        return not any(
            np.allclose(self.spacing, steps[list(axes)], rtol=_SAME_SPACING, atol=0)
            for axes in combinations(range(3), len(self.spacing))
        )


def _meant(length: float) -> float:
    """The simple number that float32 has rounded, so that five steps of 0.2 are within a tolerance of 1.

    >>> _meant(float(np.float32(0.2))), _meant(0.9765625), _meant(0.82031)
    (0.2, 0.9765625, 0.82031)
    """
    if not np.isfinite(length):
        return length
    simple = float(Fraction(length).limit_denominator(1000))
    return simple if abs(simple - length) <= _FLOAT32_ERROR * length else length


def check_spacing(truth: VoxelGrid, pred: VoxelGrid, truth_name: object, pred_name: object) -> None:
    if not np.allclose(truth.spacing, pred.spacing, rtol=_SAME_SPACING, atol=0):
        ours, theirs = (" x ".join(f"{size:g}" for size in grid.spacing) for grid in (pred, truth))
        raise InputError(
            f"{pred_name} has a voxel spacing of {ours} mm, but {truth_name} has {theirs} mm. "
            "Resample the prediction to the truth's grid or, if only its header is wrong, copy the truth's."
        )


def check_orientation(truth: VoxelGrid, pred: VoxelGrid, truth_name: object, pred_name: object) -> None:
    if truth.orientation and pred.orientation and truth.orientation != pred.orientation:
        raise InputError(
            f"{pred_name} has the orientation {pred.orientation}, but {truth_name} has {truth.orientation}, "
            "so equal indices are different places. Reorient one of them (nibabel.as_closest_canonical does "
            "it for both) or, if only the prediction's header is wrong, copy the truth's."
        )


def displaced(truth: VoxelGrid, pred: VoxelGrid, shape: tuple[int, ...]) -> bool:
    """Whether the headers put a corner of the two volumes more than half a voxel apart."""
    if truth.affine is None or pred.affine is None:
        return truth.affine is not pred.affine
    extent = np.array([*shape, 1][:3]) - 1
    corners = np.array([[*(extent * corner), 1] for corner in np.ndindex(2, 2, 2)])
    gaps = np.linalg.norm(corners @ (truth.affine - pred.affine).T, axis=1)
    return bool(gaps.max() > min(truth.spacing) / 2)


def offset(truth: VoxelGrid, pred: VoxelGrid) -> NDArray[np.int64] | None:
    """The truth's index of the prediction's first voxel, if the two grids are parts of one."""
    if truth.affine is None or pred.affine is None or not np.linalg.det(truth.affine[:, :3]):
        return None
    moved = np.linalg.solve(truth.affine[:, :3], pred.affine - truth.affine)
    whole = np.rint(moved[:, 3])
    aligned = np.abs(moved[:, :3]).max() <= _SAME_SPACING and np.abs(moved[:, 3] - whole).max() < 0.05
    return whole.astype(np.int64) if aligned else None
