"""The geometry of boundary bands that the families share."""

import math
from collections.abc import Iterator, Sequence


def band_width(shape: Sequence[int], dilation_ratio: float) -> int:
    """A share of the diagonal, rounded half to even, and at least one pixel.

    >>> band_width((375, 500), 0.02)
    12
    """
    return max(1, round(dilation_ratio * math.sqrt(sum(length * length for length in shape))))


def doubling_steps(length: int) -> Iterator[int]:
    """Intersecting a mask with itself at each of these shifts in turn erodes it by a line of `length`.

    >>> list(doubling_steps(11))
    [1, 2, 4, 3]
    """
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        yield step
        covered += step
