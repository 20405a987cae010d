"""Regions: classes that are sets of labels, and so may overlap."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

from segcert.reference.errors import InputError

Regions: TypeAlias = Mapping[str, tuple[int, ...]]
"""The labels of each region, in order. If they have none, both sides are masks with a channel for each."""


def regions_of(given: Any, ignore_index: int | None, num_classes: int | None = None) -> Regions:
    """From a mapping or pairs of name and labels, or from names alone. None gives no regions.

    >>> regions_of({"whole": [2, 1], "core": 2}, 255), regions_of(["whole", "core"], 255)
    ({'whole': (1, 2), 'core': (2,)}, {'whole': (), 'core': ()})
    """
    regions: dict[str, tuple[int, ...]] = {}
    for name, labels in _entries(given):
        if not name.strip() or name in regions:
            raise InputError(f"Each region needs a name of its own, which {name!r} is not.")
        for label in labels:
            _check_label(name, label, ignore_index, num_classes)
        regions[name] = tuple(sorted({int(label) for label in labels}))
    if bare := [name for name, labels in regions.items() if not labels and any(regions.values())]:
        raise InputError(
            f"Region {bare[0]} has no labels. Give labels for every region or, if truth and prediction "
            "both have a channel for each region, for none."
        )
    return regions


def region_settings(regions: Regions) -> list[list[Any]] | None:
    """The regions as JSON data that keeps their order, and that `regions_of` reads."""
    return [[name, list(labels)] for name, labels in regions.items()] or None


def _entries(given: Any) -> list[tuple[str, list[Any]]]:
    try:
        listed = given.items() if isinstance(given, Mapping) else [given] if isinstance(given, str) else given
        pairs = [(each, ()) if isinstance(each, str) else each for each in (() if given is None else listed)]
        return [(str(name), list(own) if isinstance(own, Iterable) else [own]) for name, own in pairs]
    except (TypeError, ValueError):
        raise InputError(
            f"regions cannot be {given!r:.60}. Give names with labels, such as {{'tumour': [1, 2]}}."
        ) from None


def _check_label(name: str, label: Any, ignore_index: int | None, num_classes: int | None) -> None:
    if not isinstance(label, Integral) or isinstance(label, bool) or int(label) < 0:
        raise InputError(f"Region {name} lists {label!r}, but labels are whole numbers from 0.")
    if label == ignore_index:
        raise InputError(f"Region {name} lists {label}, the ignore label. Leave it out, or ignore another.")
    if num_classes and int(label) >= num_classes:
        raise InputError(
            f"Region {name} lists {label}, but {num_classes} classes allow 0 to {num_classes - 1}. "
            "Correct the region or the number of classes."
        )
