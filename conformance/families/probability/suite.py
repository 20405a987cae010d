"""The probability family, described to the engine."""

from collections.abc import Callable

import numpy as np

from segcert import optimized
from segcert.conformance.families import edge_cases, label_maps
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles import scikit_learn
from segcert.conformance.families.probability import cases
from segcert.conformance.families.probability.class_scores import given, holding, kind
from segcert.conformance.families.probability.edge_cases import SCORE_TRAITS, TRAITS
from segcert.conformance.families.probability.faults import FAULTS
from segcert.conformance.families.probability.large import LARGE
from segcert.conformance.families.probability.laws import LAWS
from segcert.conformance.model.suite import Invalid, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.reference.probability import evaluate


def _first_score(value: float, kinds: tuple[str, ...]) -> Callable[[Case], Case | None]:
    def spoil(case: Case) -> Case | None:
        if kind(case) not in kinds or label_maps.ignored(case).any():
            return None
        scores = given(case).copy()
        scores.flat[0] = value
        return holding(case, kind(case), scores)

    return spoil


INVALID = (
    edge_cases.label_out_of_range("truth", "true"),
    Invalid(
        "nan_score",
        "a score of NaN is accepted silently",
        "A diverged model then still gets a figure. Check that the scores are finite.",
        _first_score(np.nan, ("probs", "logits")),
    ),
    Invalid(
        "probability_out_of_range",
        "a probability above 1 is accepted silently",
        "Logits passed by mistake then give a plausible figure. Check the range first.",
        _first_score(2.5, ("probs",)),
    ),
)


def _in_float64(case: Case) -> Case | None:
    """Rounding and clipping rightly go by the type, so cases that they can move are left alone."""
    if any(trait.unsettled and trait.test(case) for trait in SCORE_TRAITS):
        return None
    weights = case.get("class_weights")
    widened = holding(case, kind(case), given(case).astype(np.float64))
    return widened if weights is None else widened | {"class_weights": weights.astype(np.float64)}


SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.ProbabilityAccumulator,
    oracles=[Oracle("scikit-learn", scikit_learn.probability)],
    generate=cases.generate,
    adapt=cases.adapt,
    select=label_maps.select,
    smaller=cases.smaller,
    describe=label_maps.described,
    maps=cases.maps,
    built_in=label_maps.built_in,
    voided=label_maps.voided,
    traits=TRAITS,
    reserved=frozenset({"volume"}),
    laws=LAWS,
    faults=FAULTS,
    large=LARGE,
    invalid=INVALID,
    dtypes=label_maps.respellings("labels", (np.uint8, np.int32), "truth") | {"float64 scores": _in_float64},
    dtype_cause="An index or a count wraps in the labels' type, or the scores' bytes are read as float32.",
    fillers=lambda case, key: (0.0,),
    settled=label_maps.settled,
    omittable=label_maps.omittable,
    enlarged=label_maps.enlarged,
)
