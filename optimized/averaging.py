"""Means over classes and images, from values that are stored only where a class occurs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.sums import all_defined, exact_mean, exact_sum, grouped_sums
from segcert.reference.protocols import LabelProtocol
from segcert.reference.results import ImageStats

Integers: TypeAlias = NDArray[np.int64]
Reals: TypeAlias = NDArray[np.float64]

VALUE_OF = {"skip": np.nan, "undefined": np.nan, "zero": 0.0, "one": 1.0, "inf": np.inf}
"""What the word of a convention stands for. NaN is undefined."""


@dataclass(frozen=True)
class ValueGrid:
    """One metric for each unit (an image, or the pooled set) and class. Unlisted cells hold `fill`."""

    units: int
    unit: Integers
    label: Integers
    values: Reals
    fill: Reals

    def by_class(self) -> Reals:
        """Each class's mean over the units."""
        return quotient(*self._totals_by_class())

    def by_unit(self) -> Reals:
        """Each unit's mean over the classes."""
        sums, counts = _totals(self.values, self.unit, self.units)
        for value in sorted(set(self.fill[~np.isnan(self.fill)].tolist())):
            filled = self.fill == value
            missing = filled.sum() - np.bincount(self.unit[filled[self.label]], minlength=self.units)
            sums += np.where(missing > 0, value, 0.0) * missing
            counts += missing
        return quotient(sums, counts)

    def mean(self, averaging: str) -> float:
        if averaging == "flat":
            sums, counts = self._totals_by_class()
            return exact_sum(sums) / int(counts.sum()) if counts.any() else np.nan
        return exact_mean(self.by_unit() if averaging == "classes-then-images" else self.by_class())

    def _totals_by_class(self) -> tuple[Reals, Integers]:
        sums, counts = _totals(self.values, self.label, len(self.fill))
        missing = (self.units - np.bincount(self.label, minlength=len(self.fill))) * ~np.isnan(self.fill)
        return sums + np.where(missing > 0, self.fill, 0.0) * missing, counts + missing


@dataclass(frozen=True)
class ClassRules:
    """The classes to which a protocol gives a fixed value, whatever the maps hold."""

    left_out: NDArray[np.bool_]
    always_zero: NDArray[np.bool_]

    @classmethod
    def of(cls, protocol: LabelProtocol, classes: int, ignored_class: int) -> Self:
        labels = np.arange(classes)
        ignored = labels == ignored_class
        background = (labels == 0) & (protocol.background == "exclude")
        return cls(
            background | (ignored & (protocol.ignored_class == "skip")),
            ignored & (protocol.ignored_class == "always-zero"),
        )

    @classmethod
    def free(cls, classes: int) -> Self:
        """For regions, none of which is a background or an ignored class."""
        return cls(np.zeros(classes, bool), np.zeros(classes, bool))

    def grid(self, units: int, unit: Integers, label: Integers, values: Reals, absent: str) -> ValueGrid:
        """The values, with the convention `absent` for the cells that are not listed."""
        fixed = np.where(self.left_out, np.nan, 0.0)
        free = ~(self.left_out | self.always_zero)
        fill = np.where(free, VALUE_OF[absent], fixed)
        return ValueGrid(units, unit, label, np.where(free[label], values, fixed[label]), fill)


def quotient(numerator: Reals | Integers, denominator: Reals | Integers) -> Reals:
    """The quotients, undefined where the denominator is 0."""
    out = np.full(np.shape(denominator), np.nan)
    return np.divide(numerator, denominator, out=out, where=denominator != 0)


def grouped_means(values: Reals, groups: Integers) -> Reals:
    """The mean of the defined values in each group."""
    return quotient(*_totals(values, groups, int(groups.max()) + 1))


def smoothed(numerator: Reals | Integers, denominator: Reals | Integers, protocol: LabelProtocol) -> Reals:
    smoothing = np.float64(protocol.smoothing)
    return quotient(numerator + smoothing, denominator + smoothing + protocol.epsilon)


def named_images(
    names: Sequence[str | None], values: Reals, unit: Iterable[int] = (), rows: Iterable[list[Any]] = ()
) -> list[ImageStats]:
    """The statistics of the images that have names, in order of name. `unit` gives the image of each row."""
    grouped: list[list[list[Any]]] = [[] for _ in names]
    for index, row in zip(unit, rows, strict=True):
        grouped[index].append(row)
    stats = zip(names, all_defined(values), grouped, strict=True)
    named = (ImageStats(name, value, own) for name, value, own in stats if name is not None)
    return sorted(named, key=lambda image: image.name)


def _totals(values: Reals, groups: Integers, size: int) -> tuple[Reals, Integers]:
    """The sum and the number of the defined values in each group."""
    known = ~np.isnan(values)
    return grouped_sums(values[known], groups[known], size), np.bincount(groups[known], minlength=size)
