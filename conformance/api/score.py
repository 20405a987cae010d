"""Score predictions against the truth: read, accumulate, and write the document."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, overload

from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Scoring
from segcert.conformance.scoring.document import scores_document
from segcert.conformance.scoring.jobs import Job, open_jobs
from segcert.conformance.scoring.reading import (
    check_out,
    path_text,
    paths_among,
    read_together,
    run_facts,
)
from segcert.conformance.views.terminal import progress
from segcert.optimized.readers.options import Options, Table
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.results import Result

_VIEWS = ("scores.html", "cases.csv", "summary.csv")


@overload
def score(family: str, truth: Any, pred: Any, **options: Any) -> Scores: ...
@overload
def score(family: list[str] | tuple[str, ...], truth: Any, pred: Any, **options: Any) -> list[Scores]: ...


def score(  # type: ignore[misc]  # The overloads leave the keywords open.
    family: str | Sequence[str],
    truth: Any,
    pred: Any,
    *,
    num_classes: int | None = None,
    ignore_index: int | Literal["default"] | None = "default",
    protocol: str | Protocol | None = None,
    set: Mapping[str, Any] | None = None,
    logits: bool = False,
    label_map: Table | None = None,
    pred_label_map: Table | None = None,
    colours: Table | None = None,
    threshold: float | None = None,
    channel: int | None = None,
    class_names: Table | None = None,
    spacing: Sequence[float] | None = None,
    class_weights: Sequence[float] | None = None,
    categories: Sequence[Mapping[str, Any]] | None = None,
    skip_unknown_categories: bool = False,
    regions: Mapping[str, Any] | Sequence[str] | None = None,
    subset: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    out: StrPath | None = None,
) -> Scores | list[Scores]:
    """One family's metrics for `pred` against `truth`, each a file, a folder or the data itself.

    The keywords are the flags of `segcert score`. `ignore_index` is 255 unless the preset has another,
    and None means that no label is ignored. `categories` goes with panoptic segment maps that are passed
    as data. Bad input raises `InputError`.

    Several families, as a list or with commas between them, are scored in one pass and give a list.

    >>> scores = score("semantic", [[0, 0, 1, 255]], [[0, 1, 1, 1]], class_names=["road", "car"])
    >>> scores.metrics["miou"], scores.classes[1].name, scores.per_class["recall"]
    (0.5, 'car', [0.5, 1.0])
    """
    started = datetime.now(UTC)
    options = Options(
        num_classes=num_classes,
        ignore_index=ignore_index,
        logits=logits,
        label_map=label_map,
        pred_label_map=pred_label_map,
        colours=colours,
        threshold=threshold,
        channel=channel,
        class_names=class_names,
        spacing=spacing,
        class_weights=class_weights,
        categories=categories,
        skip_unknown_categories=skip_unknown_categories,
        regions=regions,
        subset=subset,
    )
    names = family.split(",") if isinstance(family, str) else list(family)
    several = len(names) > 1 or not isinstance(family, str)
    jobs = open_jobs(names, truth, pred, options, protocol, set or {})
    inputs = paths_among([truth, pred, *(path for job in jobs for path in job.source.inputs())])
    documents = [f"scores-{job.family.name}.json" for job in jobs] if several else ["scores.json"]
    targets = [] if out is None else [Path(out) / name for name in (*documents, *_VIEWS)]
    check_out(targets, inputs)
    readings = read_together(
        [job.source for job in jobs],
        [job.source.accumulator(job.protocol) for job in jobs],
        workers=workers,
        scheduler=scheduler,
        client=client,
        progress=progress,
    )
    found = []
    for job, reading in zip(jobs, readings, strict=True):
        reading.accumulator.doubts.clear()  # The source has said them, with the names of the images.
        result, source = reading.accumulator.compute(), job.source
        run = run_facts(truth, pred, started) | {"preset": protocol if isinstance(protocol, str) else None}
        _check_scored(result, job.family.scoring, path_text(truth) or "The truth")
        reading.warnings[:0] = job.warnings
        found.append(
            scores_document(
                job.family, job.protocol, source.classes(), source.settings(), reading, result, run
            )
        )
    if targets:
        write_files(dict(zip(targets, (*map(to_json, found), *_views(found, jobs)), strict=True)), inputs)
    return found if several else found[0]


def _views(found: Sequence[Scores], jobs: Sequence[Job]) -> tuple[str, str, str]:
    from segcert.conformance.views.scores_csv import cases_csv, summary_csv
    from segcert.conformance.views.scores_page import page

    pictured = [(scores, job.source.overlay) for scores, job in zip(found, jobs, strict=True)]
    return page(pictured), cases_csv(found), summary_csv(found)


def _check_scored(result: Result, scoring: Scoring, truth: str) -> None:
    counted = any(any(counts) for counts in result.counts.values())
    valued = any(value is not None for value in result.metrics.values())
    if not (counted and valued) and not scoring.only_warns(result):
        cause = " ".join(result.warnings) or "Every pixel or object is ignored, left out or absent."
        raise InputError(
            f"{truth} has nothing to score. {cause} Check the files, the options and the protocol."
        )
