"""Where the voxels of a volume lie, and whether two volumes share that place."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segcert.reference.errors import InputError

# Headers hold float32, and converters round differently.
_SAME_SPACING = 1e-3


@dataclass(frozen=True)
class Grid:
    spacing: tuple[float, ...]
    """Millimetres along each axis of the array."""
    orientation: str | None = None
    """Where the axes point, such as "RAS"; None if the header does not say."""
    affine: NDArray[np.float64] | None = None


def check_spacing(truth: Grid, pred: Grid, truth_name: object, pred_name: object) -> None:
    if not np.allclose(truth.spacing, pred.spacing, rtol=_SAME_SPACING, atol=0):
        ours, theirs = (" x ".join(f"{size:g}" for size in grid.spacing) for grid in (pred, truth))
        raise InputError(
            f"{pred_name} has a voxel spacing of {ours} mm, but {truth_name} has {theirs} mm. "
            "Resample the prediction to the truth's grid or, if only its header is wrong, copy the truth's."
        )


def check_orientation(truth: Grid, pred: Grid, truth_name: object, pred_name: object) -> None:
    if truth.orientation and pred.orientation and truth.orientation != pred.orientation:
        raise InputError(
            f"{pred_name} has the orientation {pred.orientation}, but {truth_name} has {truth.orientation}, "
            "so equal indices are different places. Reorient one of them (nibabel.as_closest_canonical does "
            "it for both) or, if only the prediction's header is wrong, copy the truth's."
        )


def displaced(truth: Grid, pred: Grid, shape: tuple[int, ...]) -> bool:
    """Whether the headers put a corner of the two volumes more than half a voxel apart."""
    if truth.affine is None or pred.affine is None:
        return truth.affine is not pred.affine
    extent = np.array([*shape, 1][:3]) - 1
    corners = np.array([[*(extent * corner), 1] for corner in np.ndindex(2, 2, 2)])
    gaps = np.linalg.norm(corners @ (truth.affine - pred.affine).T, axis=1)
    return bool(gaps.max() > min(truth.spacing) / 2)
