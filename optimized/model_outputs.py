"""From what a model and a data loader give, to label maps."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from segcert.optimized.batches import Array, images, numbers, paired
from segcert.optimized.errors import Side, SideError
from segcert.optimized.labels import AllowedLabels
from segcert.optimized.lookalikes import (
    BRIGHT,
    are_class_planes,
    are_scores,
    as_logit,
    channel_count,
    cutoff,
    extra_axis,
    highest_along,
    is_one_hot,
    is_soft,
    likeliest,
    one_hot_axis,
)
from segcert.reference.errors import InputError

Kind: TypeAlias = Literal["pred", "probs", "logits"]
"""The keyword under which the predictions were given."""

IF_CHANNELS = (
    "If that axis holds colours, or a mask for each class, the figures are wrong: make one label map of "
    "them, or name each mask as a region."
)
_CLEAR_SIZE = 256
"""Fewer values than this may look one-hot by chance."""
_OVERSHOOT = 0.3
"""How far interpolation may take a probability outside 0 to 1."""


def only_one(pred: Any, probs: Any, logits: Any) -> tuple[Kind, Any]:
    if sum(each is not None for each in (pred, probs, logits)) > 1:
        raise InputError("Give only one of pred, probs and logits.")
    return (
        ("probs", probs)
        if probs is not None
        else ("logits", logits)
        if logits is not None
        else ("pred", pred)
    )


def image_pairs(truth: Any, pred: Any, classes: int | None) -> list[tuple[Array, Array]]:
    """The images of a batch. A bare array is one image if its third axis holds channels."""
    if isinstance(truth, list | tuple) or isinstance(pred, list | tuple):
        return paired(images(truth, "truth"), images(pred, "pred"))
    truth, pred = numbers(truth, "truth"), numbers(pred, "pred")
    if pred.ndim == 3 and (truth.ndim == 2 or (truth.ndim == 3 and len(truth) == 1 < len(pred))):
        return [(truth, pred)]
    if truth.ndim == 3 and pred.ndim <= 3 and truth.size >= _CLEAR_SIZE:
        axis = one_hot_axis(truth, classes)
        # A batch of two tiles, one empty and one full, is one-hot by chance.
        if axis is not None and (truth.shape[axis] == classes != 2 or truth[0].min() != truth[0].max()):
            return [(truth, pred)]
        if truth.shape[-1] in (3, 4) and channel_count(truth, None) == truth.shape[-1]:
            return [(truth, pred)]
    return paired(images(truth, "truth"), images(pred, "pred"))


def without_channel(truth: Array, shape: tuple[int, ...]) -> Array:
    """The truth as a label map of this shape, if it has a channel axis of length 1 or is one-hot."""
    axis = extra_axis(truth.shape, shape)
    if axis is None or len(shape) < 2 or not truth.size:
        return truth
    if truth.shape[axis] == 1:
        return truth.squeeze(axis)
    return highest_along(truth, axis) if is_one_hot(truth, axis) else truth


@dataclass(frozen=True)
class Outputs:
    """How an accumulator of label maps reads each pair."""

    labels: AllowedLabels
    threshold: float | None
    masks: int = 0
    """The number of regions. A first axis of this length holds a mask for each, which may overlap."""

    def label_maps(self, truth: Array, pred: Array, kind: Kind) -> tuple[Array, Array]:
        """Arrays that are none of the known forms come back as they are, for the checks that follow."""
        if not (truth.size and pred.size and min(truth.ndim, pred.ndim) >= 2):
            return truth, pred
        if pred.ndim > 2 and len(pred) == self.masks:
            truth = truth[0] if len(truth) == 1 < self.masks and truth.ndim == pred.ndim else truth
            scored = kind != "pred" or are_scores(pred) or (pred.dtype.kind == "f" and pred.min() < 0)
            pred = self._foreground(pred, kind) if scored else pred
            if truth.shape == pred.shape and _are_thin_masks(truth) and _are_thin_masks(pred):
                return truth > 0, pred > 0
            return truth, pred
        if truth.ndim > 2 and len(truth) != self.masks:
            truth = self._truth_map(truth, pred, kind)
        axis = extra_axis(pred.shape, truth.shape)
        channel = axis is not None or (pred.ndim == 3 and len(pred) == 1)
        scored = kind != "pred" or (channel and are_scores(pred))
        if axis is not None and pred.shape[axis] > 1:
            return truth, self._from_planes(pred, axis, scored)
        pred = pred if axis is None else pred.squeeze(axis)
        if self.threshold is not None:
            truth = self._hardened(truth, may_ignore=pred.dtype.kind == "f")
        if scored or self.threshold is not None:
            return truth, self._foreground(pred, kind)
        if not self.masks and truth.ndim == 3 and are_class_planes(truth, self.labels.num_classes):
            raise SideError(
                "truth",
                "has planes of which no two mark the same pixel, like a mask for each class but the "
                "background. To score such masks, name each in order as a region (--region NAME, or "
                "regions=). If they are the slices of a volume, give 2 as the number of classes.",
            )
        return truth, pred

    def is_batch(self, truth: Array, pred: Array) -> bool:
        """Whether both run over images first, and one of them over channels next, as in (N, C, H, W)."""
        if max(truth.ndim, pred.ndim) < 4 or min(truth.ndim, pred.ndim) < 3 or len(truth) != len(pred):
            return False
        if max(truth.ndim, pred.ndim) > 4:
            return True
        if truth.ndim != pred.ndim:
            more, fewer = (truth, pred) if truth.ndim > pred.ndim else (pred, truth)
            if more.shape[1:] == fewer.shape and len(more) == self.masks:
                return False
            if more.shape[1:] == fewer.shape and len(more) > 1:
                raise InputError(
                    f"Truth {truth.shape} and pred {pred.shape} may be a batch or one volume. For a batch, "
                    "give both a channel axis, as in (N, 1, H, W). For a volume, give label maps."
                )
            return more.shape[2:] == fewer.shape[1:]
        if self.masks:
            not_regions = len(truth) != self.masks or truth.shape != pred.shape
            return not_regions and self.masks in (truth.shape[1], pred.shape[1])
        return truth.shape[1] == 1 or (is_one_hot(truth, 1) and not is_one_hot(truth, 0))

    def check_hard(self, truth: Array, pred: Array, highest: int) -> None:
        """Refuse soft masks. `highest` is the highest class that was counted in the pair."""
        sides: tuple[tuple[Side, Array], ...] = (("truth", truth), ("pred", pred))
        for side, labels in sides if self.labels.num_classes is None and highest >= BRIGHT else ():
            if labels.dtype.kind in "iu" and is_soft(labels):
                raise SideError(
                    side,
                    "looks like a mask with soft edges, whose shades would each become a class. If it is "
                    "one, give threshold=0.5. If the shades are classes, give num_classes.",
                )

    def doubts(self, truth: Array) -> list[str]:
        """The warnings about a map that was scored as it came."""
        count = None if self.masks or truth.ndim != 3 else channel_count(truth, self.labels.num_classes)
        return [] if count is None else [f"Arrays were scored as volumes of {count} slices. {IF_CHANNELS}"]

    def _truth_map(self, truth: Array, pred: Array, kind: Kind) -> Array:
        if truth.ndim > pred.ndim:
            return without_channel(truth, pred.shape)
        if truth.shape != pred.shape or (truth.ndim == 4 and len(truth) == 1):
            axis = 0 if truth.shape[1:] == pred.shape[1:] else -1
            lone = truth.ndim == pred.ndim and truth.shape[axis] == 1
            return (
                truth.squeeze(axis) if lone and (truth.ndim == 4 or _is_by_class(pred, axis, kind)) else truth
            )
        found = one_hot_axis(truth, self.labels.num_classes)
        if found is not None and (truth.size >= _CLEAR_SIZE or _is_by_class(pred, found, kind)):
            return highest_along(truth, found)
        return truth

    def _from_planes(self, pred: Array, axis: int, scored: bool) -> Array:
        if self.threshold is not None:
            raise SideError(
                "pred",
                f"has {pred.shape[axis]} channels, of which the highest decides, but threshold is for one. "
                "Give the foreground's channel alone, or no threshold.",
            )
        if is_one_hot(pred, axis):
            return highest_along(pred, axis)
        if scored or (pred.dtype.kind == "f" and pred.shape[axis] == self.labels.num_classes):
            return likeliest(pred, axis, self.labels.num_classes)
        raise SideError(
            "pred",
            f"has shape {pred.shape}, but its extra axis neither marks one class at each pixel nor holds "
            "scores. Give label maps, or the model's output as logits= or probs=.",
        )

    def _foreground(self, scores: Array, kind: Kind) -> Array:
        low, high, threshold = float(scores.min()), float(scores.max()), self.threshold
        if math.isnan(high):
            raise SideError("pred", "holds the score nan. Has the model diverged?")
        if not self.masks and self.labels.num_classes not in (None, 2):
            raise SideError(
                "pred",
                f"has one score a pixel, which is that of a foreground, but num_classes is "
                f"{self.labels.num_classes}. Background and foreground are 2 classes.",
            )
        if kind == "pred" and threshold is not None:
            return self._hardened(scores, may_ignore=False)
        if kind == "pred" and not 0 <= low <= high <= 1:
            if low > -_OVERSHOOT and high > 0:
                raise SideError(
                    "pred",
                    f"holds scores from {low:g} to {high:g}. Give them as logits=, or give a threshold.",
                )
            kind = "logits"
        if kind == "probs" and not 0 <= low <= high <= 1:
            raise SideError(
                "pred", f"holds {low if low < 0 else high:g}, which is no probability. Use logits=."
            )
        cut = 0.5 if threshold is None else threshold
        mask: Array = scores > (as_logit(cut) if kind == "logits" else cut)
        return mask

    def _hardened(self, values: Array, may_ignore: bool) -> Array:
        """Beside a model's floats, a truth of only 0 and 255 holds ignored pixels, and stays."""
        ignored = self.labels.ignore_index
        cut = cutoff(self.threshold or 0, [values], ignored)
        if cut is None or (may_ignore and np.all((values == 0) | (values == ignored))):
            return values
        return values > cut


def _are_thin_masks(array: Array) -> bool:
    """Whether three axes of 0 and 1 are masks of a plane. As a volume, they would lack most labels."""
    thin = array.ndim == 3 and channel_count(array, len(array)) == len(array)
    return thin and bool(np.all((array == 0) | (array == 1)))


def _is_by_class(pred: Array, axis: int, kind: Kind) -> bool:
    return kind != "pred" or pred.dtype.kind == "f" or is_one_hot(pred, axis)
