"""IoU, Dice, precision, recall and accuracy of label maps."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.averaging import ClassRules, Integers, named_images
from segcert.optimized.batches import Array, check_maps, checked_threshold
from segcert.optimized.errors import SideError, some
from segcert.optimized.labels import IGNORED
from segcert.optimized.model_outputs import Outputs, image_pairs, only_one
from segcert.optimized.presets import classes_of
from segcert.optimized.regions import RegionMaps, has_channels
from segcert.optimized.semantic.counting import confusion_tables, summed
from segcert.optimized.semantic.regions import counts_of_masks, counts_of_table, region_tables
from segcert.optimized.semantic.tally import MEANS, PixelTally
from segcert.optimized.sums import all_defined, defined, exact_mean
from segcert.optimized.threads import thread_count
from segcert.reference.protocols import SemanticProtocol
from segcert.reference.regions import region_settings, regions_of
from segcert.reference.results import ImageStats, Result


class Confusion(msgspec.Struct, frozen=True):
    """One image's rows of true class, predicted class and pixels, before any convention is applied."""

    name: str | None
    table: Integers
    regions: Integers = msgspec.field(default_factory=lambda: np.zeros((0, 3, 2), np.int64))
    """Pixels by region, truth (outside, inside, ignored) and prediction (outside, inside)."""


