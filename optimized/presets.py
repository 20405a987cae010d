"""A preset by its name, for an accumulator: its conventions, and the classes of its data set."""

from typing import Any, TypeVar

from segcert.optimized.labels import AllowedLabels
from segcert.reference.conventions import Protocol
from segcert.reference.datasets import DATASETS
from segcert.reference.errors import InputError
from segcert.reference.presets import PRESETS

Rules = TypeVar("Rules", bound=Protocol)


def family_of(kind: type[Protocol]) -> str:
    return next(name for name, presets in PRESETS.items() if type(presets["standard"]) is kind)


def protocol_of(kind: type[Rules], given: Rules | str) -> Rules:
    presets = PRESETS[family_of(kind)]
    found = presets.get(given) if isinstance(given, str) else given
    if not isinstance(found, kind):
        raise InputError(f"protocol must be a {kind.__name__} or one of {', '.join(presets)}, not {given!r}.")
    return found


def classes_of(
    protocol: Any, num_classes: Any, ignore_index: Any, regions: Any = None, usual: int | None = None
) -> tuple[AllowedLabels, Any]:
    """The labels and regions. What was not given comes from the preset's data set, or is `usual` and 255.

    Another number of classes than the data set's means another numbering, without its ignore label.

    >>> [classes_of("ade20k", count, "default")[0] for count in (None, 150)]
    [AllowedLabels(num_classes=151, ignore_index=0), AllowedLabels(num_classes=150, ignore_index=255)]
    """
    dataset = DATASETS.get(protocol) if isinstance(protocol, str) else None
    count, ignored = usual if num_classes == "default" else num_classes, 255
    if dataset is not None:
        if num_classes in (None, "default") and not (regions and dataset.regions):
            count = len(dataset.class_names) or count
        if count == len(dataset.class_names):
            ignored = dataset.ignore_index
        regions = dataset.regions or None if regions is None else regions
    return AllowedLabels.of(count, ignored if ignore_index == "default" else ignore_index), regions
