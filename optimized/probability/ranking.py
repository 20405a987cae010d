"""Average precision from the sorted scores of a class's true pixels and of its other ranked pixels.

Recall moves only at the score of a true pixel, so every interpolation follows from the precision at those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.batches import Array
from segcert.optimized.jit import kernel
from segcert.optimized.probability.sorting import ascending
from segcert.optimized.sums import exact_mean, exact_sum
from segcert.reference.protocols import ProbabilityProtocol

_CHUNK = 1 << 15
GRID_STEPS = {"voc2007": 10, "coco101": 100}
_CURVE_STEPS = 100


@dataclass(frozen=True)
class RankedScores:
    """Two ascending arrays of one type. There is at least one positive."""

    positives: Array
    negatives: Array

    @classmethod
    def of(cls, positives: Sequence[Array], negatives: Sequence[Array]) -> Self:
        dtype = np.result_type(*{scores.dtype for scores in (*positives, *negatives)})
        return cls(ascending(positives, dtype), ascending(negatives, dtype))

    def average_precision(self, protocol: ProbabilityProtocol) -> float:
        if protocol.interpolation in GRID_STEPS:
            at = self._reaching(GRID_STEPS[protocol.interpolation], protocol.recall_grid)
            picked = [
                top[at[(at >= start) & (at < start + top.size)] - start] for start, _, top in self._chunks()
            ]
            return exact_mean(np.concatenate(picked))
        areas = []
        for start, precision, envelope in self._chunks():
            if protocol.interpolation == "trapezoid":
                _, above = self._point(self.positives[start : start + precision.size], inclusive=False)
                precision = (precision + above) / 2
            areas.append((envelope if protocol.interpolation == "voc2010" else precision).sum())
        return exact_sum(areas) / self.positives.size

    def curve(self) -> dict[str, list[float]]:
        """The first points of the precision-recall curve that reach each hundredth of recall."""
        scores = np.unique(self.positives[self._reaching(_CURVE_STEPS, "exact")])[::-1]
        recall, precision = self._point(scores, inclusive=True)
        return {"recall": recall.tolist(), "precision": precision.tolist()}

    def _reaching(self, steps: int, recall_grid: str) -> Integers:
        """For each recall of the grid, the index of the best positive at whose score it is reached."""
        total = self.positives.size
        grid = np.arange(steps + 1)
        needed = -(-grid * total // steps)
        if recall_grid == "float":
            # A rounded recall can fall short of the rounded grid only where the exact ones are equal.
            needed += needed / total < grid * (1 / steps)
        return total - np.maximum(needed, 1)

    def _point(self, scores: Array, inclusive: bool) -> tuple[Reals, Reals]:
        """Recall and precision of the pixels from, or above, each score. An empty set has precision 1."""
        tp, fp = (
            side.size - np.searchsorted(side, scores, "left" if inclusive else "right")
            for side in (self.positives, self.negatives)
        )
        return tp / self.positives.size, np.divide(tp, tp + fp, out=np.ones(tp.size), where=tp + fp > 0)

    def _chunks(self) -> Iterator[tuple[int, Reals, Reals]]:
        """From the lowest positive up: the precision at each, and the best precision at it or below."""
        best = 0.0
        for start in range(0, self.positives.size, _CHUNK):
            chunk = self.positives[start : start + _CHUNK]
            tp = self.positives.size - int(np.searchsorted(self.positives, chunk[0]))
            negatives = self.negatives[np.searchsorted(self.negatives, chunk[0]) :]
            precision, envelope = np.empty((2, chunk.size))
            _walk(chunk, self.positives.size - start, tp, negatives, best, precision, envelope)
            best = envelope[-1]
            yield start, precision, envelope


@kernel
def _walk(
    chunk: Array, remaining: int, tp: int, negatives: Array, best: float, precision: Reals, envelope: Reals
) -> None:
    """Merge ascending positives with the negatives. Equal scores share the TP of the first of them."""
    passed = 0
    previous = chunk[0]
    for index in range(chunk.size):
        score = chunk[index]
        tp = tp if score == previous else remaining - index
        previous = score
        while passed < negatives.size and negatives[passed] < score:
            passed += 1
        precision[index] = tp / (tp + negatives.size - passed)
        best = max(best, precision[index])
        envelope[index] = best
