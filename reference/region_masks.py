"""The masks of regions, from label maps or from a channel for each region."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.bands import Mask
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, numbers
from segcert.reference.regions import Regions


def region_masks(
    truth: ArrayLike, pred: ArrayLike, index: int, regions: Regions, labels: Labels
) -> tuple[list[Mask], list[Mask], Mask]:
    """The true and the predicted mask of each region in one image, and the ignored pixels.

    A side has a channel for each region if the regions have no labels, if it has four axes or one more than
    the other side, or if it is a stack of as many boolean planes as there are regions.

    >>> true, _, _ = region_masks([[0, 1, 2]], [[0, 0, 0]], 0, {"a": (1, 2), "b": (2,)}, Labels(3, 255))
    >>> np.array(true, int).tolist()
    [[[0, 1, 1]], [[0, 0, 1]]]
    """
    names = f"truth[{index}]", f"pred[{index}]"
    sides = numbers(truth, names[0]), numbers(pred, names[1])
    masks, ignored = [], []
    for side, other, name in zip(sides, sides[::-1], names, strict=True):
        planes = side.dtype == bool and side.ndim == 3 and len(side) == len(regions)
        if planes or not any(regions.values()) or side.ndim == 4 or side.ndim > other.ndim:
            masks.append(_channels(side, name, len(regions)))
            ignored.append(np.zeros(side.shape[1:], bool))
        else:
            read = np.reshape(labels.read(side, name), side.shape)
            masks.append([np.isin(read, own) for own in regions.values()])
            ignored.append(read == labels.ignore_index)
    if ignored[0].shape != ignored[1].shape or not ignored[0].size:
        raise InputError(
            f"{names[0]} and {names[1]} have shapes {sides[0].shape} and {sides[1].shape}. "
            "Give maps of one size, with at least one pixel."
        )
    return masks[0], masks[1], ignored[0]


def _channels(side: NDArray[Any], name: str, count: int) -> list[Mask]:
    if side.ndim not in (3, 4) or len(side) != count or not set(side.ravel().tolist()) <= {0, 1}:
        raise InputError(f"{name} must be {count} masks of 0 and 1, one for each region, on its first axis.")
    return [channel == 1 for channel in side]
