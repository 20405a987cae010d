"""A seeded paired bootstrap over images, from the statistics that scores keep of each."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from segcert.conformance.model.family import Reals, Resampler

RESAMPLES = 2000
_AT_A_TIME = 200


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
