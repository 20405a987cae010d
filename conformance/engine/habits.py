"""What a candidate does outside any protocol: rounding, void labels, scale, and names that need a shim.

None of these is a defect. Each changes figures, so a baseline holds them.
"""

import math
from collections.abc import Iterator, Sequence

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
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding, Habit

VOID_LABELS = (255, -1, -100)
_DECIMALS = (2, 3, 4)
"""Of a fraction. More lie within the usual tolerance, and fewer are no measurement."""
_TELLING = 5
"""So many answers settle a habit."""


def _numbers(readings: Sequence[Reading]) -> set[float]:
    values = (value for each in readings for value in (each if isinstance(each, list) else [each]))
    return {value for value in values if value is not None and math.isfinite(value)}


def _longer(values: set[float], decimals: int) -> int:
    """How many have more decimals, beyond what float32 adds."""
    return sum(abs(value - round(value, decimals)) > 2e-7 * max(1, abs(value)) for value in values)


def rounding(harness: Harness, probes: Sequence[Probe]) -> int | None:
    """The decimals to which it rounds: no answer has more, though the exact values have."""
    answered, standard = [probe for probe in probes if probe.answered], Variant(harness.family.protocol())
    for decimals in _DECIMALS:
        for key in harness.keys:
            observed = _numbers([probe.observed(key) for probe in answered])
            if _longer(observed, decimals) or _longer(observed, decimals - 1) < _TELLING:
                continue
            if _longer(_numbers([probe.expected(standard, key) for probe in answered]), decimals) >= _TELLING:
                return decimals
    return None


class Void:
    """Shows void labels to code that has no parameter for them. It drops a label if that changes nothing."""

    def __init__(self, harness: Harness, probes: Sequence[Probe]) -> None:
        self._harness, self._given = harness, dict[int, Harness]()
        told = harness.limits.varies("ignore_index") or harness.limits.fixed.get("ignore_index") is not None
        telling = [p for p in probes if p.answered and not any(map(p.trivial, harness.keys))]
        self._sample = [] if told else [p for p in telling if self._voided(p, VOID_LABELS[0])][: 2 * _TELLING]
        self.shown = len(self._sample) >= _TELLING
        self.dropped = [label for label in VOID_LABELS if self.shown and self._drops(label)]

    def _voided(self, probe: Probe, label: int) -> Probe | None:
        if label not in self._given:
            self._given[label] = self._harness.given({"ignore_index": label})
        return self._given[label].probe(self._harness.suite.voided(probe.case, label))

    def _drops(self, label: int) -> bool:
        return all((void := self._voided(p, label)) and not self._moved(p, void) for p in self._sample)

    def _moved(self, probe: Probe, void: Probe) -> str | None:
        moved = (
            k for k in self._harness.keys if gap(probe.observed(k), void.observed(k)) > self._harness.atol
        )
        return next(moved, None) if void.answered else self._harness.keys[0]

    def check(self, label: int | None, source: str, log: CheckLog) -> None:
        """`label` is the void label of the data set whose preset is claimed."""
        found = None
        if self.shown and label is not None and not self._drops(label):
            found = self._departure(label, source)
        why = "it has an ignore label, or cannot be given void pixels"
        title = "void pixels count, though the claimed data set has them"
        log.check(
            "void_labels", "conventions", title, self.shown * len(self._sample), [found], unsupported=why
        )

    def _departure(self, label: int, source: str) -> Finding | None:
        def test(probe: Probe) -> Counterexample | None:
            void = self._voided(probe, label) if probe.answered else None
            key = void and (void.answered or void.failed) and self._moved(probe, void)
            if not void or not key:
                return None
            before, after = probe.observed(key), shown(void.answer, key)
            got, wanted = contrast(after, before)
            story = f"{self._harness.suite.describe(void.case)}: {named(key)} is {got}, not {wanted}"
            calls = [probe.call, void.call]
            return Counterexample(key, [void.case], calls, [before, before], [before, after], story, "itself")

        proven = smallest(self._harness, self._sample, test, self._harness.effort.shrinks // 4)
        title = f"pixels labelled {label} are not dropped, but under {source} they are void"
        cause = f"Mask both maps by truth != {label} before counting, here or in the code that calls it."
        return proven and finding(self._harness, "void_labels", "departure", title, cause, proven)


def habits(harness: Harness, decimals: int | None, void: Void, probes: Sequence[Probe]) -> Iterator[Habit]:
    """A habit with no phrase goes without saying."""
    phrase = f"values are rounded to {decimals} decimals of a fraction" if decimals else ""
    yield Habit(name="decimals", value=decimals, phrase=phrase)
    if void.shown:
        labels = " or ".join(map(str, void.dropped))
        phrase = f"true pixels labelled {labels} are dropped" if labels else "no void label is dropped"
        yield Habit(name="void_labels", value=void.dropped, phrase=phrase)
    for key in harness.keys:
        yield Habit(name=f"scale of {named(key)}", value=harness.candidate.scales.get(key, "fraction"))
    for trait in (each for each in harness.traits if each.degenerate):
        if alike := [probe for probe in probes if trait.name in probe.traits]:
            abstains = any(probe.abstains for probe in alike)
            phrase = f"it gives no value when {trait.phrase}" if abstains else ""
            yield Habit(name=f"no value for {trait.name}", value=abstains, phrase=phrase)


def note_shims(harness: Harness, log: CheckLog) -> None:
    if shims := ", ".join(harness.candidate.shims):
        log.findings[f"{log.family}.smoke.shims"] = Finding(
            id=f"{log.family}.smoke.shims",
            kind="note",
            title=f"it runs here only with a stand-in for {shims}",
            proof=f"The code uses {shims}, which this environment lacks",
            cause="segcert supplied what was missing. Without that, the code stops with an error.",
        )
