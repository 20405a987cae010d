"""From answers to a verdict: what fails, what passes, and what is no verdict at all."""

from itertools import count

import numpy as np
import pytest

from segcert import InputError, certify
from segcert.conformance.engine.causes import causes, suspect
from segcert.conformance.engine.check_log import CheckLog, report_of
from segcert.conformance.engine.counterexamples import Counterexample, contrast, shrink
from segcert.conformance.engine.laws import all_laws, binds, related
from segcert.conformance.engine.variants import Variant, separated
from segcert.conformance.model.calls import Answer
from segcert.conformance.model.report import Finding, Impact
from segcert.fixtures.cases import decode
from segcert.reference.protocols import ContourProtocol
from tests.conformance.fakes import SEMANTIC, counts, examined, harness_of, miou
from tests.conformance.verdicts import grave

pytestmark = pytest.mark.usefixtures("no_large_cases")


def report_with(*findings):
    log = CheckLog("semantic")
    log.check("agreement", "agreement", "", 1, findings)
    return report_of([log], {"seed": 0}, {}, target="", metrics=[])


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [("defect", "fail"), ("unexplained", "fail"), ("departure", "fail"), ("note", "pass")],
)
def test_only_a_note_leaves_a_pass(kind, verdict):
    report = report_with(Finding(id="a", kind=kind, title=""))
    assert (report.verdict, report.checks.failed) == (verdict, verdict == "fail")


def test_the_defect_that_moves_a_figure_most_comes_first():
    def moving(name, kind, observed):
        effect = Impact(metric="miou", observed=observed, expected=0.6, case="")
        return Finding(id=name, kind=kind, title="", effect=effect)

    findings = moving("note", "note", 0.0), moving("small", "defect", 0.61), moving("large", "defect", 0.5)
    assert [each.id for each in report_with(*findings).findings] == ["large", "small", "note"]


def test_a_check_without_a_case_is_never_passed():
    log = CheckLog("semantic")
    log.check("a", "laws", "", 0)
    log.check("b", "laws", "", 0, not_run="no time")
    log.check("c", "laws", "", 3)
    assert [each.outcome for each in log.checks] == ["unsupported", "not_run", "passed"]
    assert report_of([log], {"seed": 0}, {}, target="", metrics=[]).checks.run == 1


