"""Cases beyond the ordinary: very large ones, whose values are known by construction, and invalid ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from segcert.conformance.engine.harness import Fit, Harness, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer, Call, Reading
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding
from segcert.conformance.model.suite import Invalid, Large

_OUT_OF_REACH = {"timeout": "it ran out of time", "memory": "it ran out of memory"}


@dataclass(frozen=True)
class _Enlargement:
    base: Probe
    call: Call
    by_key: Mapping[str, Variant]

    def ask(self) -> Answer:
        return self.base.harness.ask(self.call, self.base.harness.effort.seconds)

    def expected(self, key: str) -> Reading:
        variant, (rows, columns) = self.by_key[key], self.call.zoom
        protocol = self.base.harness.suite.enlarged(variant.protocol, rows * columns, self.call.repeat)
        return self.base.expected(replace(variant, protocol=protocol), key)

    def wrong_keys(self, answer: Answer) -> list[str]:
        atol = self.base.harness.atol
        return [key for key in self.by_key if gap(self.expected(key), answer.values.get(key)) > atol]

    def sound_when_small(self) -> "_Enlargement":
        """Without the keys that go wrong at twice the size: that is a flaw already found."""
        rows, columns = self.call.zoom
        small = replace(self, call=replace(self.base.call, zoom=(min(rows, 2), min(columns, 2))))
        spoiled = small.wrong_keys(small.ask())
        return replace(self, by_key={key: each for key, each in self.by_key.items() if key not in spoiled})

    def proof(self, answer: Answer, key: str) -> Counterexample:
        rows, columns = self.call.zoom
        grown = f", each pixel grown to {rows} × {columns}" if rows * columns > 1 else ""
        grown += f", fed {self.call.repeat} times" if self.call.repeat > 1 else ""
        got, wanted = contrast(shown(answer, key), self.expected(key))
        story = (
            f"{self.base.harness.suite.describe(self.base.case)}{grown}: {named(key)} is {got}, not {wanted}"
        )
        steady = shown(self.ask(), key) == shown(answer, key)
        spread = replace(self, call=replace(self.call, threads=4))
        if not steady:
            story += ", and it changes from run to run"
        elif self.call.threads and key not in self.wrong_keys(spread.ask()):
            story += ", on one thread; on 4 threads it is right"
        return Counterexample(
            key,
            [self.base.case],
            [self.call],
            [self.expected(key)],
            [shown(answer, key)],
            story,
            steady=steady,
        )


def check_scale(harness: Harness, by_key: Mapping[str, Variant], log: CheckLog) -> None:
    """A key that fails on one large case fails on larger ones for the same reason."""
    blamed: dict[str, Finding] = {}
    stopped, flawed = "", log.flawed
    for large in harness.suite.large:
        record = partial(log.check, large.name, "scale", large.title)
        grown = _enlargement(harness, large, by_key)
        if not grown:
            record(0)
        elif stopped or (large.thorough and not harness.effort.thorough):
            record(0, not_run=stopped or "it takes --thorough")
        elif not (grown := grown.sound_when_small() if flawed else grown).by_key:
            record(0, not_run="its value is already wrong on the small case")
        elif (answer := grown.ask()).status in (*_OUT_OF_REACH, "adapter", "declined"):
            stopped = f"{_OUT_OF_REACH.get(answer.status, answer.error)} on {large.name}"
            record(0, not_run=stopped)
        else:
            wrong = grown.wrong_keys(answer)
            if new := [key for key in wrong if key not in blamed]:
                proof = grown.proof(answer, new[0])
                found = finding(harness, large.name, "defect", large.title, large.cause, (proof, proof.size))
                blamed |= dict.fromkeys(new, found)
            record(1, [blamed[key] for key in wrong])


def _enlargement(harness: Harness, large: Large, by_key: Mapping[str, Variant]) -> _Enlargement | None:
    """The large case, if the candidate can take it and its value is known for some key."""
    base = harness.probe(large.case(harness.limits))
    if not base or (large.repeat > 1 and not harness.candidate.stateful):
        return None
    known = {
        key: variant
        for key, variant in by_key.items()
        if (large.keys is None or key in large.keys)
        and harness.suite.enlarged(variant.protocol, 4, 1) is not None
        and base.fit(variant, key) is not Fit.LENIENT
    }
    # Counters that saturate do so soonest on one thread.
    threads = 1 if harness.candidate.isolated else None
    call = replace(base.call, zoom=large.zoom, repeat=large.repeat, threads=threads)
    excused = base.answer.status == "raised" and base.traits & harness.refusable
    return _Enlargement(base, call, known) if known and not excused else None


def check_invalid(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> None:
    for invalid in harness.suite.invalid:
        spoilable = sorted((p for p in probes if invalid.spoil(p.case)), key=lambda probe: probe.size)[:2]
        proven = smallest(harness, spoilable, partial(_accepted, invalid), 0)
        found = proven and finding(harness, invalid.name, "note", invalid.title, invalid.cause, proven)
        log.check(invalid.name, "inputs", invalid.title, len(spoilable), [found])


def _accepted(invalid: Invalid, probe: Probe) -> Counterexample | None:
    harness, spoiled = probe.harness, invalid.spoil(probe.case)
    if not spoiled:
        return None
    call, key = harness.call(spoiled), harness.keys[0]
    answer = harness.ask(call, 5)
    if answer.status != "value" or answer.values.get(key) is None:
        return None
    got = contrast(shown(answer, key), "an error")[0]
    story = f"{harness.suite.describe(spoiled)}: {named(key)} is {got}, without an error"
    return Counterexample(key, [spoiled], [call], ["an error"], [shown(answer, key)], story)
