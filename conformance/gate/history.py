"""`history`: what the per-epoch scores of a training run say about overfitting."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

import msgspec

from segcert.conformance.gate.epochs import find_run
from segcert.conformance.gate.points import LOWER, MEAN_OF, Point
from segcert.reference.errors import InputError

LEAST_FALL = 0.01
RECALL_LEAD = 0.15
# Of a column that the user names and no family knows.
_AN_ERROR = re.compile(r"err|dist|mae|mse", re.IGNORECASE)

_Values = dict[int, float]
"""By epoch."""


class Curve(msgspec.Struct, frozen=True, kw_only=True):
    name: str | None
    """The class; None for the overall value."""
    train: list[float | None]
    val: list[float | None]


class Gap(msgspec.Struct, frozen=True, kw_only=True):
    """By how much training is better than validation."""

    name: str | None
    at_best: float | None
    at_last: float | None


class Turn(msgspec.Struct, frozen=True, kw_only=True):
    """From this epoch on, validation got worse while training still got better."""

    name: str | None
    epoch: int
    val_loss: float
    train_gain: float


class Overpredicted(msgspec.Struct, frozen=True, kw_only=True):
    """A class whose validation recall far exceeds its precision at the best epoch."""

    name: str
    precision: float
    recall: float


class History(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "segcert.history/1"
    metric: str
    best_epoch: int
    best_value: float
    gaps: list[Gap]
    turns: list[Turn]
    overpredicted: list[Overpredicted]
    epochs: list[int]
    curves: list[Curve]
    """With one value for each of `epochs`."""
    notes: list[str]
    unit: str = "epoch"
    """What `best_epoch`, `epochs` and the turns count: "epoch" or "step"."""
    columns: dict[str, list[str]] = {}
    """The columns of a log that gave the metric, under "train" and "val"."""


def history_of(paths: Sequence[Path], metric: str | None) -> History:
    notes: list[str] = []
    run = find_run(paths, metric, notes)
    series, metric = _series(run.points), run.metric
    curves = _curves(series, metric, notes)
    sign = -1 if metric in LOWER or _AN_ERROR.search(metric) else 1
    overall = curves[None][1]
    best, last = max(sorted(overall), key=lambda epoch: sign * overall[epoch]), max(overall)
    epochs = sorted({epoch for pair in curves.values() for values in pair for epoch in values})
    if not any(train for train, _ in curves.values()):
        notes.append(f"There is no training {metric}, so gaps and turns were not looked for.")
    if not any(key == "precision" and name for key, _, name in series):
        notes.append("There is no precision and recall by class, so they were not compared.")

    def gap(train: _Values, val: _Values, epoch: int) -> float | None:
        difference = sign * (train.get(epoch, math.nan) - val.get(epoch, math.nan))
        return None if math.isnan(difference) else difference

    gaps = [
        Gap(name=n, at_best=gap(*pair, best), at_last=gap(*pair, last))
        for n, pair in curves.items()
        if all(pair)
    ]
    turns = [turn for name, pair in curves.items() if (turn := _turn(name, *pair, sign))]
    return History(
        metric=metric,
        best_epoch=best,
        best_value=overall[best],
        gaps=sorted(gaps, key=lambda each: (each.name is not None, -(each.at_last or 0))),
        turns=sorted(turns, key=lambda each: -each.val_loss),
        overpredicted=sorted(_overpredicted(series, best), key=lambda each: each.precision - each.recall),
        epochs=epochs,
        curves=[
            Curve(name=n, train=[*map(t.get, epochs)], val=[*map(v.get, epochs)])
            for n, (t, v) in curves.items()
        ],
        notes=notes,
        unit=run.unit,
        columns=run.columns,
    )


_Series = Mapping[tuple[str, str, str | None], _Values]
"""By key, split and class."""


def _series(points: Iterable[Point]) -> _Series:
    series: dict[tuple[str, str, str | None], _Values] = {}
    for point in points:
        # Without a class, `iou` is the mean.
        key = MEAN_OF.get(point.metric, point.metric) if point.name is None else point.metric
        values = series.setdefault((key, point.split, point.name), {})
        if values.setdefault(point.epoch, point.value) != point.value and point.metric != "f1":
            what = f"{point.metric} of {point.name}" if point.name else point.metric
            raise InputError(
                f"{point.where} gives a second {what} for {point.split} in epoch {point.epoch}. Keep one."
            )
    return series


def _curves(series: _Series, metric: str, notes: list[str]) -> dict[str | None, tuple[_Values, _Values]]:
    """Training and validation values, overall and for each class."""
    keys = [key for key, _, name in series if name is not None and MEAN_OF.get(key, key) == metric]
    names = (
        dict.fromkeys(name for key, _, name in series if name is not None and key == keys[0]) if keys else ()
    )

    def overall(split: str) -> _Values:
        if given := series.get((metric, split, None)):
            return given
        rows = [series.get((keys[0], split, name), {}) for name in names]
        if any(rows):
            notes.append(f"The {split} {metric} is the mean of the classes given.")
        epochs = {epoch for row in rows for epoch in row}
        if uneven := sorted(epoch for epoch in epochs if not all(epoch in row for row in rows if row)):
            notes.append(f"In {len(uneven)} epochs, from {uneven[0]} on, that mean lacks a class.")
        return {epoch: fmean(row[epoch] for row in rows if epoch in row) for epoch in epochs}

    curves: dict[str | None, tuple[_Values, _Values]] = {None: (overall("train"), overall("val"))}
    for name in names:
        curves[name] = series.get((keys[0], "train", name), {}), series.get((keys[0], "val", name), {})
    return curves


def _turn(name: str | None, train: _Values, val: _Values, sign: int) -> Turn | None:
    """Validation must end below its peak by more than its noise, and training above where it then was."""
    epochs = sorted(epoch for epoch in train.keys() & val.keys() if math.isfinite(train[epoch] + val[epoch]))
    if len(epochs) < 3:
        return None
    trained, validated = ([sign * values[epoch] for epoch in epochs] for values in (train, val))
    bends = [abs(a - 2 * b + c) for a, b, c in zip(validated, validated[1:], validated[2:], strict=False)]
    # For independent noise, the median size of a second difference is 1.65 standard deviations.
    noise, reach = (median(bends) / 1.65, 1) if len(epochs) >= 8 else (0.0, 0)

    def around(values: list[float], at: int) -> float:
        return fmean(values[max(at - reach, 0) : at + reach + 1])

    end = len(epochs) - 1 - reach
    peak = max(range(reach, end + 1), key=lambda at: around(validated, at))
    fall, gain = (
        around(validated, peak) - around(validated, end),
        around(trained, end) - around(trained, peak),
    )
    if fall <= max(LEAST_FALL, 4 * noise) or gain <= 0:
        return None
    peak = max(range(peak - reach, peak + reach + 1), key=validated.__getitem__)
    return Turn(name=name, epoch=epochs[peak], val_loss=fall, train_gain=gain)


def _overpredicted(series: _Series, epoch: int) -> Iterator[Overpredicted]:
    for (key, split, name), recalls in series.items():
        precisions = series.get(("precision", "val", name), {})
        comparable = (key, split) == ("recall", "val") and epoch in recalls and epoch in precisions
        if name is not None and comparable and recalls[epoch] - precisions[epoch] > RECALL_LEAD:
            yield Overpredicted(name=name, precision=precisions[epoch], recall=recalls[epoch])
