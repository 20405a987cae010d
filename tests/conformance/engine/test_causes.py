"""Failures are sorted by the traits that they share, and raising on an edge case is told from a defect."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from segcert.conformance.engine.causes import causes, refusals, suspect
from segcert.conformance.model.calls import Answer
from segcert.conformance.model.suite import Trait

TRAITS = [Trait(name, f"it is {name}", "", bool) for name in ("tall", "wide", "void")]
HARNESS = SimpleNamespace(traits=TRAITS, suite=SimpleNamespace(traits=TRAITS), refusable={"wide", "void"})


@dataclass(eq=False)
class Asked:
    traits: frozenset
    answer: Answer

    @property
    def answered(self):
        return self.answer.status == "value"


def some(count, traits="", status="value"):
    return [Asked(frozenset(traits.split()), Answer(status)) for _ in range(count)]


def summary(found):
    return [(each.trait and each.trait.name, len(each.probes)) for each in found]


@pytest.mark.parametrize(("failing", "blamed"), [(5, False), (6, True)])
def test_a_trait_of_half_the_cases_takes_six_failures_to_be_blamed(failing, blamed):
    tall = some(10, "tall")
    assert bool(suspect(HARNESS, tall[:failing], tall + some(10))) is blamed


def test_of_two_shared_traits_the_rarer_is_blamed():
    both = some(4, "tall wide")
    (cause,) = causes(HARNESS, both, both + some(6, "tall") + some(30))
    assert cause.titled("it errs") == "it errs when it is wide"
    assert (cause.covers(both[0]), cause.covers(some(1, "tall")[0])) == (True, False)


def test_wrong_values_and_errors_are_sorted_apart():
    wrong, raising = some(2, "tall"), some(3, "wide", "raised")
    assert summary(causes(HARNESS, wrong + raising, wrong + raising + some(30))) == [("tall", 2), ("wide", 3)]


@pytest.mark.parametrize(
    ("tall", "wide", "sound", "found"),
    [(5, 3, 100, [("tall", 5), ("wide", 3)]), (6, 2, 100, [(None, 8)]), (5, 3, 40, [(None, 8)])],
)
def test_two_causes_each_need_three_failures_and_long_odds(tall, wide, sound, found):
    failing = some(tall, "tall") + some(wide, "wide")
    assert summary(causes(HARNESS, failing, failing + some(sound))) == found


@pytest.mark.parametrize(
    ("raising", "elsewhere", "refused"),
    [(5, 0, True), (4, 0, False), (11, 4, True), (10, 4, False), (20, 18, True), (20, 19, False)],
)
def test_an_edge_case_is_refused_if_it_raises_far_more_often_than_the_rest(raising, elsewhere, refused):
    void = some(raising, "void", "raised") + some(20 - raising, "void")
    rest = some(elsewhere, "", "raised") + some(20 - elsewhere)
    assert summary(refusals(HARNESS, void + rest)) == [("void", raising)] * refused


def test_the_commoner_of_two_refused_traits_explains_both():
    probes = some(3, "wide void", "raised") + some(2, "void", "raised") + some(9)
    assert summary(refusals(HARNESS, probes)) == [("void", 5)]
    assert summary(refusals(HARNESS, probes + some(1, "wide", "raised"))) == [("void", 5), ("wide", 1)]


def test_a_plain_trait_is_never_a_refusal():
    assert refusals(HARNESS, some(9, "tall", "raised") + some(90)) == []
