"""What holds for every sound metric of objects, whichever threshold and pairing it takes."""

import numpy as np

from segcert.conformance.families import laws
from segcert.conformance.families.label_maps import MAPS, with_arrays
from segcert.conformance.families.objects import METRICS
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case

_SYMMETRIC = ("pq", "sq", "rq", "object_f1", "object_accuracy")
# AJI and the lesions are left out where a tie, or the image's diagonal, may decide.
_COUNTED = (*_SYMMETRIC, "object_precision", "object_recall")


def _perfected(case: Case) -> Case | None:
    filled = all(ids.any() for ids in case["truth"]) and "ignore_index" not in case
    return case | {"pred": case["truth"]} if filled else None


def _reversed_ids(case: Case) -> Case | None:
    if "ignore_index" in case:
        return None
    return with_arrays(
        case,
        lambda maps: np.array(
            [np.where(ids > 0, ids.max() + ids[ids > 0].min(initial=ids.max()) - ids, 0) for ids in maps]
        ),
    )


def _side_by_side(case: Case) -> Case | None:
    """Each image beside a copy with ids of its own, too far away for any dilation to join them."""
    if "ignore_index" in case:
        return None

    def doubled(ids: np.ndarray) -> np.ndarray:
        gap = np.zeros((*ids.shape[:-1], 8), ids.dtype)
        return np.concatenate([ids, gap, np.where(ids > 0, ids + ids.max(), 0)], axis=-1)

    return case | {name: np.array([*map(doubled, case[name].astype(np.int64))]) for name in MAPS}


LAWS = (
    laws.in_range(METRICS),
    laws.perfect(METRICS, _perfected),
    laws.invariance(
        "renumbering",
        "renumbering the objects changes the result",
        "Objects are paired by their ids, or the first or last id is skipped. Ids only tell objects apart.",
        _reversed_ids,
        keys=_COUNTED,
    ),
    laws.invariance(
        "margin",
        "a margin of background changes the result",
        "The background takes part in the matching, or objects on the frame are dropped.",
        lambda case: with_arrays(case, lambda maps: np.pad(maps, [(0, 0)] + [(1, 1)] * (maps.ndim - 1))),
        keys=(*_COUNTED, "aji", "lesion_dice"),
    ),
    laws.invariance(
        "swapping",
        "swapping truth and prediction changes the result",
        "The overlap is divided by one object's size and not by the union, or one kind of error is dropped.",
        lambda case: (
            None if "ignore_index" in case else case | {"truth": case["pred"], "pred": case["truth"]}
        ),
        keys=_SYMMETRIC,
    ),
    laws.invariance(
        "two_copies",
        "two copies of a scene do not score as one does",
        "A sum over objects is not divided by their number, or only the first or largest objects count.",
        _side_by_side,
        keys=(*_COUNTED, "aji", "lesion_dice"),
    ),
    Law(
        "product",
        "PQ is not SQ times RQ",
        "SQ is the mean IoU of the matches alone, and RQ is their F1.",
        lambda case: [case],
        lambda key, readings, cases: (
            sq * rq
            if isinstance(sq := readings[0]["sq"], float) and isinstance(rq := readings[0]["rq"], float)
            else readings[0][key]
        ),
        {"pq": ("sq", "rq")},
    ),
)
