"""The contour family, described to the engine."""

from collections.abc import Callable, Container

import numpy as np

from segcert import optimized
from segcert.conformance.families import label_maps
from segcert.conformance.families.contour import cases, edge_cases, large
from segcert.conformance.families.contour.faults import FAULTS
from segcert.conformance.families.contour.laws import LAWS
from segcert.conformance.families.edge_cases import OTHER_SHAPE
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles import deepmind_surfaces, medpy_binary, scipy_ndimage
from segcert.conformance.model.suite import NotNegative, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.reference.contour import evaluate


def _masks_as(dtype: type[np.number]) -> Callable[[Case], Case | None]:
    def respell(case: Case) -> Case | None:
        return (
            None if "num_classes" in case else label_maps.with_arrays(case, lambda masks: masks.astype(dtype))
        )

    return respell


def _fillers(case: Case, key: str) -> Container[float]:
    """With no object at all, code gives 0 as its mean of nothing, or its penalty for any empty mask."""
    return () if case["truth"].any() or case["pred"].any() else NotNegative()


SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.ContourAccumulator,
    oracles=[
        Oracle("scipy", scipy_ndimage.contour),
        Oracle("medpy", medpy_binary.contour),
        Oracle("surface-distance", deepmind_surfaces.contour),
    ],
    generate=cases.generate,
    adapt=cases.adapt,
    select=label_maps.select,
    smaller=cases.smaller,
    describe=cases.describe,
    maps=label_maps.maps,
    batches=label_maps.one_by_one,
    traits=edge_cases.TRAITS,
    reserved=edge_cases.RESERVED,
    laws=LAWS,
    faults=FAULTS,
    large=large.LARGE,
    enlarged=large.enlarged,
    invalid=[OTHER_SHAPE],
    dtypes={f"{dtype.__name__} masks": _masks_as(dtype) for dtype in (np.uint8, np.int64, np.float32)},
    dtype_cause="~mask or dist[mask] means something else on integers than on booleans. Cast to bool first.",
    # Candidates are promised boolean masks, so code that relies on that is right.
    dtype_kind="note",
    fillers=_fillers,
    settled=edge_cases.settled,
    omittable=lambda case: {0},
)
