"""Sums and means of reals that do not depend on the order of the terms."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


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


def defined(value: float) -> float | None:
    """A value as results give it: None in place of NaN."""
    return None if math.isnan(value) else float(value)


def all_defined(values: Iterable[float]) -> list[float | None]:
    return [defined(value) for value in values]
