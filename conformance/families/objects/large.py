"""Label images of the sizes that people score, and beyond the range of narrow ids and counters."""

import numpy as np

from segcert.conformance.families.objects import LESION_KEYS, MATCH_KEYS
from segcert.conformance.families.objects.cases import renumbered
from segcert.conformance.families.objects.edge_cases import TRAITS
from segcert.conformance.families.realistic import beyond_bits, mosaic, realistic
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case

_KEYS = (*MATCH_KEYS, "aji")
"""A zoom changes the volumes and distances of lesions, and none of these."""


def _many_objects(limits: Limits) -> Case:
    """300 bars of three pixels. The prediction numbers them backwards, and cuts the later ones short."""
    truth, pred = np.zeros((2, 1, 30, 80), np.int64)
    for number, (row, column) in enumerate(np.ndindex(15, 20)):
        truth[0, 2 * row, 4 * column : 4 * column + 3] = number + 1
        pred[0, 2 * row, 4 * column : 4 * column + 3 - number // 120] = 300 - number
    return {"truth": truth, "pred": pred}


def _one_found(limits: Limits) -> Case:
    return {"truth": np.array([[[1, 1, 1, 0, 2], [0] * 5]]), "pred": np.array([[[1, 1, 0, 0, 0], [0] * 5]])}


def _cells(shape: tuple[int, int], count: int, images: int = 1) -> Case:
    """Half of the regions of a mosaic are objects, of which the prediction misses one and invents one."""
    rng, pairs = np.random.default_rng(shape), list[Case]()
    while len(pairs) < images:
        truth, pred = mosaic(rng, shape, [1.0] * 2 * count)
        pair = {
            "truth": renumbered(np.where(truth < count, truth + 1, 0))[None],
            "pred": renumbered(np.where(pred <= count, pred, 0))[None],
        }
        if not any(trait.unsettled and trait.test(pair) for trait in TRAITS):
            pairs.append(pair)
    return {side: np.concatenate([pair[side] for pair in pairs]) for side in pairs[0]}


def _stack(limits: Limits) -> Case:
    """Objects lie far apart through 120 slices, and the prediction is worse the deeper they lie."""
    truth, pred = np.zeros((2, 1, 120, 5, 6), np.int64)
    for number in range(8):
        truth[0, 15 * number + 1 : 15 * number + 8, 1:4, 1:5] = number + 1
        pred[0, 15 * number + 1 : 15 * number + 8 - number // 2, 1:4, 1:5] = 8 - number
    return {"truth": truth, "pred": pred}


LARGE = (
    Large(
        "many_objects",
        "the result is wrong once an image has over 255 objects",
        "Ids are cast to uint8, 255 is taken for an ignore label, or the number of objects is capped.",
        _many_objects,
        keys=_KEYS,
    ),
    beyond_bits(16, "an object", _one_found, (173, 173), _KEYS),
    realistic("wide", "wide images of cells", lambda limits: _cells((32, 64), 12), (32, 32), _KEYS),
    realistic("tall", "tall images of odd size", lambda limits: _cells((33, 17), 6), (33, 21), _KEYS),
    realistic("volume", "volumes of many slices", _stack, (13, 11), _KEYS),
    realistic("lesions", "volumes with many lesions", _stack, keys=LESION_KEYS),
    realistic("many_images", "a long series of tiles", lambda limits: _cells((8, 8), 2, 201), (4, 4), _KEYS),
)
