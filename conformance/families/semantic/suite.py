"""The semantic family, described to the engine."""

from collections.abc import Container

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
from segcert.conformance.model.suite import NotNegative, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.reference.semantic import evaluate


def _fillers(case: Case, key: str) -> Container[float]:
    """No definition says what a list by class holds in the place of the ignored class."""
    return NotNegative() if key.endswith("[]") and label_maps.ignores_a_class(case) else (0.0, 1.0)


SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.SemanticAccumulator,
    oracles=[Oracle("scikit-learn", scikit_learn.semantic)],
    generate=cases.generate,
    adapt=cases.adapt,
    select=label_maps.select,
    smaller=cases.smaller,
    describe=label_maps.described,
    maps=label_maps.maps,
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
    dtypes=label_maps.respellings("labels", (np.uint8, np.int16, np.int32), "truth", "pred")
    | label_maps.respellings("truth and int64 pred", (np.uint8, np.int16), "truth")
    | label_maps.respellings("pred and int64 truth", (np.uint8, np.int16), "pred"),
    dtype_cause="num_classes * truth + pred, or a count, wraps in the labels' type. Cast to int64 first.",
    fillers=_fillers,
    settled=label_maps.settled,
    ruled_out=rewards_invention,
    omittable=label_maps.omittable,
    enlarged=label_maps.enlarged,
)
