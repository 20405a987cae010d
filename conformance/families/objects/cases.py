"""Small label images with few objects that touch, split, merge and miss: how they are drawn and cut down."""

from collections.abc import Iterator
from random import Random

import numpy as np

from segcert.conformance.families import label_maps
from segcert.conformance.families.label_maps import MAPS, Labels, chance
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case

_THRESHOLDS = (0.5, 0.5, 0.5, 0.5, 0.6, 0.75, 0.1, 0.2, 0.25, 0.3, 0.4)


def takes_masks(limits: Limits) -> bool:
    """The candidate finds the objects of a binary mask by itself."""
    return limits.fixed.get("num_classes") == 2


def generate(rng: Random, limits: Limits) -> Case:
    volume = "plane" in limits.without or ("volume" not in limits.without and chance(rng, 0.15))
    shape = [rng.randint(2, 4)] * volume + [rng.randint(2, 5), rng.randint(4, 9)]
    # Code for lesions joins those that lie close and drops small ones, so it needs room.
    if roomy := takes_masks(limits) and chance(rng, 0.4):
        shape = [5, 5, rng.randint(12, 22)] if volume else [9, rng.randint(14, 26)]
    count = 1 if "several_images" in limits.without else rng.choice((1, 1, 1, 2, 2, 3))
    pairs = [_draw_pair(rng, shape, roomy) for _ in range(count)]
    case: Case = {name: np.array(maps) for name, maps in zip(MAPS, zip(*pairs, strict=True), strict=True)}
    if takes_masks(limits):
        case = label_maps.with_arrays(case, lambda ids: np.minimum(ids, 1)) | {"num_classes": 2}
    elif chance(rng, 0.12):
        step = rng.choice((2, 3, 17))
        case = label_maps.with_arrays(case, lambda ids: ids * step)
    if limits.varies("spacing") and chance(rng, 0.3):
        case["spacing"] = tuple(rng.choice((0.5, 1.0, 2.0, 5.0)) for _ in shape)
    if limits.takes is None and chance(rng, 0.15):
        case["ignore_index"] = rng.choice((0, 1, 2))
    # Our own code is given the threshold through the protocol.
    if "threshold" in (limits.takes or ()):
        case["threshold"] = limits.fixed.get("threshold", rng.choice(_THRESHOLDS))
    return case


def _draw_box(rng: Random, shape: list[int], sides: tuple[int, int] = (1, 4)) -> tuple[slice, ...]:
    sizes = [min(rng.randint(*sides), length) for length in shape]
    starts = [rng.randint(0, length - size) for length, size in zip(shape, sizes, strict=True)]
    return tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))


def _draw_pair(rng: Random, shape: list[int], roomy: bool) -> tuple[Labels, Labels]:
    """Each true box is found, with a side moved, or split in two, or missed. Boxes cover earlier ones."""
    truth, pred = np.zeros((2, *shape), np.int64)
    for number in range(1, 1 + rng.choice((2, 2, 3, 3, 3, 4, 1, 1, 5))):
        sides = rng.choice(((4, 8), (4, 8), (1, 4), (1, 2), (1, 2))) if roomy else (1, 4)
        *across, along = box = _draw_box(rng, shape, sides)
        truth[box] = number
        start, stop = (max(end + rng.choice((0, 0, 0, 1, -1, 2)), 0) for end in (along.start, along.stop))
        if not chance(rng, 0.12):
            pred[*across, start:stop] = number - chance(rng, 0.15)
        if chance(rng, 0.2):
            pred[*across, (start + stop) // 2 : stop] = 10 + number
    if chance(rng, 0.35):
        pred[_draw_box(rng, shape)] = 20
    if chance(rng, 0.3):
        pred = np.where(pred > 0, 21 - pred, 0)
    for ids in rng.choice((*[()] * 16, (truth,), (pred,), (truth, pred))):
        ids[...] = 0
    return renumbered(truth), renumbered(pred)


def renumbered(ids: Labels) -> Labels:
    """With ids from 1 that have no gaps, in the same order."""
    return np.searchsorted(np.union1d(ids, [0]), ids).astype(ids.dtype)


def adapt(given: Case, limits: Limits) -> Case | None:
    if not (case := label_maps.stacked(given)):
        return None
    if takes_masks(limits):
        case = label_maps.with_arrays(case, lambda ids: np.minimum(ids, 1)) | {"num_classes": 2}
    if "threshold" in (limits.takes or ()):
        case = {"threshold": limits.fixed.get("threshold", 0.5)} | case
    elif limits.takes is not None:
        case.pop("threshold", None)
    reaches = (name in (*MAPS, "num_classes", "threshold") or limits.varies(name) for name in case)
    return case if all(reaches) else None


def smaller(case: Case) -> Iterator[Case]:
    """Ids that had no gaps get none, or one fault would be shown through another."""
    gapless = not has_gaps(case)
    for each in _cuts(case):
        yield (
            label_maps.with_arrays(each, lambda maps: np.array([*map(renumbered, maps)])) if gapless else each
        )


def _cuts(case: Case) -> Iterator[Case]:
    plain = {name: value for name, value in case.items() if name != "spacing"}
    if "spacing" in case:
        yield plain
    yield from label_maps.slices(plain)
    yield from label_maps.cropped(case)
    for name in MAPS:
        for number in np.setdiff1d(case[name], [0]):
            yield case | {name: np.where(case[name] == number, 0, case[name])}


def has_gaps(case: Case) -> bool:
    return any(np.any(renumbered(ids) != ids) for name in MAPS for ids in case[name])
