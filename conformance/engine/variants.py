"""What might explain a candidate's answers: a protocol, and the known faults that it has on top."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from segcert.conformance.model.suite import Model, Suite
from segcert.fixtures.cases import Case
from segcert.reference.conventions import Protocol
from segcert.reference.results import Result


def evaluate(model: Model, case: Case, protocol: Protocol) -> Result:
    """Run a model. A setting that is also a convention, such as `tolerance`, overrides the protocol."""
    return model(*separated(case, protocol))


def separated(case: Case, protocol: Protocol) -> tuple[Case, Protocol]:
    given = {name: value for name, value in case.items() if name in vars(protocol)}
    if not given:
        return case, protocol
    for name, value in given.items():
        protocol = _updated(protocol, name, tuple(value) if isinstance(value, list) else value)
    return {name: case[name] for name in case if name not in given}, protocol


@dataclass(frozen=True)
class Variant:
    protocol: Protocol
    faults: frozenset[tuple[str, int]] = frozenset()
    """Each by its name and the position of its model."""

    @classmethod
    def of(cls, protocol: Protocol) -> "Variant":
        return cls(protocol, frozenset((name, 0) for name in getattr(protocol, "faults", ())))

    @property
    def fault_names(self) -> set[str]:
        return {name for name, _ in self.faults}

    def with_value(self, name: str, value: Any) -> "Variant":
        return Variant(_updated(self.protocol, name, value), self.faults)

    def with_fault(self, name: str, position: int | None) -> "Variant":
        """With this model of a fault, or with None, without the fault."""
        others = [each for each in self.faults if each[0] != name]
        return self.with_faults(others if position is None else [*others, (name, position)])

    def with_faults(self, faults: Iterable[tuple[str, int]]) -> "Variant":
        """With these faults and no others."""
        protocol, chosen = self.protocol, frozenset(faults)
        if own := protocol.conventions().get("faults"):
            protocol = _updated(protocol, "faults", tuple(sorted(n for n, _ in chosen if n in own.words)))
        return Variant(protocol, chosen)

    def faultless(self) -> "Variant":
        return self.with_faults(()) if self.faults else self

    def model(self, suite: Suite) -> Model:
        """The reference, making this variant's mistakes."""
        model = suite.reference
        for fault in suite.faults if self.faults else ():
            for position, mistake in enumerate(fault.models):
                if (fault.name, position) in self.faults:
                    model = partial(mistake, model)
        return model

    def evaluate(self, suite: Suite, case: Case) -> Result:
        return evaluate(self.model(suite), case, self.protocol)


@lru_cache(maxsize=20_000)
def _updated(protocol: Protocol, name: str, value: Any) -> Protocol:
    return replace(protocol, **{name: value})
