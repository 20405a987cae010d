"""The HTML page of one or several `Scores` documents."""

import base64
import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np

from segcert.conformance.families import FAMILIES
from segcert.conformance.families.plots import new_plot, plot_label
from segcert.conformance.model.family import Family, Reals
from segcert.conformance.model.scores import Scores, scored_classes
from segcert.conformance.model.scoring import Section
from segcert.conformance.scoring.spread import by_case
from segcert.conformance.views import scores as summary
from segcert.conformance.views.error_maps import COLOURS, ErrorMap, error_map
from segcert.conformance.views.html import plot_source, render
from segcert.conformance.views.terminal import figure
from segcert.optimized.sources import Overlay

Overlays: TypeAlias = Callable[[str, int | str], Overlay | None]
"""The masks in one image of the class with an id."""

_MOST_IMAGES, _MOST_PICTURES, _MOST_CLASSES, _MOST_DOTS = 500, 6, 30, 100


def page(scored: Sequence[tuple[Scores, Overlays]]) -> str:
    script = files(__package__).joinpath("templates/sorting.js").read_text(encoding="utf-8")
    with warnings.catch_warnings():
        # The text of a plot is drawn by the browser, which has fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        parts = [_part(*each) for each in scored]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render("scores.html", parts=parts, colours=COLOURS, script=script, script_digest=digest)


def _part(scores: Scores, overlays: Overlays) -> dict[str, Any]:
    family = FAMILIES[scores.family]
    cases = by_case(scores, family) if scores.spread else {}
    scores = summary.applicable(scores)
    worst = _worst_first(scores, family)
    sections = [_classes(scores), *_summaries(scores), *_spread_plots(scores, family, cases)]
    sections += family.scoring.sections(scores)
    conventions = family.protocol().conventions()
    return {
        "scores": scores,
        "headline": summary.headline(scores),
        "lines": [*summary.overall_lines(scores)],
        "sections": [
            (each, each.plot and plot_source(each.plot)) for each in sections if each.plot or each.rows
        ],
        "worst": _worst_images(scores, family, cases, worst),
        "pictures": [*_pictures(scores, family, cases, worst[:_MOST_PICTURES], overlays)],
        "phrases": {name: conventions[name].phrase(value) for name, value in scores.protocol.items()},
    }


def _titled(scores: Scores, key: str) -> str:
    return f"{key} ({scores.units[key]})" if key in scores.units else key


def _classes(scores: Scores) -> Section:
    columns: dict[str, list[int] | list[float | None]] = {**scores.per_class, **scores.counts}
    rows = [
        [str(scores.classes[at].id), scores.classes[at].name, *(values[at] for values in columns.values())]
        for at in scored_classes(scores)
    ]
    header = ["id", "class", *(_titled(scores, key) for key in columns)]
    return Section("Classes", summary.unscored_note(scores), header=header, rows=rows)


def _summaries(scores: Scores) -> Iterator[Section]:
    def rows(lines: Iterable[summary.SummaryLine]) -> list[list[str | int | float | None]]:
        return [
            [
                _titled(scores, key),
                of.name if of else "(all)",
                value,
                own.low,
                own.high,
                own.median,
                own.sd,
                own.cases,
            ]
            for key, of, value, own, _ in lines
        ]

    if summary.has_spread(scores):
        featured = FAMILIES[scores.family].scoring.featured if len(scored_classes(scores)) > 1 else ()
        listed = rows(summary.overall_lines(scores)) + rows(summary.class_lines(scores, featured))
        header = ["metric", "class", "value", "95% from", "to", "median", "SD", "n"]
        yield Section("Summary", summary.SPREAD_NOTE, header=header, rows=listed)


