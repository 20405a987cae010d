"""`Scores` documents as tables for a spreadsheet: one by case, and one of the summary."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.scores import Scores, Spread, scored_classes
from segcert.conformance.model.text import printable
from segcert.conformance.scoring.spread import MOST_CELLS
from segcert.conformance.views import scores as summary


def cases_csv(all_scores: Sequence[Scores]) -> str:
    """A row for each case and class. A family with values only for whole images leaves the class empty."""
    rows: dict[str, dict[tuple[int | str, str], dict[str, float]]] = {}
    for scores in all_scores:
        for case, of, values in _case_values(scores):
            rows.setdefault(case, {}).setdefault(of, {}).update(values)
    keys = [*dict.fromkeys(key for scores in all_scores for key in _keys(scores))]
    lines = (
        [_text(case), _text(name), *map(values.get, keys)]
        for case, classes in rows.items()
        for (_, name), values in classes.items()
    )
    return _csv(["case", "class", *keys], lines)


def _keys(scores: Scores) -> list[str]:
    by_class = any(image.rows for image in scores.images)
    return [*scores.per_class] if by_class else [FAMILIES[scores.family].image_metric]


def _case_values(scores: Scores) -> Iterator[tuple[str, tuple[int | str, str], dict[str, float]]]:
    """The defined values. Of a table that would be huge, only the rows that have any."""
    family, keys, scored = FAMILIES[scores.family], _keys(scores), scored_classes(scores)
    if not any(image.rows for image in scores.images):
        for image in scores.images:
            yield image.name, ("", ""), {} if image.value is None else {keys[0]: image.value}
        return
    step = max(1, MOST_CELLS // len(scores.classes))
    for start in range(0, len(scores.images), step):
        part = msgspec.structs.replace(scores, images=scores.images[start : start + step])
        found = family.scoring.by_case(part)
        table = np.stack([found[f"{key}[]"][:, scored] for key in keys], axis=-1)
        listed = ~np.isnan(table).all(axis=-1) | (step >= len(scores.images))
        for (row, at), values in zip(np.argwhere(listed).tolist(), table[listed].tolist(), strict=True):
            of = scores.classes[scored[at]]
            defined = {key: value for key, value in zip(keys, values, strict=True) if value == value}
            yield part.images[row].name, (of.id, of.name), defined


def summary_csv(all_scores: Sequence[Scores]) -> str:
    """A row for each metric overall, where the class is empty, and for each class."""
    lines = (
        [
            *(scores.family, line.metric, _text(line.of.name if line.of else ""), line.unit, line.value),
            *msgspec.structs.astuple(line.spread),
        ]
        for scores in all_scores
        for line in (*summary.overall_lines(scores), *summary.class_lines(scores, scores.per_class))
    )
    return _csv(["family", "metric", "class", "unit", "value", *Spread.__struct_fields__], lines)


def _text(cell: str) -> str:
    """A name that a spreadsheet does not run as a formula.

    >>> _text("=1+1"), _text("road")
    ("'=1+1", 'road')
    """
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)


def _csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return buffer.getvalue()
