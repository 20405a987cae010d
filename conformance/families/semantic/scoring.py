"""How `score` reads label maps, and shows their confusion."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from segcert.conformance.families.plots import plot_label
from segcert.conformance.families.semantic.resampling import case_values
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Scoring, Section
from segcert.optimized.readers.label_sources import LABEL_OPTIONS, SemanticSource

_MOST_DRAWN = 30
_MOST_LISTED = 10


def _sections(scores: Scores) -> Iterator[Section]:
    if scores.settings.get("regions"):
        return
    cells = {(true, predicted): pixels for true, predicted, pixels in scores.details["confusion"]}
    totals = Counter[int]()
    for (true, _), pixels in cells.items():
        totals[true] += pixels
    names = {-1: "(ignore label)"} | {at: each.name for at, each in enumerate(scores.classes)}
    yield _matrix(cells, totals, names)
    wrong = Counter({pair: pixels for pair, pixels in cells.items() if pair[0] != pair[1]})
    yield Section(
        "Largest confusions",
        header=["truth", "predicted as", "pixels", "share of the truth"],
        rows=[
            [names[true], names[predicted], pixels, pixels / totals[true]]
            for (true, predicted), pixels in wrong.most_common(_MOST_LISTED)
        ],
    )


def _matrix(cells: dict[tuple[int, int], int], totals: Counter[int], names: dict[int, str]) -> Section:
    from segcert.conformance.families.plots import new_plot

    seen = sorted({label for pair in cells for label in pair}, key=lambda label: (-totals[label], label))
    drawn = sorted(seen[:_MOST_DRAWN])
    shares = np.array(
        [[cells.get((true, other), 0) / (totals[true] or 1) for other in drawn] for true in drawn]
    )
    side = 3 + 0.26 * len(drawn)
    plot = new_plot(side, side)
    axes = plot.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    labels = [plot_label(names[label]) for label in drawn]
    axes.set_xticks(range(len(drawn)), labels, rotation=60, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(drawn)), labels)
    axes.set(xlabel="predicted", ylabel="truth")
    for row, column in np.argwhere(shares >= 0.005).tolist():
        share = shares[row, column]
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", size=8, color=colour)
    note = "Each cell is a percentage of the true pixels of its row."
    if len(seen) > len(drawn):
        note += f" Of the {len(seen):,} classes that occur, these {len(drawn)} have the most true pixels."
    return Section("Confusion matrix", note, plot)


SCORING = Scoring(
    open=lambda request: SemanticSource(request.truth, request.pred, request.options, request.dataset),
    options=LABEL_OPTIONS | {"pred_label_map", "regions"},
    sections=_sections,
    by_case=case_values,
    featured=("iou", "dice"),
)
