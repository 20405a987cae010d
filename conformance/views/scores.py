"""What the terminal and the page both show of a `Scores` document."""

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.conventions import changes
from segcert.conformance.model.scores import Scores, scored_classes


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


def unscored_note(scores: Scores) -> str:
    hidden = len(scores.classes) - len(scored_classes(scores))
    return f"Classes without a value (absent or left out) are not shown: {hidden:,}." if hidden else ""
