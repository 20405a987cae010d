"""Mean HD95 of the organs in label volumes. Each peer is checked against the preset of its name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import nibabel
import numpy as np
from numpy.typing import NDArray

from benchmarks.child import Metrics, Report, file_pairs, timed

Pair: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.uint8]]

CLASSES = 5
SPACING = (0.8, 0.8, 2.5)


def segcert(folder: Path) -> Report:
    from segcert.optimized import ContourAccumulator
    from segcert.reference.presets import PRESETS

    def work(pairs: Sequence[Pair], preset: str = "monai") -> Metrics:
        protocol: Any = PRESETS["contour"][preset]
        accumulator = ContourAccumulator(CLASSES, spacing=SPACING, protocol=protocol)
        for truth, pred in pairs:
            accumulator.update(truth, pred)
        return {preset: float(accumulator.compute().metrics["hd95"] or 0)}

    pairs = _volumes(folder)
    report = timed(work, pairs, pairs[:1])
    report["metrics"] |= work(pairs, "medpy") | work(pairs, "surface-distance")
    return report


def surface_distance(folder: Path) -> Report:
    from surface_distance import compute_robust_hausdorff, compute_surface_distances

    def hd95(truth: Any, pred: Any) -> Any:
        return compute_robust_hausdorff(compute_surface_distances(truth, pred, SPACING), 95)

    return _by_organ("surface-distance", hd95, folder)


def monai(folder: Path) -> Report:
    from monai.metrics import compute_hausdorff_distance
    from torch import from_numpy

    def hd95(truth: Any, pred: Any) -> Any:
        planes = from_numpy(pred)[None, None], from_numpy(truth)[None, None]
        return compute_hausdorff_distance(*planes, include_background=True, percentile=95, spacing=SPACING)

    return _by_organ("monai", hd95, folder)


def medpy(folder: Path) -> Report:
    from medpy.metric import hd95

    return _by_organ("medpy", lambda truth, pred: hd95(pred, truth, SPACING), folder)


def _volumes(folder: Path) -> list[Pair]:
    def load(path: Path) -> NDArray[np.uint8]:
        return np.ascontiguousarray(nibabel.Nifti1Image.from_filename(path).dataobj)

    return [(load(truth), load(pred)) for truth, pred in file_pairs(folder)]


def _by_organ(key: str, hd95: Callable[[Any, Any], Any], folder: Path) -> Report:
    def work(pairs: Sequence[Pair]) -> Metrics:
        organs = range(1, CLASSES)
        values = [float(hd95(truth == organ, pred == organ)) for truth, pred in pairs for organ in organs]
        return {key: float(np.mean(values))}

    every_organ = np.arange(4**3, dtype=np.uint8).reshape(4, 4, 4) % CLASSES
    return timed(work, _volumes(folder), [(every_organ, every_organ)])
