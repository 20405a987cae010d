"""Step-form AP of the kept pixels. The peers are handed those pixels; segcert picks them in its own time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.child import Metrics, Report, file_pairs, timed

Pair: TypeAlias = tuple[NDArray[Any], NDArray[np.float32]]

CLASSES = 4


def segcert(folder: Path) -> Report:
    from segcert.optimized import ProbabilityAccumulator
    from segcert.reference.protocols import ProbabilityProtocol

    def work(pairs: Sequence[Pair]) -> Metrics:
        accumulator = ProbabilityAccumulator(CLASSES, protocol=ProbabilityProtocol(interpolation="step"))
        for truth, probs in pairs:
            accumulator.update(truth, probs)
        result = accumulator.compute()
        return {"mean_ap": float(result.metrics["mean_ap"] or 0), "kept": sum(result.counts["kept"])}

    pairs = list(_images(folder))
    report = timed(work, pairs, pairs[:1])
    return report | {"note": f"{report['bytes'] / report['metrics']['kept']:.1f} bytes a kept pixel"}


def scikit_learn(folder: Path) -> Report:
    from sklearn.metrics import average_precision_score

    return _on_kept_pixels(average_precision_score, folder)


def torchmetrics(folder: Path) -> Report:
    from torch import from_numpy
    from torchmetrics.functional.classification import binary_average_precision

    return _on_kept_pixels(
        lambda true, scores: binary_average_precision(
            from_numpy(scores), from_numpy(true), validate_args=False
        ),
        folder,
    )


def _images(folder: Path) -> Iterator[Pair]:
    for truth, probs in file_pairs(folder):
        yield np.array(Image.open(truth)), np.load(probs)


def _on_kept_pixels(average_precision: Callable[[NDArray[Any], NDArray[Any]], Any], folder: Path) -> Report:
    def work(classes: Sequence[Pair]) -> Metrics:
        return {
            "mean_ap": float(np.mean([float(average_precision(*pixels)) for pixels in classes])),
            "kept": sum(true.size for true, _ in classes),
        }

    pieces: list[list[Pair]] = [[] for _ in range(CLASSES)]
    for truth, probs in _images(folder):
        pred = probs.argmax(axis=0)
        for label, own in enumerate(pieces):
            kept = (truth != 255) & ((truth == label) | (pred == label))
            own.append(((truth[kept] == label).astype(np.uint8), probs[label][kept]))
    classes = [
        (np.concatenate([true for true, _ in own]), np.concatenate([p for _, p in own])) for own in pieces
    ]
    return timed(work, classes, pieces[0][:1])
