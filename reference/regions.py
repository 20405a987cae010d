"""Regions: classes that are sets of labels, and so may overlap."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.bands import Mask
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, numbers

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


def region_masks(
    truth: ArrayLike, pred: ArrayLike, index: int, regions: Regions, labels: Labels
) -> tuple[list[Mask], list[Mask], Mask]:
    """The true and the predicted mask of each region in one image, and the ignored pixels.

    A side has a channel for each region if the regions have no labels, if it has four axes or one more than
    the other side, or if it is a stack of as many boolean planes as there are regions.

    >>> true, _, _ = region_masks([[0, 1, 2]], [[0, 0, 0]], 0, {"a": (1, 2), "b": (2,)}, Labels(3, 255))
    >>> np.array(true, int).tolist()
    [[[0, 1, 1]], [[0, 0, 1]]]
    """
    names = f"truth[{index}]", f"pred[{index}]"
    sides = numbers(truth, names[0]), numbers(pred, names[1])
    masks, ignored = [], []
    for side, other, name in zip(sides, sides[::-1], names, strict=True):
        planes = side.dtype == bool and side.ndim == 3 and len(side) == len(regions)
        if planes or not any(regions.values()) or side.ndim == 4 or side.ndim > other.ndim:
            masks.append(_channels(side, name, len(regions)))
            ignored.append(np.zeros(side.shape[1:], bool))
        else:
            read = np.reshape(labels.read(side, name), side.shape)
            masks.append([np.isin(read, own) for own in regions.values()])
            ignored.append(read == labels.ignore_index)
    if ignored[0].shape != ignored[1].shape or not ignored[0].size:
        raise InputError(
            f"{names[0]} and {names[1]} have shapes {sides[0].shape} and {sides[1].shape}. "
            "Give maps of one size, with at least one pixel."
        )
    return masks[0], masks[1], ignored[0]


def _channels(side: NDArray[Any], name: str, count: int) -> list[Mask]:
    if side.ndim not in (3, 4) or len(side) != count or not set(side.ravel().tolist()) <= {0, 1}:
        raise InputError(f"{name} must be {count} masks of 0 and 1, one for each region, on its first axis.")
    return [channel == 1 for channel in side]
