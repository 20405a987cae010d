"""The plots that families draw for the page of their scores."""

from typing import TYPE_CHECKING

from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Section
from segcert.conformance.model.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE = "Precision-recall curves"
_COLOURS = 10
_LONGEST_LABEL = 22
_STYLES = ("solid", "dashed")


def curves_section(scores: Scores, key: str, note: str) -> Section:
    """The curves in `details`, labelled with their values under `key` in `per_class`."""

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


def new_plot(width: float = 7, height: float = 4) -> "Figure":
    """A figure in which a class named `$x$` is not read as mathematics; finish it with `plot_source`."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def plot_label(name: str) -> str:
    r"""A class name that fits beside an axis, and that an SVG file can hold.

    >>> plot_label("a very long name of a class indeed"), plot_label("a\0")
    ('a very long nam…indeed', 'a\\x00')
    """
    text = " ".join(printable(name).split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 7]}…{text[-6:]}"