def _spread_plots(scores: Scores, family: Family, cases: dict[str, Reals]) -> Iterator[Section]:
    """A mean hides the one bad case, and is infinite as soon as an object is missed."""
    for key in family.scoring.featured if len(scores.images) > 1 and scores.class_spread else ():
        values, lower = cases[f"{key}[]"], family.per_class[key] in family.lower_is_better
        finite = {at: own for at, column in enumerate(values.T) if (own := column[np.isfinite(column)]).size}
        drawn = sorted(sorted(finite, key=lambda at: finite[at].mean(), reverse=lower)[:_MOST_CLASSES])
        if not drawn:
            continue
        plot = new_plot(7, 0.9 + 0.32 * len(drawn))
        axes = plot.subplots()
        for place, at in enumerate(drawn):
            least, first, median, third, most = np.quantile(finite[at], [0, 0.25, 0.5, 0.75, 1])
            axes.hlines(place, least, most, "0.7", linewidth=1)
            axes.barh(place, third - first, 0.55, first, color="0.87", zorder=2)
            axes.vlines(median, place - 0.35, place + 0.35, "black", zorder=4, clip_on=False)
            if len(scores.images) <= _MOST_DOTS:
                axes.plot(
                    finite[at], [place] * finite[at].size, "o", color="C0", alpha=0.5, ms=5, clip_on=False
                )
        axes.set_yticks(range(len(drawn)), [plot_label(scores.classes[at].name) for at in drawn])
        axes.set(xlabel=_titled(scores, key), xlim=(0, None if lower else 1), ylim=(len(drawn) - 0.5, -0.5))
        note = "The line is the range, the box the middle half, and the stroke the median."
        note += " Each dot is an image." * (len(scores.images) <= _MOST_DOTS)
        if infinite := int(np.isinf(values).sum()):
            note += f" Infinite values, which are not drawn: {infinite:,}."
        if len(finite) > len(drawn):
            note += f" Of the {len(finite):,} classes, these {len(drawn)} have the worst means."
        yield Section(f"Spread of {key} over the images", note, plot)


def _worst_first(scores: Scores, family: Family) -> list[int]:
    """The positions of the images that have a value."""
    values = {at: image.value for at, image in enumerate(scores.images) if image.value is not None}
    return sorted(values, key=values.__getitem__, reverse=family.image_metric in family.lower_is_better)


def _worst_images(scores: Scores, family: Family, cases: dict[str, Reals], worst: list[int]) -> Section:
    first, shown = family.image_metric, worst[:_MOST_IMAGES]
    others = [key for key in scores.metrics if key in cases and key != first]
    return Section(
        "Worst images",
        f"By {first} on the image alone: {len(shown)} of the {len(worst):,} that have a value.",
        header=["image", *(_titled(scores, key) for key in (first, *others))],
        rows=[
            [scores.images[at].name, scores.images[at].value]
            + [None if np.isnan(cases[key][at]) else float(cases[key][at]) for key in others]
            for at in shown
        ],
    )


def _pictures(
    scores: Scores, family: Family, cases: dict[str, Reals], worst: list[int], overlays: Overlays
) -> Iterator[tuple[str, str, ErrorMap]]:
    """Of each image its name, what is said of its worst class, and the picture of that class."""
    key = next((key for key, mean in family.per_class.items() if mean == family.image_metric), "")
    sign = -1 if family.image_metric in family.lower_is_better else 1
    for image in worst if f"{key}[]" in cases else ():
        values, name = cases[f"{key}[]"][image], scores.images[image].name
        # A class without a row is absent from the image, and has a value only by convention.
        present = [
            at
            for row in scores.images[image].rows
            if (at := int(row[0] or 0)) >= 0 and not np.isnan(values[at])
        ]
        at = min(present, key=lambda at: sign * values[at], default=-1)
        if present and (overlay := overlays(name, scores.classes[at].id)):
            of = scores.classes[at].name
            told = f"{'class ' * of.isdigit()}{of}: {key} {figure(values[at])} {scores.units.get(key, '')}"
            yield name, told.rstrip(), error_map(overlay)
