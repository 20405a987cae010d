"""Each way to ask again finds the mistake that it is for, and no other."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.determinism import check_repeats, check_variations, warming_up
from segcert.conformance.model.calls import Answer
from tests.conformance.fakes import harness_of, miou, seeing


def varied_log(spoil, **abilities):
    """`spoil` takes a call and its right answer."""
    harness, log = seeing(spoil, **abilities), CheckLog("semantic")
    harness.refusable.clear()
    check_variations(harness, [probe for probe in harness.draw("search", 24) if probe.answered], log)
    return log


def halved_if(test):
    def spoil(call, answer):
        value = answer.values["miou"]
        return Answer("value", {"miou": value and value / 2}) if test(call) else answer

    return spoil


def outcomes(log, outcome):
    return {each.id.removeprefix("semantic.") for each in log.checks if each.outcome == outcome}


ABLE = {"stateful": True, "resettable": True, "isolated": True}


@pytest.mark.parametrize(
    ("test", "check", "phrase"),
    [
        (lambda call: len(call.batches) > 1, "batch_split", "with one image a batch"),
        (
            lambda call: len(call.batches) > 1 and len(call.batches[0]["truth"]) > 1,
            "batch_split",
            "the last image in a batch of its own",
        ),
        (lambda call: call.earlier, "reset", "reset was called"),
        (lambda call: call.batches[0]["truth"].dtype == np.uint8, "dtype", "uint8"),
        (lambda call: call.layout == "strided", "layout", "strided views"),
        (lambda call: call.laid_out == "pred", "layout", "only the prediction"),
        (lambda call: call.scores and call.scores[1] < 1, "soft_scores", "leads by"),
        (lambda call: call.fresh, "fresh_process", "new process"),
        (lambda call: call.threads == 4, "threads", "on 4 threads"),
        (lambda call: call.threads == 1, "threads", "on one thread"),
    ],
)
def test_a_mistake_fails_its_own_check(test, check, phrase):
    log = varied_log(halved_if(test), **ABLE)
    (found,) = log.findings.values()
    assert (outcomes(log, "failed"), found.kind, found.holds) == ({check}, "defect", "itself")
    assert phrase in found.proof
    assert found.expected == [found.observed[0]] * 2
    assert found.observed[1] == found.observed[0] / 2


def test_sound_code_passes_what_it_can_be_asked():
    assert outcomes(varied_log(lambda call, answer: answer, **ABLE), "unsupported") == set()
    assert outcomes(varied_log(lambda call, answer: answer), "unsupported") == {
        *("batch_split", "reset", "fresh_process", "threads")
    }


def test_a_new_process_and_another_thread_count_are_one_finding():
    log = varied_log(halved_if(lambda call: call.fresh or call.threads), **ABLE)
    assert (outcomes(log, "failed"), list(log.findings)) == (
        {"fresh_process", "threads"},
        ["semantic.fresh_process"],
    )


def test_a_soft_metric_is_not_blamed_for_reading_the_scores():
    log = varied_log(halved_if(lambda call: call.scores))
    assert (log.findings, "soft_scores" in outcomes(log, "unsupported")) == ({}, True)


def test_close_scores_are_probabilities_that_sum_to_one():
    seen = []
    varied_log(lambda call, answer: seen.append(call) or answer)
    close = [call for call in seen if call.scores and call.scores[1] < 1]
    assert close
    for call in close:
        others, chosen = call.scores
        assert chosen - others == pytest.approx(0.01, abs=2e-6)
        assert chosen + others * (call.batches[0]["num_classes"] - 1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("test", "status", "failed"),
    [
        (lambda call: call.layout != "c", "raised", set()),
        (lambda call: call.batches[0]["truth"].dtype == np.uint8, "raised", set()),
        (lambda call: call.scores and call.scores[1] < 1, "raised", set()),
        (lambda call: call.earlier, "raised", {"reset"}),
        (lambda call: call.earlier, "timeout", set()),
        (lambda call: call.earlier, "declined", set()),
    ],
)
def test_refusing_a_type_or_layout_is_no_defect(test, status, failed):
    log = varied_log(lambda call, answer: Answer(status) if test(call) else answer, **ABLE)
    assert outcomes(log, "failed") == failed


def test_a_changed_input_is_a_defect():
    log = varied_log(lambda call, answer: replace(answer, changed_inputs=True))
    assert outcomes(log, "failed") == {"inputs_unchanged"}


@pytest.mark.parametrize(("isolated", "started"), [(True, 3), (False, 0)])
def test_other_processes_are_started_ahead(isolated, started):
    seen = []
    harness = seeing(lambda call, answer: seen.append(call) or answer, isolated=isolated)
    with warming_up(harness, harness.draw("search", 5)):
        pass
    assert sum(bool(call.fresh or call.threads) for call in seen) == started


def repeats(function):
    harness, log = harness_of(function), CheckLog("semantic")
    return check_repeats(harness, harness.ask_all(harness.draw("search", 60)), log), log


def test_steady_answers_are_asked_again_only_in_part():
    cause, log = repeats(miou)
    assert (cause, log.checks[0].outcome, log.checks[0].cases < 40) == (None, "passed", True)


def test_answers_that_drift_on_one_kind_of_case_are_blamed_on_it():
    calls = count(1)
    cause, log = repeats(lambda t, p, n: miou(t, p, n) + (len(t) > 1) * next(calls) / 1000)
    (found,) = log.findings.values()
    assert (cause.trait.name, found.steady, len(found.calls)) == ("several_images", False, 4)
    assert found.calls[0] == found.calls[-1] != found.calls[1]


def test_an_answer_that_changes_only_once_is_still_proved():
    calls = count()
    _, log = repeats(lambda *given: miou(*given) + (next(calls) >= 60) / 10)
    (found,) = log.findings.values()
    assert found.proof.endswith("later in the same process")
    assert (found.steady, len(found.calls), found.size) == (False, 2, pytest.approx(0.1))
