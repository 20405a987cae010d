"""Predictions that are flipped or turned get a warning whose call puts them right. Weak ones get none."""

import re

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from segcert import score


def blobs(seed, shape=(48, 48), classes=4):
    noise = np.random.default_rng(seed).random((classes, *shape))
    return np.array([ndimage.gaussian_filter(each, 4) for each in noise]).argmax(0).astype(np.uint8)


def scored(folder, truths, preds):
    for side, maps in (("truth", truths), ("pred", preds)):
        (folder / side).mkdir(exist_ok=True)
        for number, labels in enumerate(maps):
            np.save(folder / side / f"{number}.npy", labels)
    return score("semantic", folder / "truth", folder / "pred")


@pytest.mark.parametrize(
    ("shape", "spoil"),
    [
        ((40, 56), np.fliplr),
        ((40, 56), np.flipud),
        ((40, 56), lambda labels: labels[::-1, ::-1]),
        ((48, 48), np.transpose),
        ((48, 48), np.rot90),
        ((48, 48), lambda labels: np.rot90(labels, -1)),
        ((24, 32, 28), lambda labels: labels[::-1, ::-1]),
        ((24, 32, 24), np.transpose),
    ],
)
def test_the_call_in_the_warning_undoes_the_turn(tmp_path, shape, spoil):
    truths = [blobs(seed, shape) for seed in range(3)]
    preds = [np.roll(each, 1, 1) for each in truths]
    (warning,) = scored(tmp_path, truths, map(spoil, preds)).warnings
    call = re.search(r"np\.\w+\(.*\)", warning)[0]
    assert all(np.array_equal(eval(call, {"np": np, "pred": spoil(each)}), each) for each in preds)
    assert scored(tmp_path, truths, preds).warnings == []


def test_a_truth_that_only_its_exif_tag_turns_is_noticed(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(np.rot90(blobs(0), 2)).save(tmp_path / "truth.png", exif=exif)
    Image.fromarray(blobs(0)).save(tmp_path / "pred.png")
    (warning,) = score("semantic", tmp_path / "truth.png", tmp_path / "pred.png").warnings
    assert "np.flip(pred, (0, 1))" in warning


@pytest.mark.parametrize("images", [1, 2, 6])
def test_a_model_that_guesses_is_not_called_mirrored(tmp_path, images):
    for seed in range(0, 400, 20):
        truths, preds = ([blobs(seed + start + n, classes=2) for n in range(images)] for start in (0, 10))
        assert "mirrored" not in " ".join(scored(tmp_path, truths, preds).warnings)


def test_ignored_pixels_do_not_hide_a_flip(tmp_path):
    truth = blobs(0)
    truth[:24] = 255
    (warning,) = scored(tmp_path, [truth], [np.fliplr(blobs(0))]).warnings
    assert "np.flip(pred, 1) would put 100%" in warning
