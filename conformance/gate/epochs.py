"""Find a training run at the paths given: score files for each epoch, or logs."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from segcert.conformance.gate.comparable import mismatches
from segcert.conformance.gate.log_names import SPLITS, clock_of
from segcert.conformance.gate.log_points import read_run
from segcert.conformance.gate.logs import LogRow, is_events, read_log
from segcert.conformance.gate.points import Point, TrainingRun, choose_metric
from segcert.conformance.model.scores import Scores, read_scores
from segcert.optimized.formats.files import File
from segcert.reference.errors import InputError

_SCORED_SPLITS = {word: SPLITS[word] for word in ("train", "training", "val", "valid", "validation", "dev")}
# What a folder is searched for. The first kind that it holds is read.
_KINDS = ("scores.json", "results.csv", "metrics.csv", "trainer_state.json", "scalars.json", "*tfevents*")


def find_run(paths: Sequence[Path], metric: str | None, notes: list[str]) -> TrainingRun:
    files = [each for path in paths for each in (_files_in(path) if path.is_dir() else [path])]
    if not is_events(files[0]) and b"segcert.scores/" in File(files[0]).read():
        points = list(_score_points(files))
        validated = {point.metric for point in points if point.split == "val"}
        return TrainingRun(choose_metric(metric, validated, paths[0]), points)
    return read_run(list(_log_rows(files, notes)), metric, paths[0], notes)


def _files_in(folder: Path) -> list[Path]:
    for pattern in (*_KINDS, "[!.]*.json", "[!.]*.csv"):
        if found := sorted(filter(Path.is_file, folder.rglob(pattern))):
            return found
    raise InputError(f"{folder} holds no training log and no score files. Name the log.")


def _log_rows(files: Sequence[Path], notes: list[str]) -> Iterator[LogRow]:
    """Several files are one run if they are the events of one folder, or if their paths name the splits."""
    runs = [path.absolute().parent if is_events(path) else path.absolute() for path in files]
    root = os.path.commonpath(runs)
    prefixes = ["" if str(run) == root else str(run.relative_to(root).with_suffix("")) for run in runs]
    if any(prefix and SPLITS.keys().isdisjoint(re.findall("[a-z]+", prefix.lower())) for prefix in prefixes):
        other = next(path for path, run in zip(files, runs, strict=True) if run != runs[0])
        raise InputError(f"{files[0]} and {other} seem to be of different runs. Name one of them.")
    for path, prefix in zip(files, prefixes, strict=True):
        for where, cells in read_log(path, notes):
            named = {key if clock_of(key) or not prefix else f"{prefix}/{key}": cells[key] for key in cells}
            yield LogRow(where, named)


def _score_points(files: Sequence[Path]) -> Iterator[Point]:
    first: dict[str, tuple[Path, Scores]] = {}
    for path, epoch in zip(files, _epochs(files), strict=True):
        words = [
            split for word in re.findall("[a-z]+", str(path).lower()) if (split := _SCORED_SPLITS.get(word))
        ]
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
