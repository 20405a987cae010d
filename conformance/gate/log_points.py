"""From the rows of a training log to the values of one metric, by epoch or by step."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from segcert.conformance.gate.log_names import SPLITS, LogName, clock_of, read_name
from segcert.conformance.gate.logs import LogRow
from segcert.conformance.gate.points import LOWER, MEAN_OF, Point, TrainingRun, choose_metric
from segcert.optimized.readers.tables import column_name
from segcert.reference.errors import InputError

_SPLIT_COLUMNS = ("split", "phase", "mode", "stage", "set", "subset")
_NO_CLASS = ("", "all", "mean", "overall", "total")
_NO_VALUE = ("", "-", "–", "nan", "na", "n/a", "#n/a", "null", "none", "-1", "-1.0")
_BY_CLASS = ("precision", "recall")


class _Entry(NamedTuple):
    """One cell of a log."""

    row: LogRow
    column: str
    name: LogName
    of_class: str | None
    """What a column "class" says."""


def _cell(row: LogRow, names: tuple[str, ...]) -> str | None:
    return next((text for column, text in row.cells.items() if column_name(column) in names), None)


def _mean(name: LogName) -> str:
    return MEAN_OF.get(name.key or "", name.key or "")


def _entries(rows: list[LogRow], wanted: str | None, notes: list[str]) -> Iterator[_Entry]:
    """The cells of known metrics. A column that the user names is one, and has no rival."""
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    names = {column: read_name(column) for column in columns if not clock_of(column)}
    own = names.get(wanted or "")
    if wanted and own and (own.rest or own.key in (None, "f1")):
        alike = (column for column, name in names.items() if (name.key, name.rest) == (own.key, own.rest))
        names = {column: LogName(own.key or wanted, names[column].split, "") for column in alike}
    splitting = [column for column in columns if column_name(column) in _SPLIT_COLUMNS]
    classing = [column for column in columns if column_name(column) == "class"]
    skipped = set()
    for row in rows:
        said = next((row.cells[column] for column in splitting if column in row.cells), None)
        if said == "":
            raise InputError(f"{row.where} names no split. Give train or val.")
        if said and column_name(said) not in SPLITS:
            skipped.add(said)
            continue
        label = next((row.cells.get(column, "") for column in classing), "")
        for column, text in row.cells.items():
            if (name := names.get(column)) and name.key and text.lower() not in _NO_VALUE:
                if said and name.split == "train" != SPLITS[column_name(said)]:
                    name = name._replace(rest="train", split=None)
                name = name._replace(split=name.split or SPLITS.get(column_name(said)))
                yield _Entry(row, column, name, None if label.lower() in _NO_CLASS else label)
    if skipped:
        notes.append(
            f"These splits are neither train nor val, and were not read: {', '.join(sorted(skipped))}."
        )


def _with_splits(entries: list[_Entry]) -> list[_Entry]:
    """Keras names only validation, mmengine neither split, and some logs call validation "test"."""
    named = {(_mean(each.name), each.name.split) for each in entries}
    validated = any(split == "val" and key != "loss" for key, split in named)

    def split(name: LogName) -> str:
        if name.split == "test":
            return "test" if validated or (_mean(name), "val") in named else "val"
        rival = {(_mean(name), "val"), (_mean(name), "test")} & named
        return name.split or ("train" if rival or name.key == "loss" or name.is_variant else "val")

    entries = [each._replace(name=each.name._replace(split=split(each.name))) for each in entries]
    return [each for each in entries if each.name.split != "test"]


def _classes(entries: list[_Entry]) -> dict[str, str | None]:
    """For the columns of one metric and split that are used, their class; None for the overall value."""
    names = {each.column: each.name for each in entries}
    classes = {column: name.rest for column, name in names.items() if name.rest and not name.is_variant}
    if len({*classes.values()}) < 2:
        classes = {}
    # Of "dice" and "f1", or "iou" and "iou ema", the plainest stands for the metric.
    others = [
        column for column, name in names.items() if column not in classes and not (classes and name.rest)
    ]
    overall = sorted(others, key=lambda column: (bool(names[column].rest), names[column].key == "f1"))
    firsts = {rest: column for column, rest in reversed(classes.items())}
    return dict.fromkeys(overall[:1]) | {
        column: rest for column, rest in classes.items() if firsts[rest] == column
    }


def _number(row: LogRow, cell: str, *, signed: bool = False) -> float:
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        value = math.nan
    if not (value >= 0 or (signed and value < 0)):
        raise InputError(
            f"{row.where} holds {cell!r}, which is no metric's value. Give a number, or nothing."
        )
    return value / 100 if cell.endswith("%") else value


def _clocks(rows: list[LogRow]) -> dict[str, dict[str, float]]:
    """The epoch and the step of each row, by its place."""
    clocks: dict[str, dict[str, float]] = {"epoch": {}, "step": {}}
    units = {column: clock_of(column) for column in {column for row in rows for column in row.cells}}
    trained = 0.0
    for row in rows:
        for column, text in row.cells.items():
            if (unit := units[column]) and text:
                try:
                    clock = float(text.partition("/")[0].replace(",", "."))
                except ValueError:
                    clock = math.nan
                if not math.isfinite(clock):
                    raise InputError(f"{row.where} has {column} {text!r}. Give it as a number.")
                clocks[unit][row.where] = clock
        # In its validation records, mmcv counts the batches of the validation.
        if row.cells.get("mode") == "val" and trained:
            clocks["step"][row.where] = trained
        trained = clocks["step"].get(row.where, trained)
    return clocks


def _clock(rows: list[LogRow], validated: list[_Entry], notes: list[str]) -> tuple[str, dict[str, float]]:
    """Epochs, if each validation has a whole one to itself; otherwise steps."""
    epochs, steps = _clocks(rows).values()
    places = [each.row.where for each in validated]
    if not epochs and not steps:
        notes.append("The log names no epoch or step, so its rows were counted from 1.")
        return "epoch", {row.where: number for number, row in enumerate(rows, 1)}
    stepped = all(place in steps for place in places)
    if (
        stepped
        and epochs
        and all(place not in epochs and steps[place] <= max(epochs.values()) for place in places)
    ):
        # mmengine gives the epoch of a validation as its step.
        return "epoch", steps | epochs
    whole = all(epochs.get(place, 0.5).is_integer() for place in places)
    if stepped and not (whole and len({epochs[p] for p in places}) >= len({steps[p] for p in places})):
        return "step", steps
    if not whole:
        place = next(place for place in places if not epochs.get(place, 0.5).is_integer())
        raise InputError(f"{place} has no whole epoch. Give one, or a column step.")
    return "epoch", epochs


def _merged(points: list[Point], unit: str, notes: list[str], *, strict: bool) -> list[Point]:
    """Training values are averaged up to each validation. Of two validations at one time, the later holds."""
    times = sorted({point.epoch for point in points if point.split == "val"})
    groups = defaultdict(list)
    for point in points:
        if unit == "step" and point.split == "train":
            if (at := bisect_left(times, point.epoch)) == len(times):
                continue
            point = replace(point, epoch=times[at])
        groups[point.epoch, point.split, point.name, point.metric].append(point)
    merged, repeated = [], set()
    for *earlier, last in groups.values():
        if last.split == "train" and not strict:
            last = replace(last, value=fmean(each.value for each in (*earlier, last)))
        elif any(each.value != last.value for each in earlier):
            merged += earlier * strict
            repeated.add(last.epoch)
        merged.append(last)
    if repeated:
        notes.append(
            f"{len(repeated)} {unit}s from {min(repeated)} on are logged twice. The later values hold."
        )
    return merged


def _as_fractions(points: list[Point], notes: list[str]) -> Iterator[Point]:
    """Shares are in percent if most of a split's values pass 1."""
    columns = defaultdict(list)
    for point in points:
        columns[MEAN_OF.get(point.metric, point.metric), point.split].append(point)
    for (metric, _), column in columns.items():
        above = [
            point
            for point in column
            if point.value > 1 and metric in MEAN_OF.values() and metric not in LOWER
        ]
        largest = max(above, key=lambda point: point.value, default=None)
        if largest and (largest.value > 100 or 2 * len(above) <= sum(point.value > 0 for point in column)):
            raise InputError(
                f"{largest.where} has {metric} {largest.value:g}. Give all in fractions, or all in percent."
            )
        if largest and (note := f"{metric} was read as percent.") not in notes:
            notes.append(note)
        yield from (replace(point, value=point.value / 100) if largest else point for point in column)


