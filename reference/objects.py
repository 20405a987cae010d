"""Matching of cells, nuclei and lesions in label images. See docs/metrics-objects.md."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from operator import add
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.assignment import Pair, Worth, best_pairing, greedy_pairing
from segcert.reference.averaging import STAND_INS, mean, ratio
from segcert.reference.bands import Mask
from segcert.reference.contour import directed, hd95
from segcert.reference.errors import InputError
from segcert.reference.labels import Labels, check_image_counts, numbers
from segcert.reference.protocols import ContourProtocol, ObjectsProtocol
from segcert.reference.region_masks import region_masks
from segcert.reference.regions import regions_of
from segcert.reference.results import Result, Value
from segcert.reference.surfaces import Spacing, elements

__all__ = ["evaluate"]

Pixel: TypeAlias = tuple[int, ...]
Object: TypeAlias = frozenset[Pixel]

HALF = Fraction(1, 2)
MATCH_KEYS = ("pq", "sq", "rq", "aji", "object_f1", "object_precision", "object_recall", "object_accuracy")
LESION_KEYS = ("lesion_dice", "lesion_hd95")
_COUNTS = ("tp", "fp", "fn", "lesion_tp", "lesion_fp", "lesion_fn")
_STANDARD = ObjectsProtocol()
_BY_AREA = ContourProtocol(surface="weighted")


@dataclass
class ObjectTally:
    """One class, in one image or summed over many."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    iou_sum: Fraction = Fraction(0)
    aji_shared: int = 0
    aji_union: int = 0
    lesion_tp: int = 0
    lesion_fp: int = 0
    lesion_fn: int = 0
    dice_sum: Fraction = Fraction(0)
    hd95_sum: float = 0.0

    def __add__(self, other: "ObjectTally") -> "ObjectTally":
        return ObjectTally(*map(add, vars(self).values(), vars(other).values()))


def painted(labels: NDArray[Any]) -> list[Object]:
    """The pixels of each value but 0, in order of value."""
    pixels: dict[int, set[Pixel]] = {}
    for pixel, value in zip(np.argwhere(labels).tolist(), labels[labels != 0].tolist(), strict=True):
        pixels.setdefault(value, set()).add(tuple(pixel))
    return [frozenset(pixels[value]) for value in sorted(pixels)]


def steps(axes: int, most: int) -> list[Pixel]:
    """The moves by at most one pixel along at most so many axes.

    >>> len(steps(3, 1)) - 1, len(steps(3, 2)) - 1, len(steps(3, 3)) - 1
    (6, 18, 26)
    """
    return [step for step in product((-1, 0, 1), repeat=axes) if axes - step.count(0) <= most]


def moved(pixels: Iterable[Pixel], moves: Sequence[Pixel]) -> set[Pixel]:
    return {tuple(map(add, pixel, step)) for pixel in pixels for step in moves}


def components(pixels: Iterable[Pixel], connectivity: str) -> list[Object]:
    """The connected parts, in order of their first pixels.

    >>> [len(components({(0, 0), (1, 1)}, each)) for each in ("full", "face")]
    [1, 2]
    """
    left, found = set(pixels), []
    while left:
        first = min(left)
        moves = steps(len(first), 1 if connectivity == "face" else len(first))
        part, rim = set(), {first}
        while rim:
            part |= rim
            left -= rim
            rim = moved(rim, moves) & left
        found.append(frozenset(part))
    return found


def objects_of(labels: NDArray[Any], protocol: ObjectsProtocol = _STANDARD) -> list[Object]:
    """The objects of a map of ids."""
    if protocol.objects != "pieces":
        return painted(labels)
    return sorted(
        (each for own in painted(labels) for each in components(own, protocol.connectivity)), key=min
    )


def overlaps(truth: Sequence[Object], pred: Sequence[Object]) -> dict[Pair, Fraction]:
    """The IoU of each pair of objects that share a pixel, by their positions in the lists."""
    owner = {pixel: position for position, each in enumerate(pred) for pixel in each}
    shared = Counter((t, owner[pixel]) for t, each in enumerate(truth) for pixel in each if pixel in owner)
    return {(t, p): Fraction(n, len(truth[t]) + len(pred[p]) - n) for (t, p), n in sorted(shared.items())}


