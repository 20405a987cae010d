"""What a baseline holds, tried on candidates that need no wiring."""

import msgspec
import numpy as np
import pytest

from segcert.conformance.gate.replay import Replay, updated
from segcert.conformance.model.calls import Answer
from tests.conformance.fakes import SEMANTIC, Fake, counts, examined, miou

pytestmark = pytest.mark.usefixtures("no_large_cases")


def without_misses(truth, pred, num_classes):
    shared, union = counts(truth, pred, num_classes)
    return (shared[shared > 0] / union[shared > 0]).mean() if shared.any() else np.nan


def failing(report, baseline, function):
    judged = Replay(report, baseline, SEMANTIC, Fake(function)).judged()
    changes = [each for each in judged.gate.changes if each.fails]
    assert (judged.verdict == "fail") == bool(changes)
    return [(each.kind, each.message) for each in changes]


def test_an_accepted_finding_that_has_spread_fails():
    report = examined(without_misses)
    baseline = updated(report, None)[1]
    assert failing(report, baseline, without_misses) == []
    (entry,) = baseline.findings
    for narrower in ({"checks": entry.checks[1:]}, {"affects": []}):
        earlier = msgspec.structs.replace(baseline, findings=[msgspec.structs.replace(entry, **narrower)])
        ((kind, message),) = failing(report, earlier, without_misses)
        assert (kind, "now also spoils" in message) == ("value", True)
        # Other cases may show one cause through other checks.
        assert failing(report, msgspec.structs.replace(earlier, seed=1), without_misses) == []


def test_a_void_label_that_is_no_longer_dropped_fails():
    baseline = updated(examined(lambda t, p, n: miou(t[t != 255], p[t != 255], n)), None)[1]
    assert ("convention", "void_labels was [255] and is none: no void label is dropped") in failing(
        examined(miou), baseline, miou
    )


def test_new_rounding_fails_unless_the_baseline_knows_no_habits():
    def rounded(*given):
        return round(miou(*given), 4)

    report, baseline = examined(rounded), updated(examined(miou), None)[1]
    assert [kind for kind, _ in failing(report, baseline, rounded)] == ["convention"]
    assert failing(report, msgspec.structs.replace(baseline, habits={}), rounded) == []


def test_code_that_changes_its_input_is_accepted_until_it_stops():
    def overwriting(*given):
        return Answer(
            "value", {"miou": None if np.isnan(value := miou(*given)) else value}, changed_inputs=True
        )

    report = examined(overwriting)
    baseline = updated(report, None)[1]
    assert [each.holds for each in baseline.findings] == ["unchanged"]
    assert failing(report, baseline, overwriting) == []
    assert [kind for kind, _ in failing(examined(miou), baseline, miou)] == ["stale"]


def test_a_check_that_the_baseline_does_not_know_is_named_and_does_not_fail():
    report = examined(miou)
    baseline = updated(report, None)[1]
    newest, *older = baseline.checks
    earlier = msgspec.structs.replace(baseline, checks=older)
    judged = Replay(report, earlier, SEMANTIC, Fake(miou)).judged()
    assert judged.verdict == "pass"
    assert [(each.kind, each.subject) for each in judged.gate.changes] == [("new-check", newest)]
