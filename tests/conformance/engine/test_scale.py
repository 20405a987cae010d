"""How a small case is made large, and how a large proof is made small again."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from segcert import certify
from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.scale import Enlargement, check_scale, effect_of, steps
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer
from segcert.conformance.model.report import Finding
from segcert.conformance.model.suite import Large
from tests.conformance.fakes import SEMANTIC, case_of, harness_of, miou, seeing

CASE = case_of([0, 0, 1, 1], [0, 1, 1, 1], 2)
SCENE = Large("scene", "", "", lambda limits: CASE, (24, 48), resembles="scenes")
WRONG = Answer("value", {"miou": 0.25})


def scaled(monkeypatch, spoil, *large, flawed=False):
    """The log of these large cases. `spoil` takes the zoom of the rows, 3, 8 or 24, and the right answer."""
    monkeypatch.setitem(vars(SEMANTIC.suite), "large", large or [SCENE])
    log = CheckLog("semantic", findings={"a": Finding(id="a", kind="defect", title="")} if flawed else {})
    harness = seeing(lambda call, answer: spoil(call.zoom[0], answer))
    check_scale(harness, {"miou": Variant(SEMANTIC.protocol())}, log)
    return log


def test_a_large_case_is_approached_in_steps():
    found = [(each.size, each.pixels) for each in steps(harness_of(miou), SCENE)]
    assert found == [("1 image of 3 × 24", 72), ("1 image of 8 × 64", 512), ("1 image of 24 × 192", 4608)]
    fed = Enlargement(harness_of(miou).probe(CASE), (2, [1, 1, 2, 5]), 3)
    assert (fed.size, fed.pixels) == ("3 images of 2 × 9", 54)


@pytest.mark.parametrize(("images", "counts"), [(32, [32]), (33, [5, 11, 33])])
def test_only_a_long_list_of_images_is_cut(images, counts):
    many = CASE | {side: np.repeat(CASE[side], images, 0) for side in ("truth", "pred")}
    large = Large("many", "", "", lambda limits: many)
    assert [len(each.shapes) for each in steps(harness_of(miou), large)] == counts


def test_only_a_class_is_fed_many_times_over():
    large = replace(SCENE, repeat=2)
    assert list(steps(harness_of(miou), large)) == []
    assert [each.call.repeat for each in steps(seeing(None, stateful=True), large)] == [2, 2, 2]


@pytest.mark.parametrize(
    ("seconds", "reached"),
    [
        # The budget is 15 seconds, and the steps have 72, 512 and 4608 pixels.
        ({3: 1, 8: 2.3}, "24 × 192"),
        ({3: 1, 8: 2.4}, "8 × 64 (no larger, as it would take too long)"),
        ({3: 0.02, 8: 0.5}, "24 × 192"),
        ({3: 0.02, 8: 0.6}, "8 × 64 (no larger, as it would take too long)"),
        ({3: 16}, "3 × 24 (no larger, as it would take too long)"),
    ],
)
def test_slow_code_gets_a_smaller_case_and_the_size_is_stated(monkeypatch, seconds, reached):
    (check,) = scaled(monkeypatch, lambda zoom, answer: replace(answer, seconds=seconds.get(zoom, 0))).checks
    assert (check.outcome, check.reached) == ("passed", f"1 image of {reached}")


def test_a_slow_first_call_is_timed_again(monkeypatch):
    seconds = iter([50])
    (check,) = scaled(monkeypatch, lambda zoom, answer: replace(answer, seconds=next(seconds, 0.1))).checks
    assert check.reached == "1 image of 24 × 192"


def test_a_limit_of_bits_is_passed_only_at_its_full_size(monkeypatch):
    def short(zoom, answer):
        return Answer("memory") if zoom == 24 else answer

    scene, bits = scaled(monkeypatch, short, SCENE, replace(SCENE, resembles="")).checks
    assert (scene.outcome, bits.outcome, bits.detail) == ("passed", "not_run", "it ran out of memory")


def test_a_rare_extreme_takes_a_thorough_run(monkeypatch):
    cases = replace(SCENE, thorough=True), replace(SCENE, keys=["fwiou"]), replace(SCENE, keys=["miou"])
    checks = scaled(monkeypatch, lambda zoom, answer: answer, *cases).checks
    assert [each.outcome for each in checks] == ["not_run", "unsupported", "passed"]


def test_one_finding_stands_for_all_larger_cases_and_states_its_effect(monkeypatch):
    log = scaled(
        monkeypatch, lambda zoom, answer: WRONG if zoom > 3 else answer, SCENE, replace(SCENE, name="b")
    )
    (found,) = log.findings.values()
    assert [each.findings for each in log.checks] == [["semantic.scene"]] * 2
    assert (found.effect.observed, found.effect.expected) == (0.25, 0.583333)
    assert (found.effect.case, found.steady) == ("scenes (1 image of 8 × 64)", True)
    assert "each pixel grown to 8 × 16: miou is 0.25" in found.proof


def test_a_value_that_is_wrong_at_any_zoom_is_not_blamed_on_size(monkeypatch):
    (found,) = scaled(monkeypatch, lambda zoom, answer: WRONG).findings.values()
    assert ("at any resolution" in found.cause, "grown" in found.proof) == (True, False)
    (check,) = scaled(monkeypatch, lambda zoom, answer: WRONG, flawed=True).checks
    assert (check.outcome, check.detail) == ("not_run", "its value is already wrong on the small case")


def test_an_error_on_a_large_case_is_a_defect_without_an_effect(monkeypatch):
    log = scaled(monkeypatch, lambda zoom, answer: Answer("raised", error="E") if zoom > 8 else answer)
    assert [(each.observed, each.effect) for each in log.findings.values()] == [(["E"], None)]


def test_an_effect_is_a_mean_and_is_left_out_where_errors_cancel():
    effect = effect_of("iou[]", [([0.2, 0.4, None], [0.5, 0.5, None]), (0.1, 0.7)], "")
    assert (effect.observed, effect.expected) == (0.2, 0.6)
    assert effect_of("miou", [(0.4, 0.5), (0.6, 0.5)], "") is None
    assert effect_of("miou", [(0.4, None)], "") is None
    assert effect_of("miou", [(0.5, 0.5)], "").observed == 0.5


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


def test_code_that_refuses_the_small_case_may_refuse_the_large_one():
    harness, by_key = seeing(lambda call, answer: Answer("raised")), {"miou": Variant(SEMANTIC.protocol())}
    step = Enlargement(harness.probe(CASE), (2, 2))
    assert (step.wrong_keys(Answer("raised"), by_key), step.wrong_keys(WRONG, by_key)) == ([], ["miou"])
    harness.refusable.clear()
    assert step.wrong_keys(Answer("raised"), by_key) == ["miou"]


@pytest.mark.parametrize("drift", [-0.001, 0.001])
def test_a_wrong_value_that_changes_from_run_to_run_is_called_so(monkeypatch, drift):
    calls = count()
    log = scaled(monkeypatch, lambda zoom, answer: Answer("value", {"miou": 0.3 + drift * next(calls)}))
    assert [(each.steady, "from run to run" in each.proof) for each in log.findings.values()] == [
        (False, True)
    ]
