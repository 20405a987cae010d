"""Read one metric from a result that `session.plain` has simplified."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

TOTALS = ("correct", "total")
"""The kinds of count that are summed over the classes."""


def by_class(found: Any, classes: Sequence[int], prefix: str | None, field: str | None) -> list[Any]:
    """A value a class, from a dict keyed by class or from a record a class."""
    if prefix is not None:
        found = [found.get(f"{prefix}{each}") for each in classes]
    elif isinstance(found, dict):
        found = list(found.values())
    return [each.get(field) if field and each else each for each in found]


def _at(result: Any, path: Sequence[str | int]) -> Any:
    for step in path:
        if result is not None:
            result = result.get(step) if isinstance(step, str) else result[step]
    return result


def divided(result: Any, key: str, paths: dict[str, Any], binary: bool) -> Any:
    """A metric from the counts at these paths, summed over the images. `binary` counts are of class 1."""
    n = {kind: np.array(_at(result, path), float) for kind, path in paths.items()}
    for kind in set(n) & {"matrix", "transposed"}:
        side = n[kind].shape[-1]
        table = n[kind].reshape(-1, side, side).sum(0)
        table = table if kind == "matrix" else table.T
        n = {"tp": table.diagonal(), "true": table.sum(1), "predicted": table.sum(0)}
    for kind, counts in n.items():
        single = binary or kind in TOTALS or not counts.ndim
        n[kind] = counts.reshape(-1, 1 if single else counts.shape[-1]).sum(0)
    for whole, rest in (("true", "fn"), ("predicted", "fp")):
        if rest in n and "tp" in n:
            n.setdefault(whole, n["tp"] + n[rest])
    if {"tp", "true", "predicted"} <= set(n):
        n.setdefault("union", n["true"] + n["predicted"] - n["tp"])
    if {"tp", "union"} <= set(n):
        n.setdefault("both", n["union"] + n["tp"])
    if {"tp", "true"} <= set(n) and not binary:
        n.setdefault("correct", n["tp"].sum())
        n.setdefault("total", n["true"].sum())
    below = {"iou": "union", "dice": "both", "f1": "both", "recall": "true", "precision": "predicted"}
    with np.errstate(all="ignore"):
        if key == "pixel_accuracy":
            return n["correct"] / n["total"]
        return n["tp"] * (2 if below[key] == "both" else 1) / n[below[key]]


def reading(
    result: Any,
    path: Sequence[str | int] = (),
    per_class: bool = False,
    skipped: int = 0,
    scale: str = "",
    present: Sequence[bool] = (),
) -> Any:
    """A fraction, or a list of them. NaN, -1 and a missing key are undefined, which is None.

    A list with a value for just the classes that are `present` is spread over all classes.
    """
    result = _at(result, path)
    if result is None:
        return None
    array = np.array(result, float)
    if array.squeeze().ndim > per_class:
        raise ValueError(f"it returned values of shape {array.shape}")
    unit = {"percent": 100, "negated": -1}.get(scale, 1)
    values = [
        None if np.isnan(x) or (x in (-1, -unit) and unit > 0) else x / unit for x in array.ravel().tolist()
    ]
    if scale == "loss":
        values = [None if x is None else 1 - x for x in values]
    if per_class and present and len(values) == sum(present[skipped:]):
        values = [values.pop(0) if each else None for each in present[skipped:]]
    return [None] * skipped + values if per_class else values[0]
