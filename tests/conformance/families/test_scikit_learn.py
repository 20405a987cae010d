from random import Random

import numpy as np
import pytest

from segcert.conformance.families import FAMILIES
from segcert.conformance.families.oracles import scikit_learn
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from segcert.reference.protocols import ProbabilityProtocol, SemanticProtocol
from tests.fixtures.agreement import differences, entries

MAPS = {"truth": np.array([[[0, 1]]]), "pred": np.array([[[0, 255]]]), "num_classes": 2}


@pytest.mark.parametrize("cases", [60, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["semantic", "probability"])
def test_the_reference_agrees_with_scikit_learn_across_the_protocol_space(name, cases):
    family, rng, compared = FAMILIES[name], Random(0), set()
    for _ in range(cases):
        case, protocol = family.suite.generate(rng, Limits()), draw_protocol(rng, family.protocol())
        if result := getattr(scikit_learn, name)(case, protocol):
            reference = family.suite.reference(case, protocol)
            assert differences(entries(result), entries(reference)) == {}, (case, protocol)
            compared |= {*result.metrics, *result.per_class}
    assert compared == {*family.metrics, *family.per_class}


def test_it_is_silent_on_input_that_the_definition_refuses():
    assert scikit_learn.semantic(MAPS, SemanticProtocol(predicted_ignore="raise")) is None
    assert scikit_learn.semantic(MAPS | {"ignore_index": None}, SemanticProtocol()) is None


def test_it_gives_no_smoothed_ratio():
    result = scikit_learn.semantic(MAPS, SemanticProtocol(smoothing=1))
    assert (result.metrics, result.per_class, result.counts["fn"]) == ({"pixel_accuracy": 0.5}, {}, [0, 1])


def test_it_gives_no_loss_that_it_would_have_clipped():
    case = {"truth": np.array([[[1]]]), "logits": np.array([[[[0.0]], [[-50.0]]]])}
    assert set(scikit_learn.probability(case, ProbabilityProtocol()).metrics) == {"mean_ap", "soft_dice"}
