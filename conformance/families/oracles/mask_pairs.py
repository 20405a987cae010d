"""From an oracle that measures one pair of masks to a result for a whole contour case."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result, Value

Array: TypeAlias = NDArray[Any]


class OracleValues(NamedTuple):
    """What an oracle says of one pair. NaN is undefined, and a key on which it is silent is missing."""

    values: Mapping[str, float]
    empty_masks: int = 0


Measure: TypeAlias = Callable[[Array, Array, Array, ContourProtocol], OracleValues | None]
"""Takes truth, prediction, spacing and protocol, and gives None if it cannot speak for the pair."""


def over_pairs(measure: Measure, case: Case, protocol: ContourProtocol) -> Result | None:
    """Measure each scored class or region in each image, and keep the keys that every pair has."""
    ignore, regions = case.get("ignore_index", 255), dict(case.get("regions") or {})
    classes = list(regions.values()) or [[label] for label in range(case.get("num_classes", 2))]
    listed = range(0 if regions or protocol.background == "include" else 1, len(classes))
    if isinstance(protocol.tolerance, tuple) and len(protocol.tolerance) != len(listed):
        return None
    tolerances = zip(listed, np.broadcast_to(protocol.tolerance, len(listed)), strict=True)
    scored = {c: replace(protocol, tolerance=own) for c, own in tolerances if classes[c] != [ignore]}
    table: list[list[OracleValues]] = [[] for _ in classes]
    for truth, pred in zip(map(np.asarray, case["truth"]), map(np.asarray, case["pred"]), strict=True):
        spacing = np.ones(truth.ndim) if case.get("spacing") is None else np.array(case["spacing"], float)
        for c, own in scored.items():
            masks = np.isin(truth, classes[c]), np.isin(pred, classes[c]) & (truth != ignore)
            if (measured := measure(*masks, spacing, own)) is None:
                return None
            table[c].append(measured)
    return _summary(table, protocol.averaging) if scored else None


def _summary(table: list[list[OracleValues]], averaging: str) -> Result:
    metrics, per_class = {}, {}
    for key in sorted(set.intersection(*(set(pair.values) for row in table for pair in row))):
        rows = [[pair.values[key] for pair in row] for row in table]
        per_class[key], grid = [_mean(row) for row in rows], np.array([row for row in rows if row], float)
        groups = {"images-then-classes": grid, "classes-then-images": grid.T, "flat": grid.reshape(1, -1)}
        metrics[key] = _mean([_mean(group) for group in groups[averaging]])
    empties = [[pair.empty_masks for pair in row] for row in table]
    counts = {
        "cases": [len(row) for row in empties],
        "one_empty": [row.count(1) for row in empties],
        "both_empty": [row.count(2) for row in empties],
    }
    return Result(metrics, per_class, counts)


def _mean(values: Any) -> Value:
    array = np.array(values, float)
    return None if np.isnan(array).all() else float(np.nanmean(array))
