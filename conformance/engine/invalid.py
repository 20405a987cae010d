"""Invalid input never gives a defect. Code that takes it without an error or a warning gets a note."""

from collections.abc import Mapping, Sequence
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
from segcert.conformance.model.calls import Answer
from segcert.conformance.model.readings import gap
from segcert.conformance.model.suite import Invalid


def check_invalid(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> None:
    for invalid in harness.suite.invalid:
        # Where only a changed value counts, few of the smallest cases can show one.
        tried = 12 if invalid.harmless else 2
        spoilable = sorted((p for p in probes if invalid.spoil(p.case)), key=lambda probe: probe.size)[:tried]
        answers = {
            p: harness.ask(harness.call(case), 5) for p in spoilable if (case := invalid.spoil(p.case))
        }
        # What our adapter declines has not reached the candidate.
        asked = [probe for probe in answers if answers[probe].status not in ("declined", "adapter")]
        proven = smallest(harness, asked, partial(_accepted, invalid, answers), 0)
        found = proven and finding(harness, invalid.name, "note", invalid.title, invalid.cause, proven)
        log.check(invalid.name, "inputs", invalid.title, len(asked), [found])


def _accepted(invalid: Invalid, answers: Mapping[Probe, Answer], probe: Probe) -> Counterexample | None:
    harness, spoiled, answer = probe.harness, invalid.spoil(probe.case), answers[probe]
    keys = [key for key in harness.keys if answer.values.get(key) is not None]
    if invalid.harmless:
        keys = [key for key in keys if gap(probe.observed(key), answer.values[key]) > harness.atol]
    if not spoiled or answer.warned or not keys:
        return None
    key = keys[0]
    expected = probe.observed(key) if invalid.harmless else "an error"
    got, wanted = contrast(shown(answer, key), expected)
    outcome = f"not {wanted}" if invalid.harmless else "without an error"
    story = f"{harness.suite.describe(spoiled)}: {named(key)} is {got}, {outcome}"
    return Counterexample(key, [spoiled], [harness.call(spoiled)], [expected], [shown(answer, key)], story)
