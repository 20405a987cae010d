"""Find the protocols that give the reported figures, or else come closest."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from segcert.conformance.engine.elimination import Block, Elimination, Outcome
from segcert.conformance.explain.reported import Reported
from segcert.conformance.explain.space import Space
from segcert.conformance.explain.values import Values, same
from segcert.conformance.model.conventions import changes as spelled_changes
from segcert.conformance.model.explaining import Changes, Library
from segcert.conformance.model.explanation import Match, Metrics
from segcert.reference.errors import InputError

_MOST = 10_000
"""Figures such as 0 and infinity come out under nearly every one of millions of protocols."""


class Attempt(NamedTuple):
    """A protocol with its values for the first few figures."""

    gap: float
    """The largest of those figures' gaps."""
    changes: Changes
    metrics: Metrics


class FigureSearch:
    """An elimination whose evidence is the reported figures."""

    def __init__(self, space: Space, values: Values, reported: Mapping[str, Reported]) -> None:
        self._space, self._values, self._reported, self._keys = space, values, reported, list(reported)
        self._moving = {key: space.moving(key) for key in reported}
        elimination = Elimination(space.choices, [partial(self._weigh, key) for key in reported])
        self.closest = [each for block in elimination.best(_MOST) if (each := self._attempt(block))]
        """All that match, or else all that share the smallest gap."""
        self.attempts = self.closest + [
            each for block in elimination.waiting if (each := self._attempt(block))
        ]

    @property
    def matched(self) -> bool:
        return bool(self.closest) and self.closest[0].gap == 0

    def listed(self) -> list[Match]:
        """The closest, nearest to `standard` first, without those that hold a change of no effect."""
        needed = (
            attempt
            for attempt in self.closest
            if not any(self._needless(attempt, n) for n in attempt.changes)
        )
        return [
            self._match(attempt) for attempt in sorted(needed, key=lambda t: self._space.distance(t.changes))
        ]

    def distinct(self) -> int:
        return len(
            {tuple(self._reported[key].printed(v) for key, v in t.metrics.items()) for t in self.attempts}
        )

    def cannot_move(self) -> list[str]:
        moving = {name for key in self._keys for name in self._space.moving(key)}
        return [name for name in self._space.choices if name not in moving]

    def no_difference(self) -> list[str]:
        """The conventions that could move the metrics, and did so in no attempt."""
        fixed = self.cannot_move()
        return [
            name
            for name, values in self._space.choices.items()
            if name not in fixed
            and len(values) > 1
            and all(self._needless(attempt, name) for attempt in self.attempts if name in attempt.changes)
        ]

    def _weigh(self, key: str, changes: Changes, doubt: float) -> Outcome:
        """The doubt is the largest gap to a reported figure."""
        if not self._space.allows(changes):
            return Outcome(None, ())
        unread = {*self._values.idle, *self._space.explaining.dormant(changes, key)}
        reads = [name for name in self._moving[key] if name not in unread]
        try:
            return Outcome(max(doubt, self._reported[key].gap(self._values.value(changes, key))), reads)
        except InputError:
            return Outcome(None, reads)

    def _attempt(self, block: Block) -> Attempt | None:
        metrics = self._values.metrics(block.changes, self._keys[: block.heard])
        return Attempt(block.doubt, block.changes, metrics) if metrics else None

    def _needless(self, attempt: Attempt, name: str) -> bool:
        undone = {other: value for other, value in attempt.changes.items() if other != name}
        metrics = self._values.metrics(undone, attempt.metrics)
        if metrics is None or not same(metrics, attempt.metrics):
            return False
        # At the very edge of a figure's interval, even the last bits decide.
        return all(self._reported[key].gap(value) <= attempt.gap for key, value in metrics.items())

    def _match(self, attempt: Attempt) -> Match:
        conventions = self._space.protocol(attempt.changes).as_dict()
        libraries = [each.name for each in self._space.explaining.libraries if self._works_so(each, attempt)]
        changes = spelled_changes(conventions, self._space.protocol({}).as_dict())
        return Match(conventions, changes, attempt.metrics, libraries)

    def _works_so(self, library: Library, attempt: Attempt) -> bool:
        """Whether it has the attempt's changes, and its other ones make no difference on this data."""
        chosen = {n: v for n, v in attempt.changes.items() if n in library.takes or (n, v) in library.takes}
        own = {**library.changes, **chosen}
        return (
            all(key in library.metrics for key in self._keys)
            and attempt.changes.items() <= own.items()
            and same(self._values.metrics(own, self._keys), attempt.metrics)
        )
