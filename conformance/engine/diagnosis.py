"""Explain a candidate's answers: by its conventions, by known faults, and what is left, by cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from segcert.conformance.engine.causes import Cause, causes, refusals, suspect
from segcert.conformance.engine.harness import Fit, Harness, Probe, varied
from segcert.conformance.engine.laws import all_laws, related
from segcert.conformance.engine.search import explain
from segcert.conformance.engine.variants import Variant


@dataclass
class Diagnosis:
    harness: Harness
    probes: list[Probe]
    """All that were judged."""
    chosen: Sequence[Probe]
    """Those on which the explanation was sought."""
    refused: list[Cause]
    by_key: dict[str, Variant] = field(default_factory=dict)
    causes: list[Cause] = field(default_factory=list)
    """Of the answers that `by_key` does not give."""
    subjects: list[Probe] = field(default_factory=list)
    """Those to which the laws were applied."""

    @property
    def answered(self) -> list[Probe]:
        return [probe for probe in self.probes if probe.answered]

    @cached_property
    def evidence(self) -> list[Probe]:
        """Enough of the answers to weigh rival explanations on, the cheapest first."""
        found = {*varied(self.answered, 4), *(probe for probe in self.answered if probe in self.chosen)}
        return sorted((probe for probe in self.answered if probe in found), key=lambda probe: probe.size)

    def keys_that_fit(self, probe: Probe, fit: Fit) -> list[str]:
        """An answer that is right is not wrong for lacking a fault that other answers have."""
        return [
            key
            for key, each in self.by_key.items()
            if probe.answered
            and probe.fit(each, key) is fit
            and (fit is not Fit.WRONG or probe.fit(each.faultless(), key) is fit)
        ]

    def keys_with_fault(self, probe: Probe, fault: str) -> list[str]:
        """Those whose answer it takes this fault to explain."""
        return [
            key
            for key, each in self.by_key.items()
            if fault in each.fault_names
            and probe.answered
            and probe.fit(each, key) < probe.fit(each.with_fault(fault, None), key) == Fit.WRONG
        ]

    def settled(self, probe: Probe) -> bool:
        return all(probe.settled(each, key) for key, each in self.by_key.items())

    def crashes(self, probe: Probe) -> bool:
        """It gave no value, and this is no edge case on which it may raise."""
        may_raise = probe.traits & self.harness.refusable or not self.settled(probe)
        return probe.failed and not (probe.answer.status == "raised" and may_raise)

    def fails(self, probe: Probe) -> bool:
        return self.crashes(probe) or bool(self.keys_that_fit(probe, Fit.WRONG))

    def suspected(self, probe: Probe) -> bool:
        return any(cause.trait and cause.covers(probe) for cause in self.causes)

    def apply_laws(self, subjects: Iterable[Probe]) -> None:
        new = [probe for probe in subjects if probe not in self.subjects]
        self.subjects += new
        derived = [
            each
            for law in all_laws(self.harness.suite)
            for p in new
            for each in related(self.harness, law, p)
        ]
        unasked = [each for each in dict.fromkeys(derived) if each not in self.probes]
        self.harness.ask_side_by_side(unasked)
        self.probes += self.harness.ask_all(unasked)

    def sort_failures(self) -> None:
        judged = [probe for probe in self.probes if probe.answered or self.crashes(probe)]
        failing = [probe for probe in judged if self.fails(probe)]
        variant = self._variant_of_a_fault(failing, judged) if failing else None
        self.causes = [variant] if variant else causes(self.harness, failing, judged)

    def _variant_of_a_fault(self, failing: list[Probe], judged: list[Probe]) -> Cause | None:
        """Failures on the very kind of case that shows a known fault are that fault, made in another way."""
        names = sorted({name for each in self.by_key.values() for name in each.fault_names})
        showing = {name: [probe for probe in judged if self.keys_with_fault(probe, name)] for name in names}
        for name in sorted(names, key=lambda name: -len(showing[name])):
            cause = Cause(suspect(self.harness, showing[name], judged), failing, name)
            if cause.trait and all(map(cause.covers, failing)):
                return cause
            if 4 * len(failing) < len(showing[name]) and all(self._moves(name, each) for each in failing):
                return Cause(None, failing, name)
        return None

    def _moves(self, fault: str, probe: Probe) -> bool:
        return probe.answered and any(
            probe.tells_apart(each, each.with_fault(fault, None), [key]) for key, each in self.by_key.items()
        )


def diagnose(harness: Harness, chosen: Sequence[Probe], fresh: Sequence[Probe], start: Variant) -> Diagnosis:
    """Seek an explanation on the `chosen` probes, and confirm it on the `fresh` ones."""
    asked = [*dict.fromkeys([*chosen, *fresh])]
    # What every case has is no edge, and excuses nothing.
    harness.refusable -= {name for name in harness.refusable if all(name in probe.traits for probe in asked)}
    refused = refusals(harness, asked)
    names = {cause.trait.name for cause in refused if cause.trait}
    # In a batch, code that abstains may leave the case out of its mean.
    abstaining = {name for probe in asked if probe.abstains for name in probe.traits}
    names |= {trait.name for trait in harness.traits if trait.degenerate and trait.name in abstaining}
    for name in names:
        harness.avoid(name)
    found = Diagnosis(harness, [probe for probe in asked if not probe.traits & names], chosen, refused)
    found.apply_laws(varied(harness.allowed(found.answered)))

    def seek(probes: Sequence[Probe]) -> dict[str, Variant]:
        first = [probe for probe in probes if probe in chosen]
        return explain(harness, first, [probe for probe in probes if probe not in chosen], start)

    found.by_key = seek(found.answered)
    found.sort_failures()
    if any(cause.trait for cause in found.causes):
        # The cases that a bug touches may have drawn the search to a wrong convention.
        clean = seek([probe for probe in found.answered if not found.suspected(probe)])
        blamed = {cause.fault for cause in found.causes}
        for key, variant in found.by_key.items():
            for name, position in (each for each in variant.faults if each[0] in blamed):
                clean[key] = clean[key].with_fault(name, position)
        found.by_key = clean
    failing = [probe for probe in found.answered if found.fails(probe)]
    found.apply_laws(varied(sorted(failing, key=lambda probe: -probe.size), 3))
    found.sort_failures()
    return found
