"""Each preset against what its tool gave; `tools/record_presets.py` made the record."""

import json
from pathlib import Path

import numpy as np
import pytest

import segcert
from tests.conformance.scoring.painting import painted

RECORD = json.loads((Path(__file__).parent / "recorded/presets.json").read_text())


def scored(run, preset):
    data = RECORD["data"][run["data"]]
    spacing = {"spacing": data["spacing"]} if run["family"] == "contour" else {}
    return segcert.score(run["family"], *painted(data), protocol=preset, **spacing)


@pytest.mark.parametrize("run", RECORD["runs"], ids=lambda run: "{preset}-{family}-{data}".format(**run))
def test_a_preset_gives_the_figures_of_its_tool(run):
    scores = scored(run, run["preset"])
    for key, expected in run["figures"].items():
        got = scores.per_class[key[:-2]] if key.endswith("[]") else scores.metrics[key]
        # MONAI computes in float32.
        tolerance = 1e-6 if run["preset"] == "monai" else 1e-12
        np.testing.assert_allclose(np.array(got, float), np.array(expected, float), tolerance, err_msg=key)


def test_medpy_refuses_an_empty_mask_as_its_tool_does():
    with pytest.raises(segcert.InputError, match="one_empty=raise"):
        scored({"family": "contour", "data": "volumes"}, "medpy")
