"""How `score` reads label images for their objects, and shows the matches at each threshold."""

from collections.abc import Iterator

from segcert.conformance.families.objects import LESION_KEYS
from segcert.conformance.families.objects.resampling import case_values
from segcert.conformance.families.plots import new_plot
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Scoring, Section
from segcert.optimized.readers.label_sources import LABEL_OPTIONS
from segcert.optimized.readers.object_source import ObjectSource


def _totals(scores: Scores) -> list[int]:
    return [sum(scores.counts[key]) for key in ("tp", "fp", "fn")]


def _sections(scores: Scores) -> Iterator[Section]:
    tp, fp, fn = _totals(scores)
    true, predicted = tp + fn, tp + fp
    rows = [
        (threshold, n, predicted - n, true - n, 2 * n / (true + predicted), n / (true + predicted - n))
        for threshold, n in scores.details["matches_by_threshold"].items()
    ]
    plot = new_plot(7, 3)
    axes = plot.subplots()
    axes.plot([float(row[0]) for row in rows], [row[4] for row in rows], "o-", clip_on=False)
    axes.set(xlabel="IoU threshold", ylabel="F1", ylim=(0, 1))
    axes.grid(alpha=0.3)
    note = (
        "Pooled over all images and classes. Accuracy, TP / (TP + FP + FN), is Cellpose's average precision."
    )
    header = ("threshold", "TP", "FP", "FN", "F1", "accuracy")
    yield Section("Matches by IoU threshold", note, plot, header, rows)


def _remark(scores: Scores) -> str:
    tp, fp, fn = _totals(scores)
    return (
        f"At an IoU of {scores.protocol['threshold']:g}: {tp:,} objects matched, {fn:,} missed, {fp:,} false."
    )


SCORING = Scoring(
    open=lambda request: ObjectSource(
        request.truth, request.pred, request.options, request.dataset, request.protocol
    ),
    options=LABEL_OPTIONS | {"pred_label_map", "spacing", "regions"},
    sections=_sections,
    remark=_remark,
    by_case=case_values,
    featured=("pq", "lesion_dice", "lesion_hd95"),
    inapplicable=lambda protocol: () if protocol["objects"] == "components" else LESION_KEYS,
)
