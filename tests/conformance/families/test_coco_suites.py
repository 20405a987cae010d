"""The instance and panoptic suites: their oracles, generators and laws."""

from collections import Counter
from itertools import islice
from random import Random

import pytest

from segcert.conformance.engine.laws import bound_keys, obeyed
from segcert.conformance.engine.variants import Variant, evaluate
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from segcert.conformance.model.readings import readings_of
from segcert.fixtures import load
from segcert.reference import instance
from segcert.reference.presets import PRESETS
from segcert.reference.protocols import InstanceProtocol
from tests.fixtures.agreement import differences, entries

SETTINGS = Limits(takes=frozenset({"overlap", "max_detections", "dilation_ratio"}))


@pytest.fixture(params=["instance", "panoptic"])
def family(request):
    return FAMILIES[request.param]


def drawn(family, count, limits=SETTINGS):
    rng = Random(family.name)
    return [family.suite.generate(rng, limits) for _ in range(count)]


def golden(family):
    return filter(None, (family.suite.adapt(fixture.case(), Limits()) for fixture in load(family.name)))


def comparisons(family):
    """The oracle's and the reference's results under any conventions and faults that the oracle has."""
    rng, (oracle,) = Random(0), family.suite.oracles
    faults = family.protocol().conventions()["faults"].words
    while True:
        case = family.suite.generate(rng, Limits())
        changes = {"faults": [name for name in faults if rng.random() < 0.4]}
        if family.name == "instance" and rng.random() < 0.3:
            changes |= {
                "area_limits": (6, 12),
                "max_detections": rng.choice(((2,), (1, 2, 3), (1, 2, 3, 100))),
            }
        protocol = draw_protocol(rng, family.protocol()).updated(changes)
        if official := oracle.evaluate(case, protocol):
            yield official, family.suite.reference(case, protocol), (case, protocol)


@pytest.mark.parametrize("count", [80, pytest.param(2000, marks=pytest.mark.slow)])
def test_the_reference_gives_the_oracles_counts_and_means(family, count, capsys):
    for official, ours, given in islice(comparisons(family), count):
        assert differences(entries(official), entries(ours)) == {}, given
    assert capsys.readouterr().out == ""


def test_every_trait_is_drawn_and_none_always(family):
    cases = drawn(family, 300)
    seen = Counter(trait.name for case in cases for trait in family.suite.traits if trait.test(case))
    rare = {"irregular", "recall_in_tenths", "unusual_scores", "empty_mask", "double_match"}
    assert {trait.name for trait in family.suite.traits} - rare <= set(seen)
    assert max(seen.values()) < 0.9 * len(cases)


def test_every_law_applies_somewhere_and_holds_under_standard(family):
    cases = [*drawn(family, 40), *golden(family)]
    for law in family.suite.laws:
        applied = list(islice(filter(None, map(law.cases, cases)), 12))
        assert applied, law.name
        for related in applied:
            readings = [
                readings_of(evaluate(family.suite.reference, each, family.protocol())) for each in related
            ]
            for key in bound_keys(law, readings[0]):
                assert obeyed(law, key, readings, related, 1e-12), (law.name, key, related)


def test_smaller_cases_are_valid_and_shrinking_ends(family):
    for case in drawn(family, 10):
        for _ in range(200):
            assert family.suite.describe(case)
            assert all(picture.ndim == 2 for _, picture in family.suite.pictures(case))
            case = next(iter(family.suite.smaller(case)), None)
            if case is None:
                break
            assert family.suite.adapt(case, SETTINGS)
        assert case is None


def test_every_model_of_a_fault_changes_some_value(family):
    cases = [*drawn(family, 40), *golden(family)]
    cases += [case | {"overlap": "boundary"} for case in cases]
    plain = Variant(family.protocol())
    for fault in family.suite.faults:
        for position in range(len(fault.models) or 1):
            faulty = plain.with_fault(fault.name, position)
            pairs = ((each.evaluate(family.suite, case) for each in (plain, faulty)) for case in cases)
            assert any(readings_of(right) != readings_of(wrong) for right, wrong in pairs), (
                fault.name,
                position,
            )


def test_the_remembered_steps_give_what_the_reference_does():
    suite, rng = FAMILIES["instance"].suite, Random(3)
    protocols = [*PRESETS["instance"].values(), InstanceProtocol(overlap="box", empty_images="skip")]
    for _ in range(12):
        case = suite.generate(rng, Limits(takes=frozenset()))
        for protocol in protocols:
            assert suite.reference(case, protocol) == instance.evaluate(**case, protocol=protocol)
