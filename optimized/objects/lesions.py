"""Measure each true lesion against the predicted components within its reach."""

import math

import msgspec
import numpy as np

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.contour.measures import measure
from segcert.optimized.contour.surfaces import Window
from segcert.optimized.objects.runs import FlatRuns, cropped, members, totals
from segcert.reference.protocols import ObjectsProtocol


class Lesions(msgspec.Struct, frozen=True):
    """The true lesions of one class in one image, however small. A missed one has an HD95 of NaN."""

    volumes: Reals
    dice: Reals
    hd95: Reals
    false: int
    """The number of predicted components that are in no lesion's reach."""


def measure_lesions(
    runs: FlatRuns, true: Integers, pred: Integers, spacing: tuple[float, ...], protocol: ObjectsProtocol
) -> Lesions:
    """`true` and `pred` give each run's component, or -1."""
    ours, theirs, component = runs[true >= 0], runs[pred >= 0], pred[pred >= 0]
    reach = ours
    for _ in range(protocol.lesion_dilation):
        reach = reach.dilated()
    reached = reach.components(protocol.connectivity) if protocol.lesion_dilation else true[true >= 0]
    lesion = reached[np.searchsorted(reach.stops, ours.starts, "right")]
    sizes, pred_sizes = totals(lesion, ours.lengths), totals(component, theirs.lengths)

    run, within = reach.crossings(theirs.starts, theirs.stops)
    served, serving = np.divmod(
        np.unique(reached[within] * pred_sizes.size + component[run]), pred_sizes.size or 1
    )
    shared = totals(lesion, ours.lengths * (pred[true >= 0] >= 0))
    dice = 2 * shared / (sizes + totals(served, pred_sizes[serving], sizes.size))

    hd95 = np.full(sizes.size, np.nan)
    parts = members(component, pred_sizes.size)
    for at, (own, links) in enumerate(
        zip(members(lesion, sizes.size), members(served, sizes.size), strict=True)
    ):
        if links.size:
            found = np.sort(np.concatenate([parts[each] for each in serving[links]]))
            hd95[at] = _hd95(ours[own], theirs[found], spacing)
    volumes = sizes.astype(np.float64) * math.prod(spacing)
    return Lesions(volumes, dice, hd95, pred_sizes.size - np.unique(serving).size)


def _hd95(truth: FlatRuns, pred: FlatRuns, spacing: tuple[float, ...]) -> float:
    true, predicted = cropped(truth, pred)
    window = Window(true.shape, tuple(slice(0, length) for length in true.shape), 1, False)
    (found,) = measure(window, window.place(true), window.place(predicted), spacing, "weighted", [0.0])
    return found.hd95_max_directed