def read_run(rows: list[LogRow], wanted: str | None, path: Path, notes: list[str]) -> TrainingRun:
    entries = _with_splits(list(_entries(rows, wanted, notes)))
    asked = wanted and (read_name(wanted).key or wanted)
    metric = choose_metric(asked, {each.name.key or "" for each in entries if each.name.split == "val"}, path)
    groups = defaultdict(list)
    for each in entries:
        if _mean(each.name) == metric or (each.name.key in _BY_CLASS and (each.of_class or each.name.rest)):
            groups[_mean(each.name), each.name.split, each.of_class is None].append(each)
    classes = {key: _classes(group) for key, group in groups.items()}
    used = [
        each._replace(of_class=each.of_class or classes[key][each.column])
        for key, group in groups.items()
        for each in group
        if each.column in classes[key] and (key[0] == metric or each.of_class or classes[key][each.column])
    ]
    validated = [each for each in used if each.name.split == "val" and _mean(each.name) == metric]
    unit, clock = _clock(rows, validated, notes)
    points = [
        Point(row.where, math.ceil(clock[row.where]), name.split or "", of_class, name.key or "", value)
        for row, column, name, of_class in used
        if row.where in clock
        for value in [_number(row, row.cells[column], signed=metric == "loss" or not read_name(column).key)]
    ]
    first = validated[0]
    long_form = _cell(first.row, _SPLIT_COLUMNS) is not None
    if not long_form and (said := read_name(first.column).split) != "val":
        notes.append(
            f"{first.column} {'is of a test set' if said else 'names no split'}, and was taken as validation."
        )
    strict = long_form and not any(clock_of(column) == "step" for column in first.row.cells)
    points = _merged(list(_as_fractions(points, notes)), unit, notes, strict=strict)
    used.sort(key=lambda each: each.of_class is not None)
    columns = dict.fromkeys((each.name.split, each.column) for each in used if _mean(each.name) == metric)
    by_split = {split: [column for own, column in columns if own == split] for split in ("train", "val")}
    return TrainingRun(metric, points, unit, by_split)
