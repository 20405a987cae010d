"""Code as people write it is wired with no adapter, and is then not accused of anything."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from segcert import InputError, certify
from segcert.conformance.candidates.connect import connect
from tests.conformance.candidates import styles
from tests.conformance.verdicts import grave

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("name", styles.STYLES)
def test_a_style_is_wired_as_its_author_meant(name):
    metrics, says, keys, options = styles.STYLES[name]
    with closing(connect(getattr(styles, name), metrics=metrics, **options)[1]) as candidate:
        assert says in candidate.wiring
        assert sorted(candidate.keys) == sorted(keys)


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.slow) for name in styles.TEN])
def test_ten_common_styles_certify(name):
    report = certify(f"{styles.__file__}:{name}", metric=styles.STYLES[name][0])
    assert grave(report) == []
    assert report.checks.run > report.checks.total / 2


@pytest.fixture(scope="module")
def torch_python():
    """The interpreter named by SEGCERT_TORCH_PYTHON, or this one."""
    python = os.environ.get("SEGCERT_TORCH_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import torch"], capture_output=True).returncode:
        pytest.skip("torch is not installed; set SEGCERT_TORCH_PYTHON to an interpreter that has it")
    return python


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric", "says"),
    [
        ("mean_iou", "miou", "integer label maps in torch"),
        ("from_logits", "miou", "predicted probabilities in torch"),
        ("sigmoid_iou", "iou", "logits with a channel axis in torch"),
        ("one_hot_dice", "dice", "one-hot planes in torch"),
        ("squeezed_iou", "iou", "no image of one row or column"),
        ("DiceLoss", "soft_dice", "1 minus"),
        ("ConfusionMatrix", "miou", "iou by class read from result[2]"),
        ("loss", "loss", "logits in torch"),
    ],
)
def test_torch_styles_certify(torch_python, name, metric, says):
    target = f"{Path(__file__).with_name('torch_styles.py')}:{name}"
    report = certify(target, metric=metric, python=torch_python)
    assert says in report.wiring
    assert grave(report) == []


@pytest.mark.slow
def test_a_layer_that_is_no_metric_is_shown_what_it_returned(torch_python):
    with pytest.raises(InputError, match=r"returned [\d.]+ for a perfect prediction"):
        certify(f"{Path(__file__).with_name('torch_styles.py')}:CountingLoss", python=torch_python)
