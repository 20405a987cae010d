"""The HTML page of a `Scores` document."""

import warnings

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.family import Family
from segcert.conformance.model.scores import Scores, scored_classes
from segcert.conformance.model.scoring import Section
from segcert.conformance.views import scores as summary
from segcert.conformance.views.html import plot_source, render

_WORST = 10


def page(scores: Scores) -> str:
    family = FAMILIES[scores.family]
    scoring = family.scoring
    sections = [_classes(scores), *scoring.sections(scores), _worst_images(scores, family)]
    conventions = family.protocol().conventions()
    with warnings.catch_warnings():
        # The text of a plot is drawn by the browser, which has fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        shown = [(each, each.plot and plot_source(each.plot)) for each in sections if each.plot or each.rows]
    return render(
        "scores.html",
        scores=scores,
        headline=summary.headline(scores),
        sections=shown,
        phrases={name: conventions[name].phrase(value) for name, value in scores.protocol.items()},
    )


def _classes(scores: Scores) -> Section:
    columns: dict[str, list[int] | list[float | None]] = {**scores.per_class, **scores.counts}
    rows = [
        [str(scores.classes[at].id), scores.classes[at].name, *(values[at] for values in columns.values())]
        for at in scored_classes(scores)
    ]
    return Section("Classes", summary.unscored_note(scores), header=["id", "class", *columns], rows=rows)


def _worst_images(scores: Scores, family: Family) -> Section:
    key = family.image_metric
    valued = [(image.value, image.name) for image in scores.images if image.value is not None]
    worst = sorted(valued, key=lambda each: each[0], reverse=key in family.lower_is_better)[:_WORST]
    return Section(
        "Worst images",
        f"By {key} on the image alone: {len(worst)} of the {len(valued):,} that have a value.",
        header=["image", key],
        rows=[[name, value] for value, name in worst],
    )
