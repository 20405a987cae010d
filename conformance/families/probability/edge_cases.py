"""The properties of a probability case that can take the blame for a wrong answer, or excuse it."""

import numpy as np

from segcert.conformance.families import edge_cases
from segcert.conformance.families.probability import class_scores
from segcert.conformance.families.probability.class_scores import by_class, given, positives, probabilities
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case

AP_KEYS = ("mean_ap", "pixel_ap[]")
BINNING = (
    "Scores are binned at fixed thresholds, rounded, or cast to half precision, so that distinct ones tie. "
    "Take every distinct score as a threshold."
)

_EXP_REACH = 80
"""Just short of where exp leaves the range of float32."""


def _may_be_clipped(case: Case) -> bool:
    """Honest code clips at up to 0.001 from either end, or adds up to 1e-6, which shows below 0.03."""
    true = probabilities(case)[positives(case)]
    return bool(np.any((true < 0.03) | (true > 0.999)))


def _has_vanishing_class(case: Case) -> bool:
    """An image's pixels that count depend on the protocol, so one such score is enough."""
    probs = probabilities(case)
    return bool(np.any((probs > 0) & (probs < 1e-12)))


def _has_huge_logits(case: Case) -> bool:
    return "logits" in case and max(np.abs(given(case)).max(), np.ptp(given(case), axis=1).max()) > _EXP_REACH


def _logits_look_like_probabilities(case: Case) -> bool:
    return "logits" in case and any(image.min() >= 0 and image.max() <= 1 for image in given(case))


def _recall_can_meet_the_grid(case: Case) -> bool:
    true = positives(case)
    counts = np.append(by_class(true).sum(axis=1), true.reshape(*true.shape[:2], -1).sum(axis=2))
    return bool(np.any((counts > 0) & (counts % 5 == 0)))


SCORE_TRAITS = (
    Trait(
        "near_ties",
        "probabilities from different logits are equal to within float32 rounding",
        "A float32 softmax makes and breaks ties, and is 1 for every logit 17 above the rest. "
        "Take the softmax in float64.",
        class_scores.softmax_may_reorder,
        unsettled=True,
        keys=AP_KEYS,
    ),
    Trait(
        "huge_logits",
        "logits lie beyond the range of a float32 exponential",
        "exp overflows or underflows. Subtract the largest logit first, and take the loss from log-softmax.",
        _has_huge_logits,
        unsettled=True,
    ),
    Trait(
        "extreme_probability",
        "a true class has a probability near 0 or 1",
        "Probabilities are clipped, or an epsilon is added, before the logarithm. That caps the loss.",
        _may_be_clipped,
        unsettled=True,
        keys=("loss",),
    ),
    Trait(
        "vanishing_probability",
        "a probability is below 1e-12 without being 0",
        "Its square underflows, or an epsilon outweighs it, so a class without true pixels looks absent.",
        _has_vanishing_class,
        unsettled=True,
        keys=("soft_dice",),
    ),
    Trait(
        "tied_scores",
        "scores are tied",
        "Tied scores are ranked one by one, in whatever order the sort leaves them. "
        "Make one point of the curve for each distinct score.",
        lambda case: bool(class_scores.tied(case).any()),
        keys=AP_KEYS,
    ),
    Trait(
        "close_scores",
        "scores lie within about 0.01 of each other",
        BINNING,
        lambda case: bool(class_scores.tied(case, absolute=0.011).any()),
        keys=AP_KEYS,
    ),
    Trait(
        "saturated",
        "a probability is exactly 0 or 1",
        "A score at the end of the range falls outside the last bin or threshold, or 0 · ln 0 gives NaN.",
        lambda case: bool(np.isin(probabilities(case).round(12), (0, 1)).any()),
    ),
    Trait(
        "logits_in_unit_range",
        "all the logits of an image lie between 0 and 1",
        "The range of each batch decides whether it gets a softmax, so batches end up on different scales.",
        _logits_look_like_probabilities,
    ),
    Trait(
        "tied_argmax",
        "two classes share a pixel's highest score",
        "Code differs on which of them is predicted, and so on the rankings that keep the pixel.",
        class_scores.has_tied_argmax,
        unsettled=True,
        keys=AP_KEYS,
    ),
)

TRAITS = (
    *SCORE_TRAITS,
    *edge_cases.IGNORE_TRAITS,
    Trait(
        "zero_weight",
        "a class has weight 0",
        "An image whose pixels all have weight 0 gives 0/0, which spreads to the result.",
        lambda case: case.get("class_weights") is not None and not case["class_weights"].all(),
        unsettled=True,
        keys=("loss",),
    ),
    Trait(
        "weighted",
        "the classes have weights",
        "The weights are looked up by the predicted class, or rescaled, or left out of one sum.",
        lambda case: case.get("class_weights") is not None,
    ),
    Trait(
        "unweighted",
        "class_weights is None",
        "None is used as if it were a list of weights.",
        lambda case: "class_weights" in case and case["class_weights"] is None,
        refusable=True,
    ),
    Trait(
        "recall_on_grid",
        "recall can fall exactly on a tenth or a hundredth",
        "The recall thresholds are float32, and some lie just above the recall that should reach them. "
        "Compare whole numbers: 100 * TP >= k * positives.",
        _recall_can_meet_the_grid,
        keys=AP_KEYS,
    ),
    *edge_cases.CLASS_TRAITS,
    *edge_cases.SHAPE_TRAITS,
    Trait(
        "logits",
        "the scores are logits",
        "The softmax is missing, or runs over another axis than the classes.",
        lambda case: "logits" in case,
    ),
    Trait(
        "probs",
        "the scores are probabilities",
        "They are taken for logits, and get a second softmax.",
        lambda case: "probs" in case,
    ),
)
