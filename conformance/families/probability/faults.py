"""Models of the known mistakes in code that scores probabilities."""

from collections.abc import Callable

import numpy as np

from segcert.conformance.families.faults import rewriting
from segcert.conformance.families.probability.class_scores import (
    Scores,
    given,
    holding,
    probabilities,
    softmax,
)
from segcert.conformance.families.semantic.faults import CLASS_ORDER
from segcert.conformance.model.suite import Fault, Mistake
from segcert.fixtures.cases import Case


def _rescores(change: Callable[[Case], Scores]) -> Mistake:
    """Other probabilities are scored than the case holds."""
    return rewriting(lambda case: holding(case, "probs", change(case)))


def _sigmoid(case: Case) -> Scores:
    """It ranks pixels as their raw logits do."""
    return np.exp(-np.logaddexp(0, -given(case).astype(np.float64))) if "logits" in case else given(case)


def _stretched(case: Case) -> Scores:
    """Each image's scores are made to span 0 to 1."""
    images = [(image - image.min()) / (np.ptp(image) or 1) for image in probabilities(case)]
    return np.stack(images)


FAULTS = (
    Fault(
        "softmax_twice",
        "softmax is applied to probabilities",
        "The scores have been through a softmax already, or the loss takes its own. "
        "A second one flattens them and reorders pixels. Apply it once.",
        (_rescores(lambda case: softmax(probabilities(case))),),
    ),
    Fault(
        "softmax_missing",
        "each class's logit is scored without regard to the other classes",
        "Raw logits, or their sigmoid, take the place of the softmax. "
        "A pixel's logits have an arbitrary offset, so they cannot be compared between pixels.",
        (_rescores(_sigmoid),),
    ),
    Fault(
        "rescaled_scores",
        "scores are rescaled image by image",
        "Each image or batch is stretched to the range 0 to 1, which changes the ranking between them. "
        "Rank the probabilities as they are.",
        (_rescores(_stretched),),
    ),
    CLASS_ORDER,
)
