"""Find each metric in what one wiring returned on the examples, and grade how well it fits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.outputs import Pick, places
from segcert.conformance.candidates.question import IDENTICAL, Question
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.forms import Examples, Form, squashed

SAME = 2e-4
"""Wide enough for percentages rounded to two places, and for a small epsilon."""


class Grade(IntEnum):
    NONE = 0
    READABLE = 1
    MONOTONE = 2
    """A better prediction gets a better value."""
    LIKELY = 3
    """And a perfect one gets about the best value; or it gives a known value on some example."""
    EXACT = 4
    """It gives a known value on every ordinary example."""


@dataclass(frozen=True)
class Fit:
    pick: Pick
    grade: Grade
    error: float


class Sheet:
    """The replies on the ordinary examples and then the perfect one. At least one is a value."""

    def __init__(self, question: Question, form: Form, examples: Examples, replies: Sequence[Reply]) -> None:
        self._question, self._form = question, form
        self._rows = list(zip((*examples.ordinary, examples.perfect), replies, strict=True))
        self._graded: dict[tuple[str, Pick], Fit] = {}
        case, reply = next(row for row in self._rows if row[1].status == "value")
        wanted = question.overrides.pick.split(".") if question.overrides.pick else []
        found = places(reply.result, question.forms.ids(case))
        self._places = [each for each in found if list(map(str, each.path[: len(wanted)])) == wanted]

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """The best place for each key. Empty unless every metric asked for has one."""
        if not self._question.metrics:
            return self._recognised()
        chosen = [self._for_metric(metric) for metric in self._question.metrics]
        return {key: fit for each in chosen for key, fit in each.items()} if all(chosen) else {}

    @property
    def names_a_metric(self) -> bool:
        return any(map(self._names, self._places))

    @cached_property
    def has_a_right_figure(self) -> bool:
        """Beside the metrics asked for, it gives some other one exactly."""
        used = {fit.pick.path for fit in self.fits.values()}
        return any(self.equals(each) for each in self._places if used and each.path not in used)

    def equals(self, pick: Pick) -> list[str]:
        """The keys whose known values this place gives."""
        keys = (key for key in self._question.keys if key.endswith("[]") == pick.per_class)
        return [key for key in keys if self._fit(key, pick).grade == Grade.EXACT]

    def readings(self, pick: Pick) -> Iterator[Reading]:
        for case, reply in self._rows:
            try:
                yield pick.read(reply.result, self._question.forms.ids(case))
            except ValueError:
                yield None

    def _for_metric(self, metric: str) -> dict[str, Fit]:
        meant, others = (
            {key: fit for key in keys if (fit := self._named(key) or self._unnamed(key))}
            for keys in self._question.ways(metric)
        )
        best = max((fit.grade for fit in (meant | others).values()), default=Grade.NONE)
        finite = any(fit.error < math.inf for fit in meant.values())

        def serves(key: str, fit: Fit) -> bool:
            # A wrong mean must not hide behind right values by class, so it need only move the right way.
            likely = fit.grade >= min(Grade.MONOTONE, best) and (fit.error < math.inf or not finite)
            return likely or key in self._names(fit.pick)

        chosen = {key: fit for key, fit in meant.items() if serves(key, fit)}
        return chosen or {key: fit for key, fit in others.items() if serves(key, fit)}

    def _recognised(self) -> dict[str, Fit]:
        """Each key that the result names. Under an alias it must also behave like the metric."""
        found = {key: fit for key in self._question.keys if (fit := self._named(key))}
        sure = {key for key, fit in found.items() if fit.grade == Grade.EXACT or _spelled_as(key, fit.pick)}
        taken = {found[key].pick for key in sure}
        for key, fit in found.items():
            if fit.grade >= Grade.MONOTONE and fit.pick not in taken:
                sure.add(key)
                taken.add(fit.pick)
        return {key: fit for key, fit in found.items() if key in sure}

    def _names(self, pick: Pick) -> list[str]:
        """The keys that a place is named for, by a word or by its position in a customary order."""
        if self._question.overrides.pick:
            return []
        order = self._question.forms.order
        if order and pick.path and isinstance(pick.path[-1], int) and not pick.per_class:
            lengths = set(self._lengths(Pick(pick.path[:-1], per_class=True)))
            return [order[pick.path[-1]]] if lengths == {len(order)} else []
        return self._question.named(*pick.words)

    def _fits_of(self, key: str) -> list[Fit]:
        suited = (each for each in self._places if each.per_class == key.endswith("[]"))
        fits = (self._fit(key, each) for each in suited if key in (self._names(each) or [key]))
        return [fit for fit in fits if fit.grade]

    def _named(self, key: str) -> Fit | None:
        """The best place with this key's name. An "accuracy" that is the other one is passed over."""

        def is_namesake(fit: Fit) -> bool:
            inexact = fit.grade < Grade.EXACT and not _spelled_as(key, fit.pick)
            return inexact and bool(set(self.equals(fit.pick)) & set(self._names(fit.pick)))

        fits = [fit for fit in self._fits_of(key) if self._names(fit.pick) and not is_namesake(fit)]
        return max(fits, key=lambda fit: (_spelled_as(key, fit.pick), *_rank(fit)), default=None)

    def _unnamed(self, key: str) -> Fit | None:
        fits = [fit for fit in self._fits_of(key) if not self._names(fit.pick)]
        if len({each.path for each in self._places}) > 1:
            fits = [fit for fit in fits if fit.grade == Grade.EXACT or not self._is_something_else(fit.pick)]
        return max(fits, key=_rank, default=None)

    def _is_something_else(self, pick: Pick) -> bool:
        """It is the value of a single class, or one of several figures and evidently another metric."""
        counts = [len(self._question.forms.ids(case)) for case, _ in self._rows]
        for around in (each for each in self._places if each.per_class and pick.path):
            if around.path == pick.path[:-1] and self._lengths(around) == counts and max(counts) > 2:
                return True
        return bool(pick.path and self.equals(pick))

    def _lengths(self, pick: Pick) -> list[int]:
        return [len(each) if isinstance(each, list) else 0 for each in self.readings(pick)]

    def _levels(self, pick: Pick) -> list[float]:
        """One number for each example: the value, or the mean of the values. NaN where there is none."""
        rows = (each if isinstance(each, list) else [each] for each in self.readings(pick))
        defined = [[value for value in row if value is not None] for row in rows]
        return [sum(row) / len(row) if row else math.nan for row in defined]

    def _fit(self, key: str, pick: Pick) -> Fit:
        place = replace(pick, scale="")
        if (key, place) not in self._graded:
            lower_is_better = key.removesuffix("[]") in self._question.family.lower_is_better
            scaled = replace(place, scale=self._scale(place, lower_is_better))
            self._graded[key, place] = self._grade(key, scaled, lower_is_better)
        return self._graded[key, place]

    def _scale(self, place: Pick, lower_is_better: bool) -> str:
        if self._question.overrides.scale or lower_is_better:
            return self._question.overrides.scale.replace("fraction", "")
        mild, bad, *_ = levels = self._levels(place)
        if "loss" in self._question.name.lower() and mild < bad:
            return "loss"
        return (
            "percent" if any(each > 25 for each in levels) and not any(each > 101 for each in levels) else ""
        )

    def _grade(self, key: str, pick: Pick, lower_is_better: bool) -> Fit:
        found = [self._question.error(case, reply, key, pick, self._form) for case, reply in self._rows[:-1]]
        errors = [each for each in found if each is not None]
        if not errors:
            return Fit(pick, Grade.NONE, math.inf)
        mild, bad, *_, perfect = self._levels(pick)
        monotone = mild < bad if lower_is_better else mild > bad
        ideal = -SAME < (perfect if lower_is_better else 1 - perfect) < 0.02 and max(errors) < math.inf
        if len(errors) == len(found) and max(errors) <= SAME:
            return Fit(pick, Grade.EXACT, max(errors))
        if (monotone and ideal) or (min(errors) <= IDENTICAL and mild != bad):
            return Fit(pick, Grade.LIKELY, max(errors))
        return Fit(pick, Grade.MONOTONE if monotone else Grade.READABLE, max(errors))


def _rank(fit: Fit) -> tuple[Grade, float, int]:
    return fit.grade, 0 if fit.grade == Grade.EXACT else -fit.error, -len(fit.pick.path)


def _spelled_as(key: str, pick: Pick) -> bool:
    """Its name is the key itself, not an alias."""
    return bool(pick.words) and squashed(pick.words[-1]) == squashed(key)
