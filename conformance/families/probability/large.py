"""Score maps of the sizes that people score, and beyond the range of float32 counters.

Every image has a multiple of 64 pixels. A vectorised softmax then has no remainder, in which it might round
equal logits differently.
"""

from collections.abc import Callable, Sequence

import numpy as np

from segcert.conformance.families.label_maps import ignored
from segcert.conformance.families.probability.cases import adapt
from segcert.conformance.families.probability.class_scores import one_hot, softmax_may_reorder
from segcert.conformance.families.probability.edge_cases import AP_KEYS
from segcert.conformance.families.realistic import beyond_bits, label_scenes, realistic
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case


def _one_ranking(most_classes: int) -> Callable[[Limits], Case | None]:
    """Eight pixels predicted as class 1, of which the fourth in rank is wrong."""

    def case(limits: Limits) -> Case | None:
        if limits.fixed.get("num_classes", 2) > most_classes:
            return None
        truth = np.array([[[1, 1, 1, 0], [1, 1, 1, 1]]])
        scores = np.array([[31, 30, 28, 26], [24, 22, 20, 18]]) / 32
        return adapt({"truth": truth, "probs": np.array([[1 - scores, scores]])}, limits)

    return case


def _scored(maps: Case, seed: int) -> Case:
    """The predicted class gets over half, never the same twice, and the true class much of the rest."""
    rng, classes, truth = np.random.default_rng(seed), maps["num_classes"], maps["truth"]
    right = maps["pred"] == truth
    ranks = (rng.random(truth.size) + 0.5 * right.ravel()).argsort().argsort()
    top = (0.52 + 0.36 * ranks / truth.size).reshape(truth.shape)[:, None]
    true, predicted = one_hot(np.where(ignored(maps), 0, truth), classes), one_hot(maps["pred"], classes)
    rest = rng.uniform(1, 4, true.shape) * np.where(true, 2 * classes, 1) * ~predicted
    probs = top * predicted + (1 - top) * rest / rest.sum(axis=1, keepdims=True)
    return {name: value for name, value in maps.items() if name != "pred"} | {"probs": probs}


def _scenes(
    classes: int, shape: tuple[int, int], void_reach: Sequence[float], objects: int = 0
) -> Callable[[Limits], Case | None]:
    def case(limits: Limits) -> Case | None:
        maps = label_scenes(limits, classes, shape, void_reach, objects)
        drawn = (adapt(_scored(maps, seed), limits) for seed in range(20 * (maps["num_classes"] > 1)))
        return next((each for each in drawn if each and not softmax_may_reorder(each)), None)

    return case


LARGE = (
    Large(
        "scale_sampling",
        "AP is wrong once over 100,000 pixels are ranked",
        "Only a sample of the pixels is ranked, so AP is an estimate that depends on a seed or on the order "
        "of the images. Rank them all.",
        _one_ranking(most_classes=256),
        # The width is odd so that taking every second pixel shows.
        zoom=(256, 131),
        keys=AP_KEYS,
    ),
    realistic("wide", "wide street scenes", _scenes(19, (16, 32), [0.5]), (64, 64)),
    realistic("tall", "tall images that are mostly void", _scenes(6, (32, 10), [5]), (31, 51)),
    realistic("many_classes", "photographs with many rare classes", _scenes(150, (16, 20), [0.3]), (11, 13)),
    realistic("many_images", "a long series of small images", _scenes(7, (4, 4), [0.5] * 201, 2), (4, 4)),
    beyond_bits(24, "a class", _one_ranking(most_classes=4), (1536, 1600)),
)
