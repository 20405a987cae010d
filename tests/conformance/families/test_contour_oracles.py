from random import Random

import pytest

from segcert.conformance.engine.variants import separated
from segcert.conformance.families import FAMILIES
from segcert.conformance.families.contour.suite import SUITE
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from tests.fixtures.agreement import differences, entries

# What each oracle needs of a protocol, so that few of the draws are wasted.
_WITHIN_REACH = {
    "scipy": [{}],
    "medpy": [{"surface": rim, "frame": "contour"} for rim in ("face-rim", "full-rim")],
    "surface-distance": [{"surface": "weighted", "frame": "contour"}],
}


@pytest.mark.parametrize("cases", [150, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("oracle", SUITE.oracles, ids=lambda oracle: oracle.name)
def test_the_reference_agrees_with_the_oracle(oracle, cases):
    rng, compared = Random(0), 0
    for _ in range(4 * cases):
        protocol = draw_protocol(rng, FAMILIES["contour"].protocol()).updated(
            rng.choice(_WITHIN_REACH[oracle.name])
        )
        given = separated(SUITE.generate(rng, Limits()), protocol)
        if expected := oracle.evaluate(*given):
            assert differences(entries(expected), entries(SUITE.reference(*given))) == {}, given
            compared += 1
        if compared == cases:
            break
    assert compared == cases
