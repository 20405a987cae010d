"""What --threshold means for one side, whose files may be masks already, shades of grey, or scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.readers.recoding import distinct

_BYTE, _WORD = 255, 65535


def cutoff(threshold: float, samples: Iterable[NDArray[Any]], ignore_index: int | None) -> float | None:
    """The stored value above which a pixel is foreground, or None if the files are masks of 0 and 1.

    Files are not judged one by one: in a single one, 255 may be the foreground or the ignore label.

    >>> [cutoff(0.5, [np.array(each)], 255) for each in ([0, 1, 255], [0, 255], [0.1, 0.9], [-4.0, 7.5])]
    [None, 127.5, 0.5, 0.5]
    """
    seen: set[int] = set()
    for values in samples:
        if values.dtype.kind == "f" and np.any(values % 1):
            grey = values.min() > -_BYTE / 4 and values.max() > _BYTE / 2
            return _share(threshold, _BYTE if grey else 1)
        seen.update(distinct(values))
        if not seen <= {0, 1, ignore_index}:
            break
    if 1 in seen and seen <= {0, 1, ignore_index}:
        return None
    return _share(threshold, 1 if min(seen) < 0 or max(seen) == 0 else _BYTE if max(seen) <= _BYTE else _WORD)


def _share(threshold: float, white: int) -> float:
    """A threshold between 0 and 1 is a share of white."""
    return threshold * white if 0 < threshold < 1 else threshold
