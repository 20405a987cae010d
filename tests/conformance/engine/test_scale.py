"""How a small case is made large, and how a large proof is made small again."""

import pytest

from segcert import certify
from segcert.conformance.engine.scale import steps
from tests.conformance.fakes import SEMANTIC, harness_of, miou


@pytest.mark.parametrize(("isolated", "threads"), [(True, 1), (False, None)])
def test_a_large_case_runs_on_one_thread_where_that_can_be_set(isolated, threads):
    harness = harness_of(miou)
    harness.candidate.isolated = isolated
    assert {step.call.threads for step in steps(harness, SEMANTIC.suite.large[0])} == {threads}


def test_the_proof_of_a_fault_that_needs_a_wide_image_is_shrunk_and_stays_wide(monkeypatch):
    def accuracy(truth, pred, num_classes):
        return (truth == pred).mean() * (0.5 if truth.shape[-1] > 200 else 1)

    wide = [each for each in SEMANTIC.suite.large if each.name == "realistic.wide"]
    monkeypatch.setitem(vars(SEMANTIC.suite), "large", wide)
    (found,) = (each for each in certify(accuracy, metric="pixel_accuracy").findings if each.kind != "note")
    assert found.id == "semantic.realistic.wide"
    assert found.proof.startswith("truth = ")
    assert "each pixel grown to" in found.proof


def test_only_a_wrong_value_is_given_an_effect(monkeypatch):
    def accuracy(truth, pred, num_classes):
        value = (truth == pred).mean() * 0.9
        pred[...] = 0
        return value

    wide = [each for each in SEMANTIC.suite.large if each.name == "realistic.wide"]
    monkeypatch.setitem(vars(SEMANTIC.suite), "large", wide)
    findings = certify(accuracy, metric="pixel_accuracy").findings
    effects = {each.holds == "unchanged": each.effect for each in findings if each.kind != "note"}
    assert effects[True] is None
    assert effects[False].observed == pytest.approx(0.9 * effects[False].expected, rel=1e-5)
