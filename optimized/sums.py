"""Sums and means of reals that do not depend on the order of the terms."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def exact_sum(values: ArrayLike) -> float:
    """The true sum of non-negative terms, rounded once.

    A sum of such sums is rounded twice, so accumulators keep each image's terms until `compute`.

    >>> exact_sum([1e16, 1.0, 1.0]), 1e16 + 1.0 + 1.0
    (1.0000000000000002e+16, 1e+16)
    """
    try:
        return math.fsum(np.asarray(values, np.float64).ravel().tolist())
    except OverflowError:
        return math.inf


def exact_mean(values: ArrayLike) -> float:
    """The mean of the values that are not NaN, which stands for undefined; NaN if there are none."""
    terms = np.asarray(values, np.float64)
    terms = terms[~np.isnan(terms)]
    return exact_sum(terms) / terms.size if terms.size else math.nan


def grouped_sums(values: NDArray[np.float64], groups: NDArray[np.int64], size: int) -> NDArray[np.float64]:
    """The sum of the non-negative values in each of `size` groups, with the same bits in any order.

    Each round takes so few leading bits off the values that adding them up cannot round.

    >>> grouped_sums(np.array([1e16, 1.0, 1.0, np.inf]), np.array([0, 0, 0, 2]), 3).tolist()
    [1.0000000000000002e+16, 0.0, inf]
    """
    infinite = np.isinf(values)
    sums = np.zeros(size)
    sums[groups[infinite]] = math.inf
    rest = np.where(infinite, 0.0, values)
    bits = 52 - rest.size.bit_length()
    while largest := rest.max(initial=0.0):
        shift = bits - math.frexp(largest)[1]
        leading = np.ldexp(np.floor(np.ldexp(rest, shift)), -shift)
        sums += np.bincount(groups, leading, size)
        rest -= leading
    return sums


def defined(value: float) -> float | None:
    """A value as results give it: None in place of NaN."""
    return None if math.isnan(value) else float(value)


def all_defined(values: Iterable[float]) -> list[float | None]:
    return [defined(value) for value in values]
