import json
import math
from itertools import permutations

import nibabel
import numpy as np
import pytest

from segcert.reference.contour import evaluate
from segcert.reference.errors import InputError
from segcert.reference.presets import PRESETS
from segcert.reference.protocols import ContourProtocol
from tests.fixtures.agreement import differences, entries, expectations

DOT, NOTHING = [[0, 1], [0, 0]], [[0, 0], [0, 0]]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_a_mask_of_any_type_gives_the_same_distance(dtype):
    truth, pred = np.zeros((2, 1, 4, 301), dtype)
    truth[0, 0, 0] = pred[0, 3, 300] = 1
    assert evaluate(truth, pred).metrics["hausdorff"] == math.sqrt(300**2 + 3**2)


def test_a_missed_object_makes_the_mean_infinite_and_is_counted():
    result = evaluate([DOT, DOT, NOTHING], [DOT, NOTHING, NOTHING])
    assert result.metrics == {"boundary_iou": 0.5, "nsd": 0.5} | dict.fromkeys(
        ("hausdorff", "hd95", "assd"), math.inf
    )
    assert result.counts == {"cases": [0, 3], "one_empty": [0, 1], "both_empty": [0, 1]}


def test_a_refused_empty_mask_is_named_with_the_way_out():
    with pytest.raises(InputError, match=r"class 1 of image 1 .* prediction.* one_empty=inf"):
        evaluate([DOT, DOT], [DOT, NOTHING], protocol=PRESETS["contour"]["medpy"])


@pytest.mark.parametrize(
    ("truth", "pred", "spacing", "message"),
    [
        ([], [], None, "at least one"),
        ([DOT, DOT], [DOT], None, "2 images"),
        ([DOT], [[[0, 1]]], None, r"shapes \(2, 2\) and \(1, 2\)"),
        ([[[]]], [[[]]], None, "at least one pixel"),
        (DOT, DOT, None, "2-D or 3-D"),
        ([DOT], [[[0, 2], [0, 0]]], None, r"pred\[0\] holds label 2"),
        ([[[0, 0.5], [0, 0]]], [DOT], None, r"truth\[0\] holds label 0.5"),
        *(([DOT], [DOT], bad, "spacing") for bad in (1.0, (1, 1, 1), (1, 0), (1, -1), (1, math.nan), "11")),
    ],
)
def test_invalid_input_is_refused_with_its_cause(truth, pred, spacing, message):
    with pytest.raises(InputError, match=message):
        evaluate(truth, pred, spacing=spacing)


@pytest.mark.parametrize("name", ContourProtocol.conventions())
def test_no_value_of_a_convention_can_be_mistaken_without_failing_a_fixture(name):
    def fails(case, protocol, expectation):
        try:
            observed = entries(evaluate(**case, protocol=protocol))
        except InputError:
            return not expectation.refused
        return expectation.refused or differences(entries(expectation.result()), observed)

    stored = sorted(expectations("contour"), key=lambda each: each[1].get("num_classes", 2))
    numbers = {
        "one_empty": [100.0],
        "tolerance": [1.0, 0.0],
        "dilation_ratio": [0.02, 0.1],
        "band": [1.0, 2.0],
    }
    values = [*ContourProtocol.conventions()[name].words, *numbers.get(name, ())]
    for meant, taken in permutations(values, 2):
        assert any(
            fails(case, protocol.updated({name: taken}), expectation)
            for _, case, protocol, expectation in stored
            if getattr(protocol, name) == meant
        ), f"{meant} can be read as {taken}"


@pytest.mark.shared
@pytest.mark.parametrize(
    "names",
    [("t2s_seg", "t2s_seg-deepseg"), ("mt1_seg", "mt0_seg"), ("t2_seg-manual", "t2_seg-deepseg_sc-3d")],
)
def test_each_preset_gives_its_librarys_hd95_on_spinal_cord_masks(shared, names):
    figures = json.loads((shared / "data/figures.json").read_bytes())["nifti {} vs {}".format(*names)]
    truth, pred = (nibabel.load(shared / f"data/nifti_sct/{name}.nii.gz") for name in names)
    masks = [truth.get_fdata() > 0.5], [pred.get_fdata() > 0.5]
    for preset, library in (("medpy", "medpy"), ("monai", "monai"), ("surface-distance", "deepmind")):
        found = evaluate(*masks, spacing=truth.header.get_zooms(), protocol=PRESETS["contour"][preset])
        assert found.metrics["hd95"] == pytest.approx(figures[f"{library}_hd95_mm"], abs=1e-6)
