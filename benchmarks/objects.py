"""Matching of cells, and BraTS 2023's lesion-wise scores. The images are made here.

The cells come as eight tiles and as one image of eight times the area, so the two times show how the work
grows with the number of cells in an image.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchmarks.child import Metrics, Report, timed

Pair: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

REGIONS = ((1, 2, 3), (1, 3), (3,))
PENALTY = 374


def _segcert(preset: str, keys: Sequence[str], pairs: Sequence[Pair]) -> Metrics:
    from segcert.optimized import ObjectsAccumulator

    accumulator = ObjectsAccumulator(protocol=preset)
    for truth, pred in pairs:
        accumulator.update(truth, pred)
    metrics = accumulator.compute().metrics
    return {key: float(metrics[key] or 0) for key in keys}


def _stardist(pairs: Sequence[Pair]) -> Metrics:
    from stardist.matching import matching_dataset

    found = matching_dataset(*zip(*pairs, strict=True), show_progress=False)
    return {"pq": float(found.panoptic_quality), "object_f1": float(found.f1)}


def _on_cells(work: Any, images: int, count: int, side: int, folder: Path) -> Report:
    return timed(work, [_cells(seed, count, side) for seed in range(images)], [_cells(0, 40, 200)])


_OURS = partial(_segcert, "stardist", ("pq", "object_f1"))
segcert_cells, stardist_cells = (partial(_on_cells, each, 8, 1000, 1024) for each in (_OURS, _stardist))
segcert_tissue, stardist_tissue = (partial(_on_cells, each, 1, 8000, 2896) for each in (_OURS, _stardist))


def segcert_lesions(folder: Path) -> Report:
    return timed(partial(_segcert, "brats2023", ("lesion_dice", "lesion_hd95")), [_tumour(1)], [_tumour(4)])


def scipy_lesions(folder: Path) -> Report:
    def work(pairs: Sequence[Pair]) -> Metrics:
        rows = [_by_lesion(*(np.isin(side, labels) for side in pair)) for pair in pairs for labels in REGIONS]
        return dict(zip(("lesion_dice", "lesion_hd95"), np.mean(rows, axis=0).tolist(), strict=True))

    return timed(work, [_tumour(1)], [_tumour(4)])


def _by_lesion(truth: NDArray[np.bool_], pred: NDArray[np.bool_]) -> Any:
    """Dilates once for all lesions, where the challenge's script dilates again for each."""
    from scipy import ndimage
    from surface_distance import compute_robust_hausdorff, compute_surface_distances

    corners = np.ones((3, 3, 3))
    reach, count = ndimage.label(
        ndimage.binary_dilation(truth, ndimage.generate_binary_structure(3, 2), 3), corners
    )
    parts, predicted = ndimage.label(pred, corners)
    rows = [(0.0, PENALTY)] * (predicted - len(np.setdiff1d(parts[reach > 0], [0])))
    for number in range(1, count + 1):
        own = reach == number
        lesion, found = own & truth, np.isin(parts, np.setdiff1d(parts[own], [0]))
        if lesion.sum() > 50:
            distances = found.any() and compute_surface_distances(lesion, found, (1, 1, 1))
            hd95 = compute_robust_hausdorff(distances, 95) if distances else PENALTY
            rows.append((2 * (lesion & found).sum() / (lesion.sum() + found.sum()), hd95))
    return np.mean(rows or [(1, 0)], axis=0)


def _paint(labels: NDArray[Any], centre: Any, radii: Any, label: int) -> None:
    box = tuple(
        slice(max(int(at - radius), 0), min(int(at + radius) + 2, length))
        for at, radius, length in zip(centre, radii, labels.shape, strict=True)
    )
    offsets = zip(np.ogrid[box], centre, radii, strict=True)
    labels[box][sum(((grid - at) / radius) ** 2 for grid, at, radius in offsets) <= 1] = label


def _cells(seed: int, count: int, side: int) -> Pair:
    """Ellipses that may touch. One in twenty is missed, and as many are invented."""
    rng, (truth, pred) = np.random.default_rng(seed), np.zeros((2, side, side), np.uint16)
    for number, other in enumerate(rng.permutation(count) + 1, 1):
        centre, elsewhere, radii = *rng.uniform(8, side - 8, (2, 2)), rng.uniform(7, 13, 2)
        _paint(truth, centre, radii, number)
        guess = centre + rng.normal(0, 1.2, 2) if number % 20 else elsewhere
        _paint(pred, guess, radii * rng.uniform(0.9, 1.1, 2), other)
    return truth, pred


def _tumour(shrink: int) -> Pair:
    """A large tumour, three satellites of which one is missed, and four false specks."""
    rng, (truth, pred) = (
        np.random.default_rng(0),
        np.zeros((2, 240 // shrink, 240 // shrink, 155 // shrink), np.uint8),
    )
    tumours = (((110, 100, 80), 30), ((170, 160, 60), 9), ((60, 170, 100), 7), ((150, 50, 120), 6))
    for number, (centre, radius) in enumerate(tumours):
        for label, share in ((2, 1.0), (3, 0.65), (1, 0.35)):
            radii = radius * share * np.array([1.15, 1, 0.85]) / shrink
            _paint(truth, np.divide(centre, shrink), radii, label)
            if number < 3:
                _paint(pred, (centre + rng.normal(0, 1, 3)) / shrink, radii * rng.uniform(0.9, 1.1, 3), label)
    for centre in rng.uniform(20, 135, (4, 3)):
        _paint(pred, centre / shrink, (2, 2, 2), 3)
    return truth, pred
