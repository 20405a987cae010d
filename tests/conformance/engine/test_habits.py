"""Rounding, void labels and shims are reported, and are no defects."""

import numpy as np
import pytest

from segcert.conformance.engine.examine import examine_candidate
from segcert.conformance.engine.habits import Void, rounding
from tests.conformance.fakes import BRIEF, SEMANTIC, Fake, examined, harness_of, miou
from tests.conformance.verdicts import grave

pytestmark = pytest.mark.usefixtures("no_large_cases")


def keeping(test):
    return lambda truth, pred, n: miou(truth[test(truth, n)], pred[test(truth, n)], n)


@pytest.mark.parametrize("decimals", [2, 3, 4, None])
def test_the_decimals_are_found(decimals):
    harness = harness_of(lambda *given: float(np.float32(round(miou(*given), decimals or 12))))
    assert rounding(harness, harness.draw("search", 40)) == decimals


def test_rounded_values_pass_and_keep_their_conventions():
    report = examined(lambda *given: round(miou(*given), 3))
    assert (grave(report), report.conventions["absent_class"]) == ([], "skip")
    assert {each.name: each.value for each in report.habits}["decimals"] == 3


def test_rounding_hides_no_error_that_is_larger():
    assert examined(lambda *given: round(0.99 * miou(*given), 3)).verdict == "fail"


@pytest.mark.parametrize(
    ("function", "dropped"),
    [
        (miou, []),
        (keeping(lambda truth, n: (truth >= 0) & (truth < n)), [255, -1, -100]),
        (keeping(lambda truth, n: truth >= 0), [-1, -100]),
        (keeping(lambda truth, n: truth != 255), [255]),
    ],
)
def test_the_void_labels_that_it_drops_are_found(function, dropped):
    harness = harness_of(function)
    void = Void(harness, harness.draw("search", 40))
    assert (void.shown, void.dropped) == (True, dropped)


def test_void_that_counts_is_a_departure_only_from_a_data_set_that_has_it():
    assert grave(examined(miou, protocol="standard")) == []
    assert ("semantic.void_labels", "departure") in grave(examined(miou, protocol="cityscapes"))
    dropping = examined(keeping(lambda truth, n: truth < n), protocol="cityscapes")
    assert ("semantic.void_labels", "departure") not in grave(dropping)


def test_a_shim_is_named_in_a_note():
    report = examine_candidate(SEMANTIC, Fake(miou, shims=["np.int"]), {}, effort=BRIEF)
    assert report.verdict == "pass"
    assert any("np.int" in each.title for each in report.findings)
