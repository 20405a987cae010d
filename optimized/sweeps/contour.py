"""One contour metric under many protocols. Distances are measured once for all tolerances."""

from collections.abc import Sequence
from functools import cached_property

import msgspec

from segcert.optimized.batches import Array
from segcert.optimized.contour import ContourAccumulator, windowed
from segcert.optimized.contour.cases import Cases, Measured
from segcert.optimized.contour.measures import Measures, measure
from segcert.optimized.sums import defined, exact_mean
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import ContourProtocol


class ContourSweep(ContourAccumulator, Sweep):
    """Its protocols differ in tolerance and background alone. A class has one row for each tolerance."""

    def metric(self, key: str, protocol: ContourProtocol) -> float | None:
        cases = self._variants[protocol.tolerance, protocol.background]
        cases.refuse_empty(protocol)
        return defined(exact_mean(cases.grids(protocol)[key].by_class()))

    @staticmethod
    def _covering(measured: Sequence[ContourProtocol]) -> ContourProtocol:
        return max(measured, key=lambda protocol: protocol.background == "include")

    @cached_property
    def _tolerances(self) -> list[float]:
        return sorted({protocol.tolerance for protocol in self.measured})

    @cached_property
    def _variants(self) -> dict[tuple[float, str], Cases]:
        variants = {}
        for position, tolerance in enumerate(self._tolerances):
            for background in {protocol.background for protocol in self.measured}:
                first = int(background == "exclude")
                cases = self._cases([self._narrowed(part, position, first) for part in self._parts])
                cases.scored[:first] = False
                variants[tolerance, background] = cases
        return variants

    def _narrowed(self, part: Measured, position: int, first: int) -> Measured:
        """The rows of one tolerance, from the class `first` on."""
        rows, kept = part.rows[position :: len(self._tolerances)], part.labels >= first
        return msgspec.structs.replace(part, labels=part.labels[kept], rows=rows[kept])

    def _rows(
        self, truth: Array, pred: Array, label: int, box: tuple[slice, ...], spacing: tuple[float, ...]
    ) -> list[Measures]:
        masks = windowed(truth, pred, label, box, self.protocol)
        return measure(*masks, spacing, self.protocol.surface, self._tolerances)
