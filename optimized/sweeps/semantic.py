"""One semantic metric under many protocols."""

from segcert.optimized.averaging import Integers, Reals, grouped_means
from segcert.optimized.labels import IGNORED
from segcert.optimized.semantic import SemanticAccumulator
from segcert.optimized.semantic.counting import sum_by_pair
from segcert.optimized.semantic.tally import MEANS, PixelTally
from segcert.optimized.sums import defined, exact_mean
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import SemanticProtocol

_BY_CLASS = {mean: key for key, mean in MEANS.items()}


class SemanticSweep(SemanticAccumulator, Sweep):
    def metric(self, key: str, protocol: SemanticProtocol) -> float | None:
        classes, _, by_image = self._tally(protocol)
        rules = self._rules(protocol, classes)
        tally = by_image.pooled if protocol.averaging == "pooled" else by_image
        if key not in _BY_CLASS:
            return defined(exact_mean(tally.overall_values(rules, protocol)[key]))
        (grid,) = tally.class_values(rules, protocol, [_BY_CLASS[key]]).values()
        return defined(grid.mean(protocol.averaging))

    def by_batch(self, key: str, protocol: SemanticProtocol, batch: Integers) -> Reals:
        classes, _, tally = self._tally(protocol)
        rules, pooled = self._rules(protocol, classes), protocol.averaging == "pooled"
        if pooled:
            tally = PixelTally(
                int(batch.max()) + 1, *sum_by_pair(batch[tally.unit], tally.label, tally.counts)
            )
        if key in _BY_CLASS:
            values = tally.class_values(rules, protocol, [_BY_CLASS[key]])[_BY_CLASS[key]].by_unit()
        else:
            values = tally.overall_values(rules, protocol)[key]
        return values if pooled else grouped_means(values, batch)

    def idle(self) -> set[str]:
        classes = self._tally(self.protocol)[0]
        in_play = {
            "ignored_class": self._labels.ignored_class(classes) != IGNORED and not self._regions,
            "background": not self._regions,
            "ignored_pixels": any(
                (part.table[:, 0] == IGNORED).any() or part.regions[:, -1].any() for part in self._parts
            ),
        }
        return {name for name, found in in_play.items() if not found}
