"""Tell the user when `standard` and the preset of an official tool give different figures, and why."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from segcert.reference.protocols import InstanceProtocol, PanopticProtocol
from segcert.reference.results import Value

Rules = TypeVar("Rules", InstanceProtocol, PanopticProtocol)

# Two orders of adding the same terms agree far better than this.
_SAME = 1e-12


@dataclass(frozen=True)
class Accidents:
    """How an official preset differs from `standard`: in its faults, and in one convention.

    A protocol without faults is compared with the official preset, and any other with `standard`.
    """

    preset: str
    reasons: Mapping[str, str]
    """A sentence for each fault, and for the convention under its name."""
    convention: str
    standard_value: str
    official_value: str

    def suspects(self, protocol: Rules, provoked: Collection[str]) -> list[str]:
        """Of the accidents that an input could bring about, those that the other preset treats otherwise."""
        return [name for name in provoked if (name in self._enabled(protocol)) == bool(protocol.faults)]

    def toggled(self, protocol: Rules, names: Collection[str]) -> Rules:
        enabled = self._enabled(protocol) ^ set(names)
        value = self.official_value if self.convention in enabled else self.standard_value
        return protocol.updated({self.convention: value, "faults": enabled - {self.convention}})

    def warning(self, protocol: Rules, causes: Collection[str], outcome: str) -> str:
        reasons = " ".join(reason for name, reason in self.reasons.items() if name in causes)
        return f"{reasons} --protocol {'standard' if protocol.faults else self.preset} {outcome}."

    def _enabled(self, protocol: Rules) -> set[str]:
        if getattr(protocol, self.convention) == self.official_value:
            return {*protocol.faults, self.convention}
        return set(protocol.faults)


def to_blame(suspects: Sequence[str], matters_alone: Callable[[str], object]) -> list[str]:
    """Of accidents that together change a figure, those that do so alone, or else all of them."""
    return [name for name in suspects if len(suspects) > 1 and matters_alone(name)] or list(suspects)


def first_change(ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> str:
    """The first metric that differs, as words; "" if none does.

    >>> first_change({"ap": 0.5, "ar1": 1.0}, {"ap": 0.5, "ar1": None})
    'ar1 undefined instead of 1.000000'
    """
    for key, our in ours.items():
        their = theirs[key]
        if our != their and (our is None or their is None or abs(float(our) - float(their)) > _SAME):
            digits = next(n for n in (6, 9, 13) if _shown(our, n) != _shown(their, n))
            return f"{key} {_shown(their, digits)} instead of {_shown(our, digits)}"
    return ""


def _shown(value: Value, digits: int) -> str:
    return "undefined" if value is None else f"{float(value):.{digits}f}"