def passes_threshold(iou: Fraction, protocol: ObjectsProtocol) -> bool:
    """The IoU is rounded to a double as the threshold was, so that 3/5 equals 0.6."""
    if float(iou) == protocol.threshold:
        return protocol.at_threshold == "match"
    return float(iou) > protocol.threshold


def matches(ious: Mapping[Pair, Fraction], protocol: ObjectsProtocol = _STANDARD) -> list[Pair]:
    """Pairs that pass the threshold, with no object in two. Only below one half is there a choice to make.

    >>> ious = {(0, 0): Fraction(2, 5), (0, 1): Fraction(1, 5), (1, 0): Fraction(1, 6)}
    >>> matches(ious, ObjectsProtocol(threshold=0.1))
    [(0, 1), (1, 0)]
    >>> matches(ious, ObjectsProtocol(threshold=0.1, assignment="largest-iou"))
    [(0, 0)]
    """
    passes = {pair: passes_threshold(iou, protocol) for pair, iou in ious.items()}
    if len(ious) < 2 or protocol.threshold >= HALF or protocol.assignment == "greedy":
        paired = greedy_pairing(ious)
    elif protocol.assignment == "largest-iou":
        paired = best_pairing({pair: (iou, passes[pair], iou * passes[pair]) for pair, iou in ious.items()})
    else:
        paired = best_pairing({pair: (passes[pair], iou, iou * passes[pair]) for pair, iou in ious.items()})
    return [pair for pair in paired if passes[pair]]


def aggregated_jaccard(
    truth: Sequence[Object], pred: Sequence[Object], ious: Mapping[Pair, Fraction], protocol: ObjectsProtocol
) -> tuple[int, int]:
    """The numerator and denominator of AJI (Kumar et al. 2017). Unpaired objects add to the latter."""
    worth: dict[Pair, Worth] = {(t, p): (iou, len(truth[t] & pred[p])) for (t, p), iou in ious.items()}
    if protocol.aji == "foreground":
        paired = best_pairing({pair: (ious[pair] >= HALF, *each) for pair, each in worth.items()})
        return sum(len(truth[t] & pred[p]) for t, p in paired), len(frozenset().union(*truth, *pred))
    if len(worth) < 2 or protocol.aji == "one-to-one":
        partner = dict(best_pairing(worth))
    else:
        if protocol.aji == "largest-overlap":
            worth = {pair: each[::-1] for pair, each in worth.items()}
        partner = {}
        for t, p in sorted(worth):
            free = protocol.aji != "in-turn" or p not in partner.values()
            if free and (t not in partner or worth[t, p] > worth[t, partner[t]]):
                partner[t] = p
    shared = sum(len(truth[t] & pred[p]) for t, p in partner.items())
    union = sum(len(each | pred[partner[t]] if t in partner else each) for t, each in enumerate(truth))
    return shared, union + sum(len(pred[p]) for p in set(range(len(pred))) - set(partner.values()))


def count_matches(truth: Sequence[Object], pred: Sequence[Object], protocol: ObjectsProtocol) -> ObjectTally:
    ious = overlaps(truth, pred)
    found = [ious[pair] for pair in matches(ious, protocol)]
    tp = len(found)
    aji = aggregated_jaccard(truth, pred, ious, protocol)
    return ObjectTally(tp, len(pred) - tp, len(truth) - tp, sum(found, Fraction(0)), *aji)


