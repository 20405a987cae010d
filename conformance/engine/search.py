"""Explain a candidate's answers: by a protocol that remains, or else by the nearest one and known faults."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from segcert.conformance.engine.elimination import Elimination, Outcome
from segcert.conformance.engine.harness import Fit, Harness, Probe
from segcert.conformance.engine.numbers import solutions, with_tiny_numbers
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.explaining import Changes

_FAULT = "fault"
_BUDGET = 4000
"""The splits in one search. Answers that some protocol gives leave far fewer blocks to try."""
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

    def remaining(self, found: Variant, rivals: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
        """The rival values of each convention that give each answer as well as `found` does.

        One other convention may change to make up for a rival. More would take most of a run's time.
        """
        choices = {name: [getattr(found.protocol, name), *values] for name, values in rivals.items()}
        answers = self._answers(found, choices)

        def weigh(start: Variant, probe: Probe, key: str, changes: Changes, doubt: float) -> Outcome:
            fit, reads = probe.weigh(_changed(start, changes), key)
            return Outcome(None if fit > probe.fit(found, key) else doubt, reads)

        def remains(name: str, value: Any) -> bool:
            evidence = [partial(weigh, found.with_value(name, value), *answer) for answer in answers]
            refuting = next((each for each in evidence if each({}, 0).doubt is None), None)
            return not refuting or any(Elimination(choices | {name: [value]}, [refuting, *evidence], reach=1))

        return {name: [value for value in values if remains(name, value)] for name, values in rivals.items()}

    def honest(self, start: Variant, near: Variant | None = None) -> Variant | None:
        """Of the protocols that give every answer, the nearest to the start. None if there is none.

        If no usual number will do, others are solved for under the protocols around `near`, or the start.
        """
        remaining = next(iter(self._elimination(start)), None) if near is None else None
        if remaining is None and self._solve(near or start):
            remaining = next(iter(self._elimination(start)), None)
        return _changed(start, remaining.changes) if remaining else None

    def best(self, start: Variant) -> Variant:
        """What explains the most answers. Numbers come before faults, since one can mimic a fault."""
        plain = start.faultless()
        if found := self.honest(start) or (plain != start and self.honest(plain)):
            return self._pruned(found, start)
        found = self._nearest(plain)
        found = self.honest(plain, found) or found
        if self.wrong(found):
            found = (
                self._exact(plain, [*self._suspects(found, plain), *self._suspects(plain, plain)]) or found
            )
        while self.wrong(found) and (suspects := self._suspects(found, plain)):
            better = self._nearest(found, suspects)
            if len(self.wrong(better)) >= len(self.wrong(found)):
                break
            found = (self.honest(better) if self.wrong(better) else None) or better
        return self._pruned(found, start)

    def _exact(self, start: Variant, faults: Sequence[Changes]) -> Variant | None:
        """One of these faults that gives every answer. Without it, the nearest protocol may be far off."""
        distinct = {each[_FAULT]: each for each in faults}.values()
        block = next(iter(self._elimination(start, distinct, reach=4)), None)
        return _changed(start, block.changes) if block else None

    def _nearest(self, start: Variant, faults: Sequence[Changes] = ()) -> Variant:
        """What sets the fewest answers aside. With a new fault, one convention may change too."""
        elimination = self._elimination(start, faults or [{}], tolerant=True, reach=2 if faults else math.inf)
        return _changed(start, next(iter(elimination)).changes)

    def _elimination(self, start: Variant, starts: Iterable[Changes] = ({},), **options: Any) -> Elimination:
        def weigh(probe: Probe, key: str, changes: Changes, doubt: float) -> Outcome:
            fit, reads = probe.weigh(_changed(start, changes), key)
            return Outcome(None if fit is Fit.WRONG else doubt + (fit is Fit.LENIENT), reads)

        choices = self._choices(start)
        evidence = [partial(weigh, *answer) for answer in self._answers(start, choices)]
        return Elimination(choices, evidence, starts, budget=_BUDGET, **options)

    def _answers(self, start: Variant, choices: Mapping[str, Sequence[Any]]) -> list[tuple[Probe, str]]:
        """The order changes no outcome. Telling answers that read few conventions save the most work."""

        def breadth(answer: tuple[Probe, str]) -> tuple[bool, int, int]:
            probe, key = answer
            reads = probe.weigh(start, key)[1]
            return probe.trivial(key), math.prod(len(choices.get(name, "-")) for name in reads), probe.size

        return sorted(((probe, key) for probe in self.probes for key in self.keys), key=breadth)

    def _choices(self, start: Variant) -> dict[str, list[Any]]:
        return {name: self._values(start, name) for name in conventions_of(start.protocol)}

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
        """The known faults that put a wrong answer right or, if most answers are wrong, that move one."""
        wrong = self.wrong(found)

        def bears_on(probe: Probe, name: str, position: int) -> bool:
            faulty = [each.with_fault(name, position) for each in (found, start)]
            if 2 * len(wrong) > len(self.probes):
                return probe.tells_apart(found, faulty[0], self.keys)
            return any(all(probe.fit(each, key) < Fit.WRONG for key in self.keys) for each in faulty)

        return [
            {_FAULT: (fault.name, position)}
            for fault in self.harness.suite.faults
            for position in range(len(fault.models) or 1)
            if (fault.name, position) not in found.faults
            and any(bears_on(probe, fault.name, position) for probe in wrong[: 3 * _ENOUGH])
        ]

    def _pruned(self, found: Variant, start: Variant) -> Variant:
        """Without what is idle, and without a fault or a number that gives a few answers by chance."""
        for name in sorted(found.fault_names):
            if not self._borne_out(found, plain := found.with_fault(name, None)):
                found = plain
        for name in conventions_of(found.protocol):
            plain = found.with_value(name, getattr(start.protocol, name))
            if isinstance(getattr(found.protocol, name), float):
                idle = not self._borne_out(found, plain)
            else:
                idle = all(p.fit(plain, key) <= p.fit(found, key) for p in self.probes for key in self.keys)
            found = plain if idle else found
        return found

    def _borne_out(self, found: Variant, plain: Variant) -> bool:
        """Whether it gives over three in four of the answers where the two differ."""
        wrong, wrong_without = self.wrong(found), self.wrong(plain)
        mended = sum(probe not in wrong for probe in wrong_without)
        missed = sum(probe.tells_apart(found, plain, self.keys) for probe in wrong)
        return mended > (max(3 * missed, 1) if wrong else 0)


def _changed(variant: Variant, changes: Changes) -> Variant:
    return _with(variant, *changes.items())


@lru_cache(maxsize=20_000)
def _with(variant: Variant, *changes: tuple[str, Any]) -> Variant:
    for name, value in changes:
        variant = variant.with_fault(*value) if name == _FAULT else variant.with_value(name, value)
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

    shared = len(harness.keys) > 1 and Search(harness, chosen, harness.keys).honest(start.faultless())
    known, by_key = [shared] if shared else [], {}
    alone = {key: Search(harness, [*chosen, *rest], [key]) for key in harness.keys}
    for key, search in alone.items():
        if all(map(search.wrong, known)):
            known.append(confirmed(key, known[-1] if known else start))
    for key, search in alone.items():
        by_key[key] = min(reversed(known), key=lambda each: len(search.wrong(each)))
    refined = {
        variant: with_tiny_numbers(variant, chosen, [key for key in by_key if by_key[key] == variant])
        for variant in dict.fromkeys(by_key.values())
    }
    return {key: refined[variant] for key, variant in by_key.items()}
