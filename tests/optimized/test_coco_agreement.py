"""The instance and panoptic accumulators against the fixtures and the reference."""

import numpy as np
import pytest

from segcert.reference import instance, panoptic
from segcert.reference.presets import PRESETS
from tests.fixtures.agreement import differences, entries, expectations
from tests.optimized import coco_cases as cases

FAMILIES = {
    "instance": (instance.evaluate, cases.fast_instance, cases.instance_case, cases.instance_protocol),
    "panoptic": (panoptic.evaluate, cases.fast_panoptic, cases.panoptic_case, cases.panoptic_protocol),
}
pytestmark = pytest.mark.parametrize("family", FAMILIES)


def test_every_fixture_holds(family):
    _, fast, _, _ = FAMILIES[family]
    listed = list(expectations(family))
    assert listed
    for label, case, protocol, expected in listed:
        values = {"refused": 1} if expected.refused else entries(expected.result())
        assert not differences(values, cases.outcome(fast, case, protocol)), label


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 1500), marks=pytest.mark.slow)])
def test_it_agrees_with_the_reference_under_random_protocols(family, seeds):
    plain, fast, case, protocol = FAMILIES[family]
    for seed in seeds:
        rng = np.random.default_rng(seed)
        assert not cases.disagreements(plain, fast, case(rng), protocol(rng)), seed


def test_the_other_preset_is_named_exactly_when_the_reference_gives_other_figures(family):
    plain, fast, generate, _ = FAMILIES[family]
    small = {"area_limits": "16,64"} if family == "instance" else {}
    presets, seen = [each.updated(small) for name, each in PRESETS[family].items() if name != "lvis"], set()
    for seed in range(60):
        case = generate(np.random.default_rng(seed))
        differ = bool(differences(*(plain(**case, protocol=each).metrics for each in presets)))
        named = ["--protocol" in " ".join(fast(**case, protocol=each).warnings) for each in presets]
        assert named == [differ, differ], seed
        seen.add(differ)
    assert seen == {True, False}
