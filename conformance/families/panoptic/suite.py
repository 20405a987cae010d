"""The panoptic family, described to the engine."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from segcert import optimized
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles.pq_script import cityscapesscripts
from segcert.conformance.families.panoptic import cases, large, segments
from segcert.conformance.families.panoptic.edge_cases import TRAITS
from segcert.conformance.families.panoptic.faults import FAULTS
from segcert.conformance.families.panoptic.laws import LAWS
from segcert.conformance.model.suite import Invalid, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.reference.panoptic import evaluate


def _ids_as(dtype: type[np.integer], sides: Sequence[str] = segments.SIDES) -> Callable[[Case], Case | None]:
    def respell(case: Case) -> Case | None:
        fits = all(segment["id"] <= np.iinfo(dtype).max for segment in segments.segments(case))
        return (
            segments.each_image(case, lambda image: image | {"ids": image["ids"].astype(dtype)}, sides)
            if fits
            else None
        )

    return respell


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
    Invalid(
        "area-field",
        "an area field that is not the pixel count changes the result silently",
        "An area that went stale in resizing or editing can lift PQ above 1. Count the pixels.",
        lambda case: segments.each_segment(case, lambda each: each | {"area": each["area"] + 1}, ["truth"]),
        harmless=True,
    ),
)

SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.PanopticAccumulator,
    oracles=[Oracle("cityscapesscripts", cityscapesscripts)],
    generate=cases.generate,
    adapt=cases.adapt,
    shapes=segments.shapes,
    select=segments.select,
    smaller=cases.smaller,
    describe=cases.describe,
    maps=cases.maps,
    traits=TRAITS,
    reserved=frozenset({"irregular", "stale_area"}),
    laws=LAWS,
    faults=FAULTS,
    large=large.LARGE,
    invalid=INVALID,
    dtypes={f"{dtype.__name__} ids": _ids_as(dtype) for dtype in (np.int32, np.uint32, np.uint16, np.uint8)}
    | {f"int32 ids in {side} alone": _ids_as(np.int32, [side]) for side in segments.SIDES},
    dtype_cause="true * offset + pred wraps in the type of the ids. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
    enlarged=large.enlarged,
    restated=large.restated,
)
