"""Share out the flags of one `score` among the families that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from segcert.conformance.families import family_named
from segcert.conformance.model.family import Family
from segcert.conformance.scoring.reading import open_source
from segcert.optimized.readers.options import Options
from segcert.optimized.sources import Source
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Job:
    """What one family is to score."""

    family: Family
    protocol: Protocol
    source: Source
    warnings: list[str]


def open_jobs(
    names: Sequence[str],
    truth: Any,
    pred: Any,
    options: Options,
    preset: str | Protocol | None,
    changes: Mapping[str, Any],
) -> list[Job]:
    """A preset, convention or option goes to each family that has it. One that none has is refused."""
    families = [family_named(name) for name in dict.fromkeys(name.strip() for name in names or [""])]
    with_preset = [family for family in families if _has_preset(family, preset)] or families
    own_changes = _shared_out(changes, families)
    jobs = []
    for family in families:
        protocol = family.protocol(preset if family in with_preset else None, own_changes[family.name])
        others = {name for each in families for name in each.scoring.options} - family.scoring.options
        own = replace(options, **{name: getattr(Options(), name) for name in others})
        lacking = f"{family.name} has no preset {preset if isinstance(preset, str) else 'of that kind'}"
        warnings = (
            [] if family in with_preset else [f"{lacking}, so it was scored by its default conventions."]
        )
        jobs.append(Job(family, protocol, open_source(family, truth, pred, own, preset, protocol), warnings))
    return jobs


def _has_preset(family: Family, preset: str | Protocol | None) -> bool:
    if isinstance(preset, Protocol):
        return type(preset) is type(family.protocol())
    return (preset or "standard") in family.presets


def _shared_out(changes: Mapping[str, Any], families: Sequence[Family]) -> dict[str, dict[str, Any]]:
    """By family. `contour.tolerance` is for one family, and comes before a plain `tolerance`."""
    own: dict[str, dict[str, Any]] = {family.name: {} for family in families}
    for key in sorted(changes, key=lambda key: "." in str(key)):
        home, _, name = str(key).rpartition(".")
        if home and home not in own:
            raise InputError(f"--set {key} is for {home}, which is not scored. Choose from {', '.join(own)}.")
        takers = [each for each in families if home in ("", each.name)]
        takers = [each for each in takers if name in each.protocol().conventions()] or takers
        for family in takers:
            own[family.name][name] = changes[key]
            if len(takers) > 1 and name in family.protocol().conventions():
                try:
                    family.protocol(None, {name: changes[key]})
                except InputError as error:
                    raise InputError(
                        f"In {family.name}, {error} To change one family alone, give --set FAMILY.{name}=..."
                    ) from None
    return own
