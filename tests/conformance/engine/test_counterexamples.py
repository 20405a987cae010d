"""How a failure is put into words, shrunk, and made into a script."""

import math

import pytest

from segcert.conformance.engine.check_log import CheckLog, tally
from segcert.conformance.engine.counterexamples import against, contrast, named, reproducer, shown, smallest
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer
from segcert.conformance.model.report import Finding
from tests.conformance.fakes import SEMANTIC, case_of, harness_of, miou

STANDARD = Variant(SEMANTIC.protocol())


def test_of_long_lists_only_the_first_three_differences_are_shown():
    first, second = [0.5] * 7, [0.25, 0.5, 0.5000001, 0.75, 0.1, 0.2, 0.5]
    assert contrast(first, second) == ("0.5 at 0, 0.5 at 3, 0.5 at 4", "0.25 at 0, 0.75 at 3, 0.1 at 4")
    assert " at " not in "".join(contrast(first[:6], second[:6]) + contrast([*first, 1.0], second))


def test_keys_and_answers_are_shown_in_plain_words():
    assert (named("iou[]"), named("miou")) == ("iou by class", "miou")
    answers = Answer("timeout", error="after 12 s"), Answer("raised", error="KeyError"), Answer("crashed")
    assert [shown(each, "miou") for each in answers] == ["no answer in time", "KeyError", "crashed"]


@pytest.mark.parametrize(
    ("answer", "ending"),
    [(0.25, "miou is 0.25"), (Answer("raised", error="KeyError"), "it fails with KeyError")],
)
def test_a_story_gives_both_values(answer, ending):
    probe = harness_of(lambda *given: answer).probe(case_of([0, 1], [0, 1], 2))
    assert against(probe, STANDARD, "miou").story.endswith(f"{ending}, where its conventions give 1")


def test_a_proof_keeps_its_numbers_though_a_smaller_one_has_none():
    harness = harness_of(lambda t, p, n: miou(t, p, n) + t.size / 100 if t.size > 3 else math.nan)
    probes = [harness.probe(case_of(row, row, 2)) for row in ([0, 1], [0, 1] * 3, [0, 1] * 5)]
    proof, size = smallest(harness, probes, lambda probe: against(probe, STANDARD, "miou"))
    assert (proof.cases[0]["truth"].size, size) == (4, pytest.approx(0.1))
    assert smallest(harness, probes, lambda probe: against(probe, STANDARD, "miou"), 0)[0].size < 0.07


@pytest.mark.parametrize(
    ("holds", "body", "status"),
    [
        ("expected", "observed = [[0.5, None]]", 0),
        ("expected", "observed = [[0.6, None]]", 1),
        ("expected", "observed = [[0.5, 0.0]]", 1),
        ("itself", "observed = [0.1, 0.9, 0.1]", 0),
        ("itself", "observed = [0.1, 'KeyError']", 1),
        ("unchanged", "changed = [False, True]", 1),
    ],
)
def test_a_reproducer_exits_1_while_its_finding_stands(holds, body, status):
    with pytest.raises(SystemExit) as stop:
        exec(reproducer("title", body, [[0.5, None]], holds, 1e-5), {})
    assert stop.value.code == status


def test_checks_are_counted_and_gaps_get_their_reason():
    log = CheckLog("semantic")
    for name, cases in zip("abcde", (1, 1, 1, 0, 1), strict=True):
        log.check(name, "laws", "", cases, [Finding(id=name, kind="departure", title="")] * (name == "e"))
    counted = tally(log.checks)
    assert (counted.run, counted.passed, counted.failed, counted.unsupported, log.flawed) == (
        4,
        3,
        1,
        1,
        False,
    )
    log.blame_gaps("it hung")
    assert [(each.id, each.outcome) for each in log.checks if each.detail] == [("semantic.d", "not_run")]


def test_a_deviation_is_the_largest_of_its_cases():
    log = CheckLog("semantic")
    for size in (1e-9, 3e-9, 0.0):
        log.deviation("miou", "candidate", "reference", size)
    assert [(each.largest, each.cases) for each in log.deviations.values()] == [(3e-9, 3)]
