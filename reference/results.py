"""What both implementations return."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

__all__ = ["ImageStats", "Result", "Value"]

Value: TypeAlias = Fraction | float | None
"""A metric's value; None where it is undefined. Only `reference` gives fractions."""


@dataclass(frozen=True)
class ImageStats:
    """One image's share of a result, which is what a bootstrap over images resamples.

    Each row starts with a position in the list of classes, and classes that the image lacks have no row:

    - semantic: class, TP, FP, FN. Class -1 is an ignore label outside the class range whose pixels were kept.
    - contour: class, boundary_iou, hausdorff, hd95, assd, nsd.
    - panoptic: class, TP, FP, FN, summed IoU.
    - probability and instance rank the whole set at once, and have no rows.
    """

    name: str
    value: float | None
    """The family's `image_metric` on this image alone."""
    rows: list[list[int | float | None]] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """The metrics of one family on one data set."""

    metrics: dict[str, Value]
    per_class: dict[str, list[Value]]
    """One entry for each class id from 0, or for each category; None for a class that is left out."""
    counts: dict[str, list[int]] = field(default_factory=dict)
    """The whole numbers behind the values, by class. Implementations must agree on them exactly."""
    warnings: list[str] = field(default_factory=list)
    images: list[ImageStats] = field(default_factory=list)
    """Statistics of the images that were given ids, in order of name."""
    details: dict[str, Any] = field(default_factory=dict)
    """Plain data for drill-down, such as a confusion matrix or precision-recall curves."""
