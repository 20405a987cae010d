"""PQ, SQ and RQ from the tallies of some images."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from segcert.optimized.panoptic.matching import CategoryTally
from segcert.reference.results import Value

KEYS = ("pq", "sq", "rq")


def pooled(images: Iterable[Sequence[CategoryTally]], classes: int) -> list[CategoryTally]:
    """One tally for every category."""
    totals, ious = [CategoryTally(category) for category in range(classes)], defaultdict(list)
    for tallies in images:
        for each in tallies:
            total = totals[each.category]
            total.tp, total.fp, total.fn = total.tp + each.tp, total.fp + each.fp, total.fn + each.fn
            ious[each.category].append(each.iou)
    for category, terms in ious.items():
        totals[category].iou = math.fsum(terms)
    return totals


def qualities(tally: CategoryTally) -> tuple[float, float, float] | None:
    """
    >>> qualities(CategoryTally(category=0, tp=2, fp=1, fn=1, iou=1.5))
    (0.5, 0.75, 0.6666666666666666)
    """
    weight = tally.tp + (tally.fp + tally.fn) / 2
    if not weight:
        return None
    return tally.iou / weight, tally.iou / tally.tp if tally.tp else 0.0, tally.tp / weight


def means(tallies: Iterable[CategoryTally]) -> dict[str, float | None]:
    """Each quality's mean over the categories that occur."""
    scored = [values for values in map(qualities, tallies) if values]
    if not scored:
        return dict.fromkeys(KEYS)
    columns = zip(*scored, strict=True)
    return {key: math.fsum(column) / len(scored) for key, column in zip(KEYS, columns, strict=True)}


def metrics(totals: Sequence[CategoryTally], stuff: frozenset[int]) -> dict[str, Value]:
    groups = {
        "": totals,
        "_things": [each for each in totals if each.category not in stuff],
        "_stuff": [each for each in totals if each.category in stuff],
    }
    return {key + suffix: value for suffix, group in groups.items() for key, value in means(group).items()}
