"""Figures that are the mean of a validation loop's per-batch values, which no protocol gives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.explain.reported import Reported
from segcert.conformance.explain.space import Space
from segcert.conformance.explain.values import Values
from segcert.conformance.model.conventions import changes as spelled_changes
from segcert.conformance.model.explaining import Changes
from segcert.conformance.model.explanation import Batches, LastBatch, Match, Metrics, Order
from segcert.optimized.sums import defined, exact_mean
from segcert.reference.errors import InputError

SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 256)
_MOST_CHANGES = 2
_SHUFFLES, _DEVIATIONS = 20, 3


class BatchSearch:
    """Few protocols are tried, near the start, since each of the many ways to batch is a chance to match."""

    def __init__(self, space: Space, values: Values, reported: Mapping[str, Reported]) -> None:
        self._space, self._values, self._reported = space, values, reported
        self._names: list[str] = []
        if reported.keys() <= set(space.explaining.batched):
            with suppress(InputError):
                self._names = values.sweep(space.start).image_names()
        self._sizes = [size for size in SIZES if size < len(self._names)]
        self.tried = 0

    def matches(self) -> list[Match]:
        """Nearest to `standard` first, without those that only add a change to another."""
        found: list[tuple[Changes, Batches, Metrics]] = []
        for (order, places), size in product(self._orders(), self._sizes):
            batch = places // size
            for changes in self._protocols(ragged=len(batch) % size > 0):
                for last, metrics in self._means(changes, batch, size):
                    self.tried += 1
                    simpler = any(c.items() <= changes.items() and b.size == size for c, b, _ in found)
                    if not simpler and all(self._reported[key].gap(v) == 0 for key, v in metrics.items()):
                        found.append((changes, Batches(size, order, last), metrics))
        found.sort(key=lambda each: self._space.distance(each[0]))
        return [self._match(*each) for each in found]

    def if_shuffled(self, seed: int) -> list[int]:
        """The sizes of shuffled batches whose mean may give the figures, under the starting protocol."""
        rng, sizes = np.random.default_rng(seed), []
        for size in self._sizes:
            batches = (rng.permutation(len(self._names)) // size for _ in range(_SHUFFLES))
            draws = [
                metrics
                for batch in batches
                for last, metrics in self._means(self._space.start, batch, size)
                if last == "equal"
            ]
            if draws and all(self._covers(key, [draw[key] for draw in draws]) for key in self._reported):
                sizes.append(size)
        return sizes

    def _covers(self, key: str, draws: Sequence[float | None]) -> bool:
        values = np.array(draws, float)
        if not np.isfinite(values).all():
            return False
        middle, reach = float(values.mean()), _DEVIATIONS * float(values.std())
        return self._reported[key].gap_to(middle - reach, middle + reach) == 0

    def _orders(self) -> Iterator[tuple[Order, NDArray[np.int64]]]:
        """Each image's place in the loader's order."""
        by_text = np.arange(len(self._names))
        yield "name", by_text
        by_number = np.argsort(sorted(range(len(self._names)), key=lambda at: _numbered(self._names[at])))
        if not np.array_equal(by_number, by_text):
            yield "number", by_number

    def _protocols(self, ragged: bool) -> Iterator[Changes]:
        """Inside a batch, pixels are pooled or images averaged. The latter shows only by a short batch."""
        space = self._space
        moving = {name for key in self._reported for name in space.moving(key)} - self._values.idle
        names = [name for name in space.explaining.varied_in_batches if name in moving]
        for count, averaging in product(
            range(_MOST_CHANGES + 1), ("pooled", "classes-then-images")[: 1 + ragged]
        ):
            for chosen in combinations(names, count):
                others = (
                    [v for v in space.choices[n] if v != space.start.get(n, space.choices[n][0])]
                    for n in chosen
                )
                for picked in product(*others):
                    yield space.changed(
                        space.start, dict(zip(chosen, picked, strict=True)) | {"averaging": averaging}
                    )

    def _means(
        self, changes: Changes, batch: NDArray[np.int64], size: int
    ) -> Iterator[tuple[LastBatch, Metrics]]:
        try:
            sweep, protocol = self._values.sweep(changes), self._space.protocol(changes)
            values = {key: sweep.by_batch(key, protocol, batch) for key in self._reported}
        except InputError:
            return
        yield "equal", {key: defined(exact_mean(each)) for key, each in values.items()}
        if len(batch) % size:
            yield "dropped", {key: defined(exact_mean(each[:-1])) for key, each in values.items()}
            if protocol.averaging == "pooled":
                yield "weighted", {key: defined(exact_mean(each[batch])) for key, each in values.items()}

    def _match(self, changes: Changes, batches: Batches, metrics: Metrics) -> Match:
        conventions = self._space.protocol(changes).as_dict()
        spelled = spelled_changes(conventions, self._space.protocol({}).as_dict())
        return Match(conventions, spelled, metrics, [], batches)


def _numbered(name: str) -> list[str | int]:
    """
    >>> sorted(["a10", "a9"], key=_numbered)
    ['a9', 'a10']
    """
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]{1,18})", name))]
