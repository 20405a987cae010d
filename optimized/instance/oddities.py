"""Count, while the masks of a few images are at hand, the signs that a file is not what COCO means."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.formats.coco import Rle
from segcert.optimized.instance.masks import Masks, Spans
from segcert.optimized.instance.overlaps import BoxOverlap, MaskOverlap
from segcert.optimized.instance.ranking import in_sizes
from segcert.optimized.instance.shapes import Shapes, outlines_of
from segcert.optimized.instance.tables import Pairs, unrolled
from segcert.reference.protocols import InstanceProtocol

_COMPARED, _REREAD, _LARGEST_REREAD = 200, 6, 1 << 18


def of_shapes(side: Shapes, name: str, by_box: bool) -> dict[str, int]:
    """Each count has the side's name after it."""
    entries, (x, y, width, height) = side.records.entries, side.boxes.T
    counts = Counter[str]()
    for entry in entries[side.pixels <= 1].tolist():
        if isinstance(entry.segmentation, list):
            numbers = [number for outline in outlines_of(entry.segmentation) for number in outline]
            counts["box_only"] += not numbers and bool(entry.bbox)
            counts["fractions"] += len(numbers) >= 6 and max(numbers) <= 1.01 and any(n % 1 for n in numbers)
    counts["empty"] = int((side.pixels == 0).sum())
    if by_box:
        rows, columns = np.where(side.frames > 0, side.frames, np.nan).T + 2
        counts["fractions"] += int(((side.boxes.max(axis=1) <= 1.01) & (width % 1 > 0)).sum())
        counts["beyond"] = int(((x + width > columns) | (y + height > rows)).sum())
        counts["no_corners"] = int(((x > width) | (y > height) | (width > columns) | (height > rows)).sum())
    return {f"{key}_{name}": count for key, count in counts.items()}


def of_truth(truth: Shapes, stated: Reals, protocol: InstanceProtocol) -> dict[str, int]:
    """Where an annotation's own fields contradict its mask."""
    x, y, width, height = truth.boxes.T
    with np.errstate(all="ignore"):
        of_box = width * height
        # Rounding a box or filling an outline moves an area by up to a pixel along each side.
        rounding = width + height + 1
        telling = (of_box - truth.pixels > 3 * rounding) & (truth.pixels > 1) & ~np.isnan(stated)
        boxy = np.abs(stated - of_box) <= rounding
        real = np.where(np.isnan(truth.pixels), of_box, truth.pixels)
        # A mask may fill little of its box, so beside a box only a token is too small.
        far = np.where(np.isnan(truth.pixels), stated <= 1, 2 * stated < real) | (stated > 2 * real)
    wrong = far & ~boxy & (real >= 16) & (stated >= 0)
    moved = (in_sizes(stated, protocol) != in_sizes(real, protocol)).any(axis=0) | (stated == 0)
    counts = {
        "unlike_box": telling,
        "box_area_stated": telling & boxy,
        "wrong_area": wrong,
        "wrong_size": wrong & moved,
    }
    if protocol.overlap != "box":
        runs = np.array([type(entry.segmentation) is Rle for entry in truth.records.entries.tolist()], bool)
        at = np.flatnonzero((truth.pixels > 1) & (of_box > 1))
        start, stop = truth.masks.spans[truth.masks.rows[at, 0]].T
        column, row = np.divmod(start, truth.frames[at, 0])
        away = (abs(column - x[at] - width[at] / 2) > 0.6 * width[at] + 2) | (
            abs(row - y[at] - height[at] / 2) > 0.6 * height[at] + 2
        )
        for name, kind in (("runs", runs[at]), ("polygons", ~runs[at])):
            counts |= {f"boxed_{name}": kind & (start < stop), f"stray_{name}": kind & (start < stop) & away}
    return {key: int(flags.sum()) for key, flags in counts.items()}


def confusion(
    truth: Shapes, found: Shapes, scores: Reals, crowd: NDArray[np.bool_], by_box: bool
) -> Integers:
    """The category of some objects, each above that of the best confident result on it, of any category."""
    image = found.records.image
    best = np.full(int(image.max(initial=0)) + 1, -np.inf)
    np.maximum.at(best, image, scores)
    confident = np.flatnonzero(scores >= best[image] - np.abs(best[image]) / 2)[: 4 * _COMPARED]
    groups, places = np.full(len(image), -1), np.where(crowd, -2, truth.records.image)
    groups[confident], places[_COMPARED:] = image[confident], -2
    overlap = (
        BoxOverlap(crowd, 0.5, found.boxes, truth.boxes)
        if by_box
        else MaskOverlap(crowd, 0.5, found.masks, truth.masks)
    )
    pairs = overlap.pairs(groups, places)
    pairs = pairs[np.argsort(-scores[pairs.detection], kind="stable")]
    pairs = pairs[np.unique(pairs.target, return_index=True)[1]]
    return np.stack([truth.records.category[pairs.target], found.records.category[pairs.detection]])


def by_rows(truth: Shapes, found: Shapes, groups: tuple[Integers, Integers], pairs: Pairs) -> dict[str, int]:
    """Where hardly anything matches: whether a few masks would, if one side's runs went along the rows."""
    counts = Counter[str]()
    if 2 * len(np.unique(pairs.target)) > len(truth.pixels):
        return counts
    open_ = np.isin(groups[1], groups[0]) & (truth.pixels > 0) & (truth.pixels < _LARGEST_REREAD)
    for at in np.setdiff1d(np.flatnonzero(open_), pairs.target)[:_REREAD].tolist():
        rivals = np.flatnonzero(groups[0] == groups[1][at])
        partner = rivals[np.abs(found.pixels[rivals] - truth.pixels[at]).argmin()]
        counts["reread"] += 1
        for name, (side, own), (other, theirs) in (
            ("objects", (truth, at), (found, partner)),
            ("results", (found, partner), (truth, at)),
        ):
            if type(side.records.entries[own].segmentation) is Rle and side.pixels[own] < 2 * _LARGEST_REREAD:
                turned = Masks.of([_turned(side.masks[own], *side.frames[own])])
                (shared,) = turned.shared(np.array([0]), other.masks, np.array([theirs]))
                counts[f"by_rows_{name}"] += int(3 * shared > side.pixels[own] + other.pixels[theirs])
    return dict(counts)


def _turned(spans: Spans, height: int, width: int) -> Spans:
    row, column = np.divmod(
        unrolled(spans[:, 0].astype(np.int64), np.diff(spans)[:, 0].astype(np.int64))[1], width
    )
    pixels = np.sort(column * height + row)
    return np.stack([pixels, pixels + 1], axis=1).astype(np.int32)
