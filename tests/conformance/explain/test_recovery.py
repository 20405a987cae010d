"""Score under a drawn protocol, print the figures, and have them explained."""

import math
from random import Random

import numpy as np
import pytest

from segcert import InputError, explain, score
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.conventions import conventions_of, usual_values
from tests.optimized.coco_cases import instance_case, panoptic_case
from tests.optimized.dense_cases import random_case


def drawn_input(family, rng):
    """The positional arguments and the keywords of `score` for an input full of edge cases."""
    if family in ("instance", "panoptic"):
        case = instance_case(rng) if family == "instance" else panoptic_case(rng)
        case["skip_unknown_categories"] = True
    else:
        case = random_case("contour" if family == "objects" else family, rng, images=3, classes=4)
    if family == "probability":
        case["pred"], case["logits"] = case.pop("probs", None) or case["logits"], "logits" in case
    return (family, case.pop("truth"), case.pop("pred")), case


def drawn_conventions(family, random):
    standard = FAMILIES[family].protocol()
    values = {name: random.choice(usual_values(standard, name)) for name in conventions_of(standard)}
    if "smoothing" in values:
        values[random.choice(["epsilon", "smoothing"])] = 0.0
    if faults := standard.conventions().get("faults"):
        values["faults"] = [fault for fault in faults.words if random.random() < 0.5]
    return values


def scored_draw(family, seed):
    """The first input and protocol from this seed that `score` accepts, with the metrics."""
    rng, random = np.random.default_rng(seed), Random(seed)
    for _ in range(100):
        (arguments, options), drawn = drawn_input(family, rng), drawn_conventions(family, random)
        try:
            metrics = score(*arguments, **options, set=drawn).metrics
        except InputError:
            continue
        valued = {key: value for key, value in metrics.items() if value is not None}
        # A wrong area field can lift a fraction above 1, where it reads as a percentage.
        if valued and all(
            value <= 1 or key in FAMILIES[family].lower_is_better for key, value in valued.items()
        ):
            return arguments, options, valued
    raise AssertionError(f"No {family} input could be scored.")


def assert_recovered(family, seed, most_figures):
    arguments, options, metrics = scored_draw(family, seed)
    keys = Random(seed).sample(sorted(metrics), min(most_figures, len(metrics)))
    found = explain(*arguments, **options, reported={key: f"{metrics[key]:.4f}" for key in keys})
    matches = [match for match in found.matches if not match.batches]
    exact = [
        match
        for match in matches
        if all(math.isclose(match.metrics[key], metrics[key], rel_tol=1e-12) for key in keys)
    ]
    assert exact
    for match in (exact[0], matches[0], matches[-1]):
        again = score(*arguments, **options, set=match.conventions).metrics
        assert match.metrics == pytest.approx({key: again[key] for key in keys}, rel=1e-12)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_drawn_protocol_is_recovered_and_matches_hold_under_score(family, seed):
    assert_recovered(family, seed, most_figures=seed + 1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 23))
@pytest.mark.parametrize("family", FAMILIES)
def test_many_drawn_protocols_are_recovered(family, seed):
    assert_recovered(family, seed, most_figures=(1, 2, 12)[seed % 3])


@pytest.mark.parametrize("family", FAMILIES)
def test_each_effect_is_what_score_gives_with_that_one_change(family):
    arguments, options, _ = scored_draw(family, 1)
    found = explain(*arguments, **options)
    assert found.effects
    for effect in found.effects:
        fault = isinstance(effect.value, bool)
        change = {"faults": [effect.convention]} if fault else {effect.convention: effect.value}
        try:
            expected = score(*arguments, **options, set=change).metrics
        except InputError:
            assert effect.convention == "predicted_ignore" or not any((effect.metrics or {}).values())
        else:
            assert effect.metrics == pytest.approx(expected, abs=1e-12), change
