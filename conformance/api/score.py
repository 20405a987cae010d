"""Score predictions against the truth: read, accumulate, and write the document."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from segcert.conformance.families import family_named
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.scoring import Scoring
from segcert.conformance.scoring.document import scores_document
from segcert.conformance.scoring.reading import (
    check_out,
    open_source,
    path_text,
    paths_among,
    read,
    run_facts,
)
from segcert.conformance.views.terminal import progress
from segcert.optimized.readers.options import Options, Table
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.results import Result

_WRITTEN = ("scores.json", "scores.html")


def score(
    family: str,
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
) -> Scores:
    """One family's metrics for `pred` against `truth`, each a file, a folder or the data itself.

    The keywords are the flags of `segcert score`. `ignore_index` is 255 unless the preset has another,
    and None means that no label is ignored. `categories` goes with panoptic segment maps that are passed
    as data. Bad input raises `InputError`.

    >>> scores = score("semantic", [[0, 0, 1, 255]], [[0, 1, 1, 1]], class_names=["road", "car"])
    >>> scores.metrics["miou"], scores.classes[1].name, scores.per_class["recall"]
    (0.5, 'car', [0.5, 1.0])
    """
    started = datetime.now(UTC)
    described = family_named(family)
    rules = described.protocol(protocol, set)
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
    source = open_source(described, truth, pred, options, protocol, rules)
    inputs = paths_among([truth, pred, *source.inputs()])
    targets = [] if out is None else [Path(out) / name for name in _WRITTEN]
    check_out(targets, inputs)
    reading = read(
        source,
        source.accumulator(rules),
        workers=workers,
        scheduler=scheduler,
        client=client,
        progress=progress,
    )
    result = reading.accumulator.compute()
    run = run_facts(truth, pred, started)
    _check_scored(result, described.scoring, path_text(truth) or "The truth")
    scores = scores_document(described, rules, source.classes(), source.settings(), reading, result, run)
    if targets:
        from segcert.conformance.views.scores_page import page

        write_files(dict(zip(targets, (to_json(scores), page(scores)), strict=True)), inputs)
    return scores


def _check_scored(result: Result, scoring: Scoring, truth: str) -> None:
    counted = any(any(counts) for counts in result.counts.values())
    valued = any(value is not None for value in result.metrics.values())
    if not (counted and valued) and not scoring.only_warns(result):
        cause = " ".join(result.warnings) or "Every pixel or object is ignored, left out or absent."
        raise InputError(
            f"{truth} has nothing to score. {cause} Check the files, the options and the protocol."
        )
