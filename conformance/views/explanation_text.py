"""What the terminal and the page both show of an `Explanation`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.conventions import changes
from segcert.conformance.model.explanation import Batches, Effect, Explanation, Match, Metrics, Sampling
from segcert.conformance.views.terminal import figure

_MOST_LISTED = 10
_VISIBLE = 5e-5


@dataclass(frozen=True)
class Move:
    """A value of one convention, and how far it takes each shown metric from the start."""

    label: str
    metrics: Metrics
    shifts: dict[str, float]
    """Infinite where a value becomes, or ceases to be, infinite or undefined."""

    def cells(self) -> list[str]:
        return [
            f"to {figure(self.metrics[key]) if self.metrics[key] is not None else 'undefined'}"
            if math.isinf(shift)
            else f"{shift:+.4f}" * (shift != 0)
            for key, shift in self.shifts.items()
        ]


def parts(found: Explanation) -> list[Explanation]:
    """An explanation for each set of figures."""
    return [
        replace(
            found,
            reported=reported,
            also_reported=[],
            matches=[each for each in found.matches if each.figures == at],
            nearest=[each for each in found.nearest if each.figures == at],
        )
        for at, reported in enumerate([found.reported, *found.also_reported])
    ]


def differences(found: Explanation) -> Iterator[str]:
    """What sets each further set of figures apart from the first, by their two most alike matches."""
    first, *others = parts(found)
    for other in others:
        pairs = [({*steps(a)}, {*steps(b)}) for a in listed(first) for b in listed(other)]
        if not (first.matches and other.matches):
            continue
        ours, theirs = min(pairs, key=lambda pair: (len(pair[0] ^ pair[1]), len(pair[0])))
        sides = [
            f"{_figures(part)} has {', '.join(sorted(only))}"
            for part, only in ((first, ours - theirs), (other, theirs - ours))
            if only
        ]
        yield (
            f"The same predictions can give both figures. The difference: only {', and only '.join(sides)}."
            if sides
            else f"One protocol gives both {_figures(first)} and {_figures(other)}."
        )


def steps(match: Match) -> list[str]:
    """The flags that give it, and its batches."""
    flags = [f"--set {change}" for change in match.changes]
    return flags + ([f"the mean over batches of {match.batches.size}"] if match.batches else [])


def name(match: Match) -> str:
    flags = " ".join(f"--set {change}" for change in match.changes) or "standard"
    return f"{flags}, {steps(match)[-1]}" if match.batches else flags


def _figures(found: Explanation) -> str:
    return ", ".join(f"{key} = {text}" for key, text in found.reported.items())


def headline(found: Explanation) -> str:
    figures = _figures(found)
    if not figures:
        return "How far each convention moves this result"
    if not found.matches:
        return f"No protocol gives {figures}"
    nearest = found.matches[0]
    if not steps(nearest):
        return f"The standard protocol gives {figures}"
    return f"{figures} is reproduced if {phrases(found, nearest)}"


def phrases(found: Explanation, match: Match) -> str:
    standard = FAMILIES[found.family].protocol()
    rules, usual = standard.conventions(), standard.as_dict()
    changed = (rules[name].phrase(value) for name, value in match.conventions.items() if value != usual[name])
    return ", and ".join([*changed, *([_batch_phrase(match.batches)] if match.batches else [])])


def _batch_phrase(batches: Batches) -> str:
    order = {"name": "in order of name", "number": "in order of the numbers in their names"}[batches.order]
    last = {"equal": "", "weighted": ", weighted by their sizes", "dropped": ", without the short last one"}
    return f"the figure is the mean over batches of {batches.size} images ({order}){last[batches.last]}"


def listed(found: Explanation) -> list[Match]:
    """The first matches that do more than add changes to an earlier one; or else the nearest protocols."""
    plain: list[Match] = []
    for match in found.matches or found.nearest:
        if len(plain) < _MOST_LISTED and not any({*steps(each)} < {*steps(match)} for each in plain):
            plain.append(match)
    return plain


def search_notes(found: Explanation) -> Iterator[str]:
    if not found.reported:
        return
    yield (
        f"Protocols tried: {found.tried:,}. Distinct results at the printed precision: {found.distinct:,}. "
        f"Matching protocols: {found.matched:,}."
    )
    if found.shuffled:
        yield (
            f"If {_figures(found)} is a mean over shuffled batches, it may come from a batch size of "
            f"{' or '.join(map(str, found.shuffled))}. Such a mean changes with each shuffle."
        )
    if any(each.batches for each in found.matches):
        yield "A mean over batches changes with their size. Sum the counts of all batches, and divide once."
    if found.passed:
        yield "A match is no proof of how a figure was computed. More figures make chance less likely."
    else:
        yield "The number of classes, the ignore label, the image size or the predictions may also differ."
    if hidden := sum(len(each.matches or each.nearest) - len(listed(each)) for each in parts(found)):
        yield f"The JSON lists {hidden:,} more, further from standard."
    for names, reason in (
        (found.cannot_move, f"cannot move {', '.join(found.reported)}"),
        (found.no_difference, "made no difference on this data in the protocols tried"),
    ):
        if names:
            yield f"Left as in standard, since they {reason}: {', '.join(names)}."


def sampling_note(sampling: Sampling) -> str:
    sample = f"a random sample of {sampling.pixels:,} kept pixels of each class"
    where = {None: "", True: " The reported figure lies inside.", False: " The reported figure lies outside."}
    if sampling.low == sampling.high:
        return f"Ranking {sample} leaves {sampling.metric} at {sampling.exact:.4f} on this data."
    return (
        f"Ranking {sample} spreads {sampling.metric} from {sampling.low:.4f} to {sampling.high:.4f}, against "
        f"{sampling.exact:.4f} for all of them ({sampling.draws} draws, seed {sampling.seed})."
        + where[sampling.inside]
    )


def shown_metrics(found: Explanation) -> list[str]:
    return list(found.reported or FAMILIES[found.family].explaining.shown)


def start_name(found: Explanation) -> str:
    return " ".join(changes(found.protocol, FAMILIES[found.family].protocol().as_dict())) or "standard"


def moves(found: Explanation) -> list[Move]:
    """The changes that show in four decimals, those that move the first metric most coming first."""
    start, keys = found.metrics, shown_metrics(found)
    every = [
        Move(_label(effect), effect.metrics, {key: _shift(start[key], effect.metrics[key]) for key in keys})
        for effect in found.effects
        if effect.metrics and start
    ]
    visible = [move for move in every if any(move.shifts.values())]
    return sorted(visible, key=lambda move: [-abs(shift) for shift in move.shifts.values()])


def effect_notes(found: Explanation) -> Iterator[str]:
    shown = {move.label for move in moves(found)}
    moving = {effect.convention for effect in found.effects if _label(effect) in shown}
    if still := dict.fromkeys(each.convention for each in found.effects if each.convention not in moving):
        yield f"Alone, these move none of the figures by {_VISIBLE:.5f}: {', '.join(still)}."
    if refused := [_label(effect) for effect in found.effects if effect.metrics is None]:
        yield f"These refuse the data: {', '.join(refused)}."


def _label(effect: Effect) -> str:
    if isinstance(effect.value, bool):
        return f"{'with' if effect.value else 'without'} the fault {effect.convention}"
    return changes({effect.convention: effect.value}, {effect.convention: None})[0]


def _shift(start: float | None, value: float | None) -> float:
    if start == value:
        return 0.0
    if start is None or value is None:
        return math.inf
    return value - start if abs(value - start) >= _VISIBLE else 0.0
