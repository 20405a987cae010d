"""Contours and boundary bands of masks that are cropped, padded and flattened.

In such a mask a neighbour lies at a fixed offset, so each step is one contiguous array operation.
The padding is wide enough that an offset which wraps around cannot change a result.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.bands import doubling_steps
from segcert.reference.surface_weights import FACETS, NORMAL_SCALE

Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class FlatSurface:
    """The points of a contour, as a flat mask and as its indices, and their sizes if they are weighted."""

    mask: Mask
    points: Integers
    weights: Reals | None = None


@dataclass(frozen=True)
class Window:
    """A padded box of an image, in which one class is measured."""

    image: tuple[int, ...]
    box: tuple[slice, ...]
    band_width: int
    open_frame: bool
    band_limit: float | None = None
    """If the band is Euclidean, the distance from the rim at which it ends."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(
            span.stop - span.start + sum(pad) for span, pad in zip(self.box, self._padding, strict=True)
        )

    def place(self, crop: Mask) -> Mask:
        """The flat mask of a crop of the box."""
        mask = np.zeros(self.shape, bool)
        mask[tuple(slice(before, -after) for before, after in self._padding)] = crop
        return mask.reshape(-1)

    def band(self, mask: Mask) -> Mask:
        """The pixels with background in their square or cube of radius `band_width`, or near the rim."""
        if self.band_limit is None:
            return mask > self._eroded(mask, self._reach)
        rim = (mask > self._inner(mask)).reshape(self.shape)
        return mask & _closer_than(self.band_limit, rim).reshape(-1)

    def surface(self, mask: Mask, kind: str, spacing: tuple[float, ...]) -> FlatSurface:
        if kind == "weighted":
            return self._elements(mask, spacing)
        if kind == "face-rim":
            mask = mask > self._inner(mask)
        elif kind == "full-rim":
            mask = mask > self._eroded(mask, (1,) * len(self.shape))
        return FlatSurface(mask, np.flatnonzero(mask))

    @cached_property
    def _reach(self) -> tuple[int, ...]:
        return tuple(min(self.band_width, length) for length in self.image)

    @cached_property
    def _on_open_frame(self) -> list[tuple[bool, bool]]:
        return [
            (self.open_frame and span.start == 0, self.open_frame and span.stop == length)
            for span, length in zip(self.box, self.image, strict=True)
        ]

    @cached_property
    def _padding(self) -> list[tuple[int, int]]:
        """One layer of background is enough. Beyond an open frame there is none for a whole band."""
        return [
            (reach if before else 1, reach if after else 1)
            for reach, (before, after) in zip(self._reach, self._on_open_frame, strict=True)
        ]

    @cached_property
    def _strides(self) -> list[int]:
        return [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]

    @cached_property
    def _outside(self) -> Mask:
        """The padding that lies beyond an open frame."""
        outside = np.ones(self.shape, bool)
        sides = zip(self._padding, self._on_open_frame, self.shape, strict=True)
        outside[tuple(slice(pad[0] * on[0], length - pad[1] * on[1]) for pad, on, length in sides)] = False
        return outside.reshape(-1)

    def _solid(self, mask: Mask) -> Mask:
        """All that is not background."""
        return mask | self._outside if self.open_frame else mask

    def _inner(self, mask: Mask) -> Mask:
        """The pixels with no background among their face neighbours."""
        solid, inner = self._solid(mask), mask.copy()
        for stride in self._strides:
            inner[stride:] &= solid[:-stride]
            inner[:-stride] &= solid[stride:]
        return inner

    def _eroded(self, mask: Mask, radii: tuple[int, ...]) -> Mask:
        """The pixels with no background in the box around them."""
        solid, centre = self._solid(mask), 0
        for radius, stride in zip(radii, self._strides, strict=True):
            for step in doubling_steps(2 * radius + 1):
                solid = solid[: -step * stride] & solid[step * stride :]
            centre += radius * stride
        eroded = np.zeros_like(mask)
        eroded[centre : centre + solid.size] = solid
        return eroded

    def _elements(self, mask: Mask, spacing: tuple[float, ...]) -> FlatSurface:
        """The cells of 2×2 or 2×2×2 pixels that are neither empty nor full, each at its first pixel."""
        codes = self._cell_codes(mask)
        sizes = _element_sizes(spacing)
        mixed = (codes != 0) & (codes != len(sizes) - 1)
        if self.open_frame:
            mixed &= self._cell_codes(self._outside) == 0
        points = np.flatnonzero(mixed)
        return FlatSurface(mixed, points, sizes[codes[points]])

    def _cell_codes(self, mask: Mask) -> NDArray[np.uint8]:
        codes = np.zeros(mask.size, np.uint8)
        for corner in product(*((0, stride) for stride in self._strides)):
            codes += codes
            codes[: mask.size - sum(corner)] += mask[sum(corner) :]
        return codes


def _closer_than(limit: float, points: Mask) -> Mask:
    """Squared distances add up axis by axis, and no step need go as far as the limit."""
    squares = np.where(points, 0.0, np.inf)
    for axis, length in enumerate(points.shape):
        lines = squares.swapaxes(0, axis)
        before = lines.copy(order="K")
        for step in range(1, min(math.ceil(limit), length)):
            np.minimum(lines[step:], before[:-step] + step * step, out=lines[step:])
            np.minimum(lines[:-step], before[step:] + step * step, out=lines[:-step])
    close: Mask = np.sqrt(squares) < limit
    return close


@lru_cache(maxsize=16)
def _element_sizes(spacing: tuple[float, ...]) -> Reals:
    """The length or area of the surface element of each cell code."""
    across = [math.prod(spacing[:axis] + spacing[axis + 1 :]) / NORMAL_SCALE for axis in range(len(spacing))]
    return np.array(
        [
            sum(
                math.hypot(*(part * scale for part, scale in zip(normal, across, strict=True)))
                for normal in facets
            )
            for facets in FACETS[len(spacing)]
        ]
    )
