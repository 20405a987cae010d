"""mIoU of label maps in memory, given one pair at a time as in a validation loop."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.child import Metrics, Report, file_pairs, timed

Pair: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.uint8]]

CLASSES = 19


def _segcert(pairs: Sequence[Pair]) -> Metrics:
    from segcert.optimized import SemanticAccumulator

    accumulator = SemanticAccumulator(CLASSES)
    for truth, pred in pairs:
        accumulator.update(truth, pred)
    return {"miou": float(accumulator.compute().metrics["miou"] or 0)}


def _hotcoco(pairs: Sequence[Pair]) -> Metrics:
    from hotcoco.semantic import SemanticEval

    evaluation = SemanticEval(CLASSES)
    for truth, pred in pairs:
        evaluation.update(truth, pred)
    return {"miou": evaluation.report()["metrics"]["mIoU"]}


def _bincount(pairs: Sequence[Pair]) -> Metrics:
    """The fastest form that we know: 16-bit keys, and the ignored row dropped afterwards."""
    table = np.zeros(256 * CLASSES, np.int64)
    for truth, pred in pairs:
        table += np.bincount((truth.astype(np.uint16) * CLASSES + pred).ravel(), minlength=table.size)
    confusion = table.reshape(256, CLASSES)[:CLASSES]
    unions = confusion.sum(axis=0) + confusion.sum(axis=1) - confusion.diagonal()
    return {"miou": float(np.mean(confusion.diagonal()[unions > 0] / unions[unions > 0]))}


def _reading(pairs: Sequence[Pair]) -> Metrics:
    """No evaluator, but the floor for all of them."""
    for truth, pred in pairs:
        truth.max(), pred.max()
    return {}


def _on_maps(work: Callable[[Sequence[Pair]], Metrics], folder: Path, noise: bool = False) -> Report:
    rng = np.random.default_rng(0)

    def load(path: Path) -> NDArray[np.uint8]:
        with Image.open(path) as image:
            return rng.integers(CLASSES, size=image.size[::-1], dtype=np.uint8) if noise else np.array(image)

    pairs = [(load(truth), load(pred)) for truth, pred in file_pairs(folder)]
    return timed(work, pairs, pairs[:1])


segcert, hotcoco, bincount, reading = (
    partial(_on_maps, work) for work in (_segcert, _hotcoco, _bincount, _reading)
)
segcert_on_noise, hotcoco_on_noise, bincount_on_noise = (
    partial(each, noise=True) for each in (segcert, hotcoco, bincount)
)
