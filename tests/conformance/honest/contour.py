"""Correct contour metrics, under conventions that people use."""

import numpy as np
import surface_distance
from medpy.metric import binary
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, directed_hausdorff

from tests.conformance.verdicts import follows


def rim(mask, connectivity=1, outside=0):
    mask = mask.astype(bool)
    structure = ndimage.generate_binary_structure(mask.ndim, connectivity)
    return mask & ~ndimage.binary_erosion(mask, structure, border_value=outside)


def both_ways(truth, pred, spacing=None):
    truth, pred = rim(truth), rim(pred)
    transform = ndimage.distance_transform_edt
    return transform(~pred, spacing)[truth], transform(~truth, spacing)[pred]


def band_iou(truth, pred, width, connectivity=3):
    structure = ndimage.generate_binary_structure(truth.ndim, connectivity)
    truth, pred = (
        mask.astype(bool) & ~ndimage.binary_erosion(mask, structure, width, brute_force=True)
        for mask in (truth, pred)
    )
    return (truth & pred).sum() / (truth | pred).sum() if (truth | pred).any() else np.nan


@follows(
    "hd95", surface="face-rim", frame="contour", percentile="pooled", one_empty="raise", both_empty="raise"
)
def medpy_hd95(truth, pred, spacing):
    return binary.hd95(pred, truth, spacing)


@follows("hd95", surface="weighted", percentile="max-directed")
def deepmind_hd95(truth, pred, spacing):
    found = surface_distance.compute_surface_distances(truth, pred, spacing)
    return surface_distance.compute_robust_hausdorff(found, 95)


@follows("hausdorff", surface="filled", one_empty="inf", both_empty="zero")
def scipy_directed_hausdorff_both_ways(truth, pred):
    if not truth.any() or not pred.any():
        return np.inf if truth.any() or pred.any() else 0.0
    ours, theirs = np.argwhere(truth), np.argwhere(pred)
    return max(directed_hausdorff(ours, theirs)[0], directed_hausdorff(theirs, ours)[0])


@follows("assd", surface="full-rim", frame="open", mean_distance="mean-of-means", one_empty=1000.0)
def tree_search_with_a_penalty(truth, pred, spacing):
    ours, theirs = (np.argwhere(rim(mask, 3, outside=1)) * spacing for mask in (truth, pred))
    if not len(ours) or not len(theirs):
        return 1000.0 if len(ours) or len(theirs) else np.nan
    return (KDTree(ours).query(theirs)[0].mean() + KDTree(theirs).query(ours)[0].mean()) / 2


@follows("nsd", nsd="mean-of-shares", both_empty_overlap="one")
def surface_dice_in_float32(truth, pred, spacing, tolerance):
    ours, theirs = (np.float32(np.argwhere(rim(mask))) * np.float32(spacing) for mask in (truth, pred))
    if not len(ours) or not len(theirs):
        return float(len(ours) == len(theirs))
    near = np.sqrt(np.float32(cdist(ours, theirs, "sqeuclidean"))) <= np.float32(tolerance)
    return (near.any(axis=0).mean() + near.any(axis=1).mean()) / 2


@follows("nsd", tolerance=1.5, one_empty="undefined")
def surface_dice_with_its_own_tolerance(truth, pred):
    return np.mean(np.concatenate(both_ways(truth, pred)) <= 1.5) if truth.any() and pred.any() else np.nan


@follows("boundary_iou", frame="contour", dilation_ratio=0.02, both_empty_overlap="undefined")
def boundary_iou_of_images_only(truth, pred):
    height, width = truth.shape
    return band_iou(truth, pred, max(1, round(0.02 * np.sqrt(height**2 + width**2))))


@follows("hd95", percentile="max-directed", one_empty="diagonal", both_empty="undefined")
class MeanOfNothingIsZero:
    def __init__(self):
        self.values = []

    def update(self, truth, pred, spacing):
        if truth.any() and pred.any():
            self.values.append(max(np.percentile(each, 95) for each in both_ways(truth, pred, spacing)))
        elif truth.any() or pred.any():
            self.values.append(np.linalg.norm(np.multiply(truth.shape, spacing)))

    def compute(self):
        return np.mean(self.values) if self.values else 0.0


@follows("hausdorff", surface="filled")
def hausdorff_distance(true_points, pred_points):
    table = cdist(true_points, pred_points)
    return max(table.min(axis=0).max(), table.min(axis=1).max())
