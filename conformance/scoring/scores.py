"""The document that `score` gives."""

from typing import Any

import msgspec

from segcert.reference.results import ImageStats

FORMAT = "segcert.scores/1"


class ClassInfo(msgspec.Struct, frozen=True):
    id: int | str
    name: str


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
    warnings: list[str]
    digests: dict[str, str]
    """Fingerprints of the `truth` and of the `pred`."""
    images: list[ImageStats]
    """Rows give a class by its position in `classes`."""
    details: dict[str, Any]
    run: dict[str, Any]
