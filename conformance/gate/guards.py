"""What is gated along with a value that would not show a worse model by itself.

A mean distance hides missed structures if they are left out, and hides everything else if they make it
infinite. Precision, and AP over kept pixels, reward a model for not predicting a class.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from segcert.conformance.model.family import Family
from segcert.conformance.model.scores import Scores

_OF_PRECISION = ("precision", "mean_precision")
_OF_RANKING = ("pixel_ap", "mean_ap")
_NOTICEABLE_RECALL = 0.1
_Case = tuple[str, int | None]
"""An image, with a position among the classes if the value has one for each."""


@dataclass(frozen=True)
class Guard:
    name: str
    at: int | None
    """A position among the classes, or None for all of them."""
    base: float
    new: float
    allowed: float
    lower_is_better: bool
    reason: str


def guards(
    family: Family, base: Scores, new: Scores, key: str, at: int | None, allowed: float
) -> list[Guard]:
    """Those of one gated value."""
    if key in family.lower_is_better:
        return [*_finite_cases(family, base, new, key, at, allowed), *_empty_masks(base, new, at)]
    if key in _OF_PRECISION or (key in _OF_RANKING and base.protocol.get("pixels") == "kept"):
        return list(_dropped_classes(family, base, new, key, at))
    return []


def _finite_cases(
    family: Family, base: Scores, new: Scores, key: str, at: int | None, allowed: float
) -> Iterator[Guard]:
    values = (scores.metrics.get(key) if at is None else scores.per_class[key][at] for scores in (base, new))
    if math.inf not in values:
        return
    before, after = (_cases(family, scores, key, at) for scores in (base, new))
    reason = f"{key} is infinite in a run, which would hide any change, so its cases are gated too."
    finite = [case for case, value in before.items() if max(value, after.get(case, math.inf)) < math.inf]
    if finite:
        means = (fmean(values[case] for case in finite) for values in (before, after))
        yield Guard(f"{key} where finite", at, next(means), next(means), allowed, True, reason)
        if "one_empty" not in base.counts:
            counts = (sum(map(math.isinf, values.values())) for values in (before, after))
            yield Guard(f"images of infinite {key}", at, next(counts), next(counts), 0, True, reason)


def _cases(family: Family, scores: Scores, key: str, at: int | None) -> dict[_Case, float]:
    found: dict[_Case, float | None] = {}
    if "one_empty" in scores.counts:
        column = 1 + list(scores.per_class).index(key)
        rows = ((image.name, row) for image in scores.images for row in image.rows)
        found = {(name, int(row[0] or 0)): row[column] for name, row in rows if at in (None, row[0])}
    elif key == family.image_metric and at is None:
        found = {(image.name, None): image.value for image in scores.images}
    return {case: value for case, value in found.items() if value is not None}


def _empty_masks(base: Scores, new: Scores, at: int | None) -> Iterator[Guard]:
    """With a penalty for an empty mask, the distance shows a miss by itself."""
    hidden = (
        base.protocol.get("one_empty") in ("inf", "undefined", 0) or base.protocol.get("both_empty") == "inf"
    )
    if "one_empty" not in base.counts or not hidden:
        return
    (cases, lone, neither), (_, lone_now, neither_now) = (
        [
            sum(scores.counts[key]) if at is None else scores.counts[key][at]
            for key in ("cases", "one_empty", "both_empty")
        ]
        for scores in (base, new)
    )
    if lone or lone_now:
        reason = (
            "A structure that is missed or invented has no distance, so the numbers of such cases are gated."
        )
        yield Guard("cases with one mask empty", at, lone, lone_now, 0, True, reason)
        yield Guard(
            "cases found", at, cases - lone - neither, cases - lone_now - neither_now, 0, False, reason
        )


def _dropped_classes(family: Family, base: Scores, new: Scores, key: str, at: int | None) -> Iterator[Guard]:
    reason = (
        f"{key} can rise when a class is no longer predicted, so a class fails if its recall falls to 0, "
        f"or falls by more than half and by over {_NOTICEABLE_RECALL}."
    )
    by_class = base.per_class[next(name for name, mean in family.per_class.items() if key in (name, mean))]
    for position in range(len(base.classes)) if at is None else [at]:
        was, now = _recall(base, position), _recall(new, position)
        if was is None and now == 0 and base.counts["kept"][position] > base.counts["positives"][position]:
            yield Guard("is predicted", position, 1, 0, 0, False, reason)
        if by_class[position] is not None and was and now is not None:
            allowed = max(was / 2, _NOTICEABLE_RECALL) if now else 0
            if was - now > allowed:
                yield Guard("share of true pixels found", position, was, now, allowed, False, reason)


def _recall(scores: Scores, at: int) -> float | None:
    if "tp" in scores.counts:
        found, true = scores.counts["tp"][at], scores.counts["tp"][at] + scores.counts["fn"][at]
    elif "found" in scores.details:
        found, true = scores.details["found"][at], scores.counts["positives"][at]
    else:
        return None
    return found / true if true else None
