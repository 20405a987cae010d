"""Explain a candidate's answers: by a protocol that remains, or else by the nearest one and known faults."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from segcert.conformance.engine.elimination import Elimination, Evidence, Outcome
from segcert.conformance.engine.harness import Fit, Harness, Probe
from segcert.conformance.engine.numbers import solutions, with_tiny_numbers
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.explaining import Changes

_FAULT = "fault"
_ENOUGH = 10
"""So many wrong answers are enough to tell what is wrong."""


@dataclass
class Search:
    """The evidence is the answer to each of the `probes` under each of the `keys`."""

    harness: Harness
    probes: Sequence[Probe]
    keys: Sequence[str]
    solved: dict[str, list[float]] = field(default_factory=dict)
    """Unusual numbers that give some answers, by convention."""

    def wrong(self, variant: Variant) -> list[Probe]:
        return [p for p in self.probes if any(p.fit(variant, key) is Fit.WRONG for key in self.keys)]

    def survivors(self, start: Variant) -> list[Variant]:
        """One for each block of the protocols that give every answer, with the start's faults."""
        return [_changed(start, block.changes) for block in self._elimination(start).best()]

    def honest(self, start: Variant) -> Variant | None:
        """Of the protocols that give every answer, the nearest to the start."""
        return next((_changed(start, block.changes) for block in self._elimination(start)), None)

    def best(self, start: Variant) -> Variant:
        """What explains the most answers. Numbers come before faults, since one can mimic a fault."""
        claimed = [{_FAULT: (name, None)} for name in sorted(start.fault_names)]
        found = self._nearest(start, [{}, *claimed, {_FAULT: None}])
        while self.wrong(found):
            kept = Variant.of(start.protocol).with_faults(found.faults)
            better = self._nearest(kept, [{}]) if self._solve(found) else found
            if self.wrong(better) and (suspects := self._suspects(better, kept)):
                better = min(better, self._nearest(kept, suspects), key=lambda each: len(self.wrong(each)))
            if len(self.wrong(better)) >= len(self.wrong(found)):
                break
            found = better
        return self._without_chance_fits(found, start)

    def _nearest(self, start: Variant, starts: Iterable[Changes]) -> Variant:
        return _changed(start, next(iter(self._elimination(start, starts, tolerant=True))).changes)

    def _elimination(
        self, start: Variant, starts: Iterable[Changes] = ({},), *, tolerant: bool = False
    ) -> Elimination:
        choices = {name: self._values(start, name) for name in conventions_of(start.protocol)}

        def breadth(answer: tuple[Probe, str]) -> tuple[bool, int, int]:
            """The order changes no outcome. Telling answers that read few conventions save the most work."""
            probe, key = answer
            reads = probe.weigh(start, key)[1]
            return probe.trivial(key), math.prod(len(choices.get(name, "-")) for name in reads), probe.size

        def weigh(probe: Probe, key: str, changes: Changes, doubt: float) -> Outcome:
            fit, reads = probe.weigh(variant(changes), key)
            return Outcome(None if fit is Fit.WRONG else doubt + (fit is Fit.LENIENT), reads)

        def variant(changes: Changes) -> Variant:
            if (items := tuple(changes.items())) not in variants:
                variants[items] = _changed(start, changes)
            return variants[items]

        variants: dict[Any, Variant] = {}
        answers = sorted(((probe, key) for probe in self.probes for key in self.keys), key=breadth)
        evidence: list[Evidence] = [partial(weigh, *answer) for answer in answers]
        return Elimination(choices, evidence, starts, tolerant=tolerant)

    def _values(self, start: Variant, name: str) -> list[Any]:
        """Without the numbers that are too small to tell from 0."""
        usual = [
            value
            for value in usual_values(start.protocol, name)
            if not (isinstance(value, float) and 0 < value <= self.harness.atol)
        ]
        return list(dict.fromkeys([getattr(start.protocol, name), *usual, *self.solved.get(name, ())]))

    def _solve(self, found: Variant) -> bool:
        """Add the numbers that put wrong answers right. True if any is new."""
        new = [
            (name, value)
            for name, value in dict.fromkeys(solutions(found, self.wrong(found), self.keys))
            if value not in self._values(found, name)
        ]
        for name, value in new:
            self.solved.setdefault(name, []).append(value)
        return bool(new)

    def _suspects(self, found: Variant, start: Variant) -> list[Changes]:
        """The known faults that put a wrong answer right; all of them if most answers are wrong."""
        wrong = self.wrong(found)
        return [
            {_FAULT: (fault.name, position)}
            for fault in self.harness.suite.faults
            for position in range(len(fault.models) or 1)
            if (fault.name, position) not in start.faults
            and (
                2 * len(wrong) > len(self.probes)
                or any(
                    all(probe.fit(each.with_fault(fault.name, position), key) < Fit.WRONG for key in self.keys)
                    for probe in wrong
                    for each in (found, start)
                )
            )
        ]

    def _without_chance_fits(self, found: Variant, start: Variant) -> Variant:
        """Beside other errors, a fault or a number gives a few answers by chance."""
        for plain in _plainer(found, start):
            simpler = _changed(found, plain)
            wrong, wrong_without = self.wrong(found), self.wrong(simpler)
            mended = sum(probe not in wrong for probe in wrong_without)
            missed = sum(probe.tells_apart(found, simpler, self.keys) for probe in wrong)
            if mended <= (max(missed, 1) if wrong else 0):
                found = simpler
        return found


def _plainer(found: Variant, start: Variant) -> Iterator[Changes]:
    yield from ({_FAULT: (name, None)} for name in sorted(found.fault_names))
    for name in conventions_of(found.protocol):
        value, first = getattr(found.protocol, name), getattr(start.protocol, name)
        if isinstance(value, float) and value != first:
            yield {name: first}


def _changed(variant: Variant, changes: Changes) -> Variant:
    for name, value in changes.items():
        if name != _FAULT:
            variant = variant.with_value(name, value)
        else:
            variant = variant.with_fault(*value) if value else variant.faultless()
    return variant


def explain(
    harness: Harness, chosen: Sequence[Probe], rest: Sequence[Probe], start: Variant
) -> dict[str, Variant]:
    """A variant for each key. It is sought on `chosen`, and `rest` joins in only where it refutes that.

    One that fits all keys is preferred, but a library's metrics need not share their conventions.
    """

    def confirmed(key: str, start: Variant) -> Variant:
        search = Search(harness, list(chosen), [key])
        found = search.best(start)
        while refuting := [p for p in Search(harness, rest, [key]).wrong(found) if p not in search.probes]:
            if len(search.wrong(found)) > _ENOUGH:
                break
            search.probes = [*search.probes, *sorted(refuting, key=lambda probe: probe.size)[:_ENOUGH]]
            found = search.best(start)
        return found

    shared = len(harness.keys) > 1 and Search(harness, chosen, harness.keys).honest(start)
    known, by_key = [shared] if shared else [], {}
    alone = {key: Search(harness, [*chosen, *rest], [key]) for key in harness.keys}
    for key, search in alone.items():
        if all(map(search.wrong, known)):
            known.append(confirmed(key, known[-1] if known else start))
    for key, search in alone.items():
        by_key[key] = min(reversed(known), key=lambda each: len(search.wrong(each)))  # noqa: B023
    refined = {
        variant: with_tiny_numbers(variant, chosen, [key for key in by_key if by_key[key] == variant])
        for variant in dict.fromkeys(by_key.values())
    }
    return {key: refined[variant] for key, variant in by_key.items()}
