"""How `score` reads class probabilities, and shows their precision-recall curves."""

from collections.abc import Iterator

from segcert.conformance.scoring.description import Scoring, Section
from segcert.conformance.scoring.scores import Scores
from segcert.conformance.scoring.summary import plot_label
from segcert.optimized.readers.label_sources import LABEL_OPTIONS, ProbabilitySource

_COLOURS = 10
_STYLES = ("solid", "dashed")


def _sections(scores: Scores) -> Iterator[Section]:
    from segcert.conformance.report.html import new_plot

    curves, values = scores.details["curves"], scores.per_class["pixel_ap"]
    ranked = sorted((ap, at) for at, ap in enumerate(values) if ap is not None and curves[at])
    drawn = ranked[: _COLOURS * len(_STYLES)][::-1]
    if not drawn:
        return
    plot = new_plot(9, 5)
    axes = plot.subplots()
    for place, (ap, at) in enumerate(drawn):
        recall, precision = curves[at]["recall"], curves[at]["precision"]
        # The figure comes first, because a label that starts with an underscore is dropped.
        label = f"{ap:.3f}  {plot_label(scores.classes[at].name)}"
        style = _STYLES[place // _COLOURS]
        axes.plot(
            [0, *recall], [precision[0], *precision], drawstyle="steps-pre", linestyle=style, label=label
        )
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    plot.legend(loc="outside right upper", title="pixel AP", frameon=False, fontsize=9)
    note = "Precision before any interpolation, over the ranked pixels of all images."
    if len(ranked) > len(drawn):
        note += f" Of the {len(ranked):,} classes, these {len(drawn)} have the lowest AP."
    yield Section("Precision-recall curves", note, plot)


SCORING = Scoring(
    open=lambda request: ProbabilitySource(request.truth, request.pred, request.options, request.dataset),
    options=LABEL_OPTIONS | {"logits", "class_weights"},
    sections=_sections,
)
