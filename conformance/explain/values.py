"""Read the data once, and then give a metric under any protocol that was foreseen."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

from segcert.conformance.explain.space import Space
from segcert.conformance.model.explaining import Changes
from segcert.conformance.model.explanation import Metrics
from segcert.conformance.scoring.reading import read
from segcert.optimized.sources import Source
from segcert.optimized.sweeps import Fan, Sweep
from segcert.reference.errors import InputError


class Values:
    """`wanted` holds a protocol and a metric for each way in which the images must be measured."""

    def __init__(
        self, space: Space, source: Source, wanted: Iterable[tuple[Changes, str]], **where: Any
    ) -> None:
        self._space = space
        empty: Any = self._fan(source, wanted)
        self.reading = read(source, empty, **where)
        fan: Any = self.reading.accumulator
        self._sweeps: dict[Hashable, Sweep] = fan.sweeps
        self.refusals: dict[Hashable, str] = fan.refusals
        self._check_any_left(self._sweeps, self.refusals)
        self.idle = set.intersection(*(sweep.idle() for sweep in self._sweeps.values()))
        """The conventions and faults that the data does not bring into play."""
        self._known: dict[Hashable, float | str | None] = {}

    def value(self, changes: Changes, key: str) -> float | None:
        """Raises `InputError` if the protocol refuses the data."""
        changes = self._space.effective(changes, key)
        name = key, frozenset(changes.items())
        if name not in self._known:
            try:
                self._known[name] = self.sweep(changes).metric(key, self._space.protocol(changes))
            except InputError as refusal:
                self._known[name] = str(refusal)
        if isinstance(found := self._known[name], str):
            raise InputError(found)
        return found

    def metrics(self, changes: Changes, keys: Iterable[str]) -> Metrics | None:
        """None if the protocol refuses the data."""
        try:
            return {key: self.value(changes, key) for key in keys}
        except InputError:
            return None

    def sweep(self, changes: Changes) -> Sweep:
        group = self._group(changes)
        if group in self.refusals:
            raise InputError(self.refusals[group])
        return self._sweeps[group]

    def _group(self, changes: Changes) -> Hashable:
        return tuple(changes.get(name) for name in self._space.explaining.separate)

    def _fan(self, source: Source, wanted: Iterable[tuple[Changes, str]]) -> Fan:
        explaining = self._space.explaining
        foreseen = {*explaining.separate, *explaining.measured}
        groups: dict[Hashable, dict[Any, None]] = {}
        for changes, key in wanted:
            kept = {name: v for name, v in self._space.effective(changes, key).items() if name in foreseen}
            groups.setdefault(self._group(kept), {})[self._space.protocol(kept)] = None
        sweeps, refusals = {}, {}
        for group, protocols in groups.items():
            try:
                sweeps[group] = explaining.sweep.like(source.accumulator(next(iter(protocols))), [*protocols])
            except InputError as refusal:
                refusals[group] = str(refusal)
        self._check_any_left(sweeps, refusals)
        return Fan(sweeps, refusals)

    @staticmethod
    def _check_any_left(sweeps: dict[Hashable, Sweep], refusals: dict[Hashable, str]) -> None:
        if not sweeps:
            raise InputError(next(iter(refusals.values())))


def same(ours: Metrics | None, theirs: Metrics) -> bool:
    """Whether two results for the same metrics differ by no more than the order of a sum can cause."""
    return ours is not None and all(
        our == their or (our is not None and their is not None and math.isclose(our, their, rel_tol=1e-13))
        for our, their in zip(ours.values(), theirs.values(), strict=True)
    )
