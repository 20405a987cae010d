"""Turn a diagnosis into checks and findings: one finding for each cause, under the most telling check."""

from collections.abc import Sequence

import msgspec

from segcert.conformance.engine import laws
from segcert.conformance.engine.causes import Cause
from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.counterexamples import Counterexample, Test, against, finding, smallest
from segcert.conformance.engine.diagnosis import Diagnosis
from segcert.conformance.engine.harness import Fit, Probe
from segcert.conformance.engine.identification import ClaimedProtocol
from segcert.conformance.engine.search import Search
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding, Kind
from segcert.conformance.model.suite import Fault, Law

_UNKNOWN = (
    "No known convention or fault gives these values. Compare the formula with the metric's definition."
)
_SLIGHTLY = 0.005
_FAILURES = {
    "timeout": ("it hangs on a valid input", "A loop does not end on this input."),
    "crashed": ("its process dies on a valid input", "Native code reads or writes out of bounds, or aborts."),
    "unreadable": ("it returns no metric on a valid input", "One branch returns another type or shape."),
}
_RAISES = ("it raises on a valid input", "The code assumes something that valid input need not satisfy.")


class Agreement:
    def __init__(self, diagnosis: Diagnosis, log: CheckLog, claim: ClaimedProtocol) -> None:
        self.found, self.harness, self.log = diagnosis, diagnosis.harness, log
        self.laws = laws.all_laws(self.harness.suite)
        self.known = {fault.name: self._known(fault, claim) for fault in self.harness.suite.faults}
        self.unknown: list[tuple[Cause, Finding]] = []
        for cause in diagnosis.causes:
            # Only a defect can stand for other failures: a note would let them pass.
            found = self.known.get(cause.fault or "")
            if not found or found.kind != "defect":
                wrong = {key for p in cause.probes for key in diagnosis.keys_that_fit(p, Fit.WRONG)}
                found = msgspec.structs.replace(self._unknown(cause), affects=sorted(wrong))
            # Two causes that shrink to the same calls are one.
            found = next((each for _, each in self.unknown if each.calls == found.calls), found)
            self.unknown.append((cause, found))

    def record(self) -> None:
        self._record_values()
        for fault in self.harness.suite.faults:
            cases = int(self.known[fault.name] is not None or self._would_show(fault))
            why = "this mistake would not change these metrics"
            self.log.check(
                fault.name, "faults", fault.title, cases, [self.known[fault.name]], unsupported=why
            )
        for law in self.laws:
            self._record_law(law)

    def _record_values(self) -> None:
        found, check = self.found, self.log.check
        silent = [each for cause, each in self.unknown if any(p.answered for p in cause.probes)]
        loud = [each for cause, each in self.unknown if not all(p.answered for p in cause.probes)]
        check("agreement", "agreement", "values that no convention gives", len(found.answered), silent)
        check("crash", "agreement", "errors, hangs and crashes on valid input", len(found.probes), loud)
        check(
            "undefined",
            "agreement",
            "a number where there is no value",
            len(found.answered),
            [self._lenient()],
        )
        refused = {cause.trait.name: cause for cause in found.refused if cause.trait}
        for trait in self.harness.suite.traits:
            if trait.name in self.harness.suite.reserved:
                continue
            name, title = f"cases.{trait.name}", f"wrong values when {trait.phrase}"
            if trait.name in refused:
                note = None if trait.refusal else self._refusal(name, refused[trait.name])
                check(name, "agreement", title, 0, [note], unsupported="the candidate raises on such cases")
                continue
            cases = [p for p in found.probes if trait.name in p.traits and (p.answered or found.crashes(p))]
            blamed = [f for c, f in self.unknown if c.trait in (None, trait) and set(c.probes) & set(cases)]
            check(name, "agreement", title, len(cases), blamed)
        for probe in found.answered:
            for key, variant in found.by_key.items():
                if probe.fit(variant, key) is not Fit.LENIENT:
                    size = gap(probe.expected(variant.faultless(), key), probe.observed(key))
                    self.log.deviation(key, "candidate", "reference", size)

    def _record_law(self, law: Law) -> None:
        cases, blamed = 0, []
        for subject in self.found.subjects:
            probes = laws.related(self.harness, law, subject)
            bound = False
            for key in laws.bound_keys(law, self.harness.keys):
                variant = self.found.by_key[key]
                bound |= laws.binds(law, key, probes, variant.faultless())
                if laws.breach(law, key, probes, variant.faultless()):
                    blamed += self._behind(probes, key, variant)
            cases += bound
        why = "this rule does not apply to these metrics under the code's conventions"
        self.log.check(law.name, law.group, law.title, cases, blamed, unsupported=why)

    def _behind(self, probes: Sequence[Probe], key: str, variant: Variant) -> list[Finding | None]:
        """The findings that explain why these probes break a law."""
        wrong = [probe for probe in probes if probe.fit(variant, key) is Fit.WRONG]
        if wrong:
            return [each for cause, each in self.unknown if any(map(cause.covers, wrong))]
        shows = (
            n
            for n in sorted(variant.fault_names)
            if any(key in self.found.keys_with_fault(p, n) for p in probes)
        )
        return [self.known[name] for name in shows]

    def _would_show(self, fault: Fault) -> bool:
        return any(
            probe.fit(variant.with_fault(fault.name, position), key) > probe.fit(variant, key)
            for probe in self.found.evidence
            for key, variant in self.found.by_key.items()
            for position in range(len(fault.models) or 1)
        )

    def _known(self, fault: Fault, claim: ClaimedProtocol) -> Finding | None:
        source = "one rule for all gives" if fault.convention else "it should be"

        def test(probe: Probe) -> Counterexample | None:
            for key in self.found.keys_with_fault(probe, fault.name):
                return against(probe, self.found.by_key[key].with_fault(fault.name, None), key, source)
            return None

        # A preset may reproduce a fault to match a tool, and then the fault is what was asked for.
        kind: Kind = "note" if fault.name in claim.variant.fault_names else "defect"
        if fault.convention:
            kind = "departure" if fault.convention in claim.held else "note"
        proven = smallest(self.harness, self.found.answered, test)
        if not proven:
            return None
        keys = {key for probe in self.found.answered for key in self.found.keys_with_fault(probe, fault.name)}
        found = finding(self.harness, fault.name, kind, fault.title, fault.cause, proven)
        return msgspec.structs.replace(found, affects=sorted(keys))

    def _unknown(self, cause: Cause) -> Finding:
        """Shown through a broken law if there is one, or else a crash, or else the values alone."""
        hint = self._near_miss(cause)
        # A rounded or slightly damped value is no 1 for a perfect prediction, and no defect either.
        for law in (each for each in self.laws if not (hint and each.name == "perfect")):
            if proven := smallest(self.harness, self.found.subjects, self._breaks(law, cause)):
                return self._finding(law.name, "defect", law.title, law.cause, cause, proven)
        crashing = [probe for probe in cause.probes if not probe.answered]
        status = min(crashing, key=lambda probe: probe.size).answer.status if crashing else "value"

        def test(probe: Probe) -> Counterexample | None:
            if not cause.covers(probe) or probe.answer.status != status or not self.found.fails(probe):
                return None
            key = next(iter(self.found.keys_that_fit(probe, Fit.WRONG)), self.harness.keys[0])
            return against(probe, self.found.by_key[key].faultless(), key, "the nearest conventions give")

        proven = smallest(self.harness, cause.probes, test, {"timeout": 0, "crashed": 12}.get(status))
        assert proven is not None
        if crashing:
            title, why = _FAILURES.get(status, _RAISES)
            return self._finding("crash", "defect", title, why, cause, proven)
        name = f"cases.{cause.trait.name}" if cause.trait else "agreement"
        return self._finding(
            name, "unexplained", "no known convention gives its values", hint or _UNKNOWN, cause, proven
        )

    def _near_miss(self, cause: Cause) -> str | None:
        """What explains the values, if they are another metric's or only just off."""
        wrong = [(p, key) for p in cause.probes for key in self.found.keys_that_fit(p, Fit.WRONG)]
        if cause.trait or not wrong:
            return None
        by_key, atol = self.found.by_key, self.harness.atol
        close = sum(gap(p.expected(by_key[key], key), p.observed(key)) <= _SLIGHTLY for p, key in wrong)
        if 3 * close > len(wrong) and (largest := self._largest_miss()):
            return (
                f"No value is off by more than {largest:.1g}, as happens with rounding, float16 or an "
                f"epsilon. If that is intended, run with --atol {1.5 * largest:.1g}."
            )
        plain = Variant(self.harness.family.protocol())
        for other in self.harness.family.metrics:
            same = sum(gap(probe.expected(plain, other), probe.observed(key)) <= atol for probe, key in wrong)
            if other not in self.harness.keys and same > max(len(wrong) / 2, 10):
                return f"Most of its values are those of {other}. Check the formula, or use --metric {other}."
        return None

    def _largest_miss(self) -> float | None:
        """Under the protocols that remain at a wider tolerance. The nearest one may rest on coincidences."""
        loose, gaps = self.harness.given({}), []
        loose.atol = _SLIGHTLY
        probes = [Probe(loose, each.case, each.traits, each.size) for each in self.found.answered]
        for probe, asked in zip(probes, self.found.answered, strict=True):
            probe.answer = asked.answer
        for key in loose.keys:
            if not (variant := Search(loose, probes, [key]).honest(Variant(loose.family.protocol()))):
                return None
            fitting = (each for each in probes if each.fit(variant, key) is Fit.EXACT)
            gaps += [gap(each.expected(variant, key), each.observed(key)) for each in fitting]
        return max(gaps, default=None)

    def _breaks(self, law: Law, cause: Cause) -> Test:
        others = [each for each in self.found.causes if each is not cause and each.trait]

        def test(subject: Probe) -> Counterexample | None:
            probes = laws.related(self.harness, law, subject)
            for key in (
                laws.bound_keys(law, self.harness.keys) if any(p.answered for p in cause.probes) else ()
            ):
                variant = self.found.by_key[key]
                proof = laws.breach(law, key, probes, variant.faultless())
                wrong = [p for p in probes if proof and p.fit(variant, key) is Fit.WRONG]
                ours = any(cause.covers(p) and not any(c.covers(p) for c in others) for p in wrong)
                if ours and laws.binds(law, key, probes, variant):
                    return proof
            return None

        return test

    def _finding(
        self, name: str, kind: Kind, title: str, why: str, cause: Cause, proven: tuple[Counterexample, float]
    ) -> Finding:
        while any(each.id == f"{self.harness.family.name}.{name}" for _, each in self.unknown):
            name += f".{cause.trait.name if cause.trait else 'other'}"
        return finding(
            self.harness, name, kind, cause.titled(title), cause.trait.cause if cause.trait else why, proven
        )

    def _refusal(self, name: str, cause: Cause) -> Finding:
        probe, key = min(cause.probes, key=lambda probe: probe.size), self.harness.keys[0]
        proof = against(probe, self.found.by_key[key].faultless(), key)
        why = "That is a limit, not a wrong value. Such cases were left out of the other checks."
        return finding(self.harness, name, "note", cause.titled("it raises"), why, (proof, proof.size))

    def _lenient(self) -> Finding | None:
        def test(probe: Probe) -> Counterexample | None:
            keys = self.found.keys_that_fit(probe, Fit.LENIENT)
            return against(probe, self.found.by_key[keys[0]], keys[0], "segcert gives") if keys else None

        proven = smallest(self.harness, self.found.answered, test, self.harness.effort.shrinks // 4)
        title = "it gives a value of its own where no definition settles one"
        why = (
            "Libraries differ here, and none is wrong. Take care not to average such a value with real ones."
        )
        return proven and finding(self.harness, "undefined", "note", title, why, proven)