def count_lesions(
    truth: Object, pred: Sequence[Object], shape: Pixel, spacing: Spacing, protocol: ObjectsProtocol
) -> ObjectTally:
    """BraTS 2023's rule: a lesion is scored against all the whole components that come within its reach."""
    dilated = set(truth)
    for _ in range(protocol.lesion_dilation):
        grown = moved(dilated, steps(len(shape), 2))
        dilated = {pixel for pixel in grown if all(0 <= at < n for at, n in zip(pixel, shape, strict=True))}
    tally = ObjectTally(lesion_fp=sum(not each & dilated for each in pred))
    for reach in components(dilated, protocol.connectivity):
        lesion = truth & reach
        found = frozenset(pixel for each in pred if each & reach for pixel in each)
        if len(lesion) * math.prod(spacing) <= protocol.lesion_volume:
            continue
        if found:
            ours, theirs = (elements(_mask(each, shape), spacing) for each in (lesion, found))
            tally.lesion_tp += 1
            tally.dice_sum += Fraction(2 * len(lesion & found), len(lesion) + len(found))
            tally.hd95_sum += hd95(directed(ours, theirs, spacing), directed(theirs, ours, spacing), _BY_AREA)
        else:
            tally.lesion_fn += 1
    if wrong := tally.lesion_fn + tally.lesion_fp:
        diagonal = math.hypot(*(length * step for length, step in zip(shape, spacing, strict=True)))
        penalty = protocol.lesion_penalty
        tally.hd95_sum += wrong * (diagonal if penalty == "diagonal" else float(penalty))
    return tally


def values(tally: ObjectTally, protocol: ObjectsProtocol = _STANDARD) -> dict[str, Value]:
    """RQ is the F1 of the matches, SQ their mean IoU, and PQ the product.

    >>> found = values(ObjectTally(tp=2, fp=1, fn=1, iou_sum=Fraction(3, 2)))
    >>> found["pq"], found["sq"], found["rq"]
    (Fraction(1, 2), Fraction(3, 4), Fraction(2, 3))
    """
    tp, fp, fn = tally.tp, tally.fp, tally.fn
    if fp and not tp + fn and protocol.predicted_only_class == "skip":
        return dict.fromkeys(MATCH_KEYS + LESION_KEYS)
    if not tp + fp + fn:
        if protocol.both_empty == "raise":
            raise InputError("A case has no object on either side. To leave it out, set both_empty=skip.")
        return dict.fromkeys(MATCH_KEYS, STAND_INS[protocol.both_empty]) | _lesion_values(tally, protocol)
    weight, undefined = tp + HALF * (fp + fn), None if tp else STAND_INS[protocol.undefined_ratio]
    return {
        "pq": tally.iou_sum / weight,
        "sq": tally.iou_sum / tp if tp else undefined,
        "rq": tp / weight,
        "aji": ratio(tally.aji_shared, tally.aji_union),
        "object_f1": tp / weight,
        "object_precision": Fraction(tp, tp + fp) if tp + fp else undefined,
        "object_recall": Fraction(tp, tp + fn) if tp + fn else undefined,
        "object_accuracy": Fraction(tp, tp + fp + fn),
        **_lesion_values(tally, protocol),
    }


def _lesion_values(tally: ObjectTally, protocol: ObjectsProtocol) -> dict[str, Value]:
    if protocol.objects != "components":
        return dict.fromkeys(LESION_KEYS)
    if lesions := tally.lesion_tp + tally.lesion_fp + tally.lesion_fn:
        return {"lesion_dice": tally.dice_sum / lesions, "lesion_hd95": tally.hd95_sum / lesions}
    distance = 0.0 if protocol.both_empty == "one" else None
    return {"lesion_dice": STAND_INS.get(protocol.both_empty), "lesion_hd95": distance}


