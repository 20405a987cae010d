"""Small contour metrics, each with one fault."""

import functools

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist, directed_hausdorff

from tests.conformance.honest.contour import band_iou, both_ways, rim
from tests.conformance.verdicts import caught_by


def _guarded(missed):
    """Give a metric sound values for empty masks, so that it has no second fault."""

    def guard(metric):
        @functools.wraps(metric)
        def guarded(truth, pred, **settings):
            if truth.any() and pred.any():
                return metric(truth, pred, **settings)
            return missed if truth.any() or pred.any() else np.nan

        return guarded

    return guard


_distance, _overlap = _guarded(np.inf), _guarded(0.0)


@_distance
def _hausdorff(truth, pred, spacing=None):
    return np.concatenate(both_ways(truth, pred, spacing)).max()


def _points(mask):
    return np.argwhere(rim(mask))


def _from_table(distances):
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


@caught_by("contour.missed_object_forgiven", "hd95")
def zero_unless_both_masks_have_pixels(truth, pred):
    return np.percentile(np.concatenate(both_ways(truth, pred)), 95) if truth.any() and pred.any() else 0.0


@caught_by("contour.distance_to_nothing", "hausdorff")
def never_tests_for_an_empty_mask(truth, pred):
    return np.concatenate(both_ways(truth, pred)).max()


class _Mean:
    def __init__(self):
        self.values = []

    def update(self, truth, pred):
        if truth.any() or pred.any():
            self.values.append(_hausdorff(truth, pred))


@caught_by("contour.missed_case_dropped", "hausdorff")
class MeanOfFiniteValues(_Mean):
    def compute(self):
        finite = [value for value in self.values if np.isfinite(value)]
        return np.mean(finite or self.values or np.nan)


@caught_by("contour.missed_object_forgiven", "hausdorff")
class InfinityCountsAsZero(_Mean):
    def compute(self):
        return np.nan_to_num(self.values, posinf=0).mean() if self.values else np.nan


@caught_by("contour.perfect", "hausdorff")
@_distance
def flat_index_split_by_the_height(truth, pred):
    height, _ = truth.shape
    theirs = np.transpose(np.divmod(np.flatnonzero(rim(pred)), height))
    return _from_table(cdist(_points(truth), theirs))


@caught_by("contour.spacing_ignored", "hausdorff")
def stays_in_pixels(truth, pred, spacing):
    return _hausdorff(truth, pred)


@caught_by("contour.spacing_axes", "hausdorff")
def spacing_in_itk_order(truth, pred, spacing):
    return _hausdorff(truth, pred, spacing=spacing[::-1])


@caught_by("contour.doubled_spacing", "hausdorff")
def divides_by_the_spacing(truth, pred, spacing):
    return _hausdorff(truth, pred, spacing=np.reciprocal(spacing))


@caught_by("contour.one_direction", "hausdorff")
@_distance
def from_the_prediction_only(truth, pred):
    return both_ways(truth, pred)[1].max()


@caught_by("contour.symmetry", "hd95")
@_distance
def counts_one_direction_twice(truth, pred):
    from_truth, from_pred = both_ways(truth, pred)
    return np.percentile(np.concatenate([from_truth, from_truth, from_pred]), 95)


@caught_by("contour.squared_distance", "assd")
@_distance
def no_square_root(truth, pred):
    return np.mean(np.concatenate(both_ways(truth, pred)) ** 2)


@caught_by("contour.grid_distance", "hausdorff")
@_distance
def chessboard_transform(truth, pred):
    truth, pred = rim(truth), rim(pred)
    transform = ndimage.distance_transform_cdt
    return max(transform(~pred)[truth].max(), transform(~truth)[pred].max())


@caught_by("contour.whole_distances", "hausdorff")
@_distance
def distances_in_uint8(truth, pred):
    return int(np.concatenate(both_ways(truth, pred)).astype(np.uint8).max())


@caught_by("contour.shorter_contour", "assd")
@_distance
def zips_the_two_directions(truth, pred):
    return np.mean(list(zip(*both_ways(truth, pred), strict=False)))


@caught_by("contour.one_length", "assd")
@_distance
def divides_by_twice_the_true_length(truth, pred):
    from_truth, from_pred = both_ways(truth, pred)
    return (from_truth.sum() + from_pred.sum()) / (2 * len(from_truth))


@caught_by("contour.wrong_percentile", "hd95")
@_distance
def percentile_given_as_a_fraction(truth, pred):
    return np.percentile(np.concatenate(both_ways(truth, pred)), 0.95)


@caught_by("contour.far_apart", "hausdorff")
@_distance
def squares_in_int16(truth, pred):
    steps = _points(truth).astype(np.int16)[:, None] - _points(pred).astype(np.int16)
    return _from_table(np.sqrt(np.abs((steps * steps).sum(axis=-1))))


@caught_by("contour.long_contours", "assd")
@_distance
def keeps_the_first_thousand_points(truth, pred):
    return np.concatenate([each[:1000] for each in both_ways(truth, pred)]).mean()


@caught_by("contour.exclusive_tolerance", "nsd")
@_overlap
def strictly_within_the_tolerance(truth, pred, spacing, tolerance):
    return np.mean(np.concatenate(both_ways(truth, pred, spacing)) < tolerance)


@caught_by("contour.setting_ignored", "nsd")
@_overlap
def tolerance_of_one_whatever_is_passed(truth, pred, tolerance):
    return np.mean(np.concatenate(both_ways(truth, pred)) <= 1)


@caught_by("contour.range", "nsd")
@_overlap
def twice_the_matches_over_both_lengths(truth, pred, tolerance):
    return 2 * np.mean(np.concatenate(both_ways(truth, pred)) <= tolerance)


@caught_by("contour.band_width", "boundary_iou")
def width_rounded_down(truth, pred):
    return band_iou(truth, pred, max(1, int(0.02 * np.linalg.norm(truth.shape))))


@caught_by("contour.band_width", "boundary_iou")
def width_from_the_longer_side(truth, pred, dilation_ratio):
    return band_iou(truth, pred, max(1, round(dilation_ratio * max(truth.shape))))


@caught_by("contour.band_tie", "boundary_iou")
def halves_rounded_up(truth, pred):
    return band_iou(truth, pred, max(1, int(0.02 * np.linalg.norm(truth.shape) + 0.5)))


@caught_by("contour.band_shape", "boundary_iou")
def erodes_by_a_cross(truth, pred, dilation_ratio):
    return band_iou(truth, pred, max(1, round(dilation_ratio * np.linalg.norm(truth.shape))), connectivity=1)


@caught_by("contour.no_band", "boundary_iou")
@_overlap
def plain_iou(truth, pred, dilation_ratio):
    return np.logical_and(truth, pred).sum() / np.logical_or(truth, pred).sum()


@caught_by("contour.rows_as_points", "hausdorff")
@_distance
def measures_between_the_masks_rows(truth, pred):
    return _from_table(cdist(truth, pred))


@caught_by("contour.rows_as_points", "hausdorff")
def hd_dist(preds, targets):
    return directed_hausdorff(preds, targets)[0]


@caught_by("contour.realistic.wide", "hausdorff")
@_distance
def looks_at_the_first_1024_columns(truth, pred):
    return _hausdorff(truth[..., :1024], pred[..., :1024])


@caught_by("contour.realistic.volume", "hausdorff")
@_distance
def looks_at_the_first_100_slices(truth, pred):
    return _hausdorff(truth[:100], pred[:100]) if truth.ndim == 3 else _hausdorff(truth, pred)
