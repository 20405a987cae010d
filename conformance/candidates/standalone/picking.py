"""Read one metric from a result that `session.plain` has simplified."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np


def by_class(found: Any, classes: Sequence[int], prefix: str | None, field: str | None) -> list[Any]:
    """A value a class, from a dict keyed by class or from a record a class."""
    if prefix is not None:
        found = [found.get(f"{prefix}{each}") for each in classes]
    elif isinstance(found, dict):
        found = list(found.values())
    return [each.get(field) if field and each else each for each in found]


def reading(
    result: Any, path: Sequence[str | int] = (), per_class: bool = False, skipped: int = 0, scale: str = ""
) -> Any:
    """A fraction, or a list of them. NaN, -1 and a missing key are undefined, which is None."""
    for step in path:
        if result is not None:
            result = result.get(step) if isinstance(step, str) else result[step]
    if result is None:
        return None
    array = np.array(result, float)
    if array.squeeze().ndim > per_class:
        raise ValueError(f"it returned values of shape {array.shape}")
    unit = 100 if scale == "percent" else 1
    values = [None if np.isnan(x) or x in (-1, -unit) else x / unit for x in array.ravel().tolist()]
    if scale == "loss":
        values = [None if x is None else 1 - x for x in values]
    return [None] * skipped + values if per_class else values[0]
