"""Count each region against the rest."""

import numpy as np

from segcert.optimized.averaging import Integers
from segcert.optimized.labels import IGNORED
from segcert.optimized.regions import RegionMaps
from segcert.reference.regions import Regions

_OUTSIDE, _INSIDE, _VOID = range(3)
"""What the truth says of a pixel. The prediction says one of the first two."""


def counts_of_table(table: Integers, regions: Regions) -> Integers:
    """Pixels by region, truth and prediction, from one image's confusion of labels."""
    true, predicted, pixels = table.T
    counts = np.zeros((len(regions), 3, 2), np.int64)
    for own, members in zip(counts, regions.values(), strict=True):
        row = np.where(true == IGNORED, _VOID, np.isin(true, members))
        np.add.at(own, (row, np.isin(predicted, members).astype(int)), pixels)
    return counts


def counts_of_masks(maps: RegionMaps, regions: Regions) -> Integers:
    """The same, from the masks."""
    counts, void = np.zeros((len(regions), 3, 2), np.int64), maps.ignored()
    for at, own in enumerate(counts):
        true, predicted = maps.whole(at)
        for row, mask in ((_OUTSIDE, ~(true | void)), (_INSIDE, true), (_VOID, void)):
            hits = np.count_nonzero(mask & predicted)
            own[row] = np.count_nonzero(mask) - hits, hits
    return counts


def region_tables(counts: Integers, regions: Regions, ignored_pixels: str) -> tuple[Integers, Integers]:
    """The counts of several images as rows of confusion tables, and the image of each row.

    The class IGNORED stands for all that lies outside a region.
    """
    cells = counts[:, :, :_VOID].copy()
    if ignored_pixels != "drop":
        for at, members in enumerate(regions.values()):
            row = _INSIDE if ignored_pixels == "background" and 0 in members else _OUTSIDE
            cells[:, at, row] += counts[:, at, _VOID]
    unit, region, true, predicted = found = np.nonzero(cells)
    classes = (np.where(inside, region, IGNORED) for inside in (true, predicted))
    return np.column_stack((*classes, cells[found])), unit
