"""The scores of a case, which are probabilities or logits, and what float32 can do to their order."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.families.label_maps import ignored
from segcert.fixtures.cases import Case

Scores: TypeAlias = NDArray[np.floating[Any]]
"""Of shape (N, C, ...)."""

ZERO_LOGIT = -45.0
"""Stands for probability 0.

A softmax may round equal logits differently at different pixels: torch does so where its vector loop ends.
Ties made with this value survive that, because exp(-45) vanishes beside 1, and lies within a tenth of a unit
of rounding from both a float32 and a float64.
"""
_SOFTMAX_ERROR = 1e-5
"""A generous bound on the relative error of a float32 softmax."""


def kind(case: Case) -> str:
    return "logits" if "logits" in case else "probs"


def given(case: Case) -> Scores:
    scores: Scores = case[kind(case)]
    return scores


def softmax(logits: Scores) -> Scores:
    powers = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / np.sort(powers, axis=1).sum(axis=1, keepdims=True))


def probabilities(case: Case) -> Scores:
    """In float64, whichever kind the case holds."""
    return softmax(given(case)) if "logits" in case else given(case).astype(np.float64)


def holding(case: Case, name: str, scores: Scores) -> Case:
    """The case with these scores, as "probs" or "logits", in place of its own."""
    return {key: value for key, value in case.items() if key != kind(case)} | {name: scores}


def with_probabilities(case: Case, probs: Scores, name: str | None = None) -> Case:
    """The case with float32 scores that stand for these probabilities, by default in its own kind."""
    name = name or kind(case)
    if name == "logits":
        return with_logits(case, np.log(np.maximum(probs, np.exp(ZERO_LOGIT), dtype=np.float64)))
    return holding(case, name, np.ascontiguousarray(probs, np.float32))


def with_logits(case: Case, logits: Scores, units: int = 2**16) -> Case:
    """Logits are rounded to whole units, so that float32 can add a whole number to them exactly."""
    return holding(case, "logits", np.ascontiguousarray(np.round(logits * units) / units + 0.0, np.float32))


def one_hot(labels: NDArray[np.integer], classes: int) -> NDArray[np.bool_]:
    return np.moveaxis(np.asarray(labels[..., None] == np.arange(classes)), -1, 1)


def positives(case: Case) -> NDArray[np.bool_]:
    """Where each class is true under some protocol: an ignored pixel may count as class 0."""
    true = one_hot(case["truth"], case["num_classes"])
    true[:, 0] |= ignored(case)
    return true


def by_class(array: NDArray[Any]) -> NDArray[Any]:
    """A row for each class, and a column for each pixel of the set."""
    return array.swapaxes(0, 1).reshape(array.shape[1], -1)


def tied(case: Case, *, relative: float = 0.0, absolute: float = 0.0) -> NDArray[np.bool_]:
    """The pixels that tie within a margin for some class, in a group whose order matters to its AP."""
    probs = by_class(probabilities(case))
    order = probs.argsort(axis=1)
    probs, true = (np.take_along_axis(each, order, axis=1) for each in (probs, by_class(positives(case))))
    group = (np.diff(probs, axis=1, prepend=-1.0) > relative * probs + absolute).cumsum()
    matters = (np.bincount(group) > 1) & (np.bincount(group, true.ravel()) > 0)
    return np.isin(np.arange(probs.shape[1]), order.ravel()[matters[group]])


def softmax_may_reorder(case: Case) -> bool:
    """Whether rounding in the candidate's softmax may make, break or reverse a tie."""
    if "logits" not in case:
        return False
    logits = by_class(given(case))
    is_one_hot = (logits - logits.max(axis=0) == ZERO_LOGIT).sum(axis=0) == len(logits) - 1
    return bool(np.any(tied(case, relative=_SOFTMAX_ERROR) & ~is_one_hot))


def has_tied_argmax(case: Case) -> bool:
    """Whether two classes share a pixel's highest score, or would after a float32 softmax."""
    probs = probabilities(case)
    margin = _SOFTMAX_ERROR if "logits" in case else 0
    return bool(np.any((probs >= probs.max(axis=1, keepdims=True) * (1 - margin)).sum(axis=1) > 1))
