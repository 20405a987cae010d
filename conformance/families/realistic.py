"""Cases that resemble data sets or outgrow a counter. The reference scores each on a coarse grid.

The candidate gets it with every pixel grown to a block, which multiplies all counts alike.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.random import Generator

from segcert.conformance.families.label_maps import Labels
from segcert.conformance.families.regions import as_fixed
from segcert.conformance.model.calls import Limits, Zoom
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case


def realistic(
    name: str,
    resembles: str,
    case: Callable[[Limits], Case | None],
    zoom: Zoom = (1, 1),
    keys: Collection[str] | None = None,
) -> Large:
    return Large(
        f"realistic.{name}",
        f"the result is wrong on {resembles}",
        "Large images take a path of their own, are resized or sampled, or are cut into tiles that leave "
        "a part out. Score every pixel, in one way.",
        case,
        zoom,
        keys=keys,
        resembles=resembles,
    )


def beyond_bits(
    bits: int,
    what: str,
    case: Callable[[Limits], Case | None],
    zoom: Zoom,
    keys: Collection[str] | None = None,
) -> Large:
    cause = {
        16: "Counts are kept in 8 or 16 bits, their products overflow int32, or large maps are resized.",
        24: "Pixels are counted or summed in float32, which cannot add 1 to 16,777,216 (torch.histc does "
        "this), or they are sampled. Count in int64, and sum in float64.",
    }[bits]
    title = f"the result is wrong once {what} has over 2^{bits} pixels"
    return Large(f"scale_{bits}_bits", title, cause, case, zoom, keys=keys)


def mosaic(rng: Generator, shape: tuple[int, int], reach: Sequence[float]) -> tuple[Labels, Labels]:
    """Regions numbered from 0 that spread from random seeds, and a guess at them with every border moved.

    Each region has its seed in the first map, and a size that goes with its `reach`.
    """
    pixels = np.indices(shape).reshape(2, -1).T
    seeds = rng.permutation(pixels)[: len(reach)]
    moved = seeds + rng.normal(0, 0.45, seeds.shape)
    truth, guess = (
        (np.linalg.norm(pixels[:, None] - centres, axis=2) / spread).argmin(axis=1).reshape(shape)
        for centres, spread in (
            (seeds, np.asarray(reach)),
            (moved, reach * rng.uniform(0.85, 1.15, len(reach))),
        )
    )
    return truth, guess


def long_tail(count: int) -> list[float]:
    """The reach of a few large regions and many small ones."""
    return [rank**-0.45 for rank in range(1, count + 1)]


def label_scenes(
    limits: Limits, classes: int, shape: tuple[int, int], void_reach: Sequence[float], objects: int = 0
) -> Case:
    """Label maps, one for each `void_reach`: 0.5 gives a few void regions, and 5 a map that is mostly void.

    An image holds every class that it has room for, or else the first, the last and so many `objects`.
    """
    classes = limits.fixed.get("num_classes", classes)
    rng = np.random.default_rng([classes, *shape])
    outside = 255 if classes <= 255 else 65535
    void = outside if limits.varies("ignore_index") else limits.fixed.get("ignore_index")
    labels = [label for label in range(classes) if label != void]
    others = rng.permutation(labels[1:-1] or labels)
    objects = objects or min(max(len(others), 6), shape[0] * shape[1] // 2)
    pairs = []
    for image, reach in enumerate(void_reach):
        turn = np.take(others, np.arange(objects) + image * objects, mode="wrap")
        true = np.array([labels[0], labels[-1], *turn])
        guessed = np.where(rng.random(len(true)) < 0.15, rng.choice(labels, len(true)), true)
        guessed[:2] = true[:2]
        voids = 0 if void is None else 1 + (objects > 3)
        regions, guesses = mosaic(rng, shape, long_tail(len(true)) + [reach] * voids)
        pairs.append(
            (np.r_[true, [void] * voids][regions], np.r_[guessed, rng.choice(labels, voids)][guesses])
        )
    truth, pred = np.array(pairs, np.int64).swapaxes(0, 1).copy()
    return as_fixed({"truth": truth, "pred": pred, "num_classes": classes, "ignore_index": void}, limits)
