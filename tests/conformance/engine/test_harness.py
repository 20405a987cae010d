"""Which cases a candidate gets, how long it may take, and how its answers are weighed."""

from dataclasses import replace

import numpy as np
import pytest

from segcert.conformance.engine.harness import NOT_ASKED, Fit, Harness, varied
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer, Limits
from tests.conformance.fakes import BRIEF, SEMANTIC, Fake, case_of, harness_of, miou

STANDARD = Variant(SEMANTIC.protocol())
# Class 0 has IoU 1/2, class 1 has 2/3, and class 2 is absent.
CASE = case_of([0, 0, 1, 1], [0, 1, 1, 1], 3)


def answering(value, key="miou"):
    return harness_of(lambda *given: Answer("value", {key: value}), key).probe(CASE)


def limited(effort=BRIEF, stateful=False, **limits):
    fake = Fake(miou)
    fake.limits, fake.stateful = Limits(frozenset({"num_classes"}), **limits), stateful
    return Harness(SEMANTIC, fake, atol=1e-5, seed=0, effort=effort)


@pytest.mark.parametrize(
    ("value", "fit"),
    [(7 / 12, Fit.EXACT), (7 / 12 + 9e-6, Fit.EXACT), (7 / 12 + 2e-5, Fit.WRONG), (None, Fit.WRONG)],
)
def test_a_value_fits_within_the_tolerance(value, fit):
    assert answering(value).fit(STANDARD, "miou") is fit


@pytest.mark.parametrize(
    ("values", "fit"),
    [
        ([1 / 2, 2 / 3, None], Fit.EXACT),
        ([1 / 2, 2 / 3, 0.0], Fit.LENIENT),
        ([1 / 2, 2 / 3, 0.4], Fit.WRONG),
        ([0.0, 2 / 3, None], Fit.WRONG),
        ([1 / 2, 2 / 3, None, None], Fit.WRONG),
    ],
)
def test_a_zero_may_stand_for_an_absent_class_and_for_no_other(values, fit):
    assert answering(values, "iou[]").fit(STANDARD, "iou[]") is fit


def test_an_answer_depends_only_on_the_conventions_that_its_case_raises():
    full = harness_of(miou).probe(CASE | {"num_classes": 2})
    assert "absent_class" in answering(7 / 12).weigh(STANDARD, "miou")[1]
    assert "absent_class" not in full.weigh(STANDARD, "miou")[1]


@pytest.mark.parametrize(("value", "trivial"), [(0.0, True), (1.0, True), (None, True), (2.0, False)])
def test_the_ends_of_the_range_tell_little(value, trivial):
    assert answering(value).trivial("miou") is trivial


def test_a_case_tells_apart_only_protocols_that_differ_on_it():
    probe = answering(7 / 12)
    assert probe.tells_apart(STANDARD, STANDARD.with_value("absent_class", "zero"), ["miou"])
    assert not probe.tells_apart(STANDARD, STANDARD.with_value("epsilon", 1e-8), ["miou"])


@pytest.mark.parametrize(
    ("status", "failed"), [("raised", True), ("timeout", True), ("declined", False), ("adapter", False)]
)
def test_only_the_candidates_own_errors_are_failures(status, failed):
    probe = harness_of(lambda *given: Answer(status)).probe(CASE)
    assert (probe.failed, probe.answered) == (failed, False)


def test_a_case_is_asked_once():
    asked = []
    harness = harness_of(lambda *given: asked.append(1) or miou(*given))
    probes = harness.draw("search", 70)
    harness.ask_side_by_side(probes)
    assert len(asked) == len(probes) == 70
    harness.ask_side_by_side(probes)
    assert (harness.ask_all(harness.draw("search", 70)), len(asked)) == (probes, 70)


@pytest.mark.parametrize(("status", "endured"), [("timeout", 6), ("crashed", 36)])
def test_only_so_many_hangs_and_crashes_are_put_up_with(status, endured):
    harness = harness_of(lambda *given: Answer(status))
    answers = [harness.ask(harness.call(CASE)) for _ in range(40)]
    assert (answers.index(NOT_ASKED), harness.exhausted) == (endured, True)


def test_a_large_case_that_runs_out_of_time_costs_no_patience():
    harness = harness_of(lambda *given: Answer("timeout"))
    assert {harness.ask(harness.call(CASE), 60).status for _ in range(10)} == {"timeout"}


def test_the_time_limit_follows_the_slowest_answer_and_falls_after_a_hang():
    harness, limits = harness_of(miou), []
    answers = [Answer("value", seconds=each) for each in (0.7, 0.1)]
    answers += [Answer("timeout"), Answer("value", seconds=5), Answer("raised")]
    harness.candidate.ask = lambda call, timeout: limits.append(timeout) or answers.pop(0)
    for _ in range(5):
        harness.ask(harness.call(CASE))
    assert limits == [10, 17, 17, 9, 9]


def test_a_kind_of_case_that_always_crashes_is_given_up():
    harness = harness_of(lambda t, p, n: Answer("crashed") if len(t) > 1 else miou(t, p, n))
    probes = harness.draw("search", 80)
    asked = harness.ask_all(probes)
    assert "several_images" in harness.limits.without
    assert 2 <= len(harness.fatal) < 8
    assert [probe for probe in asked if probe.failed] == list(harness.fatal)
    assert sum(probe.answered for probe in asked) > 20


def test_a_crash_beside_other_calls_is_asked_again_alone():
    harness = harness_of(miou)
    harness.candidate.ask_many = lambda calls, timeout: [Answer("crashed")] * len(calls)
    probes = harness.draw("search", 5)
    harness.ask_side_by_side(probes)
    assert not any(probe.failed for probe in probes)


@pytest.mark.parametrize("thorough", [False, True])
def test_what_code_is_spared_comes_only_in_a_thorough_run(thorough):
    harness = limited(replace(BRIEF, thorough=thorough), spared=frozenset({"non_square"}))
    assert bool(harness.probe(CASE)) is thorough


def test_a_class_for_one_image_at_a_time_gets_several_in_turn():
    two = CASE | {side: np.concatenate([CASE[side]] * 2) for side in ("truth", "pred")}
    single = frozenset({"several_images"})
    assert limited(without=single).probe(two) is None
    assert len(limited(stateful=True, without=single).probe(two).call.batches) == 2
    assert len(limited(stateful=True).probe(two).call.batches) == 1


def test_a_void_label_reaches_code_only_once_it_is_known_to_drop_it():
    harness, voided = harness_of(miou), case_of([0, 255, 1, 1], [0, 1, 1, 0], 2) | {"ignore_index": 255}
    assert (harness.probe(voided), harness.with_void()) == (None, harness)
    harness.void = 255
    assert harness.probe(voided).expected(STANDARD, "miou") == 1 / 2
    assert harness.with_void().limits.fixed == {"ignore_index": 255}
    assert harness.probe(voided | {"pred": np.array([[[255, 1, 1, 0]]])}) is None


def test_a_varied_sample_has_each_trait_and_the_last_few():
    probes = harness_of(miou).draw("search", 100)
    sample = varied(probes, 1)
    assert sample[:4] == probes[-4:]
    assert set().union(*(p.traits for p in sample)) == set().union(*(p.traits for p in probes))
    assert len(sample) < len(varied(probes)) < 40
