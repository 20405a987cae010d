"""A protocol's conventions, as the search and the views name them."""

from collections.abc import Mapping
from random import Random
from typing import Any

from segcert.reference.conventions import Convention, Protocol


def conventions_of(protocol: Protocol) -> dict[str, Convention]:
    """The honest choices: all of a protocol's fields but the faults that a preset can reproduce."""
    return {name: each for name, each in protocol.conventions().items() if name != "faults"}


def usual_values(protocol: Protocol, name: str) -> list[Any]:
    """The values of a convention that are worth trying, `standard`'s first."""
    convention = protocol.conventions()[name]
    words = [(word,) for word in convention.words] if convention.many else list(convention.words)
    return list(dict.fromkeys([getattr(type(protocol)(), name), *words, *convention.usual]))


def changes(protocol: Mapping[str, Any], base: Mapping[str, Any]) -> list[str]:
    """The values for --set that turn `base` into `protocol`.

    >>> changes({"overlap": "mask", "max_detections": [1, 5]}, {"overlap": "mask", "max_detections": [1]})
    ['max_detections=1,5']
    """
    return [f"{key}={_spelled(value)}" for key, value in protocol.items() if value != base[key]]


def _spelled(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def draw_protocol(rng: Random, standard: Protocol) -> Protocol:
    """Any protocol: each convention keeps `standard`'s value about half of the time."""
    changed = [name for name in standard.conventions() if rng.random() > 0.4]
    return standard.updated({name: rng.choice(usual_values(standard, name)) for name in changed})
