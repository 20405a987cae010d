"""Panoptic Quality, AJI and lesion-wise scores of label images of cells, nuclei and lesions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.averaging import Integers, Reals, named_images
from segcert.optimized.batches import Array, check_maps, numbers
from segcert.optimized.contour import checked_spacing
from segcert.optimized.errors import Side, SideError
from segcert.optimized.labels import MAX_CLASSES, AllowedLabels
from segcert.optimized.objects.runs import FlatRuns
from segcert.optimized.objects.scenes import Scene, by_ids, by_pieces, cautions, is_stack, tally
from segcert.optimized.objects.tallies import COLUMNS, COUNTS, by_class, figures
from segcert.optimized.presets import classes_of
from segcert.optimized.regions import RegionMaps, has_channels
from segcert.optimized.sums import all_defined, defined, exact_mean
from segcert.reference.errors import InputError
from segcert.reference.protocols import ObjectsProtocol
from segcert.reference.regions import region_settings, regions_of
from segcert.reference.results import ImageStats, Result

_MEASURED_WITH = ("objects", "connectivity", "lesion_dilation")


class ObjectsAccumulator(Accumulator[ObjectsProtocol, Scene]):
    """Keeps the sizes of the objects and of their overlaps, so `compute` can take any threshold.

    0 is background, and no label is ignored by default. `num_classes`, `regions` and `spacing` (by array
    axis) matter only where the objects are the connected components of classes.

    >>> accumulator = ObjectsAccumulator()
    >>> accumulator.update([[7, 7, 7, 7, 0, 2]], [[1, 1, 1, 0, 4, 0]])
    >>> [accumulator.compute(ObjectsProtocol(threshold=t)).metrics["pq"] for t in (0.5, 0.8)]
    [0.375, 0.0]
    """

    _protocol_type = ObjectsProtocol
    _part_type = Scene
    _most_classes = MAX_CLASSES

    def __init__(
        self,
        num_classes: int | None = None,
        ignore_index: int | None = None,
        spacing: Any = None,
        *,
        regions: Any = None,
        protocol: ObjectsProtocol | str | None = None,
    ) -> None:
        regions = classes_of(protocol, num_classes, None, regions)[1]
        self._labels, self._spacing = AllowedLabels.of(num_classes, ignore_index), checked_spacing(spacing)
        self._regions = regions_of(regions, self._labels.ignore_index, self._labels.num_classes)
        settings = {"spacing": self._spacing, "regions": region_settings(self._regions)}
        super().__init__(protocol, **vars(self._labels), **settings)

    def update(self, truth: Any, pred: Any, *, spacing: Any = None, image_id: Any = None) -> None:
        """Add one 2-D or 3-D pair of label images, with its own `spacing` if it has one."""
        truth, pred, protocol = numbers(truth, "truth"), numbers(pred, "pred"), self.protocol
        if self._regions and protocol.objects != "components":
            raise InputError("Regions are sets of classes, not of ids. Add --set objects=components.")
        shape = truth.shape[has_channels(truth, pred, self._regions) :]
        if not self._regions:
            check_maps(truth, pred)
        steps = checked_spacing(spacing) or self._spacing or (1.0,) * len(shape)
        if len(steps) != len(shape):
            raise InputError(f"spacing {steps} does not fit shape {shape}. Give one length for each axis.")
        (name,) = image_names(image_id, 1)
        if protocol.objects == "ids":
            found, pieces = by_ids(*self._runs(truth, pred))
            classes = {0: found}
        else:
            pieces = 0, 0
            classes = {at: by_pieces(*own, steps, protocol) for at, own in self._by_class(truth, pred)}
        diagonal = math.hypot(*np.multiply(shape, steps))
        stacked = protocol.objects != "components" and is_stack(truth)
        self._add([Scene(name, math.prod(shape), diagonal, classes, pieces, stacked)], [name])

    def compute(self, protocol: ObjectsProtocol | str | None = None, *, details: bool = True) -> Result:
        """The metrics under this accumulator's protocol, or another that has the same objects.

        `details` adds the drill-down data.
        """
        protocol = self._protocol_for(protocol, fixed=_MEASURED_WITH)
        size, scored = self._classes()
        table = self._tallies(protocol)
        values = by_class(table, protocol)
        per_class, counts = np.full((len(values), size), np.nan), np.zeros((len(COUNTS), size), np.int64)
        per_class[:, scored], counts[:, scored] = list(values.values()), table[: len(COUNTS)].sum(axis=1)
        return Result(
            {key: defined(exact_mean(own)) for key, own in values.items()},
            {key: [*all_defined(own)] for key, own in zip(values, per_class, strict=True)},
            dict(zip(COUNTS, counts.tolist(), strict=True)),
            list(cautions(self._parts)) if protocol.objects != "components" else [],
            self._images(table, scored, protocol) if details and self._names else [],
            {"matches_by_threshold": self._by_threshold(protocol)} if details else {},
        )

    def _runs(self, truth: Array, pred: Array) -> tuple[FlatRuns, Integers, Integers]:
        runs, *stored = FlatRuns.of(truth, pred, margin=self.protocol.lesion_dilation + 1)
        if (ignored := self._labels.ignore_index) is not None:
            stored = [np.where((each == ignored) | (stored[0] == ignored), False, each) for each in stored]
        return runs, self._whole(stored[0], "truth"), self._whole(stored[1], "pred")

    def _by_class(self, truth: Array, pred: Array) -> Iterator[tuple[int, tuple[FlatRuns, Array, Array]]]:
        """The position of each class that occurs, with its runs and what each side has on them."""
        if self._regions:
            maps = RegionMaps(truth, pred, self._regions, self._labels)
            for at in maps.present():
                yield at, FlatRuns.of(*maps.masks(at)[1:], margin=self.protocol.lesion_dilation + 1)
        elif self.protocol.objects == "pieces":
            yield 0, self._runs(truth, pred)
        else:
            runs, true, predicted = self._runs(truth, pred)
            for label in np.setdiff1d(np.append(true, predicted), [0]).tolist():
                own = (true == label) | (predicted == label)
                yield label, (runs[own], true[own] == label, predicted[own] == label)

    def _whole(self, labels: Array, side: Side) -> Integers:
        with np.errstate(invalid="ignore"):
            whole = labels.astype(np.int64)
        if (wrong := labels[(whole != labels) | (whole < 0)]).size:
            way_out = "Threshold a soft mask, and give each object an id."
            if wrong[0] < 0 and not wrong[0] % 1:
                way_out = (
                    f"If it is the background, add --label-map={int(wrong[0])}=0; if it marks pixels that "
                    f"nobody labelled, --ignore-index {int(wrong[0])}."
                )
            raise SideError(side, f"holds {wrong[0]}, but labels are whole numbers from 0. {way_out}")
        limit = self._labels.num_classes or self._most_classes
        if self.protocol.objects == "components" and (highest := int(whole.max(initial=0))) >= limit:
            cause = f"holds label {highest}, but objects=components takes classes from 0 to {limit - 1}."
            raise SideError(side, cause, highest)
        return whole

    def _classes(self) -> tuple[int, list[int]]:
        """The length of the lists by class, and the positions that are scored."""
        if self._regions or self.protocol.objects != "components":
            size = len(self._regions) or 1
            return size, list(range(size))
        size = self._labels.class_count(max(max(scene.classes, default=1) for scene in self._parts))
        return size, [label for label in range(1, size) if label != self._labels.ignore_index]

    def _tallies(self, protocol: ObjectsProtocol) -> Reals:
        """Columns × images × scored classes."""
        place = {position: at for at, position in enumerate(self._classes()[1])}
        table = np.zeros((len(COLUMNS), len(self._parts), len(place)))
        for image, scene in enumerate(self._parts):
            for position, found in scene.classes.items():
                table[:, image, place[position]] = tally(found, scene.diagonal, protocol)
        return table

    def _images(self, table: Reals, scored: Sequence[int], protocol: ObjectsProtocol) -> list[ImageStats]:
        values = figures(table, protocol)
        cells = np.concatenate([list(values.values()), table]).transpose(1, 2, 0).tolist()
        return named_images(
            [scene.name for scene in self._parts],
            np.array([exact_mean(own) for own in values["pq"]]),
            np.repeat(np.arange(len(cells)), len(scored)),
            ([at, *all_defined(row)] for own in cells for at, row in zip(scored, own, strict=True)),
        )

    def _by_threshold(self, protocol: ObjectsProtocol) -> dict[str, int]:
        """The number of matches over all classes, at the thresholds from one half on."""
        half = protocol.updated({"threshold": 0.5})
        found = [each.overlaps.matched(half) for scene in self._parts for each in scene.classes.values()]
        ious, thresholds = np.sort(np.concatenate([[], *found])), np.arange(10, 20) / 20
        missed = np.searchsorted(ious, thresholds, "left" if half.at_threshold == "match" else "right")
        return dict(zip(map(str, thresholds.tolist()), (ious.size - missed).tolist(), strict=True))
