"""The values of a training run, whatever they were read from."""

from dataclasses import dataclass, field
from pathlib import Path

from segcert.conformance.families import FAMILIES
from segcert.reference.errors import InputError

MEAN_OF = {key: key for family in FAMILIES.values() for key in family.metrics} | {
    key: mean for family in reversed(FAMILIES.values()) for key, mean in family.per_class.items()
}
"""For each metric key, that of its overall value."""
LOWER = {key for family in FAMILIES.values() for key in family.lower_is_better}
_HEADLINES = ("miou", "mean_dice", "pq", "ap", "ap50")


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


@dataclass(frozen=True)
class TrainingRun:
    metric: str
    points: list[Point]
    unit: str = "epoch"
    """Or "step"."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns of a log that gave the metric, by split."""


def choose_metric(wanted: str | None, validated: set[str], path: Path) -> str:
    """By default a metric of the masks; a loss only if there is no other."""
    present = {MEAN_OF.get(key, key) for key in validated}
    keys = [key for key in dict.fromkeys((*_HEADLINES, *MEAN_OF, *present)) if key in present]
    if not keys:
        raise InputError(
            f"{path} has no validation value of a known metric. Name the split val, as in val_iou, "
            "or give a column's name as --metric."
        )
    chosen = MEAN_OF.get(wanted, wanted) if wanted else min(keys, key=lambda key: key == "loss")
    if chosen not in keys:
        raise InputError(
            f"{path} has no validation {wanted}. Choose from {', '.join(keys)}, or name a column."
        )
    return chosen
