"""From an accumulator's result to the document that `score` gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from segcert.conformance.model.family import Family
from segcert.conformance.model.scores import ClassInfo, Scores
from segcert.conformance.scoring.reading import Reading
from segcert.conformance.scoring.spread import spreads
from segcert.reference.conventions import Protocol
from segcert.reference.results import ImageStats, Result, Value


def scores_document(
    family: Family,
    rules: Protocol,
    known: Sequence[tuple[int | str, str]],
    settings: dict[str, Any],
    reading: Reading,
    result: Result,
    run: dict[str, Any],
) -> Scores:
    """`known` has the id and name of the first classes. The others are numbered by their position."""
    count = len(next(iter(result.per_class.values())))
    first = 0 if settings.get("regions") else family.scoring.unlisted(rules)
    classes = [*known, *((label, str(label)) for label in range(len(known), count))]
    scores = Scores(
        family=family.name,
        protocol=rules.as_dict(),
        settings=settings,
        classes=[ClassInfo(*each) for each in classes[first:]],
        metrics={key: _real(result.metrics[key]) for key in family.metrics},
        per_class={
            key: [_real(value) for value in result.per_class[key][first:]] for key in family.per_class
        },
        counts={key: counts[first:] for key, counts in result.counts.items()},
        warnings=reading.warnings + result.warnings,
        digests=reading.digests,
        truth_digests=reading.truth_digests,
        images=[_shifted(image, first) for image in result.images] if first else result.images,
        details=result.details,
        run=run,
        units={
            key: reading.length_unit
            for key in family.metrics
            if key in family.lengths and reading.length_unit
        },
    )
    spread, class_spread = spreads(scores, family)
    return msgspec.structs.replace(scores, spread=spread, class_spread=class_spread)


def _real(value: Value) -> float | None:
    return None if value is None else float(value)


def _shifted(image: ImageStats, first: int) -> ImageStats:
    """Rows give a class by its position, which moves when the list starts later."""
    return replace(image, rows=[[int(row[0] or 0) - first, *row[1:]] for row in image.rows])
