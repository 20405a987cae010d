"""The search is exact only if a result depends on nothing but the conventions that it is said to."""

from functools import partial
from random import Random

import pytest

from segcert.conformance.engine.variants import separated
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol, usual_values
from segcert.conformance.model.dependence import ByConventions
from segcert.conformance.model.readings import readings_of
from segcert.reference.errors import InputError


def readings(model, case, protocol):
    try:
        return readings_of(model(case, protocol))
    except InputError:
        return None


def drawn(family, count):
    """Cases, each with its reference as a function of the protocol, that of `optimized`, and a protocol."""
    rng, suite = Random(family.name), family.suite
    for _ in range(count):
        case, protocol = separated(suite.generate(rng, Limits()), draw_protocol(rng, family.protocol()))
        fast = partial(readings, lambda *given: suite.accumulate(*given).compute(), case)
        yield ByConventions(partial(readings, suite.reference, case)), fast, protocol


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_convention_that_was_not_read_changes_nothing(family):
    changed = 0
    for reference, fast, protocol in drawn(family, 15):
        reads, before = reference(protocol)[1], fast(protocol)
        for name in sorted(protocol.conventions().keys() - {*reads}):
            changed += 1
            assert fast(protocol.updated({name: usual_values(protocol, name)[-1]})) == before, name
    assert changed


@pytest.mark.parametrize("family", [each for each in FAMILIES.values() if each.explaining.moves])
def test_a_convention_moves_only_the_metrics_that_it_is_said_to(family):
    for _, fast, protocol in drawn(family, 15):
        before = fast(protocol)
        for name, moved in family.explaining.moves.items():
            for value in usual_values(protocol, name):
                after = fast(protocol.updated({name: value}))
                still = [key for key in family.metrics if key not in moved] if before and after else []
                assert [after.get(key) for key in still] == [before.get(key) for key in still], (name, value)
