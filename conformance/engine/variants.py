"""What might explain a candidate's answers: a protocol, and the known faults that it has on top."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from segcert.conformance.model.conventions import conventions_of, usual_values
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
    return {name: case[name] for name in case if name not in given}, protocol.updated(given)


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
        faults = {each for each in self.faults if each[0] != name}
        faults |= set() if position is None else {(name, position)}
        protocol = self.protocol
        if own := protocol.conventions().get("faults"):
            protocol = _updated(protocol, "faults", tuple(name for name, _ in faults if name in own.words))
        return Variant(protocol, frozenset(faults))

    def faultless(self) -> "Variant":
        found = self
        for name, _ in self.faults:
            found = found.with_fault(name, None)
        return found

    def neighbours(self, suite: Suite) -> Iterator["Variant"]:
        """Those that differ in one convention or one fault."""
        for name in conventions_of(self.protocol):
            for value in usual_values(self.protocol, name):
                if value != getattr(self.protocol, name):
                    yield self.with_value(name, value)
        for fault in suite.faults:
            for position in (None, *range(len(fault.models) or 1)):
                if (other := self.with_fault(fault.name, position)) != self:
                    yield other

    def evaluate(self, suite: Suite, case: Case) -> Result:
        model = suite.reference
        for fault in suite.faults if self.faults else ():
            for position, wrap in enumerate(fault.models):
                if (fault.name, position) in self.faults:
                    model = wrap(model)
        return evaluate(model, case, self.protocol)


@lru_cache(maxsize=20_000)
def _updated(protocol: Protocol, name: str, value: Any) -> Protocol:
    return replace(protocol, **{name: value})
