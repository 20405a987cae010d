"""Invalid input never gives a defect. Code that takes it without an error or a warning gets a note."""

from collections.abc import Sequence
from functools import partial

from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.counterexamples import (
    Counterexample,
    contrast,
    finding,
    named,
    shown,
    smallest,
)
from segcert.conformance.engine.harness import Harness, Probe
from segcert.conformance.model.readings import gap
from segcert.conformance.model.suite import Invalid


def check_invalid(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> None:
    for invalid in harness.suite.invalid:
        # Where only a changed value counts, few of the smallest cases can show one.
        tried = 12 if invalid.harmless else 2
        spoilable = sorted((p for p in probes if invalid.spoil(p.case)), key=lambda probe: probe.size)[:tried]
        proven = smallest(harness, spoilable, partial(_accepted, invalid), 0)
        found = proven and finding(harness, invalid.name, "note", invalid.title, invalid.cause, proven)
        log.check(invalid.name, "inputs", invalid.title, len(spoilable), [found])


def _accepted(invalid: Invalid, probe: Probe) -> Counterexample | None:
    harness, spoiled = probe.harness, invalid.spoil(probe.case)
    if not spoiled:
        return None
    call = harness.call(spoiled)
    answer = harness.ask(call, 5)
    keys = [key for key in harness.keys if answer.values.get(key) is not None]
    if invalid.harmless:
        keys = [key for key in keys if gap(probe.observed(key), answer.values[key]) > harness.atol]
    if answer.status != "value" or answer.warned or not keys:
        return None
    key = keys[0]
    expected = probe.observed(key) if invalid.harmless else "an error"
    got, wanted = contrast(shown(answer, key), expected)
    outcome = f"not {wanted}" if invalid.harmless else "without an error"
    story = f"{harness.suite.describe(spoiled)}: {named(key)} is {got}, {outcome}"
    return Counterexample(key, [spoiled], [call], [expected], [shown(answer, key)], story)
