from collections import Counter

import numpy as np
import pytest

from segcert.optimized.relabelling import Relabelling, better_numbering


def scenes(rng, classes, images, cells=8):
    """Label maps of a few regions each, with common and rare classes."""
    shares = 1 / np.arange(1, classes + 1)
    centres = rng.random((images, cells, 1, 1, 2)) * 24
    nearest = ((centres - np.moveaxis(np.indices((24, 24)), 0, -1)) ** 2).sum(axis=-1).argmin(axis=1)
    labels = rng.choice(classes, (images, cells), p=shares / shares.sum())
    return np.take_along_axis(labels, nearest.reshape(images, -1), axis=1).reshape(nearest.shape)


def noisy(rng, truth, wrong):
    return np.where(rng.random(truth.shape) < wrong, rng.permuted(truth.ravel()).reshape(truth.shape), truth)


def judge(truth, pred, suspects=None):
    confusion = Counter(zip(truth.ravel().tolist(), pred.ravel().tolist(), strict=True))
    sightings = Counter(label for image in truth for label in np.unique(image).tolist())
    return better_numbering(confusion, sightings, suspects)


@pytest.mark.parametrize(
    "stored",
    [
        [1, 0],
        [0, 255],
        [0, 1, 2, 4],
        [0, 2, 1, 3],
        [1, 2, 3, 4, 5],
        [0, 38, 75, 113, 14],
        [3, 0, 4, 1, 5, 2],
        [*range(14), 15, 14, 16, 17, 18],
        [*range(18), 30],
    ],
    ids=str,
)
@pytest.mark.parametrize("wrong", [0, 0.25, 0.45])
def test_the_numbering_that_was_used_is_found(stored, wrong):
    rng = np.random.default_rng(1)
    truth = scenes(rng, len(stored), 60)
    found = judge(truth, np.array(stored)[noisy(rng, truth, wrong)])
    assert found.moves == {old: new for new, old in enumerate(stored) if old != new}


def test_a_known_mistake_is_named_and_moves_labels_that_were_not_seen():
    rng = np.random.default_rng(2)
    truth = scenes(rng, 4, 3)
    suspects = {"up": {n: n + 1 for n in range(9)}, "down": {n: n - 1 for n in range(1, 9)}}
    assert judge(truth, noisy(rng, truth, 0.2) + 1, suspects) == Relabelling(suspects["down"], "down")
    assert judge(truth, np.array([0, 2, 1, 3])[truth], suspects) == Relabelling({1: 2, 2: 1}, None)


MODELS = {
    "guesses each pixel": lambda rng, truth, classes: rng.integers(classes, size=truth.shape),
    "guesses each region": lambda rng, truth, classes: scenes(rng, classes, len(truth)),
    "always says one class": lambda rng, truth, classes: np.full_like(truth, rng.integers(classes)),
    "is mostly wrong": lambda rng, truth, classes: noisy(rng, truth, 0.9),
    "is displaced": lambda rng, truth, classes: np.roll(truth, 7, axis=1),
    "merges a common class into a rare one": lambda rng, truth, classes: np.where(truth, truth, truth.max()),
    "knows only the common classes": lambda rng, truth, classes: np.where(truth < 2, truth, 0),
    "often takes a class for the next": lambda rng, truth, classes: (
        (truth + (rng.random(truth.shape) < 0.6)) % classes
    ),
}


@pytest.mark.parametrize("model", MODELS)
def test_a_weak_model_is_not_taken_for_a_numbering(model):
    rng = np.random.default_rng(3)
    for classes in (2, 3, 5, 19, 150):
        for images in (3, 10, 40):
            truth = scenes(rng, classes, images)
            shifts = {str(by): {n: n + by for n in range(classes)} for by in (1, -1)}
            assert judge(truth, MODELS[model](rng, truth, classes), shifts) is None, (classes, images)


def test_one_rare_object_under_a_wrong_class_is_the_models_mistake():
    confusion = {(label, label): 500 for label in range(9)} | {(20, 21): 400, (22, 0): 30}
    assert better_numbering(confusion, dict.fromkeys(range(23), 1)) is None
    assert better_numbering(confusion, dict.fromkeys(range(23), 3)).moves == {21: 20}


def test_a_few_pixels_prove_nothing():
    assert better_numbering({(0, 1): 4, (1, 0): 4}, {0: 1, 1: 1}) is None
    assert better_numbering({(0, 1): 4, (1, 0): 4}, {0: 1, 1: 1}, least=3).moves == {0: 1, 1: 0}
