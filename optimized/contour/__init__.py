"""Boundary IoU, Hausdorff distance, HD95, ASSD and normalised surface Dice."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.averaging import named_images
from segcert.optimized.bands import band_width
from segcert.optimized.batches import Array, check_maps, checked_threshold, numbers, paired
from segcert.optimized.boxes import class_boxes
from segcert.optimized.contour.cases import Cases, Measured
from segcert.optimized.contour.measures import Measures, measure
from segcert.optimized.contour.surfaces import Mask, Window
from segcert.optimized.errors import some
from segcert.optimized.labels import ignored_code
from segcert.optimized.model_outputs import Outputs, only_one
from segcert.optimized.presets import classes_of
from segcert.optimized.regions import Box, RegionMaps
from segcert.optimized.sums import all_defined, defined
from segcert.optimized.threads import in_threads, thread_count
from segcert.reference.errors import InputError
from segcert.reference.protocols import ContourProtocol
from segcert.reference.regions import region_settings, regions_of
from segcert.reference.results import Result

Masks: TypeAlias = Callable[[int], tuple[Box, Mask, Mask]]

_MEASURED_WITH = ("surface", "frame", "background", "tolerance", "dilation_ratio", "band")
_PIXELS_A_THREAD = 1 << 18
# Far beyond any unit of length, and close enough to 1 that no square of a distance or area overflows.
_SPACING_RANGE = (1e-50, 1e50)


class ContourAccumulator(Accumulator[ContourProtocol, Measured]):
    """Keeps a few figures for each image and class. `spacing` is by array axis, and 1 by default.

    With `num_classes=None`, the classes run up to the highest label seen. `regions` take their place:
    a mapping of names to labels or, for masks whose first axis runs over the regions, the names alone.

    >>> accumulator = ContourAccumulator(spacing=(1.0, 0.5))
    >>> accumulator.update([[1, 0, 0, 0]], [[0, 0, 0, 1]])
    >>> accumulator.compute().per_class["hausdorff"]
    [None, 1.5]
    """

    _protocol_type = ContourProtocol
    _part_type = Measured

    def __init__(
        self,
        num_classes: int | Literal["default"] | None = "default",
        ignore_index: int | Literal["default"] | None = "default",
        spacing: Any = None,
        *,
        regions: Any = None,
        threshold: float | None = None,
        protocol: ContourProtocol | str | None = None,
        workers: int | None = None,
    ) -> None:
        usual = None if regions else 2
        self._labels, regions = classes_of(protocol, num_classes, ignore_index, regions, usual)
        self._spacing = checked_spacing(spacing)
        self._regions = regions_of(regions, self._labels.ignore_index, self._labels.num_classes)
        threshold = None if threshold is None else checked_threshold(threshold)
        self._outputs = Outputs(self._labels, threshold, len(self._regions))
        super().__init__(
            protocol,
            **vars(self._labels),
            spacing=self._spacing,
            regions=region_settings(self._regions),
            threshold=threshold,
        )
        self.workers = workers

    def update(
        self,
        truth: Any,
        pred: Any = None,
        *,
        probs: Any = None,
        logits: Any = None,
        spacing: Any = None,
        image_id: Any = None,
    ) -> None:
        """Add one 2-D or 3-D pair of label maps or boolean masks, with its own `spacing` if it has one.

        As for `SemanticAccumulator`, there may be a channel axis, and the prediction may be scores. A batch
        is told from a volume by that axis, as in (N, 1, H, W), and `image_id` then lists its ids.
        """
        kind, given = only_one(pred, probs, logits)
        truth, pred = numbers(truth, "truth"), numbers(given, "pred")
        batched = self._outputs.is_batch(truth, pred)
        pairs = paired(list(truth), list(pred)) if batched else [(truth, pred)]
        maps = [self._outputs.label_maps(true, other, kind) for true, other in pairs]
        if batched and not self._regions:
            maps = [
                (true[0], other[0]) if len(true) == 1 < true.ndim - 1 else (true, other)
                for true, other in maps
            ]
        names = image_names(image_id, len(maps))
        parts = [self._part(name, *pair, spacing) for name, pair in zip(names, maps, strict=True)]
        if "raise" in (self.protocol.one_empty, self.protocol.both_empty):
            self._cases(parts).refuse_empty(self.protocol)
        self._add(parts, names)
        self.doubts.update(doubt for true, _ in maps for doubt in self._outputs.doubts(true))

    def _part(self, name: str | None, truth: Array, pred: Array, spacing: Any) -> Measured:
        shape, present, masks = self._classes_in(truth, pred)
        self._outputs.check_hard(truth, pred, max(present, default=0))
        steps = checked_spacing(spacing) or self._spacing or (1.0,) * len(shape)
        if len(steps) != len(shape):
            raise InputError(f"spacing {steps} does not fit shape {shape}. Give one length for each axis.")
        return self._measure(name, shape, present, masks, steps)

    def compute(self, protocol: ContourProtocol | str | None = None, *, details: bool = True) -> Result:
        """The metrics under this accumulator's protocol, or another that measures the same contours.

        `details` adds the drill-down data.
        """
        protocol = self._protocol_for(protocol, fixed=_MEASURED_WITH)
        cases = self._cases(self._parts)
        self._check(cases, protocol)
        grids = cases.grids(protocol)
        per_class = {key: grid.by_class() for key, grid in grids.items()}
        counts = {key: values.tolist() for key, values in cases.counts().items()}
        images = []
        if details and self._names:
            rows = zip(
                cases.label.tolist(), *(all_defined(grid.values) for grid in grids.values()), strict=True
            )
            names = [part.name for part in self._parts]
            images = named_images(names, grids["hd95"].by_unit(), cases.unit, map(list, rows))
        return Result(
            {key: defined(grid.mean(protocol.averaging)) for key, grid in grids.items()},
            {key: [*all_defined(values)] for key, values in per_class.items()},
            counts,
            sorted(self.doubts)
            + _warnings(counts, cases.named([part.name for part in self._parts]), protocol),
            images,
        )

    def _classes_in(self, truth: Array, pred: Array) -> tuple[tuple[int, ...], list[int], Masks]:
        """The image's shape, the classes or regions that occur in it, and the way to their masks."""
        if self._regions:
            maps = RegionMaps(truth, pred, self._regions, self._labels)
            return maps.shape, maps.present(), maps.masks
        check_maps(truth, pred)
        truth, pred = self._labels.encode(truth, "truth"), self._labels.encode(pred, "pred")
        boxes = class_boxes(truth, pred)

        def masks(label: int) -> tuple[Box, Mask, Mask]:
            box = boxes[label]
            return (
                box,
                _mask(truth[box], label),
                _mask(pred[box], label) & (truth[box] != ignored_code(truth)),
            )

        return truth.shape, list(boxes), masks

    def _measure(
        self,
        name: str | None,
        shape: tuple[int, ...],
        present: list[int],
        masks: Masks,
        spacing: tuple[float, ...],
    ) -> Measured:
        rules = self.protocol
        width, limit = band_width(shape, rules.dilation_ratio), None
        if not isinstance(rules.band, str):
            width, limit = 1, rules.band

        def rows_of(label: int) -> list[Measures]:
            box, truth, pred = masks(label)
            window = Window(shape, box, width, rules.frame == "open", limit)
            placed = window.place(truth), window.place(pred)
            return measure(window, *placed, spacing, rules.surface, self._tolerances(label))

        labels = [label for label in present if label >= self._first(rules)]
        rows = in_threads(
            rows_of, labels, min(thread_count(self.workers), math.prod(shape) // _PIXELS_A_THREAD)
        )
        return Measured(
            name,
            math.hypot(*np.multiply(shape, spacing)),
            max(present, default=0),
            np.array(labels, np.int64),
            np.array(rows, np.float64).reshape(-1, len(Measures._fields)),
        )

    def _first(self, protocol: ContourProtocol) -> int:
        """The first class that is scored. No region is a background."""
        return int(protocol.background == "exclude" and not self._regions)

    def _tolerances(self, label: int) -> list[float]:
        """A class gets a row for each of these."""
        return [self._tolerance(label, self.protocol)]

    def _tolerance(self, label: int, protocol: ContourProtocol) -> float:
        """NaN beyond the end of a list, which `_check` refuses once the number of classes is known."""
        if not isinstance(protocol.tolerance, tuple):
            return protocol.tolerance
        return dict(enumerate(protocol.tolerance, self._first(protocol))).get(label, math.nan)

    def _check(self, cases: Cases, protocol: ContourProtocol) -> None:
        listing = replace(protocol, background="include") if self._regions else protocol
        listing.check_tolerances(cases.scored.size - self._first(protocol))
        cases.refuse_empty(protocol)

    def _cases(self, parts: list[Measured]) -> Cases:
        if self._regions:
            return Cases.of(parts, np.ones(len(self._regions), bool))
        classes = self._labels.class_count(max(part.highest for part in parts))
        scored = np.arange(classes) != self._labels.ignored_class(classes)
        scored[: self._first(self.protocol)] = False
        return Cases.of(parts, scored)


def _mask(codes: Array, label: int) -> Mask:
    """Class 255 of a map with wide codes must not match the ignored pixels of a map with narrow ones."""
    if label == ignored_code(codes):
        return np.zeros(codes.shape, bool)
    mask: Mask = codes == label
    return mask


def checked_spacing(spacing: Any) -> tuple[float, ...] | None:
    if spacing is None:
        return None
    least, most = _SPACING_RANGE
    try:
        steps = np.asarray(spacing, np.float64)
        if steps.shape in ((2,), (3,)) and least <= steps.min() and steps.max() <= most:
            return tuple(steps.tolist())
    except (TypeError, ValueError):
        pass
    raise InputError(f"spacing needs a positive length ({least} to {most}) for each axis, not {spacing!r}.")


def _warnings(
    counts: dict[str, list[int]], names: dict[str, list[str]], protocol: ContourProtocol
) -> list[str]:
    rules = {name: rule.phrase(getattr(protocol, name)) for name, rule in protocol.conventions().items()}
    if protocol.predicted_only_class == "skip":
        rules["one_empty"] += f", but {rules['predicted_only_class']}"
    return [
        f"{what} empty in {sum(counts[key]):,} of {sum(counts['cases']):,} cases (one class in one image)"
        f"{f', in {some(names[key])}' if names[key] else ''}. Under this protocol, {rules[key]}."
        for key, what in (("one_empty", "One mask is"), ("both_empty", "Both masks are"))
        if any(counts[key])
    ]
