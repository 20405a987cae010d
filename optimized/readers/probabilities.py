"""Read one truth with its class probabilities or logits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.limits import shape_text
from segcert.optimized.lookalikes import SUM_SLACK, are_softmax, with_background
from segcert.optimized.readers import npy, npz
from segcert.optimized.readers.alignment import count_cells
from segcert.optimized.readers.digests import checksum
from segcert.optimized.readers.label_maps import Given, Item, LabelMap
from segcert.optimized.readers.label_shards import PairShard
from segcert.optimized.readers.surveys import PairSurvey
from segcert.optimized.sources import Batch
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class ProbabilityShard(PairShard):
    logits: bool

    def read(self) -> Batch:
        truth, item = self._read_map("truth"), self.pair.pred
        shape = truth.classes.shape
        stored = read_scores(item, truth.stored)
        channels, last = class_axis(item, stored.shape, truth.stored)
        if channels != self.numbering.num_classes:
            raise InputError(
                f"{item} has scores for {channels} classes, but {self.numbering.num_classes} are expected. "
                "Every file needs one channel for each class from 0; check --num-classes."
            )
        if stored.dtype.kind not in "biuf":
            raise InputError(f"{item} holds no real numbers, but {stored.dtype}. Save the scores as floats.")
        scores = np.ascontiguousarray(
            np.moveaxis(stored.reshape(*shape, -1), -1, 0) if last else stored.reshape(-1, *shape)
        )
        if len(scores) == 1 < channels:
            scores = self._from_foreground(scores)
        remarks = [*self._tag_remarks({"truth": truth}), *self._remarks(scores)]
        if last:
            remarks.append("The scores of {} have their class axis last, and were read that way.")
        arguments = {"truth": [truth.classes], "logits" if self.logits else "probs": [scores]}
        grid = self._sampled(shape)
        cells = count_cells(truth.classes[grid], scores[:, *grid].argmax(axis=0))
        facts = PairSurvey(self.pair.name, {"truth": truth.survey}, remarks, cells)
        return self._batch(arguments | {"image_ids": [self.pair.name]}, truth, checksum(scores), facts)

    def refusal(self, batch: Batch, error: InputError) -> str:
        (scores,) = batch.arguments["logits" if self.logits else "probs"]
        low, high = scores.min(), scores.max()
        if self.logits or not np.isfinite([low, high]).all() or 0 <= low <= high <= 1:
            return super().refusal(batch, error)
        way_out = "If they are logits or log-probabilities, add --logits."
        if scores.dtype == np.uint8:
            way_out = "If they are probabilities times 255, divide them."
        elif low >= 0 and high < 1 + SUM_SLACK:
            way_out = "If rounding took them over 1, clip them."
        return (
            f"{self.pair.pred} holds scores from {low} to {high}, but probabilities lie in [0, 1]. {way_out}"
        )

    def _from_foreground(self, scores: NDArray[Any]) -> NDArray[Any]:
        if scores.dtype.kind != "f":
            raise InputError(
                f"{self.pair.pred} has one whole number a pixel, but needs a score for each class, or that "
                "of the foreground as a float. Score label maps with `segcert score semantic`."
            )
        return with_background(scores, self.logits)

    def _remarks(self, scores: NDArray[Any]) -> list[str]:
        softmax = are_softmax(scores, 0)
        if self.logits and softmax:
            return ["The logits of {} lie in [0, 1] and sum to 1. If they are probabilities, drop --logits."]
        if not self.logits and not softmax:
            return [
                "The probabilities of {} do not sum to 1 over the classes, and were not renormalised. "
                "If they are logits, add --logits."
            ]
        return []


def read_scores(item: Item, truth: LabelMap) -> NDArray[Any]:
    if isinstance(item, Given):
        return item.array()
    if item.read(len(npz.MAGIC)) == npz.MAGIC:
        return npz.read_npz(item, x_first=truth.grid is not None)
    class_axis(item, npy.npy_shape(item), truth)
    return npy.read_npy(item)


def class_axis(item: Item, shape: tuple[int, ...], truth: LabelMap) -> tuple[int, bool]:
    """The number of classes that the scores are for, and whether that axis is the last and not the first.

    One score a pixel is that of the foreground, among two classes.
    """
    truth_shape, truth_name = truth.shape, truth.name
    sizes, pixels = ([size for size in each if size != 1] for each in (shape, truth_shape))
    if sizes == pixels:
        return 2, False
    if sizes[1:] == pixels and (sizes[:-1] != pixels or shape[-len(truth_shape) :] == truth_shape):
        return sizes[0], False
    if sizes[:-1] == pixels:
        return sizes[-1], True
    raise InputError(
        f"{item} has the shape {shape_text(shape)}, but {truth_name} needs C x {shape_text(truth_shape)} "
        "for C classes. Upsample the scores to the truth's size before saving them."
    )
