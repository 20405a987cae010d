"""Each cause becomes one finding, under the check that tells most, with the conventions beside it."""

import numpy as np
import pytest

from segcert import InputError
from segcert.conformance.engine.examine import check_names
from segcert.conformance.model.calls import Answer
from tests.conformance.engine.test_search import padded
from tests.conformance.fakes import SEMANTIC, counts, examined, miou, without_misses
from tests.conformance.verdicts import grave

pytestmark = pytest.mark.usefixtures("no_large_cases")


def with_outcome(report, outcome):
    return {each.id.removeprefix("semantic.") for each in report.results if each.outcome == outcome}


def absent_as_zero(truth, pred, num_classes):
    shared, union = counts(truth, pred, num_classes)
    return (shared / np.maximum(union, 1)).mean()


def test_sound_code_gets_every_check_and_its_conventions_in_a_sentence():
    report = examined(miou)
    assert {each.id for each in report.results} == set(check_names(SEMANTIC))
    assert with_outcome(report, "passed") >= {"smoke", "transposing", "image_order", "cases.non_square"}
    assert with_outcome(report, "passed") >= {"convention.absent_class", "void_labels", "repeat"}
    assert with_outcome(report, "unsupported") >= {"convention.ignored_pixels", "cases.ignored_pixels"}
    assert (report.nearest_preset, report.seed, report.options["thorough"]) == ("standard", 0, False)
    assert [each.largest < 1e-12 for each in report.deviations] == [True]
    assert report.methods.startswith("In computing miou, ")
    assert (report.methods.count("; and "), "epsilon" in report.methods) == (1, False)
    assert not any(each.by_metric for each in report.identification if each.status == "identified")


def test_a_departure_says_how_to_claim_it_and_only_held_conventions_can_depart():
    report = examined(absent_as_zero, protocol="standard")
    (found,) = (each for each in report.findings if each.kind != "note")
    assert (with_outcome(report, "failed"), "under standard" in found.title) == (
        {"convention.absent_class"},
        True,
    )
    assert found.cause.endswith("--set absent_class=zero")
    assert "where absent_class=skip gives" in found.proof
    report = examined(absent_as_zero, set={"background": "include"})
    assert grave(report) == []
    assert {each.title for each in report.results} >= {
        "a departure in background",
        "which epsilon it follows",
    }


def test_an_unusual_number_is_identified_and_a_tiny_one_is_no_departure():
    assert examined(padded(0.37, 0.37)).conventions["smoothing"] == 0.37
    assert grave(examined(padded(0, 1e-7), set={"epsilon": 0})) == []


@pytest.mark.parametrize(("blur", "largest"), [(np.float16, 0.0002), (lambda value: 0.998 * value, 0.002)])
def test_values_that_are_only_just_off_name_the_tolerance_that_would_pass(blur, largest):
    def blurred(*given):
        return float(blur(miou(*given)))

    (found,) = (each for each in examined(blurred).findings if each.kind != "note")
    assert (found.kind, found.affects) == ("unexplained", ["miou"])
    assert f"more than {largest}," in found.cause
    atol = float(found.cause.rpartition("--atol ")[2].removesuffix("."))
    assert largest < atol <= 2 * largest
    assert examined(blurred, atol=atol).verdict == "pass"


def test_a_known_fault_fails_the_laws_that_it_breaks_and_no_other_fault():
    report = examined(without_misses)
    (found,) = (each for each in report.findings if each.kind != "note")
    faults = [each for each in report.results if each.group == "faults"]
    assert [each.id for each in faults if each.outcome == "failed"] == [found.id]
    assert {each.outcome for each in faults} == {"passed", "failed", "unsupported"}
    assert (found.kind, found.affects, "where it should be" in found.proof) == ("defect", ["miou"], True)
    assert not with_outcome(report, "failed") & {"agreement", "crash", "transposing"}


def test_a_wrong_value_and_an_error_are_two_findings_under_their_own_checks():
    def twice_wrong(truth, pred, num_classes):
        if len(truth) > 1:
            raise ValueError("one at a time")
        return miou(truth, pred, num_classes) / (2 if num_classes > 16 else 1)

    report = examined(twice_wrong)
    checks = {each.id.removeprefix("semantic."): each.findings for each in report.results}
    (crash,), (wrong,) = checks["crash"], checks["agreement"]
    found = {each.id: each for each in report.findings if each.kind != "note"}
    assert crash == "semantic.crash"
    assert found.keys() == {crash, wrong}
    assert crash in checks["cases.several_images"]
    assert (found[crash].size, found[crash].observed) == (None, ["one at a time"])


@pytest.mark.parametrize(
    ("status", "title"),
    [("timeout", "it hangs"), ("crashed", "its process dies"), ("unreadable", "no metric")],
)
def test_each_way_to_give_no_value_is_named(status, title):
    report = examined(lambda t, p, n: Answer(status) if len(t) > 1 else miou(t, p, n))
    assert (grave(report), title in report.findings[0].title) == ([("semantic.crash", "defect")], True)


def test_raising_on_a_single_class_is_a_note_and_leaves_that_check_unsupported():
    report = examined(lambda t, p, n: Answer("raised") if n == 1 else miou(t, p, n))
    assert (report.verdict, "cases.one_class" in with_outcome(report, "unsupported")) == ("pass", True)
    assert "semantic.cases.one_class" in [each.id for each in report.findings]


@pytest.mark.parametrize(("answer", "noted"), [("value", True), ("warned", False), ("raised", False)])
def test_invalid_input_gets_a_note_only_if_it_is_taken_in_silence(answer, noted):
    def function(truth, pred, num_classes):
        if truth.max() < num_classes > pred.max() or answer == "value":
            return miou(truth, pred, num_classes)
        return Answer("value", {"miou": 0.5}, warned=True) if answer == "warned" else Answer("raised")

    report = examined(function)
    ranged = [each for each in report.results if each.group == "inputs" and "range" in each.id]
    assert (report.verdict, any(each.findings for each in ranged), bool(ranged)) == ("pass", noted, True)


def test_a_constant_is_no_pass_even_where_it_is_right():
    def only_when_perfect(truth, pred, num_classes):
        return 1.0 if np.array_equal(truth, pred) else Answer("declined")

    with pytest.raises(InputError, match="gives 1 as miou for every input"):
        examined(only_when_perfect)
