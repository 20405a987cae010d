"""Which protocol, numbers and known faults explain a candidate's answers."""

import numpy as np
import pytest

from segcert.conformance.engine.search import Search, explain
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import changes
from tests.conformance.fakes import SEMANTIC, counts, harness_of, miou

STANDARD = Variant(SEMANTIC.protocol())


def explained(function):
    """The changes to `standard`, the faults, and how many answers stay wrong."""
    harness = harness_of(function)
    chosen, rest = (
        [probe for probe in harness.draw(purpose, 30) if probe.answered] for purpose in ("search", "confirm")
    )
    found = explain(harness, chosen, rest, STANDARD)["miou"]
    wrong = Search(harness, [*chosen, *rest], ["miou"]).wrong(found)
    return set(changes(found.protocol.as_dict(), STANDARD.protocol.as_dict())), found.fault_names, len(wrong)


def padded(above, below):
    def function(truth, pred, num_classes):
        shared, union = counts(truth, pred, num_classes)
        return ((shared + above) / (union + below)).mean()

    return function


def test_the_textbook_needs_no_change():
    assert explained(miou) == (set(), set(), 0)


def test_three_changes_are_found_together():
    def by_image(truth, pred, num_classes):
        def image(*maps):
            shared, union = counts(*maps, max(num_classes, 2))[:, 1:]
            return np.where(union > 0, shared / np.maximum(union, 1), 1).mean()

        return np.mean([image(*maps) for maps in zip(truth, pred, strict=True)])

    found, faults, wrong = explained(by_image)
    assert (found >= {"absent_class=one", "background=exclude"}, faults, wrong) == (True, set(), 0)
    assert any(each.startswith("averaging=") for each in found)


@pytest.mark.parametrize(
    ("above", "below", "numbers"),
    [
        (1, 2, {"smoothing=1.0", "epsilon=1.0"}),
        (0.37, 0.37, {"smoothing=0.37"}),
        (0, 0.003, {"epsilon=0.003"}),
    ],
)
def test_numbers_are_solved_for(above, below, numbers):
    found, faults, wrong = explained(padded(above, below))
    assert (found >= numbers, faults, wrong) == (True, set(), 0)


def test_an_epsilon_below_the_tolerance_is_still_named():
    assert "epsilon=1e-06" in explained(padded(0, 1e-6))[0]


def test_no_implausible_smoothing_excuses_values_that_are_all_near_one():
    assert explained(padded(1e5, 1e5))[2] > 20


def test_a_known_fault_is_found_beside_a_convention():
    def without_misses(truth, pred, num_classes):
        shared, union = counts(truth, pred, num_classes)[:, 1:]
        return (shared[shared > 0] / union[shared > 0]).mean() if shared.any() else np.nan

    found, faults, wrong = explained(without_misses)
    assert (found, len(faults), wrong) == ({"background=exclude"}, 1, 0)


def test_wrong_answers_on_some_cases_do_not_lead_to_other_conventions():
    def halved_when_tall(truth, pred, num_classes):
        return miou(truth, pred, num_classes) / (2 if truth.shape[1] > truth.shape[2] else 1)

    found, faults, wrong = explained(halved_when_tall)
    assert (found, faults, wrong > 0) == (set(), set(), True)