def test_shrinking_goes_on_to_the_simplest_failure_or_until_the_tries_are_spent():
    def shrunk(tries):
        return shrink(40, 40, lambda n: [n // 2, n - 1], lambda n: (n, n) if n >= 7 else None, tries)

    assert (shrunk(100), shrunk(1), shrunk(0)) == (7, 20, 40)


def test_a_proof_is_shrunk_and_its_cause_is_named():
    report = examined(lambda t, p, n: miou(t[:, : t.shape[2]], p[:, : t.shape[2]], n))
    (found,) = (each for each in report.findings if each.kind != "note")
    assert (found.id, found.kind) == ("semantic.transposing", "defect")
    assert found.title.endswith("is not square")
    assert decode(found.cases[0])["truth"].size == 2


def test_values_that_break_no_law_and_fit_no_convention_fail():
    report = examined(lambda *given: miou(*given) ** 2)
    assert (report.verdict, grave(report)) == ("fail", [("semantic.agreement", "unexplained")])


def test_an_iou_that_is_dice_is_called_so():
    def dice(truth, pred, num_classes):
        shared, union = counts(truth, pred, num_classes)
        return (2 * shared[union > 0] / (union + shared)[union > 0]).mean()

    (found,) = (each for each in examined(dice).findings if each.kind != "note")
    assert "dice" in f"{found.title} {found.cause}".lower()


def test_a_law_binds_only_where_the_conventions_obey_it():
    harness = harness_of(miou)
    (renaming,) = (law for law in all_laws(harness.suite) if law.name == "renaming")
    case = {"truth": np.array([[[0, 0, 1]]]), "pred": np.array([[[0, 0, 0]]])}
    probes = related(harness, renaming, harness.probe(case | {"num_classes": 2, "ignore_index": None}))
    standard = Variant(SEMANTIC.protocol())
    assert binds(renaming, "miou", probes, standard)
    assert not binds(renaming, "miou", probes, standard.with_value("background", "exclude"))


def test_a_trait_is_blamed_only_beyond_chance():
    harness = harness_of(miou)
    probes = harness.draw("search", 60)
    oblong = [probe for probe in probes if "non_square" in probe.traits]
    assert suspect(harness, oblong, probes).name == "non_square"
    # It shares every trait that it has with many cases that pass.
    ordinary = max(oblong, key=lambda probe: min(sum(t in p.traits for p in probes) for t in probe.traits))
    assert suspect(harness, [ordinary], probes) is None
    assert [each.trait for each in causes(harness, [ordinary], probes)] == [None]


def test_too_few_answers_are_no_pass():
    answered = {}

    def reluctant(truth, pred, num_classes):
        key = truth.tobytes(), pred.tobytes(), truth.shape, num_classes
        if len(answered) < 8:
            answered[key] = miou(truth, pred, num_classes)
        return answered.get(key, Answer("declined"))

    with pytest.raises(InputError, match="too few cases"):
        examined(reluctant)


def test_cases_that_an_adapter_declines_do_not_block_a_pass():
    report = examined(lambda t, p, n: Answer("declined") if len(t) > 1 else miou(t, p, n))
    assert (report.verdict, report.conventions["absent_class"]) == ("pass", "skip")


def test_a_failure_of_our_own_glue_is_no_verdict():
    with pytest.raises(InputError, match=r"glue .* says nothing"):
        examined(lambda t, p, n: Answer("adapter", error="x") if len(t) > 1 else miou(t, p, n))


def test_answers_that_change_are_one_defect_and_name_no_convention():
    calls = count(1)
    report = examined(lambda *given: miou(*given) / 2 + 0.4 / next(calls) ** 0.1)
    assert grave(report) == [("semantic.repeat", "defect")]
    assert not any(report.conventions.values())


@pytest.mark.parametrize(
    ("values", "texts"),
    [((1 / 3, 0.5), ("0.333333", "0.5")), ((0.5000001, 0.5000002), ("0.5000001", "0.5000002"))],
)
def test_two_values_get_more_digits_only_where_they_would_look_alike(values, texts):
    assert contrast(*values) == texts


def test_metrics_that_follow_different_conventions_get_a_note(no_large_cases):
    def metrics(truth, pred, num_classes):
        shared, union = counts(truth, pred, num_classes)
        dice = 2 * shared / np.maximum(shared + union, 1)
        return {"miou": miou(truth, pred, num_classes), "mean_dice": dice.mean()}

    report = certify(metrics)
    mixed = {each.id: each.proof for each in report.findings if each.id.endswith(".mixed")}
    assert report.verdict == "pass"
    assert mixed == {"semantic.convention.absent_class.mixed": "skip for miou; zero for mean_dice"}


@pytest.mark.parametrize(("observed", "size"), [(0.25, 0.5), ("ZeroDivisionError", np.inf)])
def test_a_counterexample_is_as_large_as_its_error_and_a_crash_is_largest(observed, size):
    assert Counterexample("miou", [], [], [0.75], [observed], "").size == size


def test_a_value_that_changes_when_asked_again_is_marked_unsteady(no_large_cases):
    calls = count()
    report = examined(lambda *given: miou(*given) * (1 - next(calls) % 7 / 100))
    assert {each.id: each.steady for each in report.findings}["semantic.repeat"] is False


def test_a_list_by_class_may_lack_the_ignored_class(no_large_cases):
    def iou(truth, pred, num_classes, ignore_index):
        counted = truth != ignore_index
        shared, union = counts(truth[counted], pred[counted], num_classes)
        return [
            a / b if b else None
            for c, (a, b) in enumerate(zip(shared, union, strict=True))
            if c != ignore_index
        ]

    report = certify(iou, metric="iou")
    assert report.verdict == "pass"
    assert {each.id: each.outcome for each in report.results}["semantic.cases.ignore_inside"] == "passed"


def test_a_setting_of_the_case_overrides_the_convention_of_its_name():
    case, protocol = separated({"truth": [], "tolerance": 3.5}, ContourProtocol())
    assert (case, protocol.tolerance) == ({"truth": []}, 3.5)
