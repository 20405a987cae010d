"""With no metric named, all that a target gives is judged, in one report and one baseline."""

import json

import pytest

from segcert import InputError, certify
from tests.conformance.fakes import BRIEF

SOURCE = """
import numpy as np
from scipy.ndimage import distance_transform_edt as edt

def figures(pred, gt):
    p, t = pred > 0, gt > 0
    if not (p.any() and t.any()):
        return {"dice": 0.0 if p.any() or t.any() else np.nan, "hausdorff": EMPTY}
    farthest = max(edt(~p)[t].max(), edt(~t)[p].max())
    return {"dice": 2 * (p & t).sum() / (p.sum() + t.sum()), "hausdorff": farthest}
"""


@pytest.mark.slow
def test_a_fault_in_the_second_family_fails_the_run_and_is_held_by_the_baseline(
    write, monkeypatch, no_large_cases
):
    monkeypatch.setattr("segcert.conformance.api.certify.Effort", lambda: BRIEF)
    source = write("both.py", SOURCE.replace("EMPTY", "0.0"))
    report = certify("both.py:figures", out="out")
    (other,) = report.others
    assert (report.verdict, report.metrics) == ("fail", ["hausdorff"])
    assert (other.verdict, other.metrics) == ("pass", ["mean_dice"])
    assert json.loads((source.parent / "out/semantic/report.json").read_text())["digest"] == other.digest

    assert certify("both.py:figures", baseline="base.json", update_baseline=True).verdict == "pass"
    assert certify("both.py:figures", baseline="base.json").verdict == "pass"
    write(
        "both.py", SOURCE.replace("EMPTY", "0.0").replace("hausdorff", "_").replace("max(edt", "0 * max(edt")
    )
    with pytest.raises(InputError, match="The baseline holds hausdorff, which this run does not find"):
        certify("both.py:figures", baseline="base.json")
