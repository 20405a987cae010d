"""The document of `score`, from an accumulator that a training loop has filled."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from segcert.conformance.families import family_named
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.model.scores import Scores
from segcert.conformance.scoring.document import scores_document
from segcert.conformance.scoring.reading import Reading, run_facts
from segcert.optimized.accumulator import Accumulator
from segcert.optimized.presets import family_of
from segcert.optimized.readers.class_tables import read_class_names
from segcert.optimized.readers.options import Table
from segcert.reference.errors import InputError


def scores_of(
    accumulator: Accumulator[Any, Any], *, class_names: Table | None = None, out: StrPath | None = None
) -> Scores:
    """What the accumulator has seen, for `compare` and `history`. `out` is a folder for scores.json.

    >>> from segcert.optimized import SemanticAccumulator
    >>> accumulator = SemanticAccumulator(2)
    >>> accumulator.update([[0, 1]], [[0, 1]])
    >>> scores = scores_of(accumulator, class_names=["road", "car"])
    >>> scores.metrics["miou"], scores.classes[1].name
    (1.0, 'car')
    """
    if not isinstance(accumulator, Accumulator):
        raise InputError(f"Give the accumulator itself, not a {type(accumulator).__name__}.")
    started, rules = datetime.now(UTC), accumulator.protocol
    result, settings = accumulator.compute(), accumulator.settings()
    names = {} if class_names is None else read_class_names(class_names, None, settings.get("ignore_index"))
    count = len(next(iter(result.per_class.values())))
    listed = accumulator.classes() or [(label, str(label)) for label in range(count)]
    classes = [(label, names.get(label, name) if isinstance(label, int) else name) for label, name in listed]
    if unknown := names.keys() - {label for label, _ in listed}:
        raise InputError(f"class_names names class {min(unknown)}, which the accumulator does not have.")
    reading, run = Reading(accumulator, {}, [], {}), run_facts(None, None, started)
    scores = scores_document(
        family_named(family_of(type(rules))), rules, classes, settings, reading, result, run
    )
    if out is not None:
        write_files({Path(out, "scores.json"): to_json(scores)}, [])
    return scores
