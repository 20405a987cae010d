"""Check label maps of any type, and bring them into the two forms that kernels read."""

import operator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.batches import Array, flat, slabs
from segcert.optimized.errors import Side, SideError
from segcert.optimized.jit import kernel, repays
from segcert.reference.errors import InputError

MAX_CLASSES = 65_536
IGNORED = -1
"""The class id that stands for the ignore label, whether that lies inside the classes or outside."""

_IGNORED_BYTE = 255
_SLAB = 1 << 17
_SECONDS_SAVED_A_PIXEL = 1.5e-9
_INT64 = np.iinfo(np.int64)


@dataclass(frozen=True)
class AllowedLabels:
    """The labels that a map may hold. Without `num_classes`, every class up to the limit is allowed."""

    num_classes: int | None
    ignore_index: int | None

    @classmethod
    def of(cls, num_classes: Any, ignore_index: Any) -> Self:
        return cls(
            _whole_setting("num_classes", num_classes, 1, MAX_CLASSES),
            _whole_setting("ignore_index", ignore_index, _INT64.min, _INT64.max),
        )

    def class_count(self, highest: int) -> int:
        """The number of classes, given the highest class id that was seen."""
        return self.num_classes or max(highest, 0) + 1

    def ignored_class(self, classes: int) -> int:
        """The ignore label if it is one of the classes, and otherwise IGNORED."""
        if self.ignore_index is not None and 0 <= self.ignore_index < classes:
            return self.ignore_index
        return IGNORED

    def encode(self, labels: Array, side: Side) -> Array:
        """The checked map as uint8 if its classes fit, else as int32, with `ignored_code` where ignored."""
        if labels.flags.f_contiguous and not labels.flags.c_contiguous:
            return self.encode(labels.T, side).T
        limit = self.num_classes or MAX_CLASSES
        if labels.dtype == np.uint8:
            span = int(labels.max()) + 1
            if span <= min(limit, _IGNORED_BYTE) and self.ignored_class(span) == IGNORED:
                return labels
        codes = np.empty(labels.shape, np.uint8)
        narrow = _narrow if repays(labels.size * _SECONDS_SAVED_A_PIXEL) else _narrow_plainly
        highest = 0
        for slab, out in zip(slabs(labels, _SLAB), slabs(codes, _SLAB), strict=True):
            low, high = narrow(
                _integers(slab, side), self.ignore_index or 0, self.ignore_index is not None, out.reshape(-1)
            )
            if low < 0 or high >= limit:
                raise self._stray(side, low if low < 0 else high)
            highest = max(highest, high)
        if highest < _IGNORED_BYTE:
            return codes
        # Float labels are compared as float64, in which the ignore label does not round to a class.
        ignored = self.ignore_index is not None and labels == np.int64(self.ignore_index)
        wide = np.full(labels.shape, IGNORED, np.int32)
        np.copyto(wide, labels, casting="unsafe", where=np.logical_not(ignored))
        return wide

    def check_bytes(self, labels: Array, side: Side) -> None:
        """A quick check of a few labels from 0 to 255."""
        highest = max(set(labels.tolist()) - {self.ignore_index}, default=0)
        if highest >= (self.num_classes or MAX_CLASSES):
            raise self._stray(side, highest)

    def _stray(self, side: Side, label: int) -> SideError:
        classes = f"num_classes={self.num_classes} allows" if self.num_classes else "classes may run from"
        ignored = "no label" if self.ignore_index is None else f"only {self.ignore_index}"
        return SideError(
            side,
            f"holds label {label}, but {classes} 0 to {(self.num_classes or MAX_CLASSES) - 1} and "
            f"{ignored} is ignored. Renumber the labels, or change num_classes or ignore_index.",
            label,
        )


def ignored_code(codes: Array) -> int:
    """What stands for the ignore label in an encoded map."""
    return _IGNORED_BYTE if codes.dtype == np.uint8 else IGNORED


def class_ids(codes: Array) -> NDArray[np.int32]:
    """A copy of an encoded map, of either form, as int32 with IGNORED."""
    ids = codes.astype(np.int32, order="C")
    ids[codes == ignored_code(codes)] = IGNORED
    return ids


def _whole_setting(name: str, value: Any, least: int, most: int) -> int | None:
    if value is None:
        return None
    try:
        if not isinstance(value, bool) and least <= (number := operator.index(value)) <= most:
            return number
    except TypeError:
        pass
    raise InputError(f"{name} must be None or an integer from {least} to {most}, not {value!r}.")


def _integers(labels: Array, side: Side) -> Array:
    """The labels as flat uint8 or int64, provided that no value changes."""
    if not np.can_cast(labels.dtype, np.int64):
        with np.errstate(invalid="ignore"):
            whole = labels.astype(np.int64)
        changed = labels[(whole != labels) | (labels >= np.uint64(1 << 63))]
        if changed.size:
            way_out = (
                "Give scores as probs= or logits=."
                if side == "pred"
                else "Give a soft mask a threshold, and multiply labels that ToTensor has divided by 255."
            )
            raise SideError(side, f"holds {changed[0]}, which is no label. {way_out}")
        return flat(whole)
    return flat(labels, np.uint8 if np.can_cast(labels.dtype, np.uint8) else np.int64)


def _narrow_plainly(labels: Array, ignore_index: int, ignoring: bool, out: Array) -> tuple[int, int]:
    ignored = (labels == np.int64(ignore_index)) & ignoring
    np.copyto(out, labels, casting="unsafe")
    out[ignored] = _IGNORED_BYTE
    counted = labels * ~ignored
    return int(counted.min(initial=0)), int(counted.max(initial=0))


@kernel
def _narrow(labels: Array, ignore_index: int, ignoring: bool, out: NDArray[np.uint8]) -> tuple[int, int]:
    """Write each label's low byte, and give the range of those that are not ignored, widened to hold 0."""
    low = high = 0
    for index in range(labels.size):
        label = labels[index]
        ignored = ignoring & (label == ignore_index)
        out[index] = _IGNORED_BYTE if ignored else label
        counted = label * (not ignored)
        low, high = min(low, counted), max(high, counted)
    return low, high
