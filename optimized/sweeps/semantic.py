"""One semantic metric under many protocols."""

from segcert.optimized.labels import IGNORED
from segcert.optimized.semantic import SemanticAccumulator
from segcert.optimized.semantic.tally import MEANS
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
