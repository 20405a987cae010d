"""A candidate that needs no wiring and no process, and a short examination of it."""

import numpy as np

from segcert.conformance.engine.examine import examine_candidate
from segcert.conformance.engine.harness import Effort, Harness
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Answer, Limits

SEMANTIC = FAMILIES["semantic"]
BRIEF = Effort(cases=24, shrinks=150)


class Fake:
    """Answers with a function of the truth, the prediction and the class count, or with its `Answer`."""

    name, wiring = "fake", "It is called directly."
    stateful = resettable = isolated = False

    def __init__(self, function, key="miou", shims=()):
        self.function, self.keys, self.shims = function, (key,), shims
        self.limits = Limits(frozenset({"num_classes"}))
        self.versions, self.scales = {}, {key: "fraction"}

    def ask(self, call, timeout):
        sides = (np.concatenate([each[side] for each in call.batches]) for side in ("truth", "pred"))
        try:
            value = self.function(*(each.astype(int) for each in sides), call.batches[0]["num_classes"])
        except (ValueError, IndexError) as error:
            return Answer("raised", error=str(error))
        if isinstance(value, Answer):
            return value
        return Answer("value", {self.keys[0]: None if np.isnan(value).all() else np.array(value).tolist()})

    def ask_many(self, calls, timeout):
        return [self.ask(call, timeout) for call in calls]

    def script(self, calls, key):
        return ""


def counts(truth, pred, num_classes):
    """The intersection and the union of each class."""
    pairs = [(truth == label, pred == label) for label in range(num_classes)]
    return np.array([[(t & p).sum(), (t | p).sum()] for t, p in pairs], float).T


def miou(truth, pred, num_classes):
    shared, union = counts(truth, pred, num_classes)
    return (shared[union > 0] / union[union > 0]).mean() if union.any() else np.nan


def without_misses(truth, pred, num_classes):
    shared, union = counts(truth, pred, num_classes)
    return (shared[shared > 0] / union[shared > 0]).mean() if shared.any() else np.nan


def harness_of(function, key="miou"):
    return Harness(SEMANTIC, Fake(function, key), atol=1e-5, seed=0, effort=BRIEF)


def seeing(spoil, **abilities):
    """The harness of a sound mIoU, whose answers go through a function of the call and the answer."""
    fake = Fake(miou)
    vars(fake).update(abilities, ask=lambda call, timeout: spoil(call, Fake.ask(fake, call, timeout)))
    return Harness(SEMANTIC, fake, atol=1e-5, seed=0, effort=BRIEF)


def case_of(truth, pred, num_classes):
    """One image of one row."""
    sides = {"truth": np.array([[truth]]), "pred": np.array([[pred]])}
    return sides | {"num_classes": num_classes, "ignore_index": None}


def examined(function, key="miou", **options):
    """The report. Use it with the fixture `no_large_cases`, since a fake ignores a call's zoom."""
    return examine_candidate(SEMANTIC, Fake(function, key), options, effort=BRIEF)
