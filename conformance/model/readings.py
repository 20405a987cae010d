"""Compare values that may be undefined, infinite or one a class."""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

from segcert.conformance.model.calls import Reading
from segcert.conformance.model.report import Impact
from segcert.reference.results import Result, Value

Readings: TypeAlias = Mapping[str, Reading]


def _number(value: Value) -> float | None:
    return None if value is None else float(value)


def readings_of(result: Result) -> Readings:
    """A result under a candidate's keys: "miou" for a number, "iou[]" for the values by class."""
    found: dict[str, Reading] = {key: _number(value) for key, value in result.metrics.items()}
    return found | {f"{key}[]": list(map(_number, values)) for key, values in result.per_class.items()}


def gap(expected: Reading, observed: Reading, *, relative: bool = True) -> float:
    """How far apart two readings are. It is never NaN, so no comparison can let one through.

    Above 1 it is relative, because a distance of 500 in float32 has no fifth decimal.

    >>> gap(0.5, 0.75), gap([None, 1.0], [None, 1.0]), gap(None, 0.0), gap(500.0, 505.0)
    (0.25, 0.0, inf, 0.01)
    """
    if isinstance(expected, list) and isinstance(observed, list) and len(expected) == len(observed):
        return max((gap(a, b, relative=relative) for a, b in zip(expected, observed, strict=True)), default=0)
    if expected == observed:
        return 0.0
    if not isinstance(expected, int | float) or not isinstance(observed, int | float):
        return math.inf
    distance = abs(expected - observed) / (max(1.0, abs(expected)) if relative else 1)
    return math.inf if math.isnan(distance) else distance


def distance(effect: Impact | None) -> float:
    """How far a finding moves a figure. One without a figure ranks below all that have one."""
    return gap(effect.expected, effect.observed) if effect else -1


def each_value(reading: Reading, change: Callable[[float], float]) -> Reading:
    """The reading with every defined value changed."""
    if isinstance(reading, list):
        return [None if value is None else change(value) for value in reading]
    return None if reading is None else change(reading)


def spelled(reading: Reading | str) -> str:
    """A reading in a sentence.

    >>> spelled([1 / 3, None, 1.0])
    '[0.333333, undefined, 1]'
    """
    if isinstance(reading, list):
        return f"[{', '.join(map(spelled, reading))}]"
    if reading is None or isinstance(reading, str):
        return reading or "undefined"
    return f"{reading:.6g}"
