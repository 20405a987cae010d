"""Candidates that follow randomly drawn protocols are identified, and never accused."""

from random import Random

import numpy as np
import pytest

from segcert import optimized
from segcert.conformance.families import FAMILIES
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

    return locals()[family]


def drawn(name, number):
    family, rng = FAMILIES[name], Random(f"{name} {number}")
    protocol = draw_protocol(rng, family.protocol())
    # Conventions only; and a contour candidate is given one mask pair, which has no background class.
    plain = {"faults": ()} if "faults" in protocol.conventions() else {}
    protocol = protocol.updated({"background": "exclude"} if name == "contour" else plain)
    by_class = [] if name == "contour" else [f"{key}[]" for key in family.per_class]
    return protocol, rng.choice([*family.metrics, *by_class])


# 500 in all, with more where there are more conventions.
COUNTS = {"semantic": 170, "probability": 130, "contour": 120, "instance": 40, "panoptic": 40}
QUICK = {("semantic", 0, "float32")}


@pytest.mark.parametrize(
    ("family", "number", "dtype"),
    [
        pytest.param(
            family, number, dtype, marks=() if (family, number, dtype) in QUICK else pytest.mark.slow
        )
        for family, count in COUNTS.items()
        for number in range(count)
        for dtype in ("float64", "float32")
    ],
)
def test_a_random_protocol_is_identified(family, number, dtype):
    protocol, key = drawn(family, number)
    candidate = _candidate(family, protocol, key, dtype)
    assert misidentified(candidate, protocol, metric=key.removesuffix("[]")) == [], (protocol, key)
