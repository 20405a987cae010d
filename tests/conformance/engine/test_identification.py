"""Candidates that follow randomly drawn protocols are identified, and never accused."""

from random import Random

import numpy as np
import pytest

from segcert import optimized
from segcert.conformance.families import FAMILIES
from segcert.conformance.families.objects import LESION_KEYS
from segcert.conformance.model.conventions import draw_protocol
from segcert.conformance.model.readings import readings_of
from tests.conformance.verdicts import misidentified

pytestmark = pytest.mark.usefixtures("no_huge_cases")


def _candidate(family, protocol, key, dtype):
    """The engine reasons with `reference`, so the candidate is built on `optimized`."""

    def answer(accumulator, *data, **named):
        accumulator.update(*data, **named)
        return np.array(readings_of(accumulator.compute())[key], float).astype(dtype)

    def semantic(truth, pred, num_classes, ignore_index):
        return answer(
            optimized.SemanticAccumulator(num_classes, ignore_index, protocol=protocol), truth, pred
        )

    def probability(truth, probs, num_classes, ignore_index, class_weights):
        accumulator = optimized.ProbabilityAccumulator(
            num_classes, ignore_index, class_weights, protocol=protocol
        )
        return answer(accumulator, truth, probs)

    def contour(truth, pred, spacing):
        return answer(optimized.ContourAccumulator(spacing=spacing, protocol=protocol), truth, pred)

    def instance(truth, pred):
        return answer(optimized.InstanceAccumulator(protocol=protocol), truth, pred)

    def panoptic(truth, pred, categories):
        return answer(optimized.PanopticAccumulator(categories, protocol=protocol), truth, pred)

    def objects(truth, pred):
        return answer(optimized.ObjectsAccumulator(protocol=protocol), truth, pred)

    return locals()[family]


def drawn(name, number):
    family, rng = FAMILIES[name], Random(f"{name} {number}")
    protocol = draw_protocol(rng, family.protocol())
    # Conventions only; and a contour candidate is given one mask pair, which has no background class.
    plain = {"faults": ()} if "faults" in protocol.conventions() else {}
    protocol = protocol.updated({"background": "exclude"} if name == "contour" else plain)
    by_class = [] if name in ("contour", "objects") else [f"{key}[]" for key in family.per_class]
    # Only connected components have lesion-wise figures, and only LVIS's categories have a frequency.
    undefined = ["ap_rare", "ap_common", "ap_frequent"]
    undefined += LESION_KEYS if name == "objects" and protocol.objects != "components" else []
    return protocol, rng.choice([*(key for key in family.metrics if key not in undefined), *by_class])


# More where there are more conventions.
COUNTS = {"semantic": 14, "probability": 8, "contour": 8, "instance": 3, "panoptic": 3, "objects": 3}


@pytest.mark.parametrize(
    ("family", "number"),
    [
        pytest.param(family, number, marks=() if (family, number) == ("semantic", 0) else pytest.mark.slow)
        for family, count in COUNTS.items()
        for number in range(count)
    ],
)
def test_a_random_protocol_is_identified(family, number):
    protocol, key = drawn(family, number)
    candidate = _candidate(family, protocol, key, ("float32", "float64")[number % 2])
    assert misidentified(candidate, protocol, metric=key.removesuffix("[]")) == [], (protocol, key)
