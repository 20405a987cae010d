"""One probability metric under many protocols that rank the same pixels, and AP on samples of those."""

from functools import cached_property

import numpy as np

from segcert.optimized.averaging import VALUE_OF, ClassRules, Integers, Reals, grouped_means
from segcert.optimized.labels import IGNORED
from segcert.optimized.probability import ProbabilityAccumulator, pooled_sums, ranking_of, sizes_of, soft_dice
from segcert.optimized.probability.ranking import GRID_STEPS, RankedScores
from segcert.optimized.sums import defined, exact_mean
from segcert.optimized.sweeps import Sweep
from segcert.optimized.threads import in_threads, thread_count
from segcert.reference.protocols import ProbabilityProtocol


class ProbabilitySweep(ProbabilityAccumulator, Sweep):
    def metric(self, key: str, protocol: ProbabilityProtocol) -> float | None:
        pooled = protocol.averaging == "pooled"
        sums, true = self._units[pooled]
        if key == "loss":
            return defined(exact_mean(self._losses(sums, true, protocol)))
        if key == "soft_dice":
            return defined(soft_dice(sums, true, self._rules(protocol), protocol).mean(protocol.averaging))
        return defined(self._mean_ap(self._precisions(pooled)[_form(protocol)], protocol))

    def by_batch(self, key: str, protocol: ProbabilityProtocol, batch: Integers) -> Reals:
        pooled, (sums, true) = protocol.averaging == "pooled", self._units[False]
        if pooled:
            order = np.argsort(batch, kind="stable")
            starts = np.flatnonzero(np.diff(batch[order], prepend=-1))
            sums, true = np.add.reduceat(sums[order], starts), np.add.reduceat(true[order], starts)
        if key == "loss":
            values = self._losses(sums, true, protocol)
        else:
            values = soft_dice(sums, true, self._rules(protocol), protocol).by_unit()
        return values if pooled else grouped_means(values, batch)

    def idle(self) -> set[str]:
        return {"ignored_class"} if self._labels.ignored_class(self._classes) == IGNORED else set()

    def sampled_ap(self, protocol: ProbabilityProtocol, size: int, draws: int, seed: int) -> Reals:
        """The pooled mean AP of each draw that has one, when every class ranks at most `size` pixels."""

        def sample(label: int) -> list[float]:
            whole, rng = ranking_of(self._parts, label), np.random.default_rng([seed, label])
            if whole.positives.size + whole.negatives.size <= size:
                return [whole.average_precision(protocol)] * draws
            return [_sampled(whole, size, rng, protocol) for _ in range(draws)]

        labels = np.flatnonzero(self._units[True][1]).tolist()
        by_class = np.reshape(in_threads(sample, labels, thread_count(self.workers)), (len(labels), draws))
        means = np.array([self._mean_ap(values, protocol) for values in by_class.T])
        valued: Reals = means[~np.isnan(means)]
        return valued

    @cached_property
    def _classes(self) -> int:
        return len(self._parts[0].sums)

    @cached_property
    def _units(self) -> dict[bool, tuple[Reals, Integers]]:
        """The sums and the numbers of true pixels, by whether the images are pooled."""
        sums = np.stack([part.sums for part in self._parts])
        true = sizes_of([part.positives for part in self._parts], self._classes)
        return {False: (sums, true), True: (pooled_sums(sums), true.sum(axis=0)[None])}

    @cached_property
    def _ranked(self) -> dict[bool, dict[tuple[str, str], Reals]]:
        return {}

    def _precisions(self, pooled: bool) -> dict[tuple[str, str], Reals]:
        """In every form, the AP of each unit and class that has true pixels, so that each is sorted once."""

        def rank(cell: list[int]) -> list[float]:
            unit, label = cell
            ranking = ranking_of(self._parts if pooled else [self._parts[unit]], label)
            return [ranking.average_precision(protocol) for protocol in _FORMS.values()]

        if pooled not in self._ranked:
            cells = np.argwhere(self._units[pooled][1]).tolist()
            values = np.reshape(in_threads(rank, cells, thread_count(self.workers)), (-1, len(_FORMS)))
            self._ranked[pooled] = dict(zip(_FORMS, values.T, strict=True))
        return self._ranked[pooled]

    def _mean_ap(self, values: Reals, protocol: ProbabilityProtocol) -> float:
        true = self._units[protocol.averaging == "pooled"][1]
        unit, label = np.nonzero(true)
        grid = self._rules(protocol).grid(len(true), unit, label, values, protocol.no_positives)
        return grid.mean(protocol.averaging)

    def _rules(self, protocol: ProbabilityProtocol) -> ClassRules:
        return ClassRules.of(protocol, self._classes, self._labels.ignored_class(self._classes))


def _form(protocol: ProbabilityProtocol) -> tuple[str, str]:
    return protocol.interpolation, protocol.recall_grid if protocol.interpolation in GRID_STEPS else "exact"


def _sampled(
    whole: RankedScores, size: int, rng: np.random.Generator, protocol: ProbabilityProtocol
) -> float:
    """Sorted positions keep both sides sorted, and make the draw independent of the order of the images."""
    true = whole.positives.size
    drawn = np.sort(rng.choice(true + whole.negatives.size, size, replace=False, shuffle=False))
    cut = np.searchsorted(drawn, true)
    sample = RankedScores(whole.positives[drawn[:cut]], whole.negatives[drawn[cut:] - true])
    return sample.average_precision(protocol) if cut else VALUE_OF[protocol.no_positives]


_FORMS = {
    _form(protocol): protocol
    for interpolation in ProbabilityProtocol.conventions()["interpolation"].words
    for grid in ProbabilityProtocol.conventions()["recall_grid"].words
    for protocol in [ProbabilityProtocol(interpolation=interpolation, recall_grid=grid)]
}
