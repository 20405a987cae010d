"""Picture where a prediction went wrong in one case."""

import base64
import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segcert.optimized.sources import Overlay

_EMPTY, _RIGHT, _MISSED, _FALSE = range(4)
COLOURS = {"right": "#c3c9d1", "missed": "#0072b2", "false": "#e66100"}
"""Told apart also by the colour-blind."""
_LONGEST_SIDE = 512


@dataclass(frozen=True)
class ErrorMap:
    source: str
    """The `src` of an image."""
    ratio: float
    """Its true width over its true height."""
    place: str
    """Which slice it shows, if it is of a volume."""


def error_map(overlay: Overlay) -> ErrorMap:
    """Cropped to the structure. Of a volume, the slice with the most wrong voxels."""
    truth, pred, place = overlay.truth, overlay.pred, ""
    steps = list(overlay.spacing or (1.0,) * truth.ndim)
    if truth.ndim == 3:
        # Slices lie across the coarsest axis. Of equal ones, z is the last in NIfTI and the first elsewhere.
        axis = max((2, 1, 0) if overlay.x_first else (0, 1, 2), key=lambda each: steps[each])
        others = tuple(each for each in range(3) if each != axis)
        wrong, true = (((truth > 0) != (pred > 0)).sum(axis=others), (truth > 0).sum(axis=others))
        index = int(np.lexsort((true, wrong))[-1])
        truth, pred, place = truth.take(index, axis), pred.take(index, axis), f"slice {index} of axis {axis}"
        del steps[axis]
    codes = _cropped(_codes(truth, pred))
    if overlay.x_first:
        codes, steps = codes.T[::-1], steps[::-1]
    picture = Image.fromarray(_shrunk(codes))
    picture.putpalette(bytes.fromhex("".join(each[1:] for each in ("#ffffff", *COLOURS.values()))))
    picture.save(buffer := io.BytesIO(), "PNG")
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    return ErrorMap(source, codes.shape[1] * steps[1] / (codes.shape[0] * steps[0]), place)


def _codes(truth: NDArray[Any], pred: NDArray[Any]) -> NDArray[np.uint8]:
    """Where both sides have objects, a border between two that only one side has is an error too.

    >>> _codes(np.array([[1, 1, 2, 2, 0, 0]]), np.array([[0, 5, 5, 5, 5, 0]])).tolist()
    [[2, 1, 2, 1, 3, 0]]
    """
    true, predicted = truth > 0, pred > 0
    codes = np.select([true & predicted, true, predicted], [_RIGHT, _MISSED, _FALSE], _EMPTY).astype(np.uint8)
    right = codes == _RIGHT
    for this, last in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        inner = right[this] & right[last]
        true_border, pred_border = (inner & (ids[this] != ids[last]) for ids in (truth, pred))
        codes[this][true_border > pred_border], codes[this][pred_border > true_border] = _MISSED, _FALSE
    return codes


def _cropped(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if not codes.any():
        return codes
    found = np.argwhere(codes)
    low, high = found.min(axis=0), found.max(axis=0) + 1
    margin = max(high - low) // 6 + 2
    return codes[
        tuple(slice(max(0, start - margin), stop + margin) for start, stop in zip(low, high, strict=True))
    ]


def _shrunk(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A block that holds an error shows it."""
    step = math.ceil(max(codes.shape) / _LONGEST_SIDE)
    for axis in (0, 1):
        codes = np.maximum.reduceat(codes, np.arange(0, codes.shape[axis], step), axis)
    return np.ascontiguousarray(codes)
