"""How `score` reads label maps for their contours, and shows the spread of the distances."""

import math
from collections.abc import Iterator

from segcert.conformance.families.plots import plot_label
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Scoring, Section
from segcert.optimized.readers.label_sources import LABEL_OPTIONS, ContourSource

_MOST_DRAWN = 30


def _sections(scores: Scores) -> Iterator[Section]:
    """A mean hides the one bad case, and is infinite as soon as an object is missed."""
    from segcert.conformance.families.plots import new_plot

    column = 1 + list(scores.per_class).index("hd95")
    distances: dict[int, list[float]] = {}
    for row in (row for image in scores.images for row in image.rows):
        if (value := row[column]) is not None and math.isfinite(value):
            distances.setdefault(int(row[0] or 0), []).append(value)
    drawn = sorted(sorted(distances, key=lambda at: -max(distances[at]))[:_MOST_DRAWN])
    if not drawn:
        return
    plot = new_plot(8, 1.2 + 0.3 * len(drawn))
    axes = plot.subplots()
    for place, at in enumerate(drawn):
        axes.plot(distances[at], [place] * len(distances[at]), "o", color="C0", alpha=0.45, clip_on=False)
    axes.set_yticks(range(len(drawn)), [plot_label(scores.classes[at].name) for at in drawn])
    axes.set(xlabel="hd95", xlim=(0, None), ylim=(len(drawn) - 0.5, -0.5))
    axes.grid(alpha=0.3)
    note = (
        "One dot for each image in which the distance is finite, in the unit of the spacing (mm for NIfTI)."
    )
    if len(distances) > len(drawn):
        note += f" Of the {len(distances):,} classes, these {len(drawn)} reach the largest distances."
    yield Section("HD95 by case", note, plot)


SCORING = Scoring(
    open=lambda request: ContourSource(request.truth, request.pred, request.options, request.dataset),
    options=LABEL_OPTIONS | {"pred_label_map", "spacing", "regions"},
    sections=_sections,
    unlisted=lambda protocol: int(protocol.background == "exclude"),
)
