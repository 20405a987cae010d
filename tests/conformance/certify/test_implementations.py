"""Each faulty implementation is caught by the check meant for it, and no honest one is accused."""

from importlib import import_module

import pytest

from segcert import certify
from segcert.conformance.families import FAMILIES
from tests.conformance.verdicts import grave, marked


def _all(kind):
    """Each takes seconds, so the default run has one of every family, and `slow` has the rest."""
    return [
        pytest.param(each, id=f"{name}.{each.__name__}", marks=pytest.mark.slow if position else ())
        for name in FAMILIES
        for position, each in enumerate(marked(import_module(f"tests.conformance.{kind}.{name}")))
    ]


@pytest.mark.parametrize("candidate", _all("faulty"))
def test_a_fault_gives_one_finding_from_its_own_check(candidate, request):
    if "scale" not in candidate.expected[0]:
        request.getfixturevalue("no_huge_cases")
    report = certify(candidate, **candidate.options)
    assert grave(report) == [candidate.expected], [each.proof for each in report.findings]
    assert report.verdict == "fail"


@pytest.mark.parametrize("candidate", _all("honest"))
def test_correct_code_passes_and_has_its_conventions_named(candidate, request):
    if not request.node.get_closest_marker("slow"):
        request.getfixturevalue("no_huge_cases")
    report = certify(candidate, **candidate.options)
    assert grave(report) == [], [each.proof for each in report.findings]
    assert {name: report.conventions[name] for name in candidate.conventions} == candidate.conventions