def evaluate(
    truth: Sequence[ArrayLike] | NDArray[Any],
    pred: Sequence[ArrayLike] | NDArray[Any],
    *,
    num_classes: int | None = None,
    ignore_index: int | None = None,
    spacing: Sequence[float] | None = None,
    regions: Any = None,
    protocol: ObjectsProtocol = _STANDARD,
) -> Result:
    """Every object metric of a sequence of 2-D or 3-D label images, with spacing by array axis.

    >>> result = evaluate([[[7, 7, 7, 0, 2]]], [[[1, 1, 0, 4, 0]]])
    >>> result.metrics["pq"], result.metrics["aji"]
    (Fraction(1, 3), Fraction(2, 5))
    """
    check_image_counts(truth, pred, "pred")
    indices, named = range(len(truth)), regions_of(regions, ignore_index, num_classes)
    if protocol.objects != "components":
        if named:
            raise InputError("Regions are sets of classes, not of ids. Set objects=components.")
        pairs = (_read(truth[index], pred[index], index, ignore_index) for index in indices)
        scenes = ((objects_of(true, protocol), objects_of(found, protocol)) for true, found in pairs)
        return summarise([[count_matches(*scene, protocol) for scene in scenes]], protocol)
    classes: list[list[tuple[Mask, Mask]]]
    if named:
        labels = Labels(num_classes or 2**16, ignore_index)
        read = [region_masks(truth[at], pred[at], at, named, labels) for at in indices]
        classes = [[(true[at], found[at] & ~void) for true, found, void in read] for at in range(len(named))]
    else:
        images = [_read(truth[index], pred[index], index, ignore_index) for index in indices]
        classes = [
            [(true == label, found == label) for true, found in images if label not in (0, ignore_index)]
            for label in range(_class_count(images, num_classes))
        ]
    return summarise([[_count_class(*pair, spacing, protocol) for pair in own] for own in classes], protocol)


def summarise(table: Sequence[Sequence[ObjectTally]], protocol: ObjectsProtocol) -> Result:
    """From each class's tally in each image. A class that is left out has none."""
    totals = [sum(tallies, ObjectTally()) for tallies in table]
    cases = [
        [
            values(each, protocol)
            for each in (tallies if len(tallies) < 2 or protocol.averaging != "pooled" else [total])
        ]
        for tallies, total in zip(table, totals, strict=True)
    ]
    per_class = {key: [mean(case[key] for case in own) for own in cases] for key in MATCH_KEYS + LESION_KEYS}
    counts = {key: [getattr(total, key) for total in totals] for key in _COUNTS}
    return Result({key: mean(by_class) for key, by_class in per_class.items()}, per_class, counts)


def _read(truth: ArrayLike, pred: ArrayLike, index: int, ignore_index: int | None) -> list[NDArray[Any]]:
    """Both maps, with background wherever the truth is ignored and in place of the ignore label."""
    maps = [numbers(truth, f"truth[{index}]"), numbers(pred, f"pred[{index}]")]
    if maps[0].shape != maps[1].shape or maps[0].ndim not in (2, 3) or not maps[0].size:
        raise InputError(
            f"truth[{index}] and pred[{index}] have shapes {maps[0].shape} and {maps[1].shape}. "
            "Give 2-D or 3-D maps of one size, with at least one pixel."
        )
    for label in {label for each in maps for label in each.ravel().tolist()} - {ignore_index}:
        if not 0 <= label < math.inf or label % 1:
            raise InputError(f"Image {index} holds {label}. Labels are whole numbers from 0.")
    return [np.where((maps[0] == ignore_index) | (each == ignore_index), 0, each) for each in maps]


def _class_count(images: Sequence[Sequence[NDArray[Any]]], num_classes: int | None) -> int:
    highest = max(int(each.max()) for image in images for each in image)
    if num_classes is not None and highest >= num_classes:
        raise InputError(f"A map holds label {highest}, but num_classes allows 0 to {num_classes - 1}.")
    return num_classes or max(highest, 1) + 1


def _count_class(
    truth: Mask, pred: Mask, spacing: Sequence[float] | None, protocol: ObjectsProtocol
) -> ObjectTally:
    lengths = (1.0,) * truth.ndim if spacing is None else tuple(map(float, spacing))
    if len(lengths) != truth.ndim or not all(0 < each < math.inf for each in lengths):
        raise InputError(f"spacing cannot be {spacing!r}. Give a positive number for each axis.")
    true, found = (frozenset(map(tuple, np.argwhere(each).tolist())) for each in (truth, pred))
    true_parts, found_parts = (components(each, protocol.connectivity) for each in (true, found))
    lesions = count_lesions(true, found_parts, truth.shape, lengths, protocol)
    return count_matches(true_parts, found_parts, protocol) + lesions


def _mask(pixels: Object, shape: Pixel) -> Mask:
    mask = np.zeros(shape, bool)
    mask[tuple(zip(*pixels, strict=True))] = True
    return mask
