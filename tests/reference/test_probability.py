import math
from itertools import permutations

import numpy as np
import pytest

from segcert.reference.errors import InputError
from segcert.reference.probability import evaluate, from_logits
from segcert.reference.protocols import ProbabilityProtocol

TRUTH = np.array([[[0, 1, 1]]])
PROBS = np.array([[[[0.75, 0.5, 0.125]], [[0.25, 0.5, 0.875]]]])


def test_logits_give_what_their_probabilities_give():
    from_probs, shifted = evaluate(TRUTH, PROBS), evaluate(TRUTH, logits=np.log(PROBS) + 800)
    assert shifted.metrics == pytest.approx(from_probs.metrics, abs=1e-12)
    assert shifted.counts == from_probs.counts == {"positives": [1, 2], "kept": [2, 2]}


def test_the_order_of_the_other_logits_cannot_break_a_tie():
    others = np.random.default_rng(0).normal(size=5).tolist()
    assert len({from_logits([0.3, *order]).probs[0] for order in permutations(others)}) == 1


def test_probabilities_are_not_renormalised():
    assert evaluate([[[0]]], [[[[0.25]], [[0.25]]]]).metrics["loss"] == math.log(4)


def test_float64_scores_keep_differences_that_float32_would_lose():
    probs = np.array([[[[0.1, 0.1]], [[0.9, 0.9 + 1e-12]]]])
    assert evaluate([[[0, 1]]], probs).per_class["pixel_ap"][1] == 1
    assert evaluate([[[0, 1]]], probs.astype(np.float32)).per_class["pixel_ap"][1] == 0.5


def test_a_volume_scores_like_its_slices_pooled():
    truth, probs = np.concatenate([TRUTH, 1 - TRUTH]), np.concatenate([PROBS, PROBS])
    assert evaluate([truth], [probs.swapaxes(0, 1)]) == evaluate(truth, probs)


def test_a_probability_whose_square_underflows_gives_soft_dice_zero():
    squared = ProbabilityProtocol(dice_denominator="squared", background="exclude")
    assert evaluate([[[0]]], logits=[[[[0.0]], [[-500.0]]]], protocol=squared).metrics["soft_dice"] == 0


def test_the_loss_is_undefined_when_no_pixel_has_weight():
    assert evaluate(TRUTH, PROBS, class_weights=[0, 0]).metrics["loss"] is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"probs": None}, "either probs or logits"),
        ({"logits": PROBS}, "either probs or logits"),
        ({"probs": PROBS * 2}, "pass them as logits"),
        ({"probs": -PROBS}, "outside 0 to 1"),
        ({"probs": PROBS * np.nan}, r"probs\[0\] holds NaN"),
        ({"probs": None, "logits": PROBS - np.inf}, r"logits\[0\] holds NaN or infinity"),
        ({"probs": np.moveaxis(PROBS, 1, -1), "num_classes": 2}, "class axis first"),
        ({"probs": PROBS[:, 0]}, r"Give \(C, H, W\)"),
        ({"num_classes": 3}, r"call for \(3, 1, 3\)"),
        ({"truth": TRUTH * 2}, "holds label 2"),
        ({"truth": [TRUTH[0], TRUTH[0]]}, "truth has 2 images and probs has 1"),
        ({"class_weights": [1]}, "Give 2 finite numbers"),
        ({"class_weights": [1, -1]}, "class_weights cannot be"),
        ({"class_weights": [1, np.inf]}, "class_weights cannot be"),
    ],
)
def test_invalid_input_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(**{"truth": TRUTH, "probs": PROBS} | changes)
