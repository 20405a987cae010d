"""Each faulty implementation is caught by the check meant for it, and no honest one is accused."""

from importlib import import_module

import pytest

from segcert import certify
from segcert.conformance.families import FAMILIES
from tests.conformance.verdicts import grave, marked

QUICK = {
    "faulty": {
        "semantic.masks_by_the_prediction_too",
        "probability.MeanOfBatchLosses",
        "contour.from_the_prediction_only",
    },
    "honest": {
        "semantic.textbook_histogram",
        "probability.envelope_after_a_float32_softmax",
        "contour.medpy_hd95",
    },
}


def _all(kind):
    """Each takes seconds, so the default run has a few, and `slow` has the rest."""
    named = {
        f"{name}.{each.__name__}": each
        for name in FAMILIES
        for each in marked(import_module(f"tests.conformance.{kind}.{name}"))
    }
    assert named.keys() >= QUICK[kind]
    return [
        pytest.param(each, id=name, marks=() if name in QUICK[kind] else pytest.mark.slow)
        for name, each in named.items()
    ]


@pytest.mark.parametrize("candidate", _all("faulty"))
def test_a_fault_gives_one_finding_from_its_own_check(candidate, request):
    if not any(word in candidate.expected[0] for word in ("scale", "realistic")):
        request.getfixturevalue("no_huge_cases")
    report = certify(candidate, **candidate.options)
    fails = candidate.expected[1] != "note"
    assert candidate.expected in [(each.id, each.kind) for each in report.findings], grave(report)
    assert grave(report) == [candidate.expected] * fails, [each.proof for each in report.findings]
    assert report.verdict == ("fail" if fails else "pass")


@pytest.mark.parametrize("candidate", _all("honest"))
def test_correct_code_passes_and_has_its_conventions_named(candidate, request):
    if not request.node.get_closest_marker("slow"):
        request.getfixturevalue("no_huge_cases")
    report = certify(candidate, **candidate.options)
    assert grave(report) == [], [each.proof for each in report.findings]
    assert {name: report.conventions[name] for name in candidate.conventions} == candidate.conventions
