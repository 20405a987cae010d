"""Read one truth with its predicted label map."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from segcert.optimized.errors import Side, SideError
from segcert.optimized.formats.limits import shape_text
from segcert.optimized.labels import MAX_CLASSES
from segcert.optimized.readers import grids, palettes
from segcert.optimized.readers.digests import checksum
from segcert.optimized.readers.label_maps import Item, LabelMap, read_label_map
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.readers.pairing import Pair
from segcert.optimized.readers.recoding import relabelled
from segcert.optimized.readers.surveys import PairSurvey, Survey, agreement
from segcert.optimized.sources import Batch, Shard
from segcert.reference.datasets import CITYSCAPES_CLASSES
from segcert.reference.errors import InputError

_LAST_LABEL_ID = 33


@dataclass(frozen=True)
class ReadMap:
    stored: LabelMap
    classes: NDArray[Any]
    """The labels after the label map."""
    survey: Survey

    @property
    def digest(self) -> bytes:
        # Volumes are mostly NIfTI, whose first axis runs fastest.
        ordered = self.classes.T if self.classes.ndim == 3 else self.classes
        return checksum(ordered, self.stored.grid and self.stored.grid.spacing)


@dataclass(frozen=True)
class PairShard(Shard):
    """One image, whose truth is a label map."""

    pair: Pair
    numbering: Numbering

    def refusal(self, batch: Batch, error: InputError) -> str:
        if not isinstance(error, SideError):
            return super().refusal(batch, error)
        cause = error.cause if error.label is None else self._out_of_range(error.side, error.label)
        return f"{self._item(error.side)} {cause}"

    def _item(self, side: Side) -> Item:
        return self.pair.truth if side == "truth" else self.pair.pred

    def _read_map(self, side: Side) -> ReadMap:
        item = self._item(side)
        stored, table = read_label_map(item, self.numbering.colours), self.numbering.map_for(side, item)
        survey = Survey.of(item, stored.labels, palettes.legend_of(stored), bool(table))
        return ReadMap(stored, relabelled(stored.labels, table) if table else stored.labels, survey)

    def _batch(
        self, arguments: dict[str, Any], truth: ReadMap, pred_digest: bytes, facts: PairSurvey
    ) -> Batch:
        if any(palettes.hides_greys(each.legend) for each in facts.sides.values()):
            remark = (
                "The palette of {} has dark greys that differ from their indices, and the indices were read. "
                "If the greys are the labels, as after optimising a grey PNG, read them with --colours."
            )
            facts = replace(facts, remarks=[*facts.remarks, remark])
        origin = f"{self.pair.truth} with {self.pair.pred}"
        return Batch(arguments, origin, ascii(self.pair.name).encode() + truth.digest, pred_digest, facts)

    def _out_of_range(self, side: Side, label: int) -> str:
        count, mapped = self.numbering.num_classes, self.numbering.map_for(side, self._item(side))
        allowed = (
            f"{count} classes allow 0 to {count - 1}" if count else f"classes run from 0 to {MAX_CLASSES - 1}"
        )
        cause = f"holds label {label}{' after the label map' if mapped else ''}, but {allowed}. "
        if count == len(CITYSCAPES_CLASSES) and not mapped and 0 < label <= _LAST_LABEL_ID:
            return cause + "If these are Cityscapes label ids, not train ids, add --protocol cityscapes."
        if count == 2 and label in (255, 65535):
            return cause + f"If {label} is the foreground, add --label-map {label}=1."
        if label < 0 or label in (255, 65535):
            return cause + f"If it marks pixels to ignore, add --ignore-index {label}."
        return cause + "Check --num-classes, which counts class 0, or renumber the labels with --label-map."


@dataclass(frozen=True)
class SemanticShard(PairShard):
    def read(self) -> Batch:
        truth, pred = self._read_map("truth"), self._read_map("pred")
        self._check(truth.stored, pred.stored)
        palettes.check_pair(truth.stored, pred.stored, truth.survey.legend, pred.survey.legend)
        right = agreement(truth.classes, pred.classes, pred.stored.labels, self.numbering.ignore_index)
        facts = PairSurvey(
            self.pair.name, {"truth": truth.survey, "pred": pred.survey}, self._remarks(truth, pred), right
        )
        return self._batch(self._arguments(truth, pred), truth, pred.digest, facts)

    def _arguments(self, truth: ReadMap, pred: ReadMap) -> dict[str, Any]:
        return {"truth": [truth.classes], "pred": [pred.classes], "image_ids": [self.pair.name]}

    def _needs_equal_spacing(self) -> bool:
        return True

    def _check(self, truth: LabelMap, pred: LabelMap) -> None:
        if truth.grid and pred.grid:
            grids.check_orientation(truth.grid, pred.grid, truth.name, pred.name)
        ours, theirs = pred.labels.shape, truth.labels.shape
        if ours != theirs:
            way_out = "Predict at the truth's size, or resize the prediction by nearest neighbour."
            if sorted(ours) == sorted(theirs):
                way_out = "Its axes seem to be in another order: transpose it."
            elif len(ours) > len(theirs):
                way_out = "If its extra axis holds colours, add --colours; if classes, take the argmax."
            raise InputError(
                f"{pred.name} has the shape {shape_text(ours)}, but {truth.name} has {shape_text(theirs)}. "
                + way_out
            )
        if truth.grid and pred.grid and self._needs_equal_spacing():
            grids.check_spacing(truth.grid, pred.grid, truth.name, pred.name)

    def _remarks(self, truth: ReadMap, pred: ReadMap) -> list[str]:
        remarks = []
        ours, theirs = truth.stored.grid, pred.stored.grid
        if ours and theirs and grids.displaced(ours, theirs, truth.classes.shape):
            remarks.append(
                "The headers of {} do not put truth and prediction in the same place (their affines differ). "
                "Voxels were compared by index."
            )
        if palettes.recoloured(truth.survey.legend, pred.survey.legend):
            remarks.append(
                "Truth and prediction of {} have different palettes. Indices were compared, not colours."
            )
        return remarks


@dataclass(frozen=True)
class ContourShard(SemanticShard):
    spacing_stated: bool

    def _arguments(self, truth: ReadMap, pred: ReadMap) -> dict[str, Any]:
        grid = None if self.spacing_stated else truth.stored.grid or pred.stored.grid
        spacing = grid and grid.spacing
        return {"truth": truth.classes, "pred": pred.classes, "spacing": spacing, "image_id": self.pair.name}

    def _needs_equal_spacing(self) -> bool:
        return not self.spacing_stated
