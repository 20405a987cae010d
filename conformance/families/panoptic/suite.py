"""The panoptic family, described to the engine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from segcert import optimized
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles.pq_script import cityscapesscripts
from segcert.conformance.families.panoptic import generate, segments
from segcert.conformance.families.panoptic.faults import FAULTS
from segcert.conformance.families.panoptic.laws import LAWS
from segcert.conformance.families.panoptic.traits import TRAITS
from segcert.conformance.model.suite import Invalid, Large, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.optimized.accumulator import Accumulator
from segcert.reference.panoptic import evaluate
from segcert.reference.protocols import PanopticProtocol


def _accumulate(case: Case, protocol: Any) -> Accumulator[Any, Any]:
    accumulator = optimized.PanopticAccumulator(case["categories"], protocol=protocol)
    accumulator.update(case["truth"], case["pred"])
    return accumulator


def _ids_as(dtype: type[np.integer]) -> Callable[[Case], Case | None]:
    def respell(case: Case) -> Case | None:
        fits = all(segment["id"] <= np.iinfo(dtype).max for segment in segments.segments(case))
        return segments.each_map(case, lambda ids: ids.astype(dtype)) if fits else None

    return respell


def _large(bits: int, side: int, cause: str) -> Large:
    """A stuff segment of 13 pixels, 12 of them found, and a thing. The areas are those after the zoom."""
    listed = [{"id": 1, "category_id": 1}, {"id": 2, "category_id": 2}]
    case = {
        name: [segments.painted(np.array([1] * thing + [2] * (16 - thing)).reshape(4, 4), listed)]
        for name, thing in (("truth", 3), ("pred", 4))
    }
    case["categories"] = [{"id": id_, "name": f"class {id_}", "isthing": 2 - id_} for id_ in (1, 2)]
    zoomed = segments.each_segment(case, lambda segment: segment | {"area": segment["area"] * side**2})
    title = f"the result is wrong once a segment has over 2^{bits} pixels"
    return Large(f"scale_{bits}_bits", title, cause, lambda limits: zoomed, zoom=(side, side))


def _enlarged(protocol: PanopticProtocol, pixels: int, images: int) -> PanopticProtocol | None:
    """The large cases state areas that are right only after the zoom. Bands do not scale with it."""
    return None if protocol.overlap == "boundary" else protocol.updated({"faults": ()})


def _first_prediction_listing(change: Callable[[list[Any]], list[Any]]) -> Callable[[Case], Case | None]:
    def spoil(case: Case) -> Case | None:
        first, *others = case["pred"]
        listed = first["segments_info"]
        return (
            case | {"pred": [first | {"segments_info": change(listed)}, *others]} if len(listed) > 1 else None
        )

    return spoil


INVALID = (
    Invalid(
        "unlisted_segment",
        "a predicted segment that is painted but not listed is accepted silently",
        "It is never a false positive, so leaving segments out of the list raises PQ. Compare map and list.",
        _first_prediction_listing(lambda listed: listed[:-1]),
    ),
    Invalid(
        "unknown_category",
        "a predicted segment of an unlisted category is accepted silently",
        "This hides a model that numbers its classes in another way than the truth. Check the ids first.",
        _first_prediction_listing(lambda listed: [*listed[:-1], listed[-1] | {"category_id": 987}]),
    ),
)

SUITE = Suite(
    reference=remembered(evaluate),
    accumulate=_accumulate,
    accumulator="segcert.optimized:PanopticAccumulator",
    oracles=[Oracle("cityscapesscripts", cityscapesscripts)],
    generate=generate.generate,
    adapt=generate.adapt,
    images=segments.count_images,
    select=segments.select,
    smaller=generate.smaller,
    describe=generate.describe,
    pictures=generate.pictures,
    traits=TRAITS,
    reserved=frozenset({"irregular"}),
    laws=LAWS,
    faults=FAULTS,
    large=[
        _large(16, 101, "Pixels are counted in 16 bits, or large maps are resized."),
        _large(24, 1301, "Pixels are counted in float32, which cannot add 1 to 16,777,216. Count in int64."),
    ],
    invalid=INVALID,
    dtypes={f"{dtype.__name__} ids": _ids_as(dtype) for dtype in (np.int32, np.uint32, np.uint16, np.uint8)},
    dtype_cause="true * offset + pred wraps in the type of the ids. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
    enlarged=_enlarged,
)
