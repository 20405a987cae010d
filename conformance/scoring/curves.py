"""Precision-recall curves, for the pages of the families that rank."""

from segcert.conformance.scoring.description import Section
from segcert.conformance.scoring.scores import Scores
from segcert.conformance.scoring.summary import plot_label

_TITLE = "Precision-recall curves"
_COLOURS = 10
_STYLES = ("solid", "dashed")


def curves_section(scores: Scores, key: str, note: str) -> Section:
    """The curves in `details`, labelled with their values under `key` in `per_class`."""
    from segcert.conformance.report.html import new_plot

    curves, values = scores.details["curves"], scores.per_class[key]
    ranked = sorted((ap, at) for at, ap in enumerate(values) if ap is not None and curves[at])
    drawn = ranked[: _COLOURS * len(_STYLES)][::-1]
    if not drawn:
        return Section(_TITLE)
    plot = new_plot(9, 5)
    axes = plot.subplots()
    for place, (ap, at) in enumerate(drawn):
        recall, precision = curves[at]["recall"], curves[at]["precision"]
        # The figure comes first, because a label that starts with an underscore is dropped.
        label = f"{ap:.3f} · {plot_label(scores.classes[at].name)}"
        style = _STYLES[place // _COLOURS]
        axes.plot(
            [0, *recall], [precision[0], *precision], drawstyle="steps-pre", linestyle=style, label=label
        )
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    plot.legend(loc="outside right upper", title=f"{key} · class", frameon=False, fontsize=9)
    if len(ranked) > len(drawn):
        note += f" Of the {len(ranked):,} classes, these {len(drawn)} have the lowest {key}."
    return Section(_TITLE, note, plot)
