"""Read one truth with its class probabilities or logits."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.limits import shape_text
from segcert.optimized.readers import npy
from segcert.optimized.readers.digests import checksum
from segcert.optimized.readers.label_maps import Given, Item
from segcert.optimized.readers.label_shards import PairShard
from segcert.optimized.readers.surveys import PairSurvey
from segcert.optimized.sources import Batch
from segcert.reference.errors import InputError

_SAMPLED_AN_AXIS = 16
# Wide enough for a softmax that was stored as float16 or bfloat16.
_SUM_SLACK = 0.02


@dataclass(frozen=True)
class ProbabilityShard(PairShard):
    logits: bool

    def read(self) -> Batch:
        truth, item = self._read_map("truth"), self.pair.pred
        shape = truth.classes.shape
        channels, last = class_axis(item, shape, self.pair.truth)
        if channels != self.numbering.num_classes:
            raise InputError(
                f"{item} has scores for {channels} classes, but {self.numbering.num_classes} are expected. "
                "Every file needs one channel for each class from 0; check --num-classes."
            )
        stored = item.array() if isinstance(item, Given) else npy.read_npy(item)
        if stored.dtype.kind not in "biuf":
            raise InputError(f"{item} holds no real numbers, but {stored.dtype}. Save the scores as floats.")
        scores = np.ascontiguousarray(
            np.moveaxis(stored.reshape(*shape, -1), -1, 0) if last else stored.reshape(-1, *shape)
        )
        remarks = self._remarks(scores)
        if last:
            remarks.append("The scores of {} have their class axis last, and were read that way.")
        arguments = {"truth": [truth.classes], "logits" if self.logits else "probs": [scores]}
        facts = PairSurvey(self.pair.name, {"truth": truth.survey}, remarks)
        return self._batch(arguments | {"image_ids": [self.pair.name]}, truth, checksum(scores), facts)

    def refusal(self, batch: Batch, error: InputError) -> str:
        (scores,) = batch.arguments["logits" if self.logits else "probs"]
        low, high = scores.min(), scores.max()
        if self.logits or not np.isfinite([low, high]).all() or 0 <= low <= high <= 1:
            return super().refusal(batch, error)
        way_out = "If they are logits or log-probabilities, add --logits."
        if scores.dtype == np.uint8:
            way_out = "If they are probabilities times 255, divide them."
        elif low >= 0 and high < 1 + _SUM_SLACK:
            way_out = "If rounding took them over 1, clip them."
        return (
            f"{self.pair.pred} holds scores from {low} to {high}, but probabilities lie in [0, 1]. {way_out}"
        )

    def _remarks(self, scores: NDArray[Any]) -> list[str]:
        grid = (slice(None, None, math.ceil(size / _SAMPLED_AN_AXIS)) for size in scores.shape[1:])
        sample = scores[:, *grid].astype(np.float64)
        in_range = bool(np.all((sample >= 0) & (sample <= 1)))
        softmax = in_range and bool(np.all(np.abs(sample.sum(axis=0) - 1) <= _SUM_SLACK))
        if self.logits and softmax:
            return ["The logits of {} lie in [0, 1] and sum to 1. If they are probabilities, drop --logits."]
        if not self.logits and not softmax:
            return [
                "The probabilities of {} do not sum to 1 over the classes, and were not renormalised. "
                "If they are logits, add --logits."
            ]
        return []


def class_axis(item: Item, truth_shape: tuple[int, ...], truth_name: object) -> tuple[int, bool]:
    """The number of classes that the scores are for, and whether that axis is the last and not the first."""
    shape = item.array().shape if isinstance(item, Given) else npy.npy_shape(item)
    sizes, pixels = ([size for size in each if size != 1] for each in (shape, truth_shape))
    if sizes == pixels:
        raise InputError(
            f"{item} has one value a pixel, but needs one for each class, in the shape (C, H, W). Stack a "
            "foreground probability p as [1 - p, p], and score label maps with `segcert score semantic`."
        )
    if sizes[1:] == pixels and (sizes[:-1] != pixels or shape[-len(truth_shape) :] == truth_shape):
        return sizes[0], False
    if sizes[:-1] == pixels:
        return sizes[-1], True
    raise InputError(
        f"{item} has the shape {shape_text(shape)}, but {truth_name} needs C x {shape_text(truth_shape)} "
        "for C classes. Upsample the scores to the truth's size before saving them."
    )
