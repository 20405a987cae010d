"""Cases beyond the ordinary: very large ones, whose values are known by construction, and invalid ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from segcert.conformance.engine.hypotheses import Hypothesis
from segcert.conformance.engine.ledger import Ledger
from segcert.conformance.engine.proofs import Proof, contrast, finding, named, shown, smallest
from segcert.conformance.engine.trial import Fit, Probe, Trial
from segcert.conformance.model.calls import Answer, Call, Reading
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding
from segcert.conformance.model.suite import Invalid, Large

_OUT_OF_REACH = {"timeout": "it ran out of time", "memory": "it ran out of memory"}


@dataclass(frozen=True)
class _Enlargement:
    base: Probe
    call: Call
    by_key: Mapping[str, Hypothesis]

    def ask(self) -> Answer:
        return self.base.trial.ask(self.call, self.base.trial.effort.seconds)

    def expected(self, key: str) -> Reading:
        hypothesis, (rows, columns) = self.by_key[key], self.call.zoom
        protocol = self.base.trial.suite.enlarged(hypothesis.protocol, rows * columns, self.call.repeat)
        return self.base.expected(replace(hypothesis, protocol=protocol), key)

    def wrong_keys(self, answer: Answer) -> list[str]:
        atol = self.base.trial.atol
        return [key for key in self.by_key if gap(self.expected(key), answer.values.get(key)) > atol]

    def sound_when_small(self) -> "_Enlargement":
        """Without the keys that go wrong at twice the size: that is a flaw already found."""
        rows, columns = self.call.zoom
        small = replace(self, call=replace(self.base.call, zoom=(min(rows, 2), min(columns, 2))))
        spoiled = small.wrong_keys(small.ask())
        return replace(self, by_key={key: each for key, each in self.by_key.items() if key not in spoiled})

    def proof(self, answer: Answer, key: str) -> Proof:
        rows, columns = self.call.zoom
        grown = f", each pixel grown to {rows} × {columns}" if rows * columns > 1 else ""
        grown += f", fed {self.call.repeat} times" if self.call.repeat > 1 else ""
        got, wanted = contrast(shown(answer, key), self.expected(key))
        story = (
            f"{self.base.trial.suite.describe(self.base.case)}{grown}: {named(key)} is {got}, not {wanted}"
        )
        steady = shown(self.ask(), key) == shown(answer, key)
        spread = replace(self, call=replace(self.call, threads=4))
        if not steady:
            story += ", and it changes from run to run"
        elif self.call.threads and key not in self.wrong_keys(spread.ask()):
            story += ", on one thread; on 4 threads it is right"
        return Proof(
            key,
            [self.base.case],
            [self.call],
            [self.expected(key)],
            [shown(answer, key)],
            story,
            steady=steady,
        )


def check_scale(trial: Trial, by_key: Mapping[str, Hypothesis], ledger: Ledger) -> None:
    """A key that fails on one large case fails on larger ones for the same reason."""
    blamed: dict[str, Finding] = {}
    stopped, flawed = "", ledger.flawed
    for large in trial.suite.large:
        record = partial(ledger.check, large.name, "scale", large.title)
        grown = _enlargement(trial, large, by_key)
        if not grown:
            record(0)
        elif stopped or (large.thorough and not trial.effort.thorough):
            record(0, not_run=stopped or "it takes --thorough")
        elif not (grown := grown.sound_when_small() if flawed else grown).by_key:
            record(0, not_run="its value is already wrong on the small case")
        elif (answer := grown.ask()).status in (*_OUT_OF_REACH, "adapter"):
            stopped = f"{_OUT_OF_REACH.get(answer.status, answer.error)} on {large.name}"
            record(0, not_run=stopped)
        else:
            wrong = grown.wrong_keys(answer)
            if new := [key for key in wrong if key not in blamed]:
                proof = grown.proof(answer, new[0])
                found = finding(trial, large.name, "defect", large.title, large.cause, (proof, proof.size))
                blamed |= dict.fromkeys(new, found)
            record(1, [blamed[key] for key in wrong])


def _enlargement(trial: Trial, large: Large, by_key: Mapping[str, Hypothesis]) -> _Enlargement | None:
    """The large case, if the candidate can take it and its value is known for some key."""
    base = trial.probe(large.case(trial.limits))
    if not base or (large.repeat > 1 and not trial.candidate.stateful):
        return None
    known = {
        key: hypothesis
        for key, hypothesis in by_key.items()
        if (large.keys is None or key in large.keys)
        and trial.suite.enlarged(hypothesis.protocol, 4, 1) is not None
        and base.fit(hypothesis, key) is not Fit.LENIENT
    }
    # Counters that saturate do so soonest on one thread.
    threads = 1 if trial.candidate.isolated else None
    call = replace(base.call, zoom=large.zoom, repeat=large.repeat, threads=threads)
    excused = base.answer.status == "raised" and base.traits & trial.refusable
    return _Enlargement(base, call, known) if known and not excused else None


def check_invalid(trial: Trial, probes: Sequence[Probe], ledger: Ledger) -> None:
    for invalid in trial.suite.invalid:
        spoilable = sorted((p for p in probes if invalid.spoil(p.case)), key=lambda probe: probe.size)[:2]
        proven = smallest(trial, spoilable, partial(_accepted, invalid), 0)
        found = proven and finding(trial, invalid.name, "note", invalid.title, invalid.cause, proven)
        ledger.check(invalid.name, "inputs", invalid.title, len(spoilable), [found])


def _accepted(invalid: Invalid, probe: Probe) -> Proof | None:
    trial, spoiled = probe.trial, invalid.spoil(probe.case)
    if not spoiled:
        return None
    call, key = trial.call(spoiled), trial.keys[0]
    answer = trial.ask(call, 5)
    if answer.status != "value" or answer.values.get(key) is None:
        return None
    got = contrast(shown(answer, key), "an error")[0]
    story = f"{trial.suite.describe(spoiled)}: {named(key)} is {got}, without an error"
    return Proof(key, [spoiled], [call], ["an error"], [shown(answer, key)], story)
