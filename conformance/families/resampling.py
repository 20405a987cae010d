"""Means over resampled images, from the statistics that scores keep of each."""

import numpy as np

from segcert.conformance.model.family import Reals
from segcert.conformance.model.scores import Scores
from segcert.optimized.averaging import quotient


def by_image(scores: Scores, missing: Reals) -> Reals:
    """The rows of the images as columns × images × classes. Class -1 is an extra one at the end.

    `missing` stands in where an image has no row for a class.
    """
    table = np.tile(missing, (len(scores.images), len(scores.classes) + 1, 1))
    for position, image in enumerate(scores.images):
        rows = np.array(image.rows, float).reshape(-1, 1 + len(missing))
        table[position, rows[:, 0].astype(int)] = rows[:, 1:]
    return np.moveaxis(table, -1, 0)


def over_images(weights: Reals, values: Reals) -> Reals:
    """Each resample's mean of the images' defined values. An infinite one spreads to those that hold it."""
    means = quotient(weights @ np.where(np.isfinite(values), values, 0), weights @ ~np.isnan(values))
    return np.where(weights @ np.isinf(values) > 0, np.inf, means)


def overall(weights: Reals, values: Reals, by_class: Reals, averaging: str) -> Reals:
    """Each resample's mean in this order, given the values by image and class, and its means by class."""
    if averaging == "classes-then-images":
        return over_images(weights, over_classes(values))
    if averaging == "flat":
        return over_images(weights * (~np.isnan(values)).sum(axis=1), over_classes(values))
    return over_classes(by_class)


def over_classes(values: Reals) -> Reals:
    return quotient(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))
