"""One contour metric under many protocols. Distances are measured once for all tolerances."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import msgspec

from segcert.optimized.contour import ContourAccumulator
from segcert.optimized.contour.cases import Cases, Measured
from segcert.optimized.sums import defined
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import ContourProtocol


class ContourSweep(ContourAccumulator, Sweep):
    """Its protocols differ in tolerance and background alone. A class has one row for each tolerance."""

    def metric(self, key: str, protocol: ContourProtocol) -> float | None:
        cases = self._variants[self._row(protocol), self._first(protocol)]
        self._check(cases, protocol)
        return defined(cases.grids(protocol)[key].mean(protocol.averaging))

    def idle(self) -> set[str]:
        return {"background"} if self._regions else set()

    @staticmethod
    def _covering(measured: Sequence[ContourProtocol]) -> ContourProtocol:
        return max(measured, key=lambda protocol: protocol.background == "include")

    def _row(self, protocol: ContourProtocol) -> Hashable:
        """What decides the tolerance of each class. Where a list starts depends on the background."""
        return protocol.tolerance, isinstance(protocol.tolerance, tuple) and self._first(protocol)

    @cached_property
    def _rows(self) -> dict[Hashable, ContourProtocol]:
        return {self._row(protocol): protocol for protocol in self.measured}

    def _tolerances(self, label: int) -> list[float]:
        return [self._tolerance(label, protocol) for protocol in self._rows.values()]

    @cached_property
    def _variants(self) -> dict[tuple[Hashable, int], Cases]:
        variants = {}
        for position, row in enumerate(self._rows):
            for first in {self._first(protocol) for protocol in self.measured}:
                cases = self._cases([self._narrowed(part, position, first) for part in self._parts])
                cases.scored[:first] = False
                variants[row, first] = cases
        return variants

    def _narrowed(self, part: Measured, position: int, first: int) -> Measured:
        """The rows of one tolerance, from the class `first` on."""
        rows, kept = part.rows[position :: len(self._rows)], part.labels >= first
        return msgspec.structs.replace(part, labels=part.labels[kept], rows=rows[kept])
