"""The registry of families. Everything above it is generic over these descriptions."""

from collections.abc import Iterable

from segcert.conformance.families.contour.family import CONTOUR
from segcert.conformance.families.instance.family import INSTANCE
from segcert.conformance.families.panoptic.family import PANOPTIC
from segcert.conformance.families.probability.family import PROBABILITY
from segcert.conformance.families.semantic.family import SEMANTIC
from segcert.conformance.model.family import Family
from segcert.reference.errors import InputError

FAMILIES: dict[str, Family] = {
    each.name: each for each in (SEMANTIC, PROBABILITY, CONTOUR, INSTANCE, PANOPTIC)
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def family_of(keys: Iterable[str]) -> Family:
    """The one family that has all these metric keys."""
    homes = {key: each for each in FAMILIES.values() for key in (*each.metrics, *each.per_class)}
    found = {}
    for key in keys:
        if key not in homes:
            raise InputError(f"There is no metric {key!r}. Choose from {', '.join(homes)}.")
        found[homes[key].name] = homes[key]
    if len(found) != 1:
        raise InputError(f"Name metrics of one family, not of {' and '.join(found) or 'none'}.")
    return found.popitem()[1]
