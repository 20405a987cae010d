"""Say which conventions a candidate follows, and where it departs from those that it claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec

from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.counterexamples import Counterexample, against, finding, named, smallest
from segcert.conformance.engine.diagnosis import Diagnosis
from segcert.conformance.engine.harness import Fit, Probe
from segcert.conformance.engine.search import Search
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.report import Finding, Identified


@dataclass(frozen=True)
class ClaimedProtocol:
    """The protocol that the candidate is said to follow, and the conventions to which it is held."""

    variant: Variant
    held: frozenset[str]
    name: str


def identify(found: Diagnosis, claim: ClaimedProtocol, log: CheckLog) -> list[Identified]:
    """Each convention's status. Each is also a check, which fails on a departure from the claim."""
    groups: dict[Variant, list[str]] = {}
    for key, variant in found.by_key.items():
        groups.setdefault(variant, []).append(key)
    raising = {
        cause.trait.refusal[0]: cause for cause in found.refused if cause.trait and cause.trait.refusal
    }
    remaining = {
        variant: Search(found.harness, found.evidence, keys).remaining(variant, _rivals(found, variant))
        for variant, keys in groups.items()
    }
    identified = []
    for name, convention in conventions_of(claim.variant.protocol).items():
        views = [_observed(found, each, keys, name, remaining[each][name]) for each, keys in groups.items()]
        refusing = []
        if (cause := raising.get(name)) and cause.trait and cause.trait.refusal:
            value, refusing = cause.trait.refusal[1], list(cause.probes)
            views = [_identified(claim.variant, name, value)]
        view = min(views, key=lambda each: ("identified", "unexplained", "not-observable").index(each.status))
        allowed = {
            key: each.fits or [each.value]
            for each, keys in zip(views, groups.values(), strict=False)
            for key in keys
            if each.fits or each.status == "identified"
        }
        more = any(values != [view.value] for values in allowed.values())
        identified.append(msgspec.structs.replace(view, by_metric=allowed) if more else view)
        findings = [_mixed(found, name, views, list(groups.values()))]
        if name in claim.held:
            phrase = convention.phrase(getattr(claim.variant.protocol, name))
            findings.append(_departure(found, claim, name, view, phrase, refusing))
        why = "it makes no difference to these metrics on the input that the code takes"
        blocked = "its answers on this convention are unexplained" if view.status == "unexplained" else ""
        cases = int(view.status == "identified" or bool(view.fits))
        title = f"a departure in {name}" if name in claim.held else f"which {name} it follows"
        log.check(
            f"convention.{name}", "conventions", title, cases, findings, unsupported=why, not_run=blocked
        )
    if "faults" in claim.variant.protocol.conventions():
        wanted = sorted(claim.variant.fault_names)
        title = "a fault that the preset reproduces and the candidate does not"
        missing = [_missing_fault(found, claim, name) for name in wanted]
        why = "the claimed protocol reproduces no fault"
        log.check("convention.faults", "conventions", title, len(wanted), missing, unsupported=why)
    return identified


def _identified(variant: Variant, name: str, value: Any) -> Identified:
    protocol = variant.with_value(name, value).protocol
    phrase = protocol.conventions()[name].phrase(value)
    return Identified(convention=name, status="identified", value=protocol.as_dict()[name], phrase=phrase)


def _rivals(found: Diagnosis, variant: Variant) -> dict[str, list[Any]]:
    return {
        name: _rival_values(variant, name, found.harness.atol) for name in conventions_of(variant.protocol)
    }


def _rival_values(variant: Variant, name: str, atol: float) -> list[Any]:
    """The other values of a convention; of numbers, just the next on either side."""
    value = getattr(variant.protocol, name)
    others = [other for other in usual_values(variant.protocol, name) if other != value]
    if not isinstance(value, float):
        return others
    # Epsilons too small to fail a comparison are one convention.
    numbers = sorted(each for each in others if isinstance(each, float) and abs(each - value) > 20 * atol)
    below, above = [each for each in numbers if each < value], [each for each in numbers if each > value]
    return [*(each for each in others if not isinstance(each, float)), *below[-1:], *above[:1]]


def _observed(
    found: Diagnosis, variant: Variant, keys: Sequence[str], name: str, fits: list[Any]
) -> Identified:
    """`fits` has the other values with which some protocol gives the answers as well."""
    value = getattr(variant.protocol, name)
    rivals = {
        each: variant.with_value(name, each) for each in _rival_values(variant, name, found.harness.atol)
    }
    if any(found.keys_that_fit(probe, Fit.WRONG) for probe in found.evidence):
        differing = (
            p for p in found.evidence if any(p.tells_apart(variant, r, keys) for r in rivals.values())
        )
        telling = list(islice(differing, 30))
        clean = [probe for probe in telling if not found.suspected(probe)]
        wrong = [p for p in clean if any(p.fit(variant, key) is Fit.WRONG for key in keys)]
        if telling and 3 * len(wrong) >= len(clean):
            return Identified(convention=name, status="unexplained")
    if len(fits) == len(rivals):
        return Identified(convention=name, status="not-observable")
    if not fits:
        return _identified(variant, name, value)
    fitting = [value, *fits] if isinstance(value, str) else []
    common = [each for each in fitting if each not in variant.protocol.conventions()[name].rare]
    if len(common) == 1:
        return msgspec.structs.replace(_identified(variant, name, common[0]), fits=fitting)
    return Identified(convention=name, status="not-observable", fits=fitting)


