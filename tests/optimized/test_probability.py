import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_curve

from segcert.optimized import ProbabilityAccumulator
from segcert.optimized.probability.softmax import softmax
from segcert.optimized.probability.sorting import ascending
from segcert.reference.probability import evaluate
from segcert.reference.protocols import ProbabilityProtocol
from tests.optimized.dense_cases import assert_agrees, computed

SCORES = {
    "uniform": lambda rng, size: rng.random(size),
    "every exponent": lambda rng, size: 2.0 ** rng.uniform(-155, 0, size),
    "saturated": lambda rng, size: 1 - rng.random(size) ** 8 / 100,
    "few values": lambda rng, size: rng.choice([-0.0, 0.0, 0.25, 1.0], size),
}


@pytest.mark.parametrize("kind", SCORES)
def test_the_radix_sort_equals_numpys(kind):
    scores = SCORES[kind](np.random.default_rng(0), 300_000).astype(np.float32)
    assert np.array_equal(ascending(np.split(scores, [0, 5, 200_000]), scores.dtype), np.sort(scores))


@pytest.mark.parametrize("kind", SCORES)
def test_ap_of_many_pixels_follows_from_scikit_learns_curve(kind):
    rng = np.random.default_rng(0)
    scores = SCORES[kind](rng, 250_000).astype(np.float32)
    true = rng.random(scores.size) < 0.3 + scores / 2
    accumulator = ProbabilityAccumulator(2, protocol=ProbabilityProtocol(pixels="all"))
    accumulator.update(true[None], np.stack([1 - scores, scores])[:, None])
    precision, recall, _ = precision_recall_curve(true, scores)
    envelope = np.maximum.accumulate(precision[:-1])
    expected = {
        "step": average_precision_score(true, scores),
        "voc2010": np.sum(-np.diff(recall) * envelope),
        "trapezoid": -np.trapezoid(precision, recall),
        "coco101": np.mean([envelope[recall[:-1] >= step / 100].max() for step in range(101)]),
    }
    for interpolation, area in expected.items():
        result = accumulator.compute(ProbabilityProtocol(pixels="all", interpolation=interpolation))
        assert result.per_class["pixel_ap"][1] == pytest.approx(area, abs=1e-12), interpolation
    curve = result.details["curves"][1]
    assert set(zip(curve["recall"], curve["precision"], strict=True)) <= set(
        zip(recall, precision, strict=True)
    )
    assert len(curve["recall"]) <= 101
    assert curve["recall"] == sorted(curve["recall"])
    assert curve["recall"][-1] == 1


@pytest.mark.parametrize("interpolation", ["voc2007", "coco101"])
def test_a_recall_that_lies_on_the_float_grid_is_treated_as_the_reference_does(interpolation):
    protocol = ProbabilityProtocol(pixels="all", interpolation=interpolation, recall_grid="float")
    for positives in (10, 20, 50, 100):
        scores = np.linspace(0, 1, 2 * positives)
        case = {
            "num_classes": 2,
            "truth": [np.tile([0, 1], (1, positives))],
            "probs": [np.tile(scores, (2, 1, 1))],
        }
        assert_agrees("probability", case, protocol, lambda: computed("probability", case, protocol=protocol))  # noqa: B023


def test_softmax_adds_each_pixels_terms_in_ascending_order():
    rng = np.random.default_rng(0)
    for classes in (*range(1, 35), 150):
        logits = rng.normal(0, 3, (classes, 300))
        terms = np.exp(logits - logits.max(axis=0))
        softmax(logits, np.zeros(300, np.int32))
        assert np.array_equal(logits, terms / np.cumsum(np.sort(terms, axis=0), axis=0)[-1]), classes


def test_sums_over_millions_of_equal_pixels_do_not_drift():
    accumulator = ProbabilityAccumulator(1, protocol=ProbabilityProtocol(dice_denominator="squared"))
    accumulator.update(np.zeros((2000, 2000), np.uint8), np.broadcast_to(0.1, (1, 2000, 2000)))
    expected = {"mean_ap": 1, "loss": math.log(10), "soft_dice": 0.2 / 1.01}
    assert accumulator.compute().metrics == pytest.approx(expected, rel=1e-13, abs=0)


def test_logits_at_the_ends_of_the_float_range_give_a_value():
    accumulator = ProbabilityAccumulator(2)
    accumulator.update([[0, 1]], logits=[[[1.7e308, 0]], [[-1.7e308, -1e300]]])
    assert accumulator.compute().metrics["loss"] == 1e300 / 2


def test_a_zero_for_the_true_class_gives_an_infinite_loss_and_a_warning():
    accumulator = ProbabilityAccumulator(None)
    accumulator.update([[0]], [[[0]], [[1]]], image_ids="a")
    result = accumulator.compute()
    assert result.metrics["loss"] == result.images[0].value == math.inf
    assert "infinite" in result.warnings[0]
    assert result.details["curves"] == [{"recall": [1], "precision": [1]}, None]


@pytest.mark.parametrize("scale", [1, 40, 800, 1e6])
@pytest.mark.parametrize("classes", [2, 3])
def test_large_logits_keep_their_order(scale, classes):
    logits = np.zeros((classes, 1, 4))
    logits[1, 0] = np.array([1, 2, 3, 4]) * scale
    truth, protocol = [[0, 0, 1, 1]], ProbabilityProtocol(pixels="all", interpolation="step")
    accumulator = ProbabilityAccumulator(classes, protocol=protocol)
    accumulator.update(truth, logits=logits)
    assert accumulator.compute().metrics["mean_ap"] == 1
    assert evaluate([truth], logits=[logits], protocol=protocol).metrics["mean_ap"] == 1
