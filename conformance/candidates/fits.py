"""Judge how well what a candidate returned on the examples fits the metrics asked for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

from segcert.conformance.candidates.calls import Reading
from segcert.conformance.candidates.forms import Examples, Forms, squashed
from segcert.conformance.candidates.outputs import Pick, keys_named, places
from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.runners import Reply
from segcert.conformance.certify.readings import Readings, gap, readings_of
from segcert.conformance.families import Family
from segcert.fixtures.cases import Case

SAME = 2e-4
"""Wide enough for percentages rounded to two places, and for a small epsilon."""
_IDENTICAL = 2e-6


class Grade(IntEnum):
    NONE = 0
    READABLE = 1
    MONOTONE = 2
    """A better prediction gets a better value."""
    LIKELY = 3
    """And a perfect one gets about the best value; or it gives a known value on some example."""
    EXACT = 4


@dataclass(frozen=True)
class Fit:
    pick: Pick
    grade: Grade
    error: float


class Known:
    """A case with the values that the plausible conventions give on it, computed as they are needed."""

    def __init__(self, family: Family, forms: Forms, case: Case) -> None:
        self.case = case
        self.classes = forms.classes(case) if forms.classes else None
        self._evaluate = lambda changes: forms.evaluate(**case, protocol=family.protocol(changes=changes))
        self._plausible = forms.plausible
        self._values: dict[int, Readings] = {}

    def error(self, key: str, reading: Reading) -> float:
        """The distance to the nearest known value."""
        least = math.inf
        for number, changes in enumerate(self._plausible):
            if number not in self._values:
                self._values[number] = readings_of(self._evaluate(changes))
            least = min(least, _distance(self._values[number][key], reading))
            if least <= _IDENTICAL:
                break
        return least


def _distance(expected: Reading, reading: Reading) -> float:
    if isinstance(expected, list) and isinstance(reading, list) and len(expected) == len(reading):
        # Code that leaves a class out often writes 0 in its place.
        reading = [None if a is None and b == 0 else b for a, b in zip(expected, reading, strict=True)]
    return gap(expected, reading)


_known: dict[int, Known] = {}


def known(family: Family, forms: Forms, case: Case) -> Known:
    """Kept for the life of the process, as the examples are."""
    if id(case) not in _known:
        _known[id(case)] = Known(family, forms, case)
    return _known[id(case)]


@dataclass(frozen=True)
class Question:
    """What the user wants of the result."""

    family: Family
    forms: Forms
    metrics: Sequence[str]
    overrides: Overrides
    name: str
    """Of the function or class."""

    @property
    def keys(self) -> list[str]:
        return [*self.family.metrics, *(f"{key}[]" for key in self.family.per_class if self.forms.classes)]

    def named(self, *words: str) -> list[str]:
        return keys_named(self.family.name, self.forms, words)

    def ways(self, metric: str) -> tuple[list[str], list[str]]:
        """The keys that a `--metric` means, and those that serve if the result has none of them."""
        by_class = self.family.per_class
        meant = [key for key in (metric, f"{metric}[]") if key in self.keys]
        lists = [f"{key}[]" for key, mean in by_class.items() if mean == metric]
        others = [by_class.get(metric, ""), *lists[:1]]
        return meant, [key for key in others if key in self.keys and key not in meant]

    def wants(self, method: str) -> bool:
        asked = {key for metric in self.metrics for keys in self.ways(metric) for key in keys}
        return bool(set(self.named(method)) & (asked or set(self.keys)))

    def error(self, case: Case, reply: Reply, key: str, pick: Pick) -> float | None:
        """None if the reply has no such value."""
        facts = known(self.family, self.forms, case)
        try:
            return (
                facts.error(key, pick.read(reply.result, facts.classes or ()))
                if reply.status == "value"
                else None
            )
        except ValueError:
            return None


class Sheet:
    """The replies of one wiring on the ordinary examples and then the perfect one."""

    def __init__(self, question: Question, examples: Examples, replies: Sequence[Reply]) -> None:
        self._question = question
        self._rows = list(zip((*examples.ordinary, examples.perfect), replies, strict=True))
        self._fits: dict[tuple[str, Pick], Fit] = {}

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """The best place for each key. Empty unless every metric asked for has one."""
        question = self._question
        if not question.metrics:
            return self._recognised()
        found: dict[str, Fit] = {}
        for metric in question.metrics:
            meant, others = (self._best_of(keys) for keys in question.ways(metric))
            # A wrong mean must not hide behind right per-class values, so it only needs to move the right way.
            bar = min(
                Grade.MONOTONE, max((fit.grade for fit in (meant | others).values()), default=Grade.NONE)
            )
            chosen = self._passing(meant, bar) or self._passing(others, bar)
            if not chosen:
                return {}
            found |= chosen
        return found

    def equals(self, pick: Pick) -> list[str]:
        """The keys whose known values this place gives."""
        keys = (key for key in self._question.keys if key.endswith("[]") == pick.per_class)
        return [key for key in keys if self._fit(key, pick).grade == Grade.EXACT]

    def levels(self, pick: Pick) -> list[float | None]:
        """One number for each example: the value, or the mean of the values."""
        return [_level(each) for each in self._readings(pick)]

    def _passing(self, fits: dict[str, Fit], bar: Grade) -> dict[str, Fit]:
        return {key: fit for key, fit in fits.items() if fit.grade >= bar or key in self._names(fit.pick)}

    def _best_of(self, keys: Sequence[str]) -> dict[str, Fit]:
        return {key: fit for key in keys if (fit := self._named(key) or self._unnamed(key))}

    def _recognised(self) -> dict[str, Fit]:
        found = {key: fit for key in self._question.keys if (fit := self._named(key))}
        taken = {fit.pick for fit in found.values() if fit.grade == Grade.EXACT}
        kept = {}
        for key, fit in sorted(found.items(), key=lambda item: not _spelled_as(item[0], item[1].pick)):
            likely = fit.grade >= Grade.MONOTONE and fit.pick not in taken
            if _spelled_as(key, fit.pick) or fit.grade == Grade.EXACT or likely:
                kept[key] = fit
                taken.add(fit.pick)
        return {key: kept[key] for key in found if key in kept}

    @cached_property
    def _places(self) -> list[Pick]:
        case, reply = next(row for row in self._rows if row[1].status == "value")
        forms, chosen = self._question.forms, self._question.overrides.pick
        found = places(reply.result, forms.classes(case) if forms.classes else None)
        return [
            each
            for each in found
            if not chosen or f"{'.'.join(map(str, each.path))}.".startswith(f"{chosen}.")
        ]

    def _names(self, pick: Pick) -> list[str]:
        return [] if self._question.overrides.pick else self._question.named(*pick.words)

    def _suited(self, key: str) -> Iterator[Pick]:
        return (each for each in self._places if each.per_class == key.endswith("[]"))

    def _named(self, key: str) -> Fit | None:
        """The best place that has this key's name, unless it is evidently another metric of that name."""
        fits = [self._fit(key, each) for each in self._suited(key) if key in self._names(each)]
        fits = [
            fit for fit in fits if _spelled_as(key, fit.pick) or not self._is_another(key, fit, named=True)
        ]
        best = max(fits, key=lambda fit: (_spelled_as(key, fit.pick), *_rank(fit)), default=None)
        return best if best and best.grade else None

    def _unnamed(self, key: str) -> Fit | None:
        fits = [self._fit(key, each) for each in self._suited(key) if not self._names(each)]
        if len(self._places) > 1:
            fits = [fit for fit in fits if fit.grade == Grade.EXACT or not self._is_part(key, fit)]
        best = max(fits, key=_rank, default=None)
        return best if best and best.grade else None

    def _is_another(self, key: str, fit: Fit, named: bool) -> bool:
        if fit.grade == Grade.EXACT:
            return False
        others = self.equals(fit.pick)
        return bool(set(others) & set(self._names(fit.pick)) if named else others)

    def _is_part(self, key: str, fit: Fit) -> bool:
        """It is another metric, or the value of a single class."""
        around = [each for each in self._places if each.per_class and each.path == fit.pick.path[:-1]]
        by_class = fit.pick.path and any(self._has_a_value_a_class(each) for each in around)
        return bool(by_class) or self._is_another(key, fit, named=False)

    def _has_a_value_a_class(self, pick: Pick) -> bool:
        counts = [
            len(known(self._question.family, self._question.forms, case).classes or ())
            for case, _ in self._rows
        ]
        lengths = [len(each) if isinstance(each, list) else 0 for each in self._readings(pick)]
        return lengths == counts and not (pick.gathered and pick.gathered[1]) and max(counts) > 2

    def _readings(self, pick: Pick) -> Iterator[Reading]:
        for case, reply in self._rows:
            try:
                yield pick.read(
                    reply.result, known(self._question.family, self._question.forms, case).classes or ()
                )
            except ValueError:
                yield None

    def _fit(self, key: str, place: Pick) -> Fit:
        place = replace(place, scale="")
        if (key, place) not in self._fits:
            self._fits[key, place] = self._graded(key, replace(place, scale=self._scale(key, place)))
        return self._fits[key, place]

    def _scale(self, key: str, place: Pick) -> str:
        if self._question.overrides.scale:
            return self._question.overrides.scale.replace("fraction", "")
        mild, bad, *_ = levels = [each or 0 for each in self.levels(place)]
        if self._lower_is_better(key):
            return ""
        if "loss" in self._question.name.lower() and mild < bad:
            return "loss"
        return "percent" if 25 < max(levels) < 101 else ""

    def _lower_is_better(self, key: str) -> bool:
        return key.removesuffix("[]") in self._question.family.lower_is_better

    def _graded(self, key: str, pick: Pick) -> Fit:
        found = [self._question.error(case, reply, key, pick) for case, reply in self._rows[:-1]]
        errors = [each for each in found if each is not None]
        if not errors:
            return Fit(pick, Grade.NONE, math.inf)
        mild, bad, *_, perfect = self.levels(pick)
        if mild is None and bad is None:
            return Fit(pick, Grade.READABLE, math.inf)
        if len(errors) == len(found) and max(errors) <= SAME:
            return Fit(pick, Grade.EXACT, max(errors))
        sign, best = (-1, 0) if self._lower_is_better(key) else (1, 1)
        monotone = mild is not None and bad is not None and sign * mild > sign * bad
        ideal = perfect is not None and abs(perfect - best) < 0.05
        if (min(errors) <= _IDENTICAL and mild != bad) or (monotone and ideal):
            return Fit(pick, Grade.LIKELY, max(errors))
        return Fit(pick, Grade.MONOTONE if monotone else Grade.READABLE, max(errors))


def _rank(fit: Fit) -> tuple[Grade, float, int]:
    return fit.grade, 0 if fit.grade == Grade.EXACT else -fit.error, -len(fit.pick.path)


def _spelled_as(key: str, pick: Pick) -> bool:
    """Its name is the key itself, not an alias."""
    return bool(pick.words) and squashed(pick.words[-1]) == squashed(key)


def _level(reading: Any) -> float | None:
    values = [each for each in (reading if isinstance(reading, list) else [reading]) if each is not None]
    return sum(values) / len(values) if values else None
