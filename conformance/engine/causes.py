"""Sort failures into causes, by the traits that the failing cases share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from segcert.conformance.engine.harness import Harness, Probe
from segcert.conformance.model.suite import Trait


@dataclass(frozen=True)
class Cause:
    trait: Trait | None
    """What the failing cases share; None if nothing sets them apart."""
    probes: Sequence[Probe]
    fault: str | None = None
    """The known fault of which this is a variant."""

    def covers(self, probe: Probe) -> bool:
        return self.trait is None or self.trait.name in probe.traits

    def titled(self, title: str) -> str:
        return f"{title} when {self.trait.phrase}" if self.trait else title


def _chance(traits: Sequence[Trait], failing: Sequence[Probe], probes: Sequence[Probe]) -> float:
    """How likely it is that as many cases, picked blindly, would all have one of these traits."""
    names = {trait.name for trait in traits}
    if not all(probe.traits & names for probe in failing):
        return 1
    return (sum(bool(probe.traits & names) for probe in probes) / len(probes)) ** len(failing)


def suspect(harness: Harness, failing: Sequence[Probe], probes: Sequence[Probe]) -> Trait | None:
    """The rarest trait that all failing cases have, unless that may be chance."""
    best = min(harness.traits, key=lambda trait: _chance([trait], failing, probes))
    return best if _chance([best], failing, probes) < 0.02 else None


def causes(harness: Harness, failing: Sequence[Probe], probes: Sequence[Probe]) -> list[Cause]:
    """As few causes as account for the failures."""
    if not failing:
        return []
    if trait := suspect(harness, failing, probes):
        return [Cause(trait, failing)]
    silent = [probe for probe in failing if probe.answered]
    if 0 < len(silent) < len(failing):
        loud = [probe for probe in failing if not probe.answered]
        others = [probe for probe in probes if probe not in loud]
        return [*causes(harness, silent, others), *causes(harness, loud, probes)]
    # Among hundreds of pairs some cover a few failures by chance, so a pair needs far better odds.
    pair = min(combinations(harness.traits, 2), key=lambda pair: _chance(pair, failing, probes))
    apart = [[p for p in failing if other.name not in p.traits] for other in pair[::-1]]
    if _chance(pair, failing, probes) < 1e-7 and min(map(len, apart)) >= 3:
        return [Cause(trait, only) for trait, only in zip(pair, apart, strict=True)]
    return [Cause(None, failing)]


def refusals(harness: Harness, probes: Sequence[Probe]) -> list[Cause]:
    """The kinds of edge case on which the candidate raises. That is a limit or a convention, not a defect."""

    def raising(among: Sequence[Probe]) -> list[Probe]:
        return [probe for probe in among if probe.answer.status == "raised"]

    def share(among: Sequence[Probe]) -> float:
        return len(raising(among)) / max(len(among), 1)

    found = []
    usual = share([probe for probe in probes if not probe.traits & harness.refusable])
    traits = [trait for trait in harness.suite.traits if trait.name in harness.refusable]
    while traits:
        having = {trait.name: [probe for probe in probes if trait.name in probe.traits] for trait in traits}
        # Of two traits that always raise, the commoner explains more.
        trait = max(traits, key=lambda each: (share(having[each.name]), len(having[each.name])))
        # Code that indexes by a stray label raises on only some of them, so a share is enough.
        if share(having[trait.name]) < min(0.25 + 1.5 * usual, 1) or usual > 0.9:
            break
        found.append(Cause(trait, raising(having[trait.name])))
        traits.remove(trait)
        probes = [probe for probe in probes if trait.name not in probe.traits]
    return found
