"""From confusion tables to TP, FP and FN, and from those to the metrics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segcert.optimized.averaging import VALUE_OF, ClassRules, Integers, Reals, ValueGrid, quotient, smoothed
from segcert.optimized.labels import IGNORED
from segcert.optimized.semantic.counting import sum_by_group, sum_by_pair
from segcert.optimized.sums import grouped_sums
from segcert.reference.protocols import SemanticProtocol

MEANS = {"iou": "miou", "dice": "mean_dice", "precision": "mean_precision", "recall": "mean_accuracy"}


@dataclass(frozen=True)
class PixelTally:
    """TP, FP and FN of each class that occurs in each unit, in order of unit and class.

    The class IGNORED is an ignore label outside the classes.
    """

    units: int
    unit: Integers
    label: Integers
    counts: Integers

    @classmethod
    def of(cls, units: int, unit: Integers, table: Integers) -> "PixelTally":
        """From the rows of confusion tables, and the unit of each row."""
        true, predicted, pixels = table.T
        hits = np.where(true == predicted, pixels, 0)
        counts = np.zeros((2, len(table), 3), np.int64)
        counts[0, :, 0], counts[0, :, 2], counts[1, :, 1] = hits, pixels - hits, pixels - hits
        return cls(units, *sum_by_pair(np.tile(unit, 2), np.append(true, predicted), counts.reshape(-1, 3)))

    @cached_property
    def pooled(self) -> "PixelTally":
        return PixelTally(1, *sum_by_pair(np.zeros_like(self.unit), self.label, self.counts))

    def pooled_counts(self, classes: int) -> dict[str, list[int]]:
        _, label, counts = self.pooled._of_classes
        dense = sum_by_group(label, counts, classes)
        return dict(zip(("tp", "fp", "fn"), dense.T.tolist(), strict=True))

    def class_values(
        self, rules: ClassRules, protocol: SemanticProtocol, keys: Iterable[str] = MEANS
    ) -> dict[str, ValueGrid]:
        unit, label, counts = self._of_classes
        tp, fp, fn = counts.T
        skipped = (tp + fn == 0) & (protocol.predicted_only_class == "skip")
        ratios = {
            "iou": (tp, tp + fp + fn),
            "dice": (2 * tp, 2 * tp + fp + fn),
            "precision": (tp, tp + fp),
            "recall": (tp, tp + fn),
        }
        grids = {}
        for key in keys:
            part, whole = ratios[key]
            values = np.where(whole > 0, smoothed(part, whole, protocol), VALUE_OF[protocol.undefined_ratio])
            values[skipped] = np.nan
            grids[key] = rules.grid(self.units, unit, label, values, protocol.absent_class)
        return grids

    def overall_values(self, rules: ClassRules, protocol: SemanticProtocol) -> dict[str, Reals]:
        """Each unit's figures that are no means over classes."""
        hits, _, misses = sum_by_group(self.unit, self.counts, self.units).T
        unit, label, counts = self._of_classes
        scored = ~rules.left_out[label]
        unit, counts = unit[scored], counts[scored]
        true = counts[:, 0] + counts[:, 2]
        weighted = grouped_sums(true * smoothed(counts[:, 0], counts.sum(axis=1), protocol), unit, self.units)
        tp, fp, fn = sum_by_group(unit, counts, self.units).T
        return {
            "pixel_accuracy": quotient(hits, hits + misses),
            "fwiou": quotient(weighted, tp + fn),
            "micro_iou": np.where(tp + fp + fn > 0, smoothed(tp, tp + fp + fn, protocol), np.nan),
        }

    @cached_property
    def _of_classes(self) -> tuple[Integers, Integers, Integers]:
        real = self.label != IGNORED
        return self.unit[real], self.label[real], self.counts[real]
