"""How `score` reads and shows Panoptic Quality."""

from collections.abc import Iterator

from segcert.conformance.families.panoptic.resampling import case_values
from segcert.conformance.families.plots import plot_label
from segcert.conformance.model.scores import Scores, scored_classes
from segcert.conformance.model.scoring import Request, Scoring, Section
from segcert.optimized.readers.panoptic_source import PanopticSource

_CLASSES_NAMED = 8
_MISSES_SHOWN = 20


def _open(request: Request) -> PanopticSource:
    options = request.options
    return PanopticSource(
        request.truth,
        request.pred,
        categories=options.categories,
        skip_unknown_categories=options.skip_unknown_categories,
    )


def _sections(scores: Scores) -> Iterator[Section]:
    yield _qualities(scores)
    yield _near_misses(scores)


def _qualities(scores: Scores) -> Section:
    from segcert.conformance.families.plots import new_plot

    things, scored = set(scores.settings["things"]), scored_classes(scores)
    pq, sq, rq = (scores.per_class[key] for key in ("pq", "sq", "rq"))
    plot = new_plot(8, 4.5)
    axes = plot.subplots()
    for label, marker, isthing in (("things", "o", True), ("stuff", "s", False)):
        group = [at for at in scored if (scores.classes[at].id in things) == isthing]
        axes.plot(
            [rq[at] or 0 for at in group], [sq[at] or 0 for at in group], marker, alpha=0.7, label=label
        )
    axes.set(xlabel="RQ: segments found, and none invented", ylabel="SQ: mean IoU of the matches")
    axes.grid(alpha=0.3)
    plot.legend(loc="outside right upper", frameon=False)
    lowest = sorted(scored, key=lambda at: pq[at] or 0)[:_CLASSES_NAMED]
    names = ", ".join(plot_label(scores.classes[at].name) for at in lowest)
    note = f"One point a class; its PQ is the product of the two. From the lowest PQ up: {names}."
    return Section("Recognition against segmentation", note, plot)


def _near_miss_count(scores: Scores) -> str:
    misses, matches = (sum(scores.counts[key]) for key in ("near_misses", "tp"))
    return f"Near misses (one class, IoU above 0.45 and at most 0.5): {misses:,}. Matches: {matches:,}."


def _near_misses(scores: Scores) -> Section:
    shown = scores.details["near_misses"][:_MISSES_SHOWN]
    note = f"{_near_miss_count(scores)} A match needs more than 0.5, so a few pixels decide these."
    if sum(scores.counts["near_misses"]) > len(shown):
        note += f" The closest {len(shown)} follow."
    rows = [
        [
            miss["image"],
            scores.classes[miss["class"]].name,
            str(miss["truth_id"]),
            str(miss["pred_id"]),
            miss["iou"],
        ]
        for miss in shown
    ]
    return Section(
        "Near misses", note, header=("image", "class", "true id", "predicted id", "IoU"), rows=rows
    )


SCORING = Scoring(
    _open,
    frozenset({"categories", "skip_unknown_categories"}),
    _sections,
    _near_miss_count,
    by_case=case_values,
    featured=("pq",),
)
