"""The semantic family, described to the engine."""

from typing import Any

import numpy as np

from segcert import optimized
from segcert.conformance.families import edge_cases, label_maps
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles import scikit_learn
from segcert.conformance.families.semantic import cases
from segcert.conformance.families.semantic.edge_cases import TRAITS, rewards_invention
from segcert.conformance.families.semantic.faults import FAULTS
from segcert.conformance.families.semantic.large import LARGE
from segcert.conformance.families.semantic.laws import LAWS
from segcert.conformance.model.suite import Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.optimized.accumulator import Accumulator
from segcert.reference.semantic import evaluate


def _accumulate(case: Case, protocol: Any) -> Accumulator[Any, Any]:
    accumulator = optimized.SemanticAccumulator(
        case["num_classes"], case["ignore_index"], regions=case.get("regions"), protocol=protocol
    )
    accumulator.update(case["truth"], case["pred"])
    return accumulator


SUITE = Suite(
    reference=remembered(evaluate),
    accumulate=_accumulate,
    accumulator="segcert.optimized:SemanticAccumulator",
    oracles=[Oracle("scikit-learn", scikit_learn.semantic)],
    generate=cases.generate,
    adapt=cases.adapt,
    images=label_maps.count_images,
    select=label_maps.select,
    smaller=cases.smaller,
    describe=cases.describe,
    pictures=label_maps.pictures,
    built_in=label_maps.built_in,
    voided=label_maps.voided,
    traits=TRAITS,
    reserved=frozenset({"volume", "regions"}),
    laws=LAWS,
    faults=FAULTS,
    large=LARGE,
    invalid=[
        edge_cases.label_out_of_range("truth", "true"),
        edge_cases.label_out_of_range("pred", "predicted"),
    ],
    dtypes={
        f"{dtype.__name__} labels": label_maps.labels_as(dtype, label_maps.MAPS)
        for dtype in (np.uint8, np.int16, np.int32)
    }
    | {
        f"{dtype.__name__} {side} and int64 {other}": label_maps.labels_as(dtype, [side])
        for dtype in (np.uint8, np.int16)
        for side, other in (label_maps.MAPS, label_maps.MAPS[::-1])
    },
    dtype_cause="num_classes * truth + pred, or a count, wraps in the labels' type. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
    settled=label_maps.settled,
    ruled_out=rewards_invention,
    omittable=label_maps.omittable,
    enlarged=label_maps.enlarged,
)
