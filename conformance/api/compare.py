"""`compare`: did the model get worse between two runs of `score`?"""

from collections.abc import Mapping
from pathlib import Path

from segcert.conformance.gate.compare import Comparison, compared
from segcert.conformance.model.documents import StrPath
from segcert.conformance.model.scores import Scores
from segcert.conformance.model.verdicts import withdraw_verdict
from segcert.conformance.views.comparison import write_comparison


def compare(
    base: StrPath | Scores,
    new: StrPath | Scores,
    *,
    max_drop: Mapping[str, float | str] | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Comparison:
    """Compare two outputs of `score`, and fail if a value got worse by more than `max_drop` allows.

    A key is an overall metric ("miou"), a metric of every class ("iou", or "pq:*"), or of one ("iou:road").
    Without any, the family's first metric may not get worse at all.
    """
    withdraw_verdict("compare", out, [base, new])
    found = compared(base, new, max_drop, seed)
    if out is not None:
        write_comparison(found, Path(out), [each for each in (base, new) if not isinstance(each, Scores)])
    return found
