"""What is kept of one image: enough for any threshold, pairing rule, least volume and penalty."""

import math
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array
from segcert.optimized.objects.lesions import Lesions, measure_lesions
from segcert.optimized.objects.overlaps import Overlaps
from segcert.optimized.objects.runs import FlatRuns, ranks
from segcert.optimized.sums import exact_sum
from segcert.reference.protocols import ObjectsProtocol

# A map with more values than this is not a map of classes.
_FEW_VALUES = 32
_ENOUGH_PIXELS = 100


class Found(msgspec.Struct, frozen=True):
    overlaps: Overlaps
    lesions: Lesions | None = None


class Scene(msgspec.Struct, frozen=True):
    name: str | None
    pixels: int
    diagonal: float
    classes: dict[int, Found]
    """By position in the list of classes. One that neither map holds has no entry."""
    pieces: tuple[int, int] = (0, 0)
    """How many separate pieces the ids of each side make up, where there are few ids."""
    stacked: bool = False
    """The truth is a pile of planes that have nothing to do with each other."""


def is_stack(truth: Array) -> bool:
    """Objects go on from row to row, but hardly ever along the first or the last axis."""
    if truth.ndim < 3:
        return False
    step = max(1, truth.shape[1] // 16)
    rows = truth[:, :-1:step]
    pairs = (rows, truth[:, 1::step]), (rows[1:], rows[:-1]), (rows[..., 1:], rows[..., :-1])
    down, *others = (np.count_nonzero((a == b) & (a != 0)) if a.size else math.inf for a, b in pairs)
    return bool(down >= _ENOUGH_PIXELS and 20 * min(others) < down)


def by_ids(runs: FlatRuns, true: Integers, pred: Integers) -> tuple[Found, tuple[int, int]]:
    """Also the `pieces` of a scene."""
    sides, pieces = [], []
    for labels in (true, pred):
        values, numbers = ranks(np.append(labels, 0))
        sides.append(numbers[:-1] - 1)
        count = values.size - 1
        pieces.append(int(_pieces(runs, labels, "full").max()) + 1 if 0 < count <= _FEW_VALUES else count)
    return Found(Overlaps.of(sides[0], sides[1], runs.lengths)), (pieces[0], pieces[1])


def by_pieces(
    runs: FlatRuns, true: Array, pred: Array, spacing: tuple[float, ...], protocol: ObjectsProtocol
) -> Found:
    """With lesions, if the labels are the masks of one class."""
    ours, theirs = (_pieces(runs, labels, protocol.connectivity) for labels in (true, pred))
    lesions = (
        measure_lesions(runs, ours, theirs, spacing, protocol) if protocol.objects == "components" else None
    )
    return Found(Overlaps.of(ours, theirs, runs.lengths), lesions)


def _pieces(runs: FlatRuns, labels: Array, connectivity: str) -> Integers:
    """The piece of each run, or -1 for background."""
    painted, numbers = labels > 0, np.full(labels.size, -1)
    numbers[painted] = runs[painted].components(connectivity, labels[painted])
    return numbers


def tally(found: Found, diagonal: float, protocol: ObjectsProtocol) -> list[float]:
    """The `COLUMNS` of one class in one image."""
    overlaps, lesions = found.overlaps, found.lesions
    ious = overlaps.matched(protocol)
    matches = ious.size, overlaps.pred_sizes.size - ious.size, overlaps.true_sizes.size - ious.size
    sums = exact_sum(ious), *overlaps.aggregated_jaccard(protocol.aji)
    if lesions is None:
        return [*matches, 0, 0, 0, *sums, 0, 0]
    counted = lesions.volumes > protocol.lesion_volume
    distances = lesions.hd95[counted & ~np.isnan(lesions.hd95)]
    missed = int(counted.sum()) - distances.size
    penalty = diagonal if isinstance(protocol.lesion_penalty, str) else protocol.lesion_penalty
    hd95_sum = math.fsum([*distances.tolist(), penalty * (missed + lesions.false)])
    return [
        *matches,
        distances.size,
        lesions.false,
        missed,
        *sums,
        exact_sum(lesions.dice[counted]),
        hd95_sum,
    ]


def cautions(scenes: Sequence[Scene]) -> Iterator[str]:
    """Signs that maps which were read as ids hold something else."""
    if stacked := sum(scene.stacked for scene in scenes):
        yield (
            f"Hardly any object spans two planes in {stacked:,} of the true volumes, so they seem to be "
            "channels or separate images. Read the channel of the ids, such as the first with --channel 0, "
            "or give each image a file of its own."
        )
    overlaps = [scene.classes[0].overlaps for scene in scenes]
    sizes = [each.true_sizes for each in overlaps], [each.pred_sizes for each in overlaps]
    full = [all(own.sum() == scene.pixels for own, scene in zip(side, scenes, strict=True)) for side in sizes]
    ids = [sum(own.size for own in side) for side in sizes]
    pieces = [sum(scene.pieces[side] for scene in scenes) for side in (0, 1)]
    for side, name in enumerate(("truth", "predictions")):
        if pieces[side] > 1.5 * ids[side]:
            yield (
                f"In the {name}, {pieces[side]:,} separate pieces count as {ids[side]:,} objects, because "
                "all pixels of one value are one object. To score each piece, as for a binary mask, add "
                "--set objects=pieces; for maps of classes, --set objects=components."
            )
        if full[side] and not full[1 - side]:
            way_out = "--pred-label-map 1=0" if side else "--label-map 1=0 --pred-label-map none"
            yield (
                f"No pixel of the {name} is 0, so all count as objects. "
                f"If another value is the background, such as 1, add {way_out}."
            )
