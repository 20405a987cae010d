"""One object metric under many protocols. Each way of pairing is worked out once."""

from functools import cached_property
from typing import Any

from segcert.optimized.averaging import Reals
from segcert.optimized.objects import ObjectsAccumulator
from segcert.optimized.objects.tallies import by_class
from segcert.optimized.sums import defined, exact_mean
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import ObjectsProtocol

_TALLIED_WITH = ("threshold", "at_threshold", "assignment", "aji", "lesion_volume", "lesion_penalty")


class ObjectsSweep(ObjectsAccumulator, Sweep):
    # Higher values are ids, and scoring each as a class would take long and mean nothing.
    _most_classes = 256

    def metric(self, key: str, protocol: ObjectsProtocol) -> float | None:
        rules = tuple(getattr(protocol, name) for name in _TALLIED_WITH)
        if rules not in self._tables:
            self._tables[rules] = self._tallies(protocol)
        return defined(exact_mean(by_class(self._tables[rules], protocol)[key]))

    @cached_property
    def _tables(self) -> dict[tuple[Any, ...], Reals]:
        return {}
