"""The masks of regions, from label maps or from masks with a channel for each region."""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.batches import Array, check_maps
from segcert.optimized.boxes import class_boxes
from segcert.optimized.errors import Side, SideError
from segcert.optimized.labels import AllowedLabels, ignored_code
from segcert.reference.regions import Regions

Box: TypeAlias = tuple[slice, ...]
Mask: TypeAlias = NDArray[np.bool_]


def has_channels(side: Array, other: Array, regions: Regions) -> bool:
    """Whether one side of a pair has a first axis that runs over the regions."""
    stacked = side.dtype == bool and side.ndim == 3 and len(side) == len(regions)
    return bool(regions) and (stacked or side.ndim > min(other.ndim, 3) or not any(regions.values()))


class RegionMaps:
    """One checked pair. Each side is an encoded label map, or boolean masks with the regions first."""

    def __init__(self, truth: Array, pred: Array, regions: Regions, labels: AllowedLabels) -> None:
        self._members = list(regions.values())
        sides: tuple[tuple[Side, Array, Array], ...] = (("truth", truth, pred), ("pred", pred, truth))
        self._truth, self._pred = (
            _binary(array, side, len(regions))
            if has_channels(array, other, regions)
            else labels.encode(array, side)
            for side, array, other in sides
        )
        planes = [each[0] if each.dtype == bool else each for each in (self._truth, self._pred)]
        check_maps(*planes)
        self.shape: tuple[int, ...] = planes[0].shape

    def present(self) -> list[int]:
        """The positions of the regions that occur on either side."""
        return [at for at, boxes in enumerate(zip(*self._boxes, strict=True)) if any(boxes)]

    def masks(self, at: int) -> tuple[Box, Mask, Mask]:
        """A box around a region that is present, and in it the two masks without ignored pixels."""
        box = _around([box for each in self._boxes if (box := each[at])])
        true, predicted = self.whole(at, box)
        return box, true, predicted & ~self.ignored(box)

    def whole(self, at: int, box: Box = ()) -> tuple[Mask, Mask]:
        """The true and the predicted mask of one region."""
        return _inside(self._truth, at, self._members[at], box), _inside(
            self._pred, at, self._members[at], box
        )

    def ignored(self, box: Box = ()) -> Mask:
        if self._truth.dtype == bool:
            return np.zeros(self._truth[0][box].shape, bool)
        ignored: Mask = self._truth[box] == ignored_code(self._truth)
        return ignored

    @cached_property
    def _boxes(self) -> list[list[Box | None]]:
        """By side and region."""
        return [self._side_boxes(each) for each in (self._truth, self._pred)]

    def _side_boxes(self, side: Array) -> list[Box | None]:

        if side.dtype == bool:
            return [class_boxes(channel.view(np.uint8)).get(1) for channel in side]
        boxes = class_boxes(side)
        found = ([boxes[label] for label in members if label in boxes] for members in self._members)
        return [_around(own) if own else None for own in found]


def _around(boxes: list[Box]) -> Box:
    return tuple(
        slice(min(span.start for span in spans), max(span.stop for span in spans))
        for spans in zip(*boxes, strict=True)
    )


def _inside(side: Array, at: int, members: tuple[int, ...], box: Box) -> Mask:
    if side.dtype == bool:
        channel: Mask = side[at][box]
        return channel
    codes = side[box]
    mask = np.zeros_like(codes, bool)
    # Label 255 of a region must not match the ignored pixels of a map with narrow codes.
    for label in set(members) - {ignored_code(side)}:
        mask |= codes == label
    return mask


def _binary(channels: Array, side: Side, count: int) -> Mask:
    if channels.ndim not in (3, 4) or len(channels) != count:
        raise SideError(
            side,
            f"has shape {channels.shape}, but {count} regions need a label map and labels for each region, "
            f"or {count} masks along the first axis.",
        )
    masks = channels.astype(bool, copy=False)
    if masks is not channels and (strays := channels[masks != channels]).size:
        raise SideError(
            side, f"holds {strays[0]}, but the mask of a region holds only 0 and 1. Apply a threshold first."
        )
    return masks
