"""A `Scores` document on the terminal."""

from collections.abc import Iterable

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.scores import Scores, scored_classes
from segcert.conformance.views import scores as summary
from segcert.conformance.views.terminal import figure, say, table

_MOST_CLASSES_WITH_SPREAD = 8


def show(all_scores: Iterable[Scores]) -> None:
    with_spread, warnings = False, []
    for place, scores in enumerate(map(summary.applicable, all_scores)):
        say(f"{chr(10) if place else ''}{scores.family}: {summary.headline(scores)}\n", "bold")
        _classes(scores)
        say()
        _metrics(scores)
        if remark := FAMILIES[scores.family].scoring.remark(scores):
            say(f"\n{remark}")
        with_spread |= summary.has_spread(scores)
        warnings += scores.warnings
    if with_spread:
        say(f"\n{summary.SPREAD_NOTE}", "dim")
    for warning in dict.fromkeys(warnings):
        say(f"warning: {warning}", "yellow", stderr=True)


def _classes(scores: Scores) -> None:
    rows = [
        [
            scores.classes[at].id,
            scores.classes[at].name,
            *(figure(own[at]) for own in scores.per_class.values()),
        ]
        for at in scored_classes(scores)
    ]
    table(["id", "class", *scores.per_class], rows, left=2)
    if note := summary.unscored_note(scores):
        say(note, "dim")


def _metrics(scores: Scores) -> None:
    lines, spread = [*summary.overall_lines(scores)], summary.has_spread(scores)
    if spread and 1 < len(scored_classes(scores)) <= _MOST_CLASSES_WITH_SPREAD:
        lines += summary.class_lines(scores, FAMILIES[scores.family].scoring.featured)
    header = ["metric", "value", *(["95% interval", "median", "SD", "n"] if spread else [])]
    rows = []
    for line in lines:
        name = (
            line.metric
            + (f" of {line.of.name}" if line.of else "")
            + (f" ({line.unit})" if line.unit else "")
        )
        more = [line.interval, figure(line.spread.median), figure(line.spread.sd), line.spread.cases or "-"]
        rows.append([name, figure(line.value), *more][: len(header)])
    table(header, rows)
