"""From an oracle that measures one pair of masks to a result for a whole contour case."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result, Value

Array: TypeAlias = NDArray[Any]


class Measured(NamedTuple):
    """What an oracle says of one pair. NaN is undefined, and a key on which it is silent is missing."""

    values: Mapping[str, float]
    empty_masks: int = 0


Measure: TypeAlias = Callable[[Array, Array, Array, ContourProtocol], Measured | None]
"""Takes truth, prediction, spacing and protocol, and gives None if it cannot speak for the pair."""


def over_pairs(measure: Measure, case: Case, protocol: ContourProtocol) -> Result | None:
    """Measure each scored class in each image, and keep the keys that every pair has."""
    classes, ignore = range(case.get("num_classes", 2)), case.get("ignore_index", 255)
    scored = [c for c in classes if c != ignore and (c > 0 or protocol.background == "include")]
    table: list[list[Measured]] = [[] for _ in classes]
    for truth, pred in zip(map(np.asarray, case["truth"]), map(np.asarray, case["pred"]), strict=True):
        spacing = np.ones(truth.ndim) if case.get("spacing") is None else np.array(case["spacing"], float)
        for c in scored:
            measured = measure(truth == c, (pred == c) & (truth != ignore), spacing, protocol)
            if measured is None:
                return None
            table[c].append(measured)
    return _summary(table) if scored else None


def _summary(table: list[list[Measured]]) -> Result:
    keys = sorted(set.intersection(*(set(pair.values) for row in table for pair in row)))
    per_class = {key: [_mean([pair.values[key] for pair in row]) for row in table] for key in keys}
    empties = [[pair.empty_masks for pair in row] for row in table]
    counts = {
        "cases": [len(row) for row in empties],
        "one_empty": [row.count(1) for row in empties],
        "both_empty": [row.count(2) for row in empties],
    }
    return Result({key: _mean(per_class[key]) for key in keys}, per_class, counts)


def _mean(values: list[Any]) -> Value:
    array = np.array(values, float)
    return None if np.isnan(array).all() else float(np.nanmean(array))
