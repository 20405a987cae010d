"""Read per-epoch values from score files, or from one CSV file."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.comparable import mismatches
from segcert.conformance.model.scores import Scores, read_scores
from segcert.optimized.readers.tables import Line, column_name, load_table, whole
from segcert.reference.errors import InputError

_SPLITS = {"train": "train", "training": "train"} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), "val"
)
_KEYS = {
    column_name(key): key for family in FAMILIES.values() for key in (*family.metrics, *family.per_class)
}
_DISTANCES = {key for family in FAMILIES.values() for key in family.lower_is_better}
_NO_CLASS = ("", "all", "mean", "overall", "total")
_NO_VALUE = ("", "-", "–", "nan", "na", "n/a", "#n/a", "null", "none")


@dataclass(frozen=True)
class Point:
    where: str
    epoch: int
    split: str
    """"train" or "val"."""
    name: str | None
    """The class; None for an overall value."""
    metric: str
    value: float


def read_points(paths: Sequence[Path], notes: list[str]) -> list[Point]:
    if len(paths) == 1 and paths[0].suffix.lower() != ".json" and not paths[0].is_dir():
        return _as_fractions(list(_csv_points(paths[0], notes)), notes)
    files = [each for path in paths for each in (_score_files(path) if path.is_dir() else [path])]
    return list(_score_points(files))


def _score_files(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("scores.json")) or sorted(folder.rglob("[!.]*.json"))
    if not found:
        raise InputError(f"{folder} holds no score files. Write them with `segcert score --out`.")
    return found


def _score_points(files: Sequence[Path]) -> Iterator[Point]:
    first: dict[str, tuple[Path, Scores]] = {}
    for path, epoch in zip(files, _epochs(files), strict=True):
        words = [_SPLITS[word] for word in re.findall("[a-z]+", str(path).lower()) if word in _SPLITS]
        if not words:
            raise InputError(
                f"{path} names no split. Put train or val in its path, as in epoch-3/val/scores.json."
            )
        scores, split = read_scores(path), words[-1]
        first.setdefault(split, (path, scores))
        for other_split, (other_path, other) in first.items():
            # Training images may be sampled anew in each epoch, so only the validation truth must stay.
            if differences := list(mismatches(other, scores, truth=split == other_split == "val")):
                raise InputError(f"{other_path} and {path} cannot be compared: {'; '.join(differences)}.")
        yield from (Point(str(path), epoch, split, *each) for each in _values(scores))


def _values(scores: Scores) -> Iterator[tuple[str | None, str, float]]:
    yield from ((None, key, value) for key, value in scores.metrics.items() if value is not None)
    names = [each.name for each in scores.classes]
    if len({*names}) < len(names):
        names = [f"{each.id} {each.name}" for each in scores.classes]
    for key, row in scores.per_class.items():
        yield from ((name, key, value) for name, value in zip(names, row, strict=True) if value is not None)


def _epochs(files: Sequence[Path]) -> list[int]:
    """The number after "epoch" in each path, or else the one number in which the paths differ."""
    named = [re.findall(r"epoch[-_= ]?(\d+)", str(path), re.IGNORECASE) for path in files]
    if all(named):
        return [int(found[-1]) for found in named]
    numbers = [re.findall(r"\d+", str(path))[::-1] for path in files]
    varying = [column for column in zip_longest(*numbers) if len({*column}) > 1]
    if len(varying) != 1 or None in varying[0]:
        raise InputError(f"{files[0]} names no epoch. Put it in each path, as in epoch-3/val/scores.json.")
    return [int(number) for number in varying[0]]


def _csv_points(path: Path, notes: list[str]) -> Iterator[Point]:
    lines = load_table("history", path).lines
    start = next((at for at, line in enumerate(lines) if {"epoch", "split"} <= {*_columns(line)}), None)
    if start is None:
        raise InputError(
            f"{path} has no header with the columns epoch and split, such as epoch,split,class,iou."
        )
    header, delimiter = _columns(lines[start]), lines[start].delimiter
    used = [name for name in header if name in (*_KEYS, "epoch", "split", "class")]
    if len({*used}) < len(used) or not {*used} & {*_KEYS}:
        raise InputError(
            f"{lines[start].where} needs each column once, and a metric key such as miou or iou."
        )
    if unread := [cell for cell in lines[start].cells() if cell and column_name(cell) not in used]:
        notes.append(f"These columns are no metric keys, and were not read: {', '.join(unread)}.")
    skipped = set()
    for line in lines[start + 1 :]:
        cells = [unicodedata.normalize("NFKC", cell) for cell in line.cells(delimiter)]
        if any(cells[len(header) :]):
            raise InputError(
                f"{line.where} has more cells than the header. Quote those that hold {delimiter!r}."
            )
        row = dict(zip_longest(header, cells, fillvalue=""))
        if row["epoch"].lower() == "epoch":
            continue
        if (epoch := whole(row["epoch"].replace(",", "."))) is None or not row["split"]:
            raise InputError(
                f"{line.where} has epoch {row['epoch']!r} and split {row['split']!r}. "
                "Give both, the epoch as a whole number."
            )
        if (split := _SPLITS.get(column_name(row["split"]))) is None:
            skipped.add(row["split"])
            continue
        name = None if row.get("class", "").lower() in _NO_CLASS else row["class"]
        for column in (each for each in used if each in _KEYS and row[each].lower() not in _NO_VALUE):
            yield Point(line.where, epoch, split, name, _KEYS[column], _number(line, row[column]))
    if skipped:
        notes.append(
            f"These splits are neither train nor val, and were not read: {', '.join(sorted(skipped))}."
        )


def _columns(line: Line) -> list[str]:
    return [column_name(cell) for cell in line.cells()]


def _number(line: Line, cell: str) -> float:
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise InputError(
            f"{line.where} holds {cell!r}, which is no metric's value. Give a number, or nothing."
        )
    return value / 100 if cell.endswith("%") else value


def _as_fractions(points: list[Point], notes: list[str]) -> list[Point]:
    """A column of shares is in percent if most of its values pass 1."""
    for metric in sorted({point.metric for point in points} - _DISTANCES):
        column = [point for point in points if point.metric == metric and point.value]
        above = [point for point in column if point.value > 1]
        largest = max(above, key=lambda point: point.value, default=None)
        if largest and (largest.value > 100 or 2 * len(above) <= len(column)):
            raise InputError(
                f"{largest.where} has {metric} {largest.value:g}. Give all in fractions, or all in percent."
            )
        if largest:
            notes.append(f"{metric} was read as percent.")
            points = [replace(p, value=p.value / 100) if p.metric == metric else p for p in points]
    return points
