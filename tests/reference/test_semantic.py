from fractions import Fraction

import numpy as np
import pytest

from segcert.reference.errors import InputError
from segcert.reference.protocols import SemanticProtocol
from segcert.reference.semantic import Counts, accuracy, dice, evaluate, iou, precision, recall

TRUTH = np.array([[[0, 0, 1], [1, 1, 0]]])
PRED = np.array([[[0, 1, 1], [1, 0, 0]]])


@pytest.mark.parametrize("metric", [iou, dice, precision, recall, accuracy])
def test_a_metric_of_no_pixels_is_undefined(metric):
    assert metric(Counts(0, 0, 0, 0)) is None


def test_only_accuracy_rewards_true_negatives():
    missed = Counts(tp=0, fp=1, fn=1, tn=98)
    assert [metric(missed) for metric in (iou, dice, precision, recall)] == [0, 0, 0, 0]
    assert accuracy(missed) == Fraction(49, 50)


@pytest.mark.parametrize("protocol", [SemanticProtocol(), SemanticProtocol(epsilon=1e-6, averaging="flat")])
def test_every_value_is_an_exact_fraction(protocol):
    result = evaluate(TRUTH, PRED, num_classes=2, protocol=protocol)
    values = [*result.metrics.values(), *(value for row in result.per_class.values() for value in row)]
    assert {type(value) for value in values} == {Fraction}


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint64, np.float16, np.float64])
def test_booleans_and_whole_floats_are_labels(dtype):
    result = evaluate(TRUTH.astype(dtype), PRED.astype(dtype), num_classes=2)
    assert result.counts == {"tp": [2, 2], "fp": [1, 1], "fn": [1, 1]}


def test_images_may_differ_in_size_and_in_axes():
    result = evaluate(
        [[[0, 1]], [[[1], [1]], [[0], [1]]]], [[[0, 1]], [[[1], [0]], [[0], [1]]]], num_classes=2
    )
    assert result.per_class["iou"] == [Fraction(2, 3), Fraction(3, 4)]


def test_no_class_left_gives_undefined_means_but_a_pixel_accuracy():
    result = evaluate([[[0]]], [[[0]]], num_classes=1, protocol=SemanticProtocol(background="exclude"))
    assert {key: value for key, value in result.metrics.items() if value is not None} == {"pixel_accuracy": 1}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pred": PRED + 1}, r"pred\[0\] holds label 2, but num_classes 2 allows 0 to 1"),
        ({"truth": TRUTH - 1}, r"truth\[0\] holds label -1"),
        ({"pred": PRED / 2}, "holds label 0.5"),
        ({"pred": PRED * np.nan}, "holds label nan"),
        ({"truth": TRUTH * 255, "ignore_index": None}, "holds label 255"),
        ({"truth": TRUTH * 0 + 255, "pred": PRED * 7}, "holds label 7"),
        ({"pred": PRED.astype(str)}, "Give real numbers"),
        ({"pred": PRED.swapaxes(1, 2)}, r"\(2, 3\), but pred\[0\] has \(3, 2\)"),
        ({"pred": [[[0, 1, 1], [1, 0]]]}, "rows of different lengths"),
        ({"pred": [PRED[0], PRED[0]]}, "truth has 1 images and pred has 2"),
        ({"truth": [], "pred": []}, "at least one"),
        ({"truth": TRUTH[0], "pred": PRED[0]}, "a sequence of 2-D or 3-D label maps"),
        ({"num_classes": 0}, "num_classes cannot be 0"),
        ({"ignore_index": "255"}, "ignore_index cannot be '255'"),
    ],
)
def test_invalid_input_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(**{"truth": TRUTH, "pred": PRED, "num_classes": 2} | changes)
