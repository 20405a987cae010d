"""The laws of pixel AP, cross-entropy and soft Dice."""

import numpy as np

from segcert.conformance.families import label_maps, laws
from segcert.conformance.families.edge_cases import true_classes
from segcert.conformance.families.label_maps import ignored
from segcert.conformance.families.probability import METRICS, class_scores
from segcert.conformance.families.probability.cases import with_classes
from segcert.conformance.families.probability.class_scores import (
    given,
    holding,
    kind,
    probabilities,
    with_probabilities,
)
from segcert.conformance.families.probability.edge_cases import AP_KEYS, BINNING
from segcert.fixtures.cases import Case

_SQUEEZE = 2**-6


def _perfected(case: Case) -> Case | None:
    # No logit gives probability 0, so a class without true pixels would be predicted a little.
    if "logits" in case and len(true_classes(case)) < case["num_classes"]:
        return None
    labels = np.where(ignored(case), given(case).argmax(axis=1), case["truth"])
    return with_probabilities(case, class_scores.one_hot(labels, case["num_classes"]).astype(np.float64))


def _other_scores_where_ignored(case: Case) -> Case | None:
    if not ignored(case).any():
        return None
    scores = np.where(ignored(case)[:, None], np.roll(given(case), 1, axis=1), given(case))
    return holding(case, kind(case), scores)


def _with_an_ignored_column(case: Case) -> Case | None:
    if case["ignore_index"] is None or case["truth"].size > 64:
        return None
    wider = label_maps.with_arrays(case, lambda array: np.concatenate([array, array[..., :1]], axis=-1))
    wider["truth"][..., -1] = case["ignore_index"]
    # Fresh scores, because copied ones would tie.
    probs = probabilities(wider)
    probs[..., -1] = (np.roll(probs[..., -1], 1, axis=1) + 3 * probs[..., -1]) / 4
    given(wider)[..., -1] = given(with_probabilities(wider, probs))[..., -1]
    return wider


def _squeezed(case: Case) -> Case | None:
    """All probabilities drawn towards 1/C, if they stay too far apart for any rounding to reorder them."""
    squeezed = with_probabilities(case, (1 - _SQUEEZE) / case["num_classes"] + _SQUEEZE * probabilities(case))
    blurred = class_scores.tied(squeezed, relative=4e-5).any() or class_scores.has_tied_argmax(squeezed)
    return None if blurred else squeezed


def _shifted(case: Case) -> Case | None:
    if "logits" not in case:
        return None
    exact = given(case) + np.resize([-3.0, 0.0, 2.0], given(case)[:, :1].shape)
    shifted = class_scores.with_logits(case, exact)
    return shifted if np.array_equal(given(shifted), exact) else None


def _transposed(case: Case) -> Case | None:
    """Ties are left to the laws about order, whose titles say what is wrong."""
    return None if class_scores.tied(case).any() else label_maps.transposed(case)


LAWS = (
    laws.in_range(METRICS),
    laws.perfect(METRICS, _perfected),
    laws.invariance(
        "shifting",
        "adding a constant to a pixel's logits changes the result",
        "The softmax is missing, or runs over another axis than the classes.",
        _shifted,
    ),
    laws.transposing(_transposed, "Move the class axis last before any reshape."),
    laws.under_ignored(_other_scores_where_ignored),
    laws.invariance(
        "adding_ignored",
        "adding ignored pixels changes the result",
        "Ignored pixels are left out of a sum but not out of its divisor. Divide by the pixels that count.",
        _with_an_ignored_column,
    ),
    *laws.renaming(lambda case, ids: None if class_scores.has_tied_argmax(case) else with_classes(case, ids)),
    laws.invariance(
        "squeezing",
        "AP changes when the scores move closer together in the same order",
        BINNING,
        _squeezed,
        keys=AP_KEYS,
    ),
    laws.invariance(
        "pixel_order",
        "the order of the pixels changes the result",
        "Part of the image is cut off, or ties are taken in input order.",
        lambda case: label_maps.with_arrays(case, lambda array: array[..., ::-1, ::-1]),
        group="determinism",
    ),
)