class SemanticAccumulator(Accumulator[SemanticProtocol, Confusion]):
    """Keeps a sparse confusion table of each image, from which any protocol can be computed.

    With `num_classes=None`, the classes run up to the highest label seen. `regions` take their place:
    a mapping of names to labels or, for masks whose first axis runs over the regions, the names alone.

    >>> accumulator = SemanticAccumulator(num_classes=2)
    >>> accumulator.update([[0, 1, 1, 255]], [[0, 1, 0, 1]])
    >>> accumulator.compute().per_class["recall"]
    [1.0, 0.5]
    """

    _protocol_type = SemanticProtocol
    _part_type = Confusion

    def __init__(
        self,
        num_classes: int | None = None,
        ignore_index: int | Literal["default"] | None = "default",
        *,
        regions: Any = None,
        threshold: float | None = None,
        protocol: SemanticProtocol | str | None = None,
        workers: int | None = None,
    ) -> None:
        self._labels, regions = classes_of(protocol, num_classes, ignore_index, regions)
        self._regions = regions_of(regions, self._labels.ignore_index, self._labels.num_classes)
        threshold = None if threshold is None else checked_threshold(threshold)
        self._outputs = Outputs(self._labels, threshold, len(self._regions))
        super().__init__(
            protocol, **vars(self._labels), regions=region_settings(self._regions), threshold=threshold
        )
        self.workers = workers
        self._ignores_by_default = ignore_index == "default" and self._labels.ignore_index == 255
        # By the rule for ignored pixels, so that trying many protocols sorts the tables only once.
        self._tallies: dict[str, tuple[int, Integers, PixelTally]] = {}

    def update(
        self, truth: Any, pred: Any = None, *, probs: Any = None, logits: Any = None, image_ids: Any = None
    ) -> None:
        """Add a stack or a list of 2-D or 3-D label maps. A bare (H, W) is one image.

        Either side may have a channel axis after the batch's, of length 1 or one-hot. The predictions may be
        scores by class, or one score of the foreground.
        """
        kind, given = only_one(pred, probs, logits)
        pairs = [
            self._outputs.label_maps(*pair, kind)
            for pair in image_pairs(truth, given, self._labels.num_classes)
        ]
        names = image_names(image_ids, len(pairs))
        if self._regions:
            parts = [self._of_regions(name, *pair) for name, pair in zip(names, pairs, strict=True)]
            self._add(parts, names)
            return
        for pair in pairs:
            check_maps(*pair)
        tables = confusion_tables(pairs, self._labels, thread_count(self.workers))
        for (true, predicted), table in zip(pairs, tables, strict=True):
            self._outputs.check_hard(true, predicted, table[:, :2].max(initial=0))
        if self._labels.num_classes and self.protocol.predicted_ignore == "raise":
            for table in tables:
                self._refuse_predicted_ignore(
                    self._counted(table, self._labels.num_classes, self.protocol)[0]
                )
        self._add([Confusion(*each) for each in zip(names, tables, strict=True)], names)
        self.doubts.update(doubt for truth, _ in pairs for doubt in self._outputs.doubts(truth))

    def compute(self, protocol: SemanticProtocol | str | None = None, *, details: bool = True) -> Result:
        """The metrics under this accumulator's protocol, or any other. `details` adds the drill-down data."""
        protocol = self._protocol_for(protocol)
        classes, confusion, by_image = self._tally(protocol)
        if protocol.predicted_ignore == "raise" and not self._regions:
            self._refuse_predicted_ignore(confusion)
        rules = self._rules(protocol, classes)
        tally = by_image.pooled if protocol.averaging == "pooled" else by_image
        grids = tally.class_values(rules, protocol)
        metrics = {MEANS[key]: grid.mean(protocol.averaging) for key, grid in grids.items()}
        metrics |= {key: exact_mean(values) for key, values in tally.overall_values(rules, protocol).items()}
        per_class = {key: grid.by_class() for key, grid in grids.items()}
        per_class["f1"] = per_class["dice"]
        return Result(
            {key: defined(value) for key, value in metrics.items()},
            {key: [*all_defined(per_class[key])] for key in ("iou", "dice", "f1", "precision", "recall")},
            by_image.pooled_counts(classes),
            sorted(self.doubts) + self._warnings(confusion, by_image),
            self._images(by_image, rules, protocol) if details else [],
            {"confusion": confusion.tolist()} if details else {},
        )

    def reset(self) -> None:
        super().reset()
        self._tallies = {}

    def _add(self, parts: Sequence[Confusion], names: Iterable[str | None]) -> None:
        super()._add(parts, names)
        self._tallies = {}

    def _of_regions(self, name: str | None, truth: Array, pred: Array) -> Confusion:
        regions = self._regions
        if has_channels(truth, pred, regions) or has_channels(pred, truth, regions):
            counts = counts_of_masks(RegionMaps(truth, pred, regions, self._labels), regions)
            return Confusion(name, np.zeros((0, 3), np.int64), counts)
        check_maps(truth, pred)
        (table,) = confusion_tables([(truth, pred)], self._labels, thread_count(self.workers))
        self._outputs.check_hard(truth, pred, table[:, :2].max(initial=0))
        return Confusion(name, table, counts_of_table(table, regions))

    def _rules(self, protocol: SemanticProtocol, classes: int) -> ClassRules:
        if self._regions:
            return ClassRules.free(classes)
        return ClassRules.of(protocol, classes, self._labels.ignored_class(classes))

    def _tally(self, protocol: SemanticProtocol) -> tuple[int, Integers, PixelTally]:
        """The number of classes, the pooled confusion table of the labels, and the counts by image."""
        if protocol.ignored_pixels not in self._tallies:
            table = np.vstack([part.table for part in self._parts])
            unit = np.repeat(np.arange(len(self._parts)), [len(part.table) for part in self._parts])
            classes = self._labels.class_count(int(table[:, :2].max(initial=0)))
            table, kept = self._counted(table, classes, protocol)
            rows, unit = table, unit[kept]
            if self._regions:
                classes, counts = len(self._regions), np.stack([part.regions for part in self._parts])
                rows, unit = region_tables(counts, self._regions, protocol.ignored_pixels)
            tally = PixelTally.of(len(self._parts), unit, rows)
            self._tallies[protocol.ignored_pixels] = classes, summed(table), tally
        return self._tallies[protocol.ignored_pixels]

    def _counted(self, table: Integers, classes: int, protocol: SemanticProtocol) -> tuple[Integers, Any]:
        """The rows as the rule for ignored pixels leaves them, and which rows those are."""
        kept = (table[:, 0] != IGNORED) | (protocol.ignored_pixels != "drop")
        table = table[kept]
        true, labels = table[:, 0], table[:, :2]
        if protocol.ignored_pixels == "background":
            true[true == IGNORED] = 0
        labels[labels == IGNORED] = self._labels.ignored_class(classes)
        return table, kept

    def _refuse_predicted_ignore(self, table: Integers) -> None:
        if (table[:, 1] == IGNORED).any():
            raise SideError(
                "pred",
                f"holds the ignore label {self._labels.ignore_index} on counted pixels, which "
                "predicted_ignore=raise forbids. Set predicted_ignore=miss to count them as misses.",
            )

    def _warnings(self, confusion: Integers, tally: PixelTally) -> list[str]:
        if not len(tally.counts):
            return [
                f"Every pixel's truth is the ignore label {self._labels.ignore_index}, so none was counted."
            ]
        true, predicted, pixels = confusion.T
        if self._ignores_by_default and not true.any() and self._has_ignored_truth():
            return [
                "The truth holds only 0 and 255, and 255 is the ignore label, so no foreground was counted. "
                "If the masks are black and white, divide them by 255."
            ]
        if missed := pixels[(predicted == IGNORED) & (true != IGNORED)].sum():
            hit = (
                each for each in self._parts if ((each.table[:, :2] == IGNORED) == (False, True)).all(1).any()
            )
            names = sorted(each.name for each in hit if each.name is not None)
            return [
                f"The ignore label {self._labels.ignore_index} is predicted on {missed:,} of the counted "
                f"pixels{f', in {some(names)}' if names else ''}. Each is a miss of its true class."
            ]
        return []

    def _has_ignored_truth(self) -> bool:
        return any((each.table[:, 0] == IGNORED).any() for each in self._parts)

    def _images(self, tally: PixelTally, rules: ClassRules, protocol: SemanticProtocol) -> list[ImageStats]:
        if not self._names:
            return []
        rows = np.column_stack((tally.label, tally.counts)).tolist()
        miou = tally.class_values(rules, protocol, ["iou"])["iou"].by_unit()
        return named_images([part.name for part in self._parts], miou, tally.unit, rows)
