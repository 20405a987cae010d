"""What sets a pair of label images apart, and the mistake that each kind brings out."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from segcert.conformance.families.edge_cases import AXIS_TRAITS, has_pair, shape_traits
from segcert.conformance.families.label_maps import MAPS, shapes
from segcert.conformance.families.objects import MATCH_KEYS
from segcert.conformance.families.objects.cases import has_gaps
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case
from segcert.reference.assignment import Pair
from segcert.reference.objects import Object, components, objects_of, overlaps, painted
from segcert.reference.protocols import ObjectsProtocol

_PIECES = ObjectsProtocol(objects="pieces")


def _scenes(case: Case) -> Iterator[tuple[list[Object], list[Object], dict[Pair, Fraction]]]:
    for maps in zip(case["truth"], case["pred"], strict=True):
        truth, pred = (objects_of(ids, _PIECES) if "num_classes" in case else painted(ids) for ids in maps)
        yield truth, pred, overlaps(truth, pred)


def _rivals(case: Case, threshold: float) -> Iterator[tuple[bool, bool]]:
    """For each pair that reaches the threshold and has a rival: whether at both ends, and of another IoU."""
    for _, _, ious in _scenes(case):
        passing = {pair: iou for pair, iou in ious.items() if float(iou) >= threshold}
        for pair, iou in passing.items():
            ends = [
                [v for other, v in passing.items() if other != pair and other[end] == pair[end]]
                for end in (0, 1)
            ]
            if any(ends):
                yield all(ends), any(other != iou for end in ends for other in end)


def _low(case: Case) -> float:
    return float(case.get("threshold", 0.5))


def _has_tie(case: Case) -> bool:
    """Two partners of an object are as good as each other."""
    for truth, pred, ious in _scenes(case):
        by_iou = Counter((end, pair[end], iou) for pair, iou in ious.items() for end in (0, 1))
        by_overlap = Counter((t, len(truth[t] & pred[p])) for t, p in ious)
        if max([*by_iou.values(), *by_overlap.values()], default=0) > 1:
            return True
    return False


def _in_a_map(test: Callable[[Any], Any]) -> Callable[[Case], bool]:
    return lambda case: any(test(ids) for name in MAPS for ids in case[name])


TRAITS = (
    Trait(
        "both_empty",
        "an image has no object on either side",
        "Two empty maps give 0/0. Give them a value of their own, or leave the image out.",
        has_pair(truth=False, pred=False),
        refusal=("both_empty", "raise"),
    ),
    Trait(
        "empty_prediction",
        "nothing is predicted in an image",
        "An early return skips the image, or gives it the value of two empty maps. Its objects are misses.",
        has_pair(truth=True, pred=False),
        refusable=True,
    ),
    Trait(
        "empty_truth",
        "an image has predicted objects and no true one",
        "An early return gives the image the value of two empty maps. Its objects are false positives.",
        has_pair(truth=False, pred=True),
        refusable=True,
    ),
    Trait(
        "gaps",
        "the ids have gaps",
        "An id is used as a position in a list or a table. Renumber the objects from 1 first.",
        has_gaps,
        refusable=True,
    ),
    Trait(
        "no_background",
        "a map has no background",
        "np.unique(ids)[1:] drops the first object when no pixel is 0. Drop the value 0 instead.",
        _in_a_map(np.all),
        unsettled=True,
    ),
    *shape_traits(shapes, "several_images"),
    *AXIS_TRAITS,
    Trait(
        "thin",
        "the image has one row or one column",
        "A squeeze removes an image axis of length 1.",
        lambda case: 1 in case["truth"].shape[1:],
        refusable=True,
    ),
    Trait(
        "spacing",
        "the spacing is not 1",
        "The spacing is left out of the distances or of the lesions' volumes.",
        lambda case: set(case.get("spacing", [1])) != {1},
    ),
    Trait(
        "rivals",
        "an object reaches the threshold with two others",
        "Every pair that reaches the threshold is counted. Use each object in one match at most.",
        lambda case: any(True for _ in _rivals(case, _low(case))),
        keys=MATCH_KEYS,
    ),
    Trait(
        "unequal_rivals",
        "an object reaches a threshold below one half with two others, of different IoU",
        "The objects are paired in the order of their ids, so renumbering them changes the result.",
        lambda case: any(unequal for _, unequal in _rivals(case, _low(case))),
        unsettled=True,
        keys=("pq", "sq"),
    ),
    Trait(
        "chain_of_rivals",
        "both objects of a pair reach a threshold below one half with others too",
        "The objects are paired in the order of their ids, so renumbering them changes the result.",
        lambda case: any(both for both, _ in _rivals(case, _low(case))),
        unsettled=True,
        keys=MATCH_KEYS,
    ),
    Trait(
        "tied_partners",
        "two partners of an object are equally good",
        "AJI does not say which of two equally good predictions a true object gets.",
        _has_tie,
        unsettled=True,
        keys=("aji",),
    ),
    Trait(
        "pieces",
        "an id lies in several pieces",
        "Objects are cut out by connectivity in one step, and taken by id in another.",
        _in_a_map(lambda ids: any(len(components(each, "face")) > 1 for each in painted(ids))),
    ),
    Trait(
        "touching",
        "two objects touch",
        "The map is made binary and labelled anew, which joins objects that touch. Keep the ids.",
        _in_a_map(lambda ids: len(components(frozenset().union(*painted(ids)), "full")) < len(painted(ids))),
    ),
    Trait(
        "false_object",
        "a predicted object touches no true one",
        "Only predictions that overlap a true object are looked at. The others are false positives.",
        lambda case: any(len({p for _, p in ious}) < len(pred) for _, pred, ious in _scenes(case)),
    ),
    Trait(
        "missed_object",
        "a true object touches no predicted one",
        "A true object without overlap is skipped, or argmax gives it the first prediction. It is a miss.",
        lambda case: any(len({t for t, _ in ious}) < len(truth) for truth, _, ious in _scenes(case)),
    ),
)
