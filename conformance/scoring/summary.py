"""What the terminal and the page both show of a `Scores` document."""

from collections.abc import Mapping
from typing import Any

from segcert.conformance.families import FAMILIES
from segcert.conformance.report.terminal import printable
from segcert.conformance.scoring.scores import Scores

_LONGEST_LABEL = 22


def headline(scores: Scores) -> str:
    images, classes = len(scores.images), len(scores.classes)
    sizes = f"{images:,} image{'s' * (images != 1)}, {classes:,} class{'es' * (classes != 1)}"
    return f"{sizes}, {_protocol_name(scores)}"


def _protocol_name(scores: Scores) -> str:
    """The nearest preset, and what differs from it."""
    presets = FAMILIES[scores.family].presets
    changed = {name: changes(scores.protocol, preset.as_dict()) for name, preset in presets.items()}
    nearest = min(changed, key=lambda name: len(changed[name]))
    return f"conventions of {nearest}" + (f" with {', '.join(changed[nearest])}" if changed[nearest] else "")


def changes(protocol: Mapping[str, Any], base: Mapping[str, Any]) -> list[str]:
    """The values for --set that turn `base` into `protocol`.

    >>> changes({"overlap": "mask", "max_detections": [1, 5]}, {"overlap": "mask", "max_detections": [1]})
    ['max_detections=1,5']
    """
    return [f"{key}={_spelled(value)}" for key, value in protocol.items() if value != base[key]]


def scored_classes(scores: Scores) -> list[int]:
    """The positions of the classes that have any value."""
    columns = scores.per_class.values()
    return [at for at in range(len(scores.classes)) if any(values[at] is not None for values in columns)]


def unscored_note(scores: Scores) -> str:
    hidden = len(scores.classes) - len(scored_classes(scores))
    return f"Classes without a value (absent or left out) are not shown: {hidden:,}." if hidden else ""


def plot_label(name: str) -> str:
    r"""A class name that fits beside an axis, and that an SVG file can hold.

    >>> plot_label("a very long name of a class indeed"), plot_label("a\0")
    ('a very long nam…indeed', 'a\\x00')
    """
    text = " ".join(printable(name).split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 7]}…{text[-6:]}"


def _spelled(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
