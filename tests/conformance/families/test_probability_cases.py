"""What the probability family promises of the cases that it makes."""

from itertools import islice
from random import Random

import numpy as np
import pytest

from segcert.conformance.families.probability import class_scores
from segcert.conformance.families.probability.suite import SUITE
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.readings import gap, readings_of
from segcert.fixtures import load
from segcert.reference.protocols import ProbabilityProtocol
from tests.conformance.honest.probability import softmax

TAKES_LOGITS = Limits(without=frozenset({"probs"}))
TAKES_PROBS = Limits(without=frozenset({"logits"}))


def drawn(limits, count):
    rng = Random(0)
    return [SUITE.generate(rng, limits) for _ in range(count)]


def test_every_trait_is_met_and_every_trait_is_avoided():
    cases = drawn(Limits(), 300) + [SUITE.adapt(each.case(), Limits()) for each in load("probability")]
    assert [trait.name for trait in SUITE.traits if len({bool(trait.test(case)) for case in cases}) < 2] == []


def test_probabilities_add_up_to_exactly_one_in_float32():
    for case in drawn(TAKES_PROBS, 100):
        assert case["probs"].dtype == np.float32
        assert (case["probs"].sum(axis=1) == 1).all()


def test_a_float32_softmax_moves_ap_only_on_cases_that_are_excused():
    protocol, tied = ProbabilityProtocol(pixels="all", interpolation="trapezoid"), 0
    for case in drawn(TAKES_LOGITS, 200):
        if not class_scores.softmax_may_reorder(case):
            rounded = class_scores.holding(case, "probs", softmax(case["logits"]))
            exact, observed = (readings_of(SUITE.reference(each, protocol)) for each in (case, rounded))
            assert gap(exact["pixel_ap[]"], observed["pixel_ap[]"]) == 0
            tied += class_scores.tied(case).any()
    assert tied >= 10


@pytest.mark.parametrize("name", ["saturated-softmax", "permuted-logits", "ties-positives-first"])
def test_ties_that_depend_on_the_softmax_are_excused(name):
    (fixture,) = (each for each in load("probability") if each.id == name)
    assert class_scores.softmax_may_reorder(SUITE.adapt(fixture.case(), TAKES_LOGITS))


def test_a_fixture_is_widened_to_a_fixed_class_count_and_keeps_its_values():
    (fixture,) = (each for each in load("probability") if each.id == "weighted-loss")
    widened = SUITE.adapt(fixture.case(), Limits(fixed={"num_classes": 19}))
    assert widened["probs"].shape[1] == len(widened["class_weights"]) == 19
    assert SUITE.reference(widened, ProbabilityProtocol()).metrics == pytest.approx(
        fixture.expected[0].result().metrics
    )
    assert SUITE.adapt(widened, Limits(fixed={"num_classes": 3})) is None


@pytest.mark.parametrize("pick", [0, -1])
def test_shrinking_stays_valid_and_comes_to_an_end(pick):
    for case in drawn(Limits(), 8):
        for _ in range(200):
            SUITE.reference(case, ProbabilityProtocol())
            simpler = list(islice(SUITE.smaller(case), 100))
            if not simpler:
                break
            case = simpler[pick]
        assert not simpler
        assert case["truth"].shape[-2:] == (1, 1)
