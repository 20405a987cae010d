"""A seeded paired bootstrap over images, from the statistics that scores keep of each."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from segcert.conformance.scoring.scores import Scores
from segcert.optimized.averaging import quotient

Reals: TypeAlias = NDArray[np.float64]
Resampler: TypeAlias = Callable[[Reals], Mapping[str, Reals]]
"""From how often each resample holds each image, to each resample's values: "miou", and "iou[]" by class."""

RESAMPLES = 2000
_AT_A_TIME = 200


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


def over_classes(values: Reals) -> Reals:
    return quotient(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def _weights(images: int, seed: int) -> Iterator[Reals]:
    rng = np.random.default_rng(seed)
    for _ in range(RESAMPLES // _AT_A_TIME):
        draws = rng.integers(images, size=(_AT_A_TIME, images))
        yield np.array([np.bincount(row, minlength=images) for row in draws], float)


def differences(base: Resampler, new: Resampler, images: int, seed: int) -> dict[str, Reals]:
    """New minus base, on the same resamples."""
    parts: dict[str, list[Reals]] = {}
    for weights in _weights(images, seed):
        before, after = base(weights), new(weights)
        for key in before:
            with np.errstate(invalid="ignore"):
                parts.setdefault(key, []).append(after[key] - before[key])
    return {key: np.concatenate(each) for key, each in parts.items()}


def interval(resampled: Reals, images: int) -> tuple[float, float] | None:
    """The 95% percentile interval, widened as Student's t is, since plain percentiles are too narrow."""
    finite = resampled[np.isfinite(resampled)]
    if 2 * len(finite) < len(resampled):
        return None
    tail = special.ndtr(np.sqrt(images / (images - 1)) * special.stdtrit(images - 1, 0.025))
    low, high = np.quantile(finite, [tail, 1 - tail])
    return float(low), float(high)
