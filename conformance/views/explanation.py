"""The views of an explanation: terminal and HTML."""

import math
from typing import TYPE_CHECKING

from segcert.conformance.model.explanation import Explanation
from segcert.conformance.views import explanation_text as summary
from segcert.conformance.views.terminal import figure, say, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 5
_DIGITS = 6


def show(found: Explanation) -> None:
    for part in summary.parts(found):
        style = "bold" if not part.reported else "bold green" if part.matches else "bold red"
        say(f"{found.family}: {summary.headline(part)}\n", style)
        if part.reported:
            _show_matches(part)
    if not found.reported:
        table(*_effects(found))
        say()
    for note in _notes(found) if found.reported else [*summary.effect_notes(found), *_notes(found)]:
        say(note)
    for warning in found.warnings:
        say(f"warning: {warning}", "yellow", stderr=True)


def page(found: Explanation) -> str:
    from segcert.conformance.views.html import plot_source, render

    return render(
        "explanation.html",
        found=found,
        views=summary,
        digits=_DIGITS,
        notes=_notes(found),
        effects=_effects(found),
        effect_notes=list(summary.effect_notes(found)),
        picture=plot_source(_plot(found)) if summary.moves(found) else None,
    )


def _show_matches(found: Explanation) -> None:
    for match in summary.listed(found):
        name = summary.name(match)
        say(name if found.matches else f"nearest: {name}", "bold")
        say("  " + ", ".join(f"{key} {figure(value, _DIGITS)}" for key, value in match.metrics.items()))
        if match.libraries:
            say(f"  as in: {'; '.join(match.libraries)}")
    say()


def _notes(found: Explanation) -> list[str]:
    return [
        *summary.differences(found),
        *summary.search_notes(found),
        *([summary.sampling_note(found.sampling)] if found.sampling else []),
    ]


def _effects(found: Explanation) -> tuple[list[str], list[list[str]]]:
    keys, start = summary.shown_metrics(found), found.metrics or {}
    first = [f"from {summary.start_name(found)}", *(figure(start.get(key)) for key in keys)]
    return ["change", *keys], [first, *([move.label, *move.cells()] for move in summary.moves(found))]


def _plot(found: Explanation) -> "Figure":
    from segcert.conformance.families.plots import new_plot

    keys, moves = summary.shown_metrics(found)[:_MOST_PANELS], summary.moves(found)
    plot = new_plot(min(5 + 2 * len(keys), 11), 1.2 + 0.26 * len(moves))
    panels = plot.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for column, (key, axes) in enumerate(zip(keys, panels, strict=True)):
        for row, move in enumerate(moves):
            if math.isinf(shift := move.shifts[key]):
                axes.text(0, row, f" {move.cells()[column]}", va="center", size=8)
            elif shift:
                axes.barh(row, shift, color="C0" if shift > 0 else "C1")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(xlabel=f"change in {key}", ylim=(len(moves) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(moves)), [move.label for move in moves])
    return plot
