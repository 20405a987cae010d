"""What the terminal, the page and the tables all show of a `Scores` document."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.conventions import changes
from segcert.conformance.model.scores import ClassInfo, Scores, Spread, scored_classes
from segcert.conformance.views.terminal import figure
from segcert.optimized.errors import some

SPREAD_NOTE = (
    "The interval is a 95% percentile bootstrap of the value over images. Median and SD are those of the n "
    "images' own values."
)
_NO_SPREAD = Spread(0, 0, None, None, None, None, None)


class SummaryLine(NamedTuple):
    """One metric, of one class or overall."""

    metric: str
    of: ClassInfo | None
    value: float | None
    spread: Spread
    unit: str

    @property
    def interval(self) -> str:
        low, high = self.spread.low, self.spread.high
        return "-" if low is None else f"{figure(low)} to {figure(high)}"


def applicable(scores: Scores) -> Scores:
    """Without the metrics that the protocol gives no value. JSON and CSV keep them, for a fixed layout."""
    hidden = FAMILIES[scores.family].scoring.inapplicable(scores.protocol)
    return msgspec.structs.replace(
        scores,
        metrics={key: value for key, value in scores.metrics.items() if key not in hidden},
        per_class={key: values for key, values in scores.per_class.items() if key not in hidden},
    )


def overall_lines(scores: Scores) -> Iterator[SummaryLine]:
    for key, value in scores.metrics.items():
        yield SummaryLine(key, None, value, scores.spread.get(key, _NO_SPREAD), scores.units.get(key, ""))


def class_lines(scores: Scores, keys: Collection[str]) -> Iterator[SummaryLine]:
    scored = scored_classes(scores)
    for key in filter(scores.per_class.__contains__, keys):
        for at in scored:
            spread = scores.class_spread[key][at] if key in scores.class_spread else _NO_SPREAD
            yield SummaryLine(
                key, scores.classes[at], scores.per_class[key][at], spread, scores.units.get(key, "")
            )


def has_spread(scores: Scores) -> bool:
    return any(each.cases > 1 for each in scores.spread.values())


def headline(scores: Scores) -> str:
    images, classes, left_out = len(scores.images), len(scores.classes), scores.settings.get("left_out")
    kind, ending = ("region", "s") if scores.settings.get("regions") else ("class", "es")
    sizes = f"{images:,} image{'s' * (images != 1)}" + (f" ({left_out:,} more left out)" if left_out else "")
    return f"{sizes}, {classes:,} {kind}{ending * (classes != 1)}, {_protocol_name(scores)}"


def _protocol_name(scores: Scores) -> str:
    """The preset that was asked for, or else the nearest, and what differs from it."""
    presets = FAMILIES[scores.family].presets
    changed = {name: changes(scores.protocol, preset.as_dict()) for name, preset in presets.items()}
    name = scores.run.get("preset")
    if name not in changed:
        name = min(changed, key=lambda name: len(changed[name]))
    told = "default conventions" if name == "standard" else f"--protocol {name}"
    return told + (f" with {', '.join(changed[name])}" if changed[name] else "")


def unscored_note(scores: Scores) -> str:
    scored = set(scored_classes(scores))
    hidden = [
        each.name if each.name == str(each.id) or isinstance(each.id, str) else f"{each.id} ({each.name})"
        for at, each in enumerate(scores.classes)
        if at not in scored
    ]
    listed = f"class{'es' * (len(hidden) > 1)} {some(hidden)}"
    return f"Not shown, for lack of a value (absent or left out): {listed}." if hidden else ""
