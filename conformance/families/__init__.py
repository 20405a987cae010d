"""The registry of families. Everything above it is generic over these descriptions."""

from collections.abc import Iterable

from segcert.conformance.families.contour.family import CONTOUR
from segcert.conformance.families.instance.family import INSTANCE
from segcert.conformance.families.objects.family import OBJECTS
from segcert.conformance.families.panoptic.family import PANOPTIC
from segcert.conformance.families.probability.family import PROBABILITY
from segcert.conformance.families.semantic.family import SEMANTIC
from segcert.conformance.model.family import Family
from segcert.reference.errors import InputError

FAMILIES: dict[str, Family] = {
    each.name: each for each in (SEMANTIC, PROBABILITY, CONTOUR, INSTANCE, PANOPTIC, OBJECTS)
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def families_of(keys: Iterable[str]) -> list[Family]:
    """The families that have all these metric keys. A key such as `pq` is in more than one."""
    own = {name: (*each.metrics, *each.per_class) for name, each in FAMILIES.items()}
    known, asked = dict.fromkeys(key for each in own.values() for key in each), list(keys)
    for key in asked:
        if key not in known:
            raise InputError(f"There is no metric {key!r}. Choose from {', '.join(known)}.")
    found = [FAMILIES[name] for name in own if asked and set(asked) <= set(own[name])]
    if not found:
        homes = dict.fromkeys(next(name for name in own if key in own[name]) for key in asked)
        raise InputError(f"Name metrics of one family, not of {' and '.join(homes) or 'none'}.")
    return found


def family_of(keys: Iterable[str]) -> Family:
    """The first family that has all these metric keys."""
    return families_of(keys)[0]
