"""Boundary IoU, Hausdorff distance, HD95, ASSD and normalised surface Dice."""

import math
from typing import Any

import numpy as np

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.averaging import named_images
from segcert.optimized.bands import band_width
from segcert.optimized.batches import Array, check_maps, numbers
from segcert.optimized.contour.boxes import class_boxes
from segcert.optimized.contour.cases import Cases, Measured
from segcert.optimized.contour.measures import Measures, measure
from segcert.optimized.contour.surfaces import Mask, Window
from segcert.optimized.labels import Labels, ignored_code
from segcert.optimized.sums import all_defined, defined, exact_mean
from segcert.optimized.threads import in_threads, thread_count
from segcert.reference.errors import InputError
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result

_MEASURED_WITH = ("surface", "frame", "background", "tolerance", "dilation_ratio")
_PIXELS_A_THREAD = 1 << 18
# Far beyond any unit of length, and close enough to 1 that no square of a distance or area overflows.
_SPACING_RANGE = (1e-50, 1e50)


class ContourAccumulator(Accumulator[ContourProtocol, Measured]):
    """Keeps a few figures for each image and class. `spacing` is by array axis, and 1 by default.

    With `num_classes=None`, the classes run up to the highest label seen.

    >>> accumulator = ContourAccumulator(spacing=(1.0, 0.5))
    >>> accumulator.update([[1, 0, 0, 0]], [[0, 0, 0, 1]])
    >>> accumulator.compute().per_class["hausdorff"]
    [None, 1.5]
    """

    _protocol_type = ContourProtocol
    _part_type = Measured

    def __init__(
        self,
        num_classes: int | None = 2,
        ignore_index: int | None = 255,
        spacing: Any = None,
        *,
        protocol: ContourProtocol | None = None,
        workers: int | None = None,
    ) -> None:
        self._labels = Labels.of(num_classes, ignore_index)
        self._spacing = _checked_spacing(spacing)
        super().__init__(protocol, **vars(self._labels), spacing=self._spacing)
        self.workers = workers

    def update(self, truth: Any, pred: Any, *, spacing: Any = None, image_id: Any = None) -> None:
        """Add one 2-D or 3-D pair of label maps or boolean masks, with its own `spacing` if it has one."""
        truth, pred = numbers(truth, "truth"), numbers(pred, "pred")
        check_maps(truth, pred)
        steps = _checked_spacing(spacing) or self._spacing or (1.0,) * truth.ndim
        if len(steps) != truth.ndim:
            raise InputError(
                f"spacing {steps} does not fit shape {truth.shape}. Give one length for each axis."
            )
        (name,) = image_names(image_id, 1)
        part = self._measure(
            name, self._labels.encode(truth, "truth"), self._labels.encode(pred, "pred"), steps
        )
        if "raise" in (self.protocol.one_empty, self.protocol.both_empty):
            self._cases([part]).refuse_empty(self.protocol)
        self._add([part], [name])

    def compute(self, protocol: ContourProtocol | None = None, *, details: bool = True) -> Result:
        """The metrics under this accumulator's protocol, or another that measures the same contours.

        `details` adds the drill-down data.
        """
        protocol = self._protocol_for(protocol, fixed=_MEASURED_WITH)
        cases = self._cases(self._parts)
        cases.refuse_empty(protocol)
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
            {key: defined(exact_mean(values)) for key, values in per_class.items()},
            {key: [*all_defined(values)] for key, values in per_class.items()},
            counts,
            _warnings(counts, protocol),
            images,
        )

    def _measure(self, name: str | None, truth: Array, pred: Array, spacing: tuple[float, ...]) -> Measured:
        boxes = class_boxes(truth, pred)
        labels = [label for label in boxes if label or self.protocol.background == "include"]
        rows = in_threads(
            lambda label: self._rows(truth, pred, label, boxes[label], spacing),
            labels,
            min(thread_count(self.workers), truth.size // _PIXELS_A_THREAD),
        )
        return Measured(
            name,
            math.hypot(*np.multiply(truth.shape, spacing)),
            max(boxes, default=0),
            np.array(labels, np.int64),
            np.array(rows, np.float64).reshape(-1, len(Measures._fields)),
        )

    def _rows(
        self, truth: Array, pred: Array, label: int, box: tuple[slice, ...], spacing: tuple[float, ...]
    ) -> list[Measures]:
        """What is kept of one class."""
        rules = self.protocol
        return measure(*windowed(truth, pred, label, box, rules), spacing, rules.surface, [rules.tolerance])

    def _cases(self, parts: list[Measured]) -> Cases:
        classes = self._labels.class_count(max(part.highest for part in parts))
        scored = np.arange(classes) != self._labels.ignored_class(classes)
        scored[0] &= self.protocol.background == "include"
        return Cases.of(parts, scored)


def windowed(
    truth: Array, pred: Array, label: int, box: tuple[slice, ...], protocol: ContourProtocol
) -> tuple[Window, Mask, Mask]:
    """A window on one class, with its true and its predicted mask."""
    width = band_width(truth.shape, protocol.dilation_ratio)
    window = Window(truth.shape, box, width, protocol.frame == "open")
    predicted = _mask(pred[box], label) & (truth[box] != ignored_code(truth))
    return window, window.place(_mask(truth[box], label)), window.place(predicted)


def _mask(codes: Array, label: int) -> Mask:
    """Class 255 of a map with wide codes must not match the ignored pixels of a map with narrow ones."""
    if label == ignored_code(codes):
        return np.zeros(codes.shape, bool)
    mask: Mask = codes == label
    return mask


def _checked_spacing(spacing: Any) -> tuple[float, ...] | None:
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


def _warnings(counts: dict[str, list[int]], protocol: ContourProtocol) -> list[str]:
    rules = {name: rule.phrase(getattr(protocol, name)) for name, rule in protocol.conventions().items()}
    if protocol.predicted_only_class == "skip":
        rules["one_empty"] += f", but {rules['predicted_only_class']}"
    return [
        f"{what} empty in {sum(counts[key]):,} of {sum(counts['cases']):,} cases (one class in one image). "
        f"Under this protocol, {rules[key]}."
        for key, what in (("one_empty", "One mask is"), ("both_empty", "Both masks are"))
        if any(counts[key])
    ]
