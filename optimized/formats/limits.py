"""How large an input may be. A header is checked before any memory is set aside for what it declares."""

import math
from collections.abc import Sequence

from segcert.reference.errors import InputError

MAX_PIXELS = 1_000_000_000
LABELS = range(-(2**31), 2**31)
MAX_TABLE_BYTES = 2**22


def shape_text(shape: Sequence[int]) -> str:
    """
    >>> shape_text((1024, 2048))
    '1024 x 2048'
    """
    return " x ".join(map(str, shape)) or "a single number"


def check_pixels(name: object, shape: Sequence[int]) -> None:
    if math.prod(shape) > MAX_PIXELS:
        raise InputError(
            f"{name} declares {shape_text(shape)} pixels, and the limit is {MAX_PIXELS:,} an image. "
            "If that size is right, cut the image into tiles."
        )
