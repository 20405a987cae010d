import math

import numpy as np
import pytest

from segcert import InputError, score
from tests.optimized.readers.saving import save

TRUTH = [[0, 1, 1], [0, 0, 255]]
FOREGROUND = np.array([[0.25, 0.75, 0.5], [0.5, 0.25, 0.5]])
PROBS = np.stack([1 - FOREGROUND, FOREGROUND])
LOSS = -(3 * math.log(0.75) + 2 * math.log(0.5)) / 5


def scored(folder, scores, **options):
    save(folder / "gt/a.png", TRUTH)
    save(folder / "pred/a.npy", scores)
    return score("probability", folder / "gt", folder / "pred", **options)


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (PROBS, {}),
        (PROBS.astype(np.float16)[None], {}),
        (np.asfortranarray(PROBS, ">f4"), {}),
        (np.log(PROBS) + 3, {"logits": True}),
    ],
)
def test_the_usual_forms_give_one_loss(tmp_path, scores, options):
    found = scored(tmp_path, scores, **options)
    assert (found.metrics["loss"], found.warnings) == (pytest.approx(LOSS), [])


def test_channels_last_is_read_and_said(tmp_path):
    found = scored(tmp_path, np.moveaxis(PROBS, 0, -1))
    assert found.metrics["loss"] == pytest.approx(LOSS)
    assert "class axis last" in found.warnings[0]


@pytest.mark.parametrize("shape", [(2, 3), (1, 2, 3), (2, 3, 1)])
def test_one_channel_is_the_foreground_of_two_classes(tmp_path, shape):
    for scores, logits in ((FOREGROUND, False), (np.log(FOREGROUND / (1 - FOREGROUND)), True)):
        found = scored(tmp_path, scores.reshape(shape), logits=logits)
        assert (found.metrics["loss"], found.warnings) == (pytest.approx(LOSS), [])


def test_a_cube_is_read_with_its_classes_first():
    probs = np.array([[[1, 1], [1, 0]], [[0, 0], [0, 1]]])
    assert score("probability", [[0, 0], [0, 1]], probs).metrics["loss"] == 0


@pytest.mark.parametrize(
    ("scores", "options", "cause"),
    [
        (np.log(PROBS), {}, "add --logits"),
        ((PROBS * 255).astype(np.uint8), {}, "times 255"),
        (np.where(PROBS > 0.6, np.nan, PROBS), {}, "nan"),
        (np.where(PROBS > 0.6, np.inf, PROBS), {"logits": True}, "inf"),
        (PROBS, {"num_classes": 3}, "for 2 classes, but 3"),
        (np.array(TRUTH, np.uint8), {}, "score semantic"),
        (FOREGROUND, {"num_classes": 3}, "for 2 classes, but 3"),
        (PROBS[:, :, :2], {}, "needs C x 2 x 3"),
        (PROBS.astype(complex), {}, "no real numbers"),
    ],
)
def test_unusable_scores_are_refused_by_file(tmp_path, scores, options, cause):
    with pytest.raises(InputError, match=rf"pred/a\.npy .*{cause}"):
        scored(tmp_path, scores, **options)


def test_a_file_with_other_classes_than_the_first_is_named(tmp_path):
    save(tmp_path / "gt/b.png", TRUTH)
    save(tmp_path / "pred/b.npy", np.full((4, 2, 3), 0.25))
    with pytest.raises(InputError, match=r"pred/b\.npy has scores for 4 classes, but 2"):
        scored(tmp_path, PROBS)


@pytest.mark.parametrize(
    ("scores", "logits", "warning"), [(PROBS, True, "drop --logits"), (PROBS / 2, False, "do not sum to 1")]
)
def test_scores_that_look_like_the_other_kind_are_warned_of(tmp_path, scores, logits, warning):
    assert warning in scored(tmp_path, scores, logits=logits).warnings[0]


def test_class_weights_reach_the_loss(tmp_path):
    found = scored(tmp_path, PROBS, class_weights=np.array([0, 1]))
    assert found.metrics["loss"] == pytest.approx(-(math.log(0.75) + math.log(0.5)) / 2)
    assert found.settings["class_weights"] == [0, 1]
