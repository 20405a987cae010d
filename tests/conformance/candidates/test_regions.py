"""Code that has a challenge's regions written in is judged by those regions."""

import numpy as np
import pytest

from segcert import certify
from segcert.conformance.candidates.connect import connect
from segcert.reference.regions import regions_of
from tests.conformance.verdicts import grave

BRATS = {"WT": [1, 2, 3], "TC": [1, 3], "ET": [3]}


def dice(truth, pred):
    truth, pred = truth > 0, pred > 0
    size = truth.sum() + pred.sum()
    return 2 * (truth & pred).sum() / size if size else 1.0


def by_region(*regions):
    def compute_dice(truth, pred):
        return [dice(np.isin(truth, labels), np.isin(pred, labels)) for labels in regions]

    return compute_dice


@pytest.mark.slow
def test_the_regions_of_an_earlier_year_are_found_untold():
    report = certify(by_region([4], [1, 4], [1, 2, 4]))
    assert (grave(report), report.metrics) == ([], ["dice[]"])
    assert "region ET=[4]; region TC=[1, 4]; region WT=[1, 2, 4]" in report.wiring


@pytest.mark.parametrize("core", [[1, 3], [2, 3]], ids=["right", "wrong"])
def test_code_is_held_to_all_the_regions_that_were_given(core):
    _, candidate = connect(by_region([1, 2, 3], core, [3]), regions=regions_of(BRATS, None))
    assert (candidate.keys, candidate.limits.fixed["regions"]) == (("dice[]",), BRATS)


@pytest.mark.slow
def test_code_for_one_mask_gets_each_region_of_the_files():
    truth, pred = np.array([[0, 1, 2, 3, 3]]), np.array([[0, 1, 1, 3, 2]])
    (figure,) = certify(dice, regions=BRATS, on=(truth, pred)).on.figures
    assert figure.observed == pytest.approx(np.mean([1, 2 / 3, 2 / 3]))
