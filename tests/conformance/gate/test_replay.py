"""What a baseline holds, tried on candidates that need no wiring."""

from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest

from segcert import InputError
from segcert.conformance.gate.replay import Replay, updated
from segcert.conformance.model.calls import Answer
from tests.conformance.fakes import SEMANTIC, Fake, examined, miou, without_misses

pytestmark = pytest.mark.usefixtures("no_large_cases")
examined_once = cache(examined)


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


def changes_after(function, stored):
    """The changes that `function` shows against its own baseline, in which `stored` replaces some fields."""
    report = examined_once(function)
    baseline = updated(report, None)[1]
    judged = Replay(report, msgspec.structs.replace(baseline, **stored(baseline)), SEMANTIC, Fake(function))
    return [(each.kind, each.fails, each.message) for each in judged.judged().gate.changes]


def entry_with(**fields):
    return lambda baseline: {"findings": [msgspec.structs.replace(baseline.findings[0], **fields)]}


@pytest.mark.parametrize(
    ("stored", "kinds", "words"),
    [
        (entry_with(observed=[0.123]), ["value"], "miou was 0.123 and is "),
        (entry_with(observed=["KeyError"]), ["value"], "was KeyError"),
        (entry_with(observed=[]), [], ""),
        (entry_with(metric="fwiou"), ["coverage", "finding"], "cannot be replayed without fwiou"),
        (lambda baseline: {"findings": []}, ["finding"], "new defect"),
        (lambda baseline: {"metrics": ["miou", "iou[]"]}, ["coverage"], "iou by class is no longer"),
        (
            lambda baseline: {"checks": [*baseline.checks, "semantic.reset"]},
            ["coverage"],
            "a class with reset",
        ),
        (lambda baseline: {"checks": [*baseline.checks, "semantic.retired"]}, [], ""),
        (lambda baseline: {"checks": [*baseline.checks, "contour.smoke"]}, ["coverage"], "no such check"),
        (lambda baseline: {"conventions": {"background": "exclude"}}, ["convention"], "was exclude and is"),
        (lambda baseline: {"conventions": {"epsilon": 1e-3}}, ["convention"], "epsilon was 0.001"),
        (lambda baseline: {"conventions": {"epsilon": 1e-6}}, [], ""),
        (lambda baseline: {"by_metric": {"background": {"miou": ["exclude", "include"]}}}, [], ""),
        (lambda baseline: {"by_metric": {"background": {"miou": ["exclude"]}}}, ["convention"], "exclude"),
        (lambda baseline: {"wiring": "It is read in percent.", "habits": {}}, ["wiring"], "has changed"),
    ],
)
def test_each_difference_from_the_baseline_fails_under_its_kind(stored, kinds, words):
    changes = changes_after(without_misses, stored)
    assert [(kind, fails) for kind, fails, _ in changes] == [(kind, True) for kind in kinds]
    assert words in "".join(message for *_, message in changes)


def test_another_wiring_of_the_same_scale_is_only_named():
    assert [each[:2] for each in changes_after(miou, lambda _: {"wiring": "Other."})] == [("wiring", False)]


def test_what_a_newer_check_finds_is_named_and_does_not_fail():
    def stored(baseline):
        return {"findings": [], "checks": [id for id in baseline.checks if id != baseline.findings[0].id]}

    assert [each[:2] for each in changes_after(without_misses, stored)] == [("new-check", False)] * 2


def test_a_damaged_entry_is_named():
    with pytest.raises(InputError, match="is damaged"):
        changes_after(without_misses, entry_with(calls=[{"batches": [{}]}]))


def test_an_update_keeps_reasons_and_says_what_changed_and_which_versions_moved():
    report = examined(without_misses)
    first = updated(report, None)[1]
    stored = entry_with(reason="Ticket 7", observed=[0.123])(first) | {"versions": {"segcert": "0", "a": "1"}}
    replay = Replay(report, msgspec.structs.replace(first, **stored), SEMANTIC, Fake(without_misses))
    passed, second = updated(report, replay)
    assert [(each.reason, each.observed) for each in second.findings] == [
        ("Ticket 7", first.findings[0].observed)
    ]
    assert (passed.verdict, passed.gate.updated, [each.fails for each in passed.gate.changes]) == (
        "pass",
        True,
        [False],
    )
    assert passed.gate.moved == ["a 1 to absent", f"segcert 0 to {report.versions['segcert']}"]


def test_an_accepted_finding_stands_for_another_only_if_it_failed_that_check():
    assert changes_after(without_misses, entry_with(id="semantic.older")) == []
    changes = changes_after(without_misses, entry_with(id="semantic.older", checks=["semantic.range"]))
    assert [each[:2] for each in changes] == [("finding", True)]


def test_a_check_that_such_code_is_now_spared_is_no_lost_coverage():
    report, fake = examined_once(miou), Fake(miou)
    baseline = updated(report, None)[1]
    earlier = msgspec.structs.replace(baseline, checks=[*baseline.checks, "semantic.cases.predicted_ignore"])
    assert Replay(report, earlier, SEMANTIC, fake).judged().verdict == "fail"
    fake.limits = replace(fake.limits, spared=frozenset({"predicted_ignore"}))
    assert Replay(report, earlier, SEMANTIC, fake).judged().verdict == "pass"
