"""What sets a pair of masks apart, and where no definition settles its values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from segcert.conformance.families import regions
from segcert.conformance.families.edge_cases import AXIS_TRAITS, has_pair, shape_traits
from segcert.conformance.families.label_maps import shapes
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask, band_width
from segcert.reference.protocols import ContourProtocol
from segcert.reference.surfaces import face_rim, nearest, surface


class Foregrounds(NamedTuple):
    truth: Mask
    pred: Mask


def pairs(case: Case) -> list[Foregrounds]:
    """The foreground of each image."""
    return [
        Foregrounds(truth != 0, pred != 0) for truth, pred in zip(case["truth"], case["pred"], strict=True)
    ]


def _masks(case: Case) -> Iterator[Mask]:
    return (mask for pair in pairs(case) for mask in pair)


def _shape(case: Case) -> tuple[int, ...]:
    return tuple(case["truth"].shape[1:])


def has_empty_mask(case: Case) -> bool:
    return not all(mask.any() for mask in _masks(case))


def _on_frame(case: Case) -> bool:
    frame = face_rim(np.ones(_shape(case), bool))
    return any(mask[frame].any() for mask in _masks(case))


def _has_wide_band(case: Case) -> bool:
    return band_width(_shape(case), case.get("dilation_ratio", ContourProtocol.dilation_ratio)) > 1


def _is_volume(case: Case) -> bool:
    return len(_shape(case)) == 3


BAND_KEYS = ("boundary_iou", "boundary_iou[]")

TRAITS = (
    Trait(
        "empty_prediction",
        "the object is missed completely",
        "A distance to an empty mask is computed as if there were one. Test for empty masks first, and give "
        "infinity or a stated penalty.",
        has_pair(truth=True, pred=False),
        refusal=("one_empty", "raise"),
    ),
    Trait(
        "empty_truth",
        "the truth is empty and the prediction is not",
        "Only the prediction is tested for being empty. Test both masks before measuring.",
        has_pair(truth=False, pred=True),
        refusal=("one_empty", "raise"),
    ),
    Trait(
        "both_empty",
        "both masks are empty",
        "Two empty masks give 0/0, or are taken for a miss. Give them a value of their own, or none.",
        has_pair(truth=False, pred=False),
        refusal=("both_empty", "raise"),
    ),
    Trait(
        "full_mask",
        "a mask fills the image",
        "A mask with no background is taken to have no contour. The image frame is its contour.",
        lambda case: any(all(map(np.any, pair)) and any(map(np.all, pair)) for pair in pairs(case)),
        degenerate=True,
    ),
    *shape_traits(shapes, "several_images"),
    *AXIS_TRAITS,
    *shape_traits(shapes, "non_square", "thin"),
    Trait(
        "spacing",
        "the spacing is not 1",
        "The spacing is left out of one step, applied twice, or divides where it should multiply.",
        lambda case: set(case["spacing"]) != {1},
    ),
    Trait(
        "uneven_spacing",
        "the spacing differs between the axes",
        "One spacing stands for all axes, or the nearest point is chosen before the spacing is applied.",
        lambda case: len(set(case["spacing"])) > 1,
    ),
    Trait(
        "on_frame",
        "a mask touches the image frame",
        "A shift wraps round the image (np.roll does), or a slice or loop leaves out the outermost pixels.",
        _on_frame,
    ),
    Trait(
        "one_pixel",
        "a mask is a single pixel",
        "A squeeze turns a list of one point into a point, or a contour tracer drops so short a contour.",
        lambda case: any(mask.sum() == 1 for mask in _masks(case)),
    ),
    Trait(
        "wide_band",
        "the boundary band is wider than one pixel",
        "The width is fixed, or is taken for the size of the kernel. Erode `width` times by a 3×3 square.",
        _has_wide_band,
        keys=BAND_KEYS,
    ),
    Trait(
        "wide_band_in_volume",
        "the boundary band of a volume is wider than one voxel",
        "Boundary IoU was defined for images, so a volume's width may come from two axes or from three.",
        lambda case: _is_volume(case) and _has_wide_band(case),
        unsettled=True,
        keys=BAND_KEYS,
    ),
    Trait(
        "flat_volume",
        "a volume has an axis of length 1",
        "Such an axis may be taken for a batch or a channel.",
        lambda case: _is_volume(case) and 1 in _shape(case),
    ),
    Trait(
        "inexact_spacing",
        "the spacing is not exact in binary",
        "Rounding puts a distance that equals the tolerance on the wrong side of it.",
        lambda case: any(step * 4 % 1 for step in case["spacing"]),
    ),
    Trait(
        "label_maps",
        "the maps hold several classes",
        "Classes are mixed up, or ignored pixels reach a mask.",
        lambda case: "num_classes" in case,
    ),
    regions.TRAIT,
)

RESERVED = frozenset({"flat_volume", "inexact_spacing", "label_maps", "regions"})


def settled(case: Case, protocol: ContourProtocol) -> bool:
    """False if a mask has pixels but no contour, or if rounding decides a weighted percentile."""
    if protocol.frame == "contour" and protocol.surface != "weighted":
        return True
    scored = pairs(case)
    if protocol.background == "include":
        scored += [Foregrounds(~truth, ~pred) for truth, pred in scored]
    return all(_is_settled(pair, tuple(case["spacing"]), protocol) for pair in scored)


def _is_settled(pair: Foregrounds, spacing: tuple[float, ...], protocol: ContourProtocol) -> bool:
    if protocol.frame == "open" and any(mask.all() for mask in pair):
        return False
    if protocol.surface != "weighted":
        return True
    truth, pred = (surface(mask, spacing, protocol) for mask in pair)
    if not len(truth.points) or not len(pred.points):
        return protocol.frame == "contour" or 1 not in pair.truth.shape
    directed = [
        np.stack([nearest(source.points, target.points, spacing), source.weights])
        for source, target in ((truth, pred), (pred, truth))
    ]
    for distances, weights in [np.hstack(directed)] if protocol.percentile == "pooled" else directed:
        shares = np.cumsum(np.bincount(np.unique_inverse(distances).inverse_indices, weights)) / weights.sum()
        if (abs(shares - 0.95) < 1e-6).any():
            return False
    return True
