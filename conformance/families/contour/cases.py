"""Draw, adapt and shrink pairs of masks. The pairs of a case are stacked, so they have one shape."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.families import label_maps, regions
from segcert.conformance.families.label_maps import MAPS, chance, sprinkle
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask
from segcert.reference.protocols import ContourProtocol

# Quarters and their squares are exact in float32, so no rounding moves a distance across a tolerance.
_EXACT_STEPS = (1.0, 2.0, 0.5, 3.0, 1.5, 0.75, 2.5)
_INEXACT_STEPS = (0.1, 0.3, 0.7, 1.2, 0.84375, 4.4)
_SETTINGS = {
    "tolerance": (1.0, 1.0, 2.0, 2.0, 1.5, 0.5, 3.0, 5.0, 0.0),
    "dilation_ratio": (0.02, 0.02, 0.05, 0.1, 0.1, 0.125, 0.15, 0.25),
}
# At a ratio of 0.02 the first six have widths on either side of a whole or a half, so that no other ratio
# mimics a wrong rounding. At 0.1 and 0.25, the last two have a width of exactly 2.5.
_BAND_SHAPES = ((12, 53), (73, 12), (12, 98), (98, 12), (10, 160), (160, 10), (15, 20), (6, 8))
# Small enough for a candidate that measures all pairs of points in Python loops.
_LARGEST_OBJECT = 14


def generate(rng: Random, limits: Limits) -> Case:
    shape = _draw_shape(rng, limits)
    several = "several_images" not in limits.without and max(shape) <= _LARGEST_OBJECT and chance(rng, 0.35)
    pairs = [_draw_pair(rng, shape) for _ in range(rng.choice((2, 2, 3, 5)) if several else 1)]
    case: Case = {name: np.stack(masks) for name, masks in zip(MAPS, zip(*pairs, strict=True), strict=True)}
    case["spacing"] = _draw_spacing(rng, limits, len(shape))
    case |= {name: rng.choice(values) for name, values in _SETTINGS.items() if limits.varies(name)}
    if "label_maps" not in limits.without and chance(rng, 0.3):
        return regions.sometimes(rng, limits, _with_more_labels(rng, case))
    return case


def _draw_shape(rng: Random, limits: Limits) -> tuple[int, ...]:
    if "plane" in limits.without or ("volume" not in limits.without and chance(rng, 0.15)):
        least = 1 if chance(rng, 0.15) else 3
        return tuple(rng.randint(least, 6) for _ in range(3)) if chance(rng, 0.6) else (6, 6, 6)
    if chance(rng, 0.2):
        return rng.choice(_BAND_SHAPES)
    side, other = rng.randint(5, 12), rng.randint(2, 12)
    shapes = (*[(side, side)] * 15, *[(side, other), (other, side)] * 3, (1, other), (other, 1), (1, 1))
    return rng.choice(shapes)


def _draw_spacing(rng: Random, limits: Limits, axes: int) -> tuple[float, ...]:
    if not limits.varies("spacing") or not chance(rng, 0.4):
        return (1.0,) * axes
    steps = _INEXACT_STEPS if "inexact_spacing" not in limits.without and chance(rng, 0.3) else _EXACT_STEPS
    return (rng.choice(steps),) * axes if chance(rng, 0.25) else tuple(rng.choice(steps) for _ in range(axes))


def _draw_pair(rng: Random, shape: tuple[int, ...]) -> tuple[Mask, Mask]:
    """Both objects lie in one window, which in most cases stays clear of the frame."""
    margin = 0 if chance(rng, 0.35) else 1
    window = tuple(_draw_window(rng, length, margin) for length in shape)
    truth, pred = np.zeros(shape, bool), np.zeros(shape, bool)
    truth[window] = _draw_object(rng, truth[window].shape)
    pred[window] = _draw_guess(rng, truth[window])
    if chance(rng, 0.2):
        for mask in rng.choice(((pred,), (pred,), (truth,), (truth, pred))):
            mask[window] = False
    return truth, pred


def _draw_window(rng: Random, length: int, margin: int) -> slice:
    margin = margin if length > 3 else 0
    size = min(length - 2 * margin, _LARGEST_OBJECT)
    start = rng.randint(margin, length - margin - size)
    return slice(start, start + size)


def _draw_box(rng: Random, shape: tuple[int, ...], share: float) -> tuple[slice, ...]:
    """A box with at least this share of each side."""
    sizes = [rng.randint(max(1, round(share * length)), length) for length in shape]
    starts = [rng.randint(0, length - size) for length, size in zip(shape, sizes, strict=True)]
    return tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))


def _draw_pixel(rng: Random, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(rng.randint(0, length - 1) for length in shape)


def _draw_object(rng: Random, shape: tuple[int, ...]) -> Mask:
    """One pixel, or one or two boxes that may have a hole or be riddled with them. It is never empty."""
    mask = np.zeros(shape, bool)
    if not chance(rng, 0.08):
        for share in rng.choice(((0.7,), (0.7, 0.2), (0.5, 0.5), (0.2,))):
            mask[_draw_box(rng, shape, share)] = True
        if chance(rng, 0.4):
            mask[_draw_pixel(rng, shape)] = False
        if chance(rng, 0.12):
            mask = sprinkle(rng, mask.astype(np.int64), 0, 0.35).astype(bool)
    if not mask.any():
        mask[_draw_pixel(rng, shape)] = True
    return mask


def _draw_guess(rng: Random, truth: Mask) -> Mask:
    """Another object, or the true one with a slip. Either may gain a stray pixel."""
    if chance(rng, 0.35):
        guess = np.roll(truth, rng.choice((1, -1, 2, 0)), axis=rng.randint(0, truth.ndim - 1))
    else:
        guess = _draw_object(rng, truth.shape)
    if chance(rng, 0.35):
        guess[_draw_pixel(rng, truth.shape)] = True
    return guess


def _with_more_labels(rng: Random, case: Case) -> Case:
    """The masks become class 1 of label maps, with boxes of other classes and of the ignore label on top."""
    classes = rng.randint(2, 4)
    ignore = rng.choice((255, 255, None, -1, 0, classes - 1))
    others = [*range(1, classes), *([] if ignore is None else [ignore])]
    maps = {name: case[name].astype(np.int64) for name in MAPS}
    for image in (*maps["truth"], *maps["pred"]):
        corner = image[(slice(_LARGEST_OBJECT),) * image.ndim]
        for _ in range(rng.randint(0, 3)):
            corner[_draw_box(rng, corner.shape, 0.2)] = rng.choice(others)
    return case | maps | {"num_classes": classes, "ignore_index": ignore}


def adapt(given: Case, limits: Limits) -> Case | None:
    if not (case := label_maps.stacked(given)):
        return None
    if case["truth"].dtype != bool:
        case = {"num_classes": 2, "ignore_index": 255} | case
    unit = (1.0,) * (case["truth"].ndim - 1)
    case["spacing"] = tuple(case.get("spacing") or unit)
    defaults = {name: getattr(ContourProtocol(), name) for name in _SETTINGS if limits.varies(name)}
    return defaults | case if case["spacing"] == unit or limits.varies("spacing") else None


def smaller(case: Case) -> Iterator[Case]:
    spacing, truth = case["spacing"], case["truth"]
    yield from (each | {"spacing": spacing[1:]} for each in label_maps.slices(case))
    yield from label_maps.cropped(case)
    if truth.ndim == 4 and truth.shape[1] > 1:
        for kept in (slice(1, None), slice(-1)):
            yield case | {name: case[name][:, kept].copy() for name in MAPS}
    for axis in (axis for axis, step in enumerate(spacing) if step != 1):
        yield case | {"spacing": (*spacing[:axis], 1.0, *spacing[axis + 1 :])}
    for name in MAPS:
        yield from (case | {name: thinned} for thinned in _thinned(case[name]))


def _thinned(masks: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The masks without half of their pixels, or, once those are few, without one."""
    filled = np.flatnonzero(masks)
    for gone in np.array_split(filled, 2 if len(filled) > 12 else len(filled)) if len(filled) else ():
        thinned = masks.copy()
        thinned.flat[gone] = 0
        yield thinned


def _spelled(masks: NDArray[Any]) -> str:
    """Small masks in full, and of a large one where its pixels lie."""
    if masks.size <= 96 or len(masks) > 1:
        return label_maps.listed(masks.astype(int))
    axes, size = np.nonzero(masks[0]), " × ".join(map(str, masks.shape[1:]))
    if not masks.any():
        return f"an empty mask of {size}"
    box = ", ".join(f"{indices.min()}:{indices.max() + 1}" for indices in axes)
    return f"a mask of {size} with {len(axes[0])} set in [{box}]"


def describe(case: Case) -> str:
    pairs = len(case["truth"])
    return label_maps.described(case, _spelled) + f" ({pairs} pairs)" * (pairs > 1)
