"""The document that `score` gives."""

import os
from pathlib import Path
from typing import Any

import msgspec

from segcert.conformance.model.documents import StrPath, read_document
from segcert.reference.errors import InputError
from segcert.reference.results import ImageStats

FORMAT = "segcert.scores/1"


class ClassInfo(msgspec.Struct, frozen=True):
    id: int | str
    name: str


class Spread(msgspec.Struct, frozen=True):
    """How one metric varies over the images. What is undefined is None."""

    cases: int
    """The number of images that have a value."""
    infinite: int
    """How many of those values are infinite."""
    mean: float | None
    """Of the images' own values. Where counts are pooled, that is not the metric's value."""
    sd: float | None
    median: float | None
    low: float | None
    """With `high`, the 95% percentile bootstrap interval of the metric's value."""
    high: float | None


class Scores(msgspec.Struct, frozen=True, kw_only=True):
    """One family's metrics on one data set, with all that is needed to compare it with another run."""

    format: str = FORMAT
    family: str
    protocol: dict[str, Any]
    settings: dict[str, Any]
    """What else decides the figures, such as `ignore_index` and `label_map`."""
    classes: list[ClassInfo]
    metrics: dict[str, float | None]
    per_class: dict[str, list[float | None]]
    counts: dict[str, list[int]]
    units: dict[str, str] = {}
    """Of the metrics that are lengths."""
    spread: dict[str, Spread] = {}
    class_spread: dict[str, list[Spread]] = {}
    warnings: list[str]
    digests: dict[str, str]
    """Fingerprints of the `truth` and of the `pred`."""
    truth_digests: dict[str, str] = {}
    """A short fingerprint of each image's truth, by name."""
    images: list[ImageStats]
    """Rows give a class by its position in `classes`."""
    details: dict[str, Any]
    run: dict[str, Any]


def read_scores(path: StrPath) -> Scores:
    """A stored scores.json, or the one in a folder."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Scores or their file are needed, not a {type(path).__name__}. "
            "For an accumulator, give segcert.scores_of(accumulator)."
        )
    file = Path(path, "scores.json") if os.path.isdir(path) else path
    if not os.path.exists(file) and (several := sorted(Path(path).glob("scores-*.json"))):
        raise InputError(f"{path} holds the scores of several families. Name one file, such as {several[0]}.")
    scores = read_document(file, Scores, FORMAT)
    if any(len(values) != len(scores.classes) for values in scores.per_class.values()):
        raise InputError(f"{path} is damaged: per_class lacks one value for each class. Write it again.")
    return scores


def scored_classes(scores: Scores) -> list[int]:
    """The positions of the classes that have any value."""
    columns = scores.per_class.values()
    return [at for at in range(len(scores.classes)) if any(values[at] is not None for values in columns)]
