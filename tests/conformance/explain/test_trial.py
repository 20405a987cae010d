"""`certify --on`. The expected figures are worked out by hand from the two images."""

import numpy as np
import pytest
from PIL import Image

import segcert
from segcert.reference.errors import InputError

TRUTH = np.array([[[0, 0, 18, 18]], [[0, 0, 0, 18]]], np.uint8)
PRED = np.array([[[0, 18, 18, 18]], [[0, 0, 0, 18]]], np.uint8)
IOU_0, IOU_18 = 4 / 5, 3 / 4

pytestmark = pytest.mark.usefixtures("no_huge_cases")


@pytest.fixture
def files(tmp_path):
    for side, images in (("truth", TRUTH), ("pred", PRED)):
        (tmp_path / side).mkdir()
        for at, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / side / f"{at}.png")
    return tmp_path / "truth", tmp_path / "pred"


def wrapping_miou(gt, pred, num_classes):
    """An absent class scores 0, and the pair codes wrap in the labels' type."""
    hist = np.bincount((num_classes * gt + pred).ravel(), minlength=num_classes**2).reshape(num_classes, -1)
    return np.mean(np.diag(hist) / np.maximum(hist.sum(0) + hist.sum(1) - np.diag(hist), 1))


def dice(gt, pred):
    gt, pred = gt > 0, pred > 0
    return 2 * (gt & pred).sum() / size if (size := gt.sum() + pred.sum()) else 1.0


@pytest.mark.slow
def test_a_bug_and_a_convention_are_shown_apart(files):
    (figure,) = segcert.certify(wrapping_miou, metric="miou", on=files, num_classes=19).on.figures
    assert figure.standard == pytest.approx((IOU_0 + IOU_18) / 2)
    assert figure.expected == pytest.approx((IOU_0 + IOU_18) / 19)
    # 19 * 18 + 18 wraps to 104, which lies off the diagonal.
    assert (figure.observed, figure.agrees) == (pytest.approx(IOU_0 / 19), False)


def test_code_for_binary_masks_is_given_each_class_of_each_image(files):
    trial = segcert.certify(dice, metric="dice", on=files).on
    assert (trial.by, trial.calls, trial.figures[0].agrees) == ("mask", 2, True)
    assert np.ravel(trial.figures[0].observed)[-1] == pytest.approx((4 / 5 + 1) / 2)


def test_an_option_for_reading_needs_the_files():
    with pytest.raises(InputError, match="--ignore-index says how to read the files of --on"):
        segcert.certify(dice, metric="dice", ignore_index=0)
