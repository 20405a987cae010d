"""How each metric varies from case to case, and how sure its overall value is."""

from collections.abc import Iterator, Mapping
from random import Random

import numpy as np

from segcert.conformance.families.resampling import over_classes
from segcert.conformance.model.family import Family, Reals
from segcert.conformance.model.scores import Scores, Spread
from segcert.optimized.averaging import Integers, quotient
from segcert.optimized.sums import defined

RESAMPLES = 1000
_AT_A_TIME = 250
MOST_CELLS = 4_000_000
"""Of images, or resamples, times classes. A table of more would take more memory than the scoring did."""


def by_case(scores: Scores, family: Family) -> dict[str, Reals]:
    """Each image's values, NaN where undefined: "miou" by image, and "iou[]" by image and class."""
    found: dict[str, Reals] = {}
    if any(image.rows for image in scores.images):
        found |= family.scoring.by_case(scores)
    for key, mean in family.per_class.items():
        if f"{key}[]" in found and mean not in found:
            found[mean] = over_classes(found[f"{key}[]"])
    return found | {family.image_metric: np.array([image.value for image in scores.images], float)}


def spreads(scores: Scores, family: Family) -> tuple[dict[str, Spread], dict[str, list[Spread]]]:
    """Those of the overall metrics, and those by class."""
    if not 0 < len(scores.images) * len(scores.classes) <= MOST_CELLS:
        return {}, {}
    cases, intervals = by_case(scores, family), _intervals(scores, family)
    nothing = np.full(len(scores.images), np.nan)
    overall = {
        key: next(_columns(cases.get(key, nothing)[:, None], intervals.get(key)))
        for key in family.metrics
        if key in cases or key in intervals
    }
    by_class = {key: f"{key}[]" for key in family.per_class if f"{key}[]" in cases}
    return overall, {key: [*_columns(cases[own], intervals.get(own))] for key, own in by_class.items()}


def _intervals(scores: Scores, family: Family) -> Mapping[str, Reals]:
    """The 2.5th and 97.5th percentiles over resampled images, as two rows."""
    feasible = len(scores.images) > 1 and RESAMPLES * len(scores.classes) <= MOST_CELLS
    resampler = family.resampler(scores) if feasible else None
    if resampler is None:
        return {}
    with np.errstate(invalid="ignore"):  # An infinite value in an image that is drawn no times.
        parts = [resampler(weights) for weights in _resamples(len(scores.images))]
    found = {}
    for key in parts[0]:
        ranked, count = _ranked(np.concatenate([part[key] for part in parts]).reshape(RESAMPLES, -1))
        ends = np.array([_at(ranked, np.rint(share * (count - 1))) for share in (0.025, 0.975)])
        found[key] = np.where(2 * count >= RESAMPLES, ends, np.nan)
    return found


def _resamples(images: int) -> Iterator[Reals]:
    """How often each resample holds each image. Python's generator spares every run the import of NumPy's."""
    rng, starts = Random(0), images * np.arange(_AT_A_TIME)[:, None]
    for _ in range(RESAMPLES // _AT_A_TIME):
        words = np.frombuffer(rng.randbytes(4 * _AT_A_TIME * images), "<u4").reshape(_AT_A_TIME, images)
        draws = starts + (words.astype(np.int64) * images >> 32)
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def _columns(values: Reals, intervals: Reals | None) -> Iterator[Spread]:
    ranked, count = _ranked(values)
    median = (_at(ranked, (count - 1) // 2) + _at(ranked, count // 2)) / 2
    mean, infinite = quotient(np.nansum(ranked, axis=0), count), np.isinf(ranked).sum(axis=0)
    with np.errstate(invalid="ignore"):
        squares = np.nansum(np.square(ranked - mean), axis=0)
    sd = np.where(infinite, np.nan, np.sqrt(quotient(squares, np.maximum(count - 1, 0))))
    for at, cases in enumerate(count.tolist()):
        low, high = (None, None) if intervals is None or cases == 1 else map(defined, intervals[:, at])
        yield Spread(
            cases, int(infinite[at]), defined(mean[at]), defined(sd[at]), defined(median[at]), low, high
        )


def _ranked(values: Reals) -> tuple[Reals, Integers]:
    """Each column in order, with the undefined values last, and the number of the others."""
    return np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)


def _at(ranked: Reals, ranks: Reals | Integers) -> Reals:
    return np.take_along_axis(ranked, np.asarray(ranks, int)[None], axis=0)[0, :]
