"""The contour family, described to the engine."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np

from segcert import optimized
from segcert.conformance.families import label_maps
from segcert.conformance.families.contour import generate, traits
from segcert.conformance.families.contour.faults import FAULTS
from segcert.conformance.families.contour.laws import LAWS
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles import deepmind_surfaces, medpy_binary, scipy_ndimage
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Invalid, Large, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.optimized.accumulator import Accumulator
from segcert.reference.contour import evaluate


def _accumulate(case: Case, protocol: Any) -> Accumulator[Any, Any]:
    settings = {name: value for name, value in case.items() if name not in generate.MASKS}
    accumulator = optimized.ContourAccumulator(**settings, protocol=protocol)
    for truth, pred in zip(case["truth"], case["pred"], strict=True):
        accumulator.update(truth, pred)
    return accumulator


def _far_apart(limits: Limits) -> Case | None:
    truth, pred = np.zeros((2, 1, 8, 300), bool)
    truth[0, 1:5, 1:5] = pred[0, 2:7, 294:299] = True
    return generate.adapt({"truth": truth, "pred": pred}, limits)


def _long_contours(limits: Limits) -> Case | None:
    """Two gratings of over 1,000 contour points, of which a few lie far from the other grating."""
    truth, pred = np.zeros((2, 1, 56, 56), bool)
    truth[0, 1:48:2, 1:48] = pred[0, 1:46, 1:48:2] = pred[0, 52, 50:53] = pred[0, 1:48:2, 1:9] = True
    return generate.adapt({"truth": truth, "pred": pred}, limits)


def _width_of_two_and_a_half(limits: Limits) -> Case | None:
    """The diagonal is 125, the shortest on which the usual ratio tells the ways of rounding halves apart."""
    truth, pred = np.zeros((2, 1, 35, 120), bool)
    truth[0, 2:14, 2:14] = pred[0, 4:16, 3:17] = True
    return generate.adapt({"truth": truth, "pred": pred}, limits)


LARGE = (
    Large(
        "band_tie",
        "the boundary band has the wrong width when that falls on a half",
        "Halves are rounded up. Boundary IoU rounds them to even, so an image of 375 × 500 has the width 12.",
        _width_of_two_and_a_half,
        keys=traits.BAND_KEYS,
    ),
    Large(
        "far_apart",
        "the result is wrong once the masks lie over 255 pixels apart",
        "Coordinates, distances or their squares are kept in 8 or 16 bits, or distances are capped.",
        _far_apart,
    ),
    Large(
        "long_contours",
        "the result is wrong once a contour has over 1,000 points",
        "Long contours are sampled or cut short, or their points are counted in 8 bits.",
        _long_contours,
    ),
)


def _one_row_predicted(case: Case) -> Case | None:
    pred = case["pred"].any(axis=-2, keepdims=True)
    return None if traits.has_empty_mask(case) or pred.shape == case["pred"].shape else case | {"pred": pred}


def _masks_as(dtype: type[np.number]) -> Callable[[Case], Case | None]:
    def respell(case: Case) -> Case | None:
        return (
            None if "num_classes" in case else label_maps.with_arrays(case, lambda masks: masks.astype(dtype))
        )

    return respell


class _NotNegative:
    def __contains__(self, value: object) -> bool:
        return isinstance(value, float) and value >= 0


def _fillers(case: Case, key: str) -> Container[float]:
    """With no object at all, code gives 0 as its mean of nothing, or its penalty for any empty mask."""
    return () if case["truth"].any() or case["pred"].any() else _NotNegative()


SUITE = Suite(
    reference=remembered(evaluate),
    accumulate=_accumulate,
    accumulator="segcert.optimized:ContourAccumulator",
    oracles=[
        Oracle("scipy", scipy_ndimage.contour),
        Oracle("medpy", medpy_binary.contour),
        Oracle("surface-distance", deepmind_surfaces.contour),
    ],
    generate=generate.generate,
    adapt=generate.adapt,
    images=label_maps.count_images,
    select=label_maps.select,
    smaller=generate.smaller,
    describe=generate.describe,
    pictures=lambda case: label_maps.pictures({"ignore_index": None} | case),
    batches=generate.one_by_one,
    traits=traits.TRAITS,
    reserved=traits.RESERVED,
    laws=LAWS,
    faults=FAULTS,
    large=LARGE,
    invalid=[
        Invalid(
            "other_shape",
            "masks of different shapes are accepted silently",
            "A prediction at another resolution then gets a plausible value. Compare the shapes first.",
            _one_row_predicted,
        )
    ],
    dtypes={f"{dtype.__name__} masks": _masks_as(dtype) for dtype in (np.uint8, np.int64, np.float32)},
    dtype_cause="~mask or dist[mask] means something else on integers than on booleans. Cast to bool first.",
    # Candidates are promised boolean masks, so code that relies on that is right.
    dtype_kind="note",
    fillers=_fillers,
    settled=traits.settled,
    omittable=lambda case: {0},
)