def _separating(
    found: Diagnosis, rivals: Mapping[str, Variant], source: str
) -> tuple[Counterexample, float] | None:
    """The smallest case that the candidate's own conventions explain and the rivals do not."""

    def test(probe: Probe) -> Counterexample | None:
        for key in found.keys_that_fit(probe, Fit.EXACT):
            if probe.fit(rivals[key], key) is not Fit.EXACT and probe.settled(rivals[key], key):
                return against(probe, rivals[key], key, source)
        return None

    return smallest(found.harness, found.answered, test)


def _departure(
    found: Diagnosis,
    claim: ClaimedProtocol,
    name: str,
    view: Identified,
    phrase: str,
    refusing: Sequence[Probe],
) -> Finding | None:
    claimed, source = (
        getattr(claim.variant.protocol, name),
        f"{name}={claim.variant.protocol.as_dict()[name]} gives",
    )
    rivals = {key: each.with_value(name, claimed) for key, each in found.by_key.items()}
    if view.status == "unexplained" or (refusing and view.value == claimed):
        return None
    if refusing:
        key = found.harness.keys[0]
        proof = against(min(refusing, key=lambda probe: probe.size), rivals[key], key, source)
        proven: tuple[Counterexample, float] | None = proof, proof.size
    else:
        proven = _separating(found, rivals, source)
    if not proven:
        return None
    value = view.value if refusing else getattr(found.by_key[proven[0].key].protocol, name)
    own = _identified(claim.variant, name, value)
    title = f"{own.phrase}, but under {claim.name} {phrase}"
    cause = f"A known convention, not a bug. Change the code, or claim it: --set {name}={_flag(own.value)}"
    return finding(found.harness, f"convention.{name}", "departure", title, cause, proven)


def _flag(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _missing_fault(found: Diagnosis, claim: ClaimedProtocol, name: str) -> Finding | None:
    rivals = {key: each.with_fault(name, 0) for key, each in found.by_key.items()}
    proven = _separating(found, rivals, f"{claim.name} gives")
    title = f"under {claim.name} {claim.variant.protocol.conventions()['faults'].words[name]}, but not here"
    cause = "The preset reproduces this fault to match a tool. The candidate is free of it, as `standard` is."
    return proven and finding(found.harness, f"convention.faults.{name}", "departure", title, cause, proven)


def _mixed(
    found: Diagnosis, name: str, views: Sequence[Identified], keys: Sequence[Sequence[str]]
) -> Finding | None:
    parts = {
        _flag(view.value): ", ".join(map(named, each))
        for view, each in zip(views, keys, strict=False)
        if view.status == "identified"
    }
    if len(parts) < 2:
        return None
    return Finding(
        id=f"{found.harness.family.name}.convention.{name}.mixed",
        kind="note",
        title=f"its metrics follow different conventions for {name}",
        proof="; ".join(f"{value} for {metrics}" for value, metrics in parts.items()),
        cause="Each is right under its own convention, but identities between the metrics will not hold.",
    )


def nearest_preset(found: Diagnosis, identified: Sequence[Identified]) -> str | None:
    """The preset that differs in the fewest observed conventions and faults; of equals, the first."""
    known = [each for each in identified if each.status == "identified" or each.fits]
    faults = {name for each in found.by_key.values() for name in each.fault_names}

    def distance(name: str) -> float:
        preset = found.harness.family.presets[name]
        values = preset.as_dict()
        differing = [each for each in known if values[each.convention] not in (each.fits or [each.value])]
        # Raising changes no figure, so it counts for less.
        apart = sum(0.4 if each.value == "raise" else 1 for each in differing)
        return apart - len(faults & Variant.of(preset).fault_names)

    return min(found.harness.family.presets, key=distance) if known else None


def methods(keys: Sequence[str], identified: Sequence[Identified]) -> str:
    """The identified conventions in a sentence. An epsilon of 0 goes without saying."""
    phrases = [each.phrase for each in identified if each.status == "identified" and each.value != 0]
    if not phrases:
        return ""
    metrics = ", ".join(dict.fromkeys(key.removesuffix("[]") for key in keys))
    last = f"and {phrases[-1]}" if len(phrases) > 1 else phrases[-1]
    return f"In computing {metrics}, {'; '.join([*phrases[:-1], last])}."
