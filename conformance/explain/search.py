"""Find the protocols that give the reported figures, or else come closest.

The figures are taken one after another, and the protocol that is closest so far is always varied next. So
the conventions of a later metric are tried only where they could still lead to a match, or to the nearest.
"""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from segcert.conformance.explain.reported import Reported
from segcert.conformance.explain.space import Space
from segcert.conformance.explain.values import Values, same
from segcert.conformance.model.conventions import changes as spelled_changes
from segcert.conformance.model.explaining import Changes, Library
from segcert.conformance.model.explanation import Match, Metrics
from segcert.reference.errors import InputError


@dataclass(frozen=True, order=True)
class Trial:
    """A protocol with its values for the first few figures."""

    gap: float
    """The largest of those figures' gaps."""
    number: int
    changes: Changes = field(compare=False)
    metrics: Metrics = field(compare=False)


class Search:
    def __init__(self, space: Space, values: Values, reported: Mapping[str, Reported]) -> None:
        self._space, self._values, self._reported = space, values, reported
        self._keys, self._numbers = list(reported), count()
        self._fresh = self._fresh_conventions()
        self.closest: list[Trial] = []
        """All that match, or else all that share the smallest gap."""
        self.trials = self._run()

    @property
    def matched(self) -> bool:
        return bool(self.closest) and self.closest[0].gap == 0

    def listed(self) -> list[Match]:
        """The closest, nearest to `standard` first, without those that hold a change of no effect."""
        needed = (trial for trial in self.closest if not any(self._needless(trial, n) for n in trial.changes))
        return [self._match(trial) for trial in sorted(needed, key=lambda t: self._space.distance(t.changes))]

    def distinct(self) -> int:
        return len(
            {tuple(self._reported[key].printed(v) for key, v in t.metrics.items()) for t in self.trials}
        )

    def cannot_move(self) -> list[str]:
        moving = {name for key in self._keys for name in self._space.moving(key)}
        return [name for name in self._space.choices if name not in moving]

    def no_difference(self) -> list[str]:
        """The conventions that could move the metrics, and did so in no trial."""
        fixed = self.cannot_move()
        return [
            name
            for name, values in self._space.choices.items()
            if name not in fixed
            and len(values) > 1
            and all(self._needless(trial, name) for trial in self.trials if name in trial.changes)
        ]

    def _fresh_conventions(self) -> list[list[str]]:
        """For each figure, the conventions that move it and no earlier one."""
        fresh, seen = [], set(self._values.idle)
        for key in self._keys:
            fresh.append([name for name in self._space.moving(key) if name not in seen])
            seen.update(fresh[-1])
        return fresh

    def _run(self) -> list[Trial]:
        waiting = [Trial(0.0, next(self._numbers), {}, {})]
        while waiting and not (self.closest and waiting[0].gap > self.closest[0].gap):
            trial = heapq.heappop(waiting)
            if len(trial.metrics) == len(self._keys):
                self.closest.append(trial)
            else:
                for each in self._continued(trial):
                    heapq.heappush(waiting, each)
        return self.closest + waiting

    def _continued(self, trial: Trial) -> Iterator[Trial]:
        """The trial with the next figure, under each choice of the conventions that this one adds."""
        depth = len(trial.metrics)
        key = self._keys[depth]
        for changes in self._space.varied(trial.changes, self._fresh[depth]):
            if self._has_dormant(changes, self._fresh[depth]):
                continue
            try:
                value = self._values.value(changes, key)
            except InputError:
                continue
            gap = max(trial.gap, self._reported[key].gap(value))
            yield Trial(gap, next(self._numbers), changes, {**trial.metrics, key: value})

    def _has_dormant(self, changes: Changes, names: list[str]) -> bool:
        """Whether one of these conventions is changed though the others leave it no effect on any figure."""
        dormant = set(names).intersection(
            changes, *(self._space.explaining.dormant(changes, k) for k in self._keys)
        )
        return bool(dormant)

    def _needless(self, trial: Trial, name: str) -> bool:
        undone = {other: value for other, value in trial.changes.items() if other != name}
        metrics = self._values.metrics(undone, trial.metrics)
        if metrics is None or not same(metrics, trial.metrics):
            return False
        # At the very edge of a figure's interval, even the last bits decide.
        return all(self._reported[key].gap(value) <= trial.gap for key, value in metrics.items())

    def _match(self, trial: Trial) -> Match:
        conventions = self._space.protocol(trial.changes).as_dict()
        libraries = [each.name for each in self._space.explaining.libraries if self._works_so(each, trial)]
        changes = spelled_changes(conventions, self._space.protocol({}).as_dict())
        return Match(conventions, changes, trial.metrics, libraries)

    def _works_so(self, library: Library, trial: Trial) -> bool:
        """Whether it has the trial's changes, and its other ones make no difference on this data."""
        chosen = {n: v for n, v in trial.changes.items() if n in library.takes or (n, v) in library.takes}
        own = {**library.changes, **chosen}
        return (
            all(key in library.metrics for key in self._keys)
            and trial.changes.items() <= own.items()
            and same(self._values.metrics(own, self._keys), trial.metrics)
        )
