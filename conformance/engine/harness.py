"""One candidate under examination: the cases that it was given, its answers, and how they fit."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from itertools import combinations
from random import Random
from typing import Any

from segcert import fixtures
from segcert.conformance.engine.variants import Variant, separated
from segcert.conformance.model.calls import Answer, Call, Candidate, Reading
from segcert.conformance.model.dependence import ByConventions
from segcert.conformance.model.family import Family
from segcert.conformance.model.readings import Readings, gap, readings_of
from segcert.fixtures.cases import Case, encode
from segcert.reference.errors import InputError

NOT_ASKED = Answer("adapter", error="not asked, after too many hangs and crashes")
_VOID_TRAITS = {"ignore_negative", "ignore_unusual"}
_FATAL_COST = {"timeout": 6, "crashed": 1}
_PATIENCE = 36
_AT_ONCE = 64


@dataclass(frozen=True)
class Effort:
    """How hard to look."""

    cases: int = 120
    """Fresh cases on which the identified protocol is confirmed."""
    shrinks: int = 400
    seconds: float = 120
    """For a large case."""
    thorough: bool = False


USUAL = Effort()
THOROUGH = Effort(cases=600, shrinks=1000, seconds=600, thorough=True)


class Fit(IntEnum):
    EXACT = 0
    LENIENT = 1
    """It differs where no definition settles the value."""
    WRONG = 2


@dataclass(eq=False)
class Probe:
    """A case that the candidate can be given. It is asked once, when its answer is first wanted."""

    harness: "Harness"
    case: Case
    traits: frozenset[str]
    size: int
    _expected: dict[frozenset[tuple[str, int]], ByConventions[Readings | None]] = field(default_factory=dict)
    _weighed: dict[tuple[Variant, str], tuple[Fit, list[str]]] = field(default_factory=dict)

    @cached_property
    def call(self) -> Call:
        return self.harness.call(self.case)

    @cached_property
    def answer(self) -> Answer:
        return self.harness.ask(self.call)

    @property
    def answered(self) -> bool:
        return self.answer.status == "value" and not self.abstains

    @cached_property
    def abstains(self) -> bool:
        """It gave no value on purpose, on a degenerate case."""
        degenerate = any(trait.degenerate and trait.name in self.traits for trait in self.harness.traits)
        values = self.answer.values.values()
        return degenerate and self.answer.status == "value" and any(value is None for value in values)

    @property
    def failed(self) -> bool:
        """The candidate itself gave no value."""
        return self.answer.status not in ("value", "adapter", "declined")

    def observed(self, key: str) -> Reading:
        return self.answer.values.get(key)

    def trivial(self, key: str) -> bool:
        """Many protocols give such an answer, so it tells little."""
        observed = self.observed(key)
        return set(observed if isinstance(observed, list) else [observed]) <= {None, 0, 1, math.inf}

    def readings(self, variant: Variant) -> Readings | None:
        """What the variant gives; None if it refuses the case."""
        return self._evaluated(variant)[0]

    def _evaluated(self, variant: Variant) -> tuple[Readings | None, tuple[str, ...]]:
        """Also the conventions that it read."""
        case, protocol = separated(self.case, variant.protocol)
        if variant.faults not in self._expected:
            model = variant.model(self.harness.suite)

            def readings(protocol: Any) -> Readings | None:
                try:
                    return readings_of(model(case, protocol))
                except InputError:
                    return None

            self._expected[variant.faults] = ByConventions(readings)
        return self._expected[variant.faults](protocol)

    def expected(self, variant: Variant, key: str) -> Reading:
        """What the variant gives for a key, without the left-out classes that the candidate omits."""
        expected, observed = (self.readings(variant) or {}).get(key), self.observed(key)
        if isinstance(expected, list) and isinstance(observed, list) and len(observed) < len(expected):
            spare = [
                i for i in sorted(self.harness.suite.omittable(self.case)) if expected[i : i + 1] == [None]
            ]
            for gone in combinations(spare, len(expected) - len(observed)):
                return [value for i, value in enumerate(expected) if i not in gone]
        return expected

    def tells_apart(self, first: Variant, second: Variant, keys: Iterable[str]) -> bool:
        return any(
            gap(self.expected(first, key), self.expected(second, key)) > self.harness.atol for key in keys
        )

    def settled(self, variant: Variant, key: str) -> bool:
        return not self._unsettling(key) and self._settled(variant.protocol)[0]

    def _unsettling(self, key: str) -> bool:
        return any(trait.name in self.traits and trait.touches(key) for trait in self.harness.unsettled)

    @cached_property
    def _settled(self) -> ByConventions[bool]:
        return ByConventions(partial(self.harness.suite.settled, self.case))

    def fit(self, variant: Variant, key: str) -> Fit:
        return self.weigh(variant, key)[0]

    def weigh(self, variant: Variant, key: str) -> tuple[Fit, list[str]]:
        """How the answer fits, and the conventions on which that depends."""
        if (variant, key) not in self._weighed:
            self._weighed[variant, key] = self._weigh(variant, key)
        return self._weighed[variant, key]

    def _weigh(self, variant: Variant, key: str) -> tuple[Fit, list[str]]:
        readings, reads = self._evaluated(variant)
        if readings is None:
            return Fit.WRONG, list(reads)
        expected, observed = self.expected(variant, key), self.observed(key)
        if gap(expected, observed) <= self.harness.atol:
            fit = Fit.EXACT
        elif self.harness.suite.ruled_out(self.case, key, observed):
            fit = Fit.WRONG
        else:
            unfilled = _unfilled(expected, observed, self.harness.suite.fillers(self.case, key))
            fit = Fit.LENIENT
            if gap(expected, unfilled) > self.harness.atol and not self._unsettling(key):
                settled, also = self._settled(variant.protocol)
                fit, reads = Fit.WRONG if settled else fit, reads + also
        unmoved = self.harness.unmoved[key]
        return fit, [name for name in dict.fromkeys(reads) if name not in unmoved and name not in self.case]


def _unfilled(expected: Any, observed: Any, fillers: Container[float]) -> Any:
    if isinstance(expected, list) and isinstance(observed, list) and len(expected) == len(observed):
        return [_unfilled(*pair, fillers) for pair in zip(expected, observed, strict=True)]
    return None if expected is None and observed in fillers else observed


def _unmoved(family: Family, key: str) -> set[str]:
    """The conventions that cannot move a key."""
    mean = family.per_class[key.removesuffix("[]")] if key.endswith("[]") else key
    return {name for name, moved in family.explaining.moves.items() if mean not in moved}


class Harness:
    def __init__(
        self, family: Family, candidate: Candidate, *, atol: float, seed: int, effort: Effort
    ) -> None:
        self.family, self.suite, self.candidate = family, family.suite, candidate
        self.atol, self.seed, self.effort = atol, seed, effort
        self.keys = sorted(candidate.keys, key=lambda key: key.endswith("[]"))
        self.unmoved = {key: _unmoved(family, key) for key in self.keys}
        self.unsettled = [trait for trait in self.suite.traits if trait.unsettled]
        self.refusable = {t.name for t in self.suite.traits if t.may_raise}
        self.spared = frozenset() if effort.thorough else candidate.limits.spared
        without = (
            candidate.limits.without | self.spared | (self.suite.reserved - candidate.limits.fixed.keys())
        )
        # A class that takes one image at a time can still be given several.
        self.one_by_one = candidate.stateful and "several_images" in without
        if candidate.stateful:
            without -= {"several_images"}
        self.limits = replace(candidate.limits, without=without)
        self.traits = [trait for trait in self.suite.traits if any(map(trait.touches, self.keys))]
        self.void: int | None = None
        """A label that the candidate drops without being told. It gets such pixels in plain cases only."""
        self._probes: dict[str, Probe] = {}
        self.fatal: dict[Probe, None] = {}
        """Those that hung or crashed in `ask_all`. Their kind may be drawn no more, so they are the proof."""
        self._patience = _PATIENCE
        self._hung = False
        self._slowest = 0.0

    def given(self, settings: Mapping[str, Any]) -> "Harness":
        """A new harness, in whose cases these settings are fixed."""
        harness = Harness(self.family, self.candidate, atol=self.atol, seed=self.seed, effort=self.effort)
        harness.limits = replace(harness.limits, fixed={**self.limits.fixed, **settings})
        return harness

    def with_void(self) -> "Harness":
        """A harness for cases that bring their own void regions."""
        if self.void is None:
            return self
        harness = self.given({"ignore_index": self.void})
        harness.limits = replace(harness.limits, without=self.limits.without)
        return harness

    def avoid(self, trait: str) -> None:
        """Give no more cases with this trait."""
        self.limits = replace(self.limits, without=self.limits.without | {trait})

    def allowed(self, probes: Iterable[Probe]) -> list[Probe]:
        return [probe for probe in probes if not probe.traits & self.limits.without]

    def probe(self, given: Case | None) -> Probe | None:
        """The case as the candidate can take it, or None."""
        case = given and self.suite.adapt(given, self.limits)
        unbidden = bool(given and not case and self.void is not None)
        if given and unbidden:
            limits = replace(self.limits, fixed={**self.limits.fixed, "ignore_index": self.void})
            case = self.suite.adapt(given, limits)
        if not case:
            return None
        text = repr(encode(case))
        if text not in self._probes:
            traits = frozenset(trait.name for trait in self.suite.traits if trait.test(case))
            self._probes[text] = Probe(self, case, traits, len(text))
        probe = self._probes[text]
        takes_it = self.candidate.stateful or len(probe.call.batches) == 1
        if unbidden and probe.traits & self.refusable - _VOID_TRAITS:
            return None
        return probe if takes_it and self.allowed([probe]) else None

    def fixtures(self) -> list[Probe]:
        """The valid golden inputs, which were chosen to separate the conventions."""
        found = [self.probe(each.case()) for each in fixtures.load(self.family.name)]
        standard = Variant(self.family.protocol())
        return [probe for probe in dict.fromkeys(found) if probe and probe.readings(standard)]

    def draw(self, purpose: str, count: int) -> list[Probe]:
        rng = Random(f"{self.seed} {self.family.name} {purpose}")
        found: dict[Probe, None] = {}
        for _ in range(20 * count):
            if len(found) < count and (probe := self.probe(self.suite.generate(rng, self.limits))):
                found[probe] = None
        return list(found)

    def call(self, case: Case, parts: Sequence[Sequence[int]] = ()) -> Call:
        """The call that gives a case whole, or with its images in these batches."""
        if self.one_by_one:
            parts = [[image] for image in range(self.suite.images(case))]
        cases = [self.suite.select(case, part) for part in parts] or [case]
        return Call([batch for each in cases for batch in self.suite.batches(each)])

    def ask(self, call: Call, seconds: float | None = None) -> Answer:
        """Ask the candidate. Hangs and crashes are slow, so only so many are put up with."""
        if self.exhausted:
            return NOT_ASKED
        answer = self.candidate.ask(call, seconds or self._time_limit())
        return answer if seconds else self._counted(answer)

    def _time_limit(self) -> float:
        return (2 if self._hung else 10) + 10 * self._slowest

    def _counted(self, answer: Answer) -> Answer:
        self._patience -= _FATAL_COST.get(answer.status, 0)
        self._hung |= answer.status == "timeout"
        if answer.status == "value" and self._patience == _PATIENCE:
            self._slowest = max(self._slowest, answer.seconds)
        return answer

    def ask_side_by_side(self, probes: Iterable[Probe]) -> None:
        """Get these answers on all cores, unless the candidate has ever hung or crashed."""
        waiting = [probe for probe in self.allowed(probes) if "answer" not in vars(probe)]
        while waiting and self._patience == _PATIENCE:
            some, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
            answers = self.candidate.ask_many([probe.call for probe in some], self._time_limit())
            for probe, answer in zip(some, answers, strict=True):
                if answer.status not in _FATAL_COST:
                    probe.answer = self._counted(answer)
                else:
                    waiting = []

    def ask_all(self, probes: Iterable[Probe]) -> list[Probe]:
        """Ask each, and give up on a kind of case that has only ever hung or crashed."""
        asked: list[Probe] = []
        for probe in probes:
            if not self.allowed([probe]) and probe not in asked and probe not in self.fatal:
                continue
            asked.append(probe)
            if probe.answer.status in _FATAL_COST:
                self.fatal[probe] = None
                for trait in sorted(probe.traits):
                    alike = [each for each in asked if trait in each.traits]
                    if (
                        len(alike) >= 2
                        and len(asked) > 8
                        and all(p.answer.status in _FATAL_COST for p in alike)
                    ):
                        self.avoid(trait)
        return asked

    @property
    def exhausted(self) -> bool:
        return self._patience <= 0


def varied(probes: Sequence[Probe], each: int = 2) -> list[Probe]:
    """A few probes with each trait, and a few more."""
    chosen = dict.fromkeys(probes[-4 * each :])
    for trait in sorted({trait for probe in probes for trait in probe.traits}):
        chosen |= dict.fromkeys([probe for probe in probes if trait in probe.traits][-each:])
    return list(chosen)
