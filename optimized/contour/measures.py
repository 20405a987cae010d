"""Measure one class of one image, in every form that a protocol can ask for afterwards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segcert.optimized.averaging import Reals
from segcert.optimized.contour.nearest import distances
from segcert.optimized.contour.surfaces import Mask, Window
from segcert.optimized.sums import grouped_sums

# Relative for the tolerance and absolute for the share, so that rounding cannot decide an exact tie.
_SLACK = 1e-12


class Measures(NamedTuple):
    """One case. Values that need two contours, or two bands, are NaN without them."""

    true_points: float
    pred_points: float
    true_band: float
    pred_band: float
    boundary_iou: float
    hausdorff: float = np.nan
    hd95_max_directed: float = np.nan
    hd95_pooled: float = np.nan
    assd_pooled: float = np.nan
    assd_mean_of_means: float = np.nan
    assd_pred_to_truth: float = np.nan
    nsd_pooled: float = np.nan
    nsd_mean_of_shares: float = np.nan


class Directed(NamedTuple):
    """The distances from one contour to the other, with the weights of its points."""

    distances: Reals
    weights: Reals | None

    def total(self, values: Reals | Mask) -> tuple[float, float]:
        """The weighted sum of a value for each point, and the sum of the weights."""
        if self.weights is None:
            return float(values.sum()), values.size
        return float((values * self.weights).sum()), float(self.weights.sum())


def measure(
    window: Window,
    truth: Mask,
    pred: Mask,
    spacing: tuple[float, ...],
    surface: str,
    tolerances: Sequence[float],
) -> list[Measures]:
    """The case at each of the tolerances."""
    bands = _band_measures(window.band(truth), window.band(pred))
    true, predicted = (window.surface(mask, surface, spacing) for mask in (truth, pred))
    case = Measures(true.points.size, predicted.points.size, *bands)
    if not (case.true_points and case.pred_points):
        return [case] * len(tolerances)
    both = [
        Directed(distances(source, target, window.shape, spacing), source.weights)
        for source, target in ((true, predicted), (predicted, true))
    ]
    mean, means = _means([each.total(each.distances) for each in both])
    case = case._replace(
        hausdorff=max(each.distances.max() for each in both),
        hd95_max_directed=max(_percentile([each]) for each in both),
        hd95_pooled=_percentile(both),
        assd_pooled=mean,
        assd_mean_of_means=sum(means) / 2,
        assd_pred_to_truth=means[1],
    )
    within = (_means([each.total(each.distances <= t * (1 + _SLACK)) for each in both]) for t in tolerances)
    return [case._replace(nsd_pooled=share, nsd_mean_of_shares=sum(shares) / 2) for share, shares in within]


def _band_measures(true: Mask, predicted: Mask) -> tuple[int, int, float]:
    true_size, pred_size, shared = (
        int(np.count_nonzero(band)) for band in (true, predicted, true & predicted)
    )
    return (
        true_size,
        pred_size,
        shared / (true_size + pred_size - shared) if true_size and pred_size else np.nan,
    )


def _means(totals: Sequence[tuple[float, float]]) -> tuple[float, list[float]]:
    """The mean over both directions, and that of each."""
    sums, weights = zip(*totals, strict=True)
    return sum(sums) / sum(weights), [total / weight for total, weight in totals]


def _percentile(directions: Sequence[Directed]) -> float:
    lengths = np.concatenate([each.distances for each in directions])
    weights = [each.weights for each in directions if each.weights is not None]
    if not weights:
        return float(np.percentile(lengths, 95))
    # Summed by distinct distance first: a running sum over every point would outgrow the slack.
    distinct, groups = np.unique(lengths, return_inverse=True)
    running = np.cumsum(grouped_sums(np.concatenate(weights), groups, distinct.size))
    return float(distinct[np.searchsorted(running / running[-1], 0.95 - _SLACK)])
