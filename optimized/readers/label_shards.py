"""Read one truth with its predicted label map."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.errors import Side, SideError
from segcert.optimized.formats.files import File
from segcert.optimized.formats.limits import shape_text
from segcert.optimized.labels import MAX_CLASSES
from segcert.optimized.lookalikes import BRIGHT, channel_count, is_soft, ramp_share, sample_grid
from segcert.optimized.model_outputs import IF_CHANNELS
from segcert.optimized.readers import grids, palettes, segments, volumes
from segcert.optimized.readers.alignment import Misalignment, count_cells
from segcert.optimized.readers.digests import checksum
from segcert.optimized.readers.label_maps import Hints, Item, LabelMap, SoftMaskError, read_label_map
from segcert.optimized.readers.mirroring import Mirroring
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.readers.pairing import Pair
from segcert.optimized.readers.picture import Place
from segcert.optimized.readers.recoding import distinct, relabelled
from segcert.optimized.readers.surveys import BLENDED, PairSurvey, Survey
from segcert.optimized.sources import Batch, Overlay, Shard
from segcert.reference.datasets import CITYSCAPES_CLASSES
from segcert.reference.errors import InputError

_LAST_LABEL_ID = 33
_MANY_RAMPS = 0.3
_PAIRS_SAMPLED, _PAIRS_FOR_RAMPS = 64, 4
_SAMPLED_AN_IMAGE, _SAMPLED_A_VOLUME, _SAMPLED_A_SET = 1 << 10, 1 << 14, 1 << 17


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
        return checksum(ordered, self.stored.grid and self.stored.grid.stored)

    def padded(self, margins: volumes.Margins) -> "ReadMap":
        """With so much background before and after along each axis."""
        widths = [(0, 0)] * self.stored.has_regions + margins
        grid = self.stored.grid and volumes.widened(self.stored.grid, margins)
        stored = replace(self.stored, labels=np.pad(self.stored.labels, widths), grid=grid)
        return ReadMap(stored, np.pad(self.classes, widths), self.survey)


@dataclass(frozen=True)
class PairShard(Shard):
    """One image, whose truth is a label map."""

    pair: Pair
    numbering: Numbering
    pairs: int = field(default=1, kw_only=True)
    """In the whole set. The fewer there are, the more pixels of each are sampled."""
    shared: list[tuple[Item, Hints, LabelMap]] | None = field(default=None, kw_only=True)

    def sharing(self, shared: list[Any]) -> Self:
        return replace(self, shared=shared)

    def refusal(self, batch: Batch, error: InputError) -> str:
        if not isinstance(error, SideError):
            return super().refusal(batch, error)
        cause = (
            error.cause if error.label is None else self._out_of_range(error.side, error.label, batch.facts)
        )
        return f"{self._item(error.side)} {cause}"

    def _item(self, side: Side) -> Item:
        return self.pair.truth if side == "truth" else self.pair.pred

    def _read_map(self, side: Side, other: LabelMap | None = None) -> ReadMap:
        item, numbering = self._item(side), self.numbering
        table = numbering.map_for(side, item)
        hints = replace(
            numbering.hints[side], shape=other.shape if other else None, x_first=bool(other and other.grid)
        )
        try:
            stored = self._stored(item, hints)
            survey = Survey.of(item, stored, palettes.legend_of(stored), bool(table))
            if other is None or len(stored.shape) <= len(other.shape):
                self._check_hard(stored, survey.highest, table)
        except SoftMaskError as error:
            if "threshold" not in numbering.stated:
                raise
            raise InputError(f"{error.args[0]} The files beside it hold 0 and 1. Save all alike.") from None
        classes = relabelled(stored.labels, table) if table and not stored.has_regions else stored.labels
        if stored.missing is not None:
            if numbering.ignore_index is None:
                raise InputError(
                    f"{item} marks pixels as nodata, but no label is ignored. "
                    f"To ignore them, {numbering.advice('ignore_index', -1)}."
                )
            classes = relabelled(np.where(stored.missing, np.int32(numbering.ignore_index), classes), {})
        return ReadMap(stored, classes, survey)

    def _stored(self, item: Item, hints: Hints) -> LabelMap:
        for earlier, its_hints, stored in self.shared or ():
            if (
                str(earlier) == str(item)
                and its_hints == hints
                and (earlier is item or isinstance(item, File))
            ):
                return stored
        stored = read_label_map(item, self.numbering.colours, hints)
        if self.shared is not None:
            self.shared.append((item, hints, stored))
        return stored

    def _check_hard(self, stored: LabelMap, highest: int, table: Mapping[int, int]) -> None:
        expected = highest < (self.numbering.num_classes or 0) or highest in table
        if highest >= BRIGHT and not expected and is_soft(stored.labels):
            raise SoftMaskError(
                f"{stored.name} looks like a mask with soft edges, whose shades would each become a class.",
                "If it is one, add --threshold 0.5. If the shades are classes, "
                f"{self.numbering.advice('num_classes', 256 if highest < 256 else MAX_CLASSES)}.",
            )

    def _sampled(self, shape: tuple[int, ...]) -> tuple[slice, ...]:
        pixels = min(max(_SAMPLED_A_SET // self.pairs, _SAMPLED_AN_IMAGE), _SAMPLED_A_SET // 8)
        return sample_grid(shape, max(pixels, _SAMPLED_A_VOLUME) if len(shape) == 3 else pixels)

    def _tag_remarks(self, sides: Mapping[Side, ReadMap]) -> Iterator[str]:
        for side, found in sides.items():
            yield from self._side_remarks(side, found)
        maps = self.numbering.maps
        inverted = [side for side, found in sides.items() if found.stored.tags.white_is_zero]
        if inverted and 0 not in maps[side := inverted[0]]:
            stored = 1 if sides[side].stored.labels.max() <= 1 and 255 not in maps[side] else 255
            black = maps[side].get(stored, stored)
            way_out = self.numbering.renumbering(side, {0: 1, black: 0}, alone=len(inverted) < len(sides))
            yield (
                f"The TIFF of {{}} is WhiteIsZero ({' and '.join(inverted)}): viewers show its values "
                f"inverted. If what they show as white is the foreground, {way_out}."
            )

    def _side_remarks(self, side: Side, found: ReadMap) -> Iterator[str]:
        tags, whose = found.stored.tags, "truth" if side == "truth" else "prediction"
        unplaced = side == "truth" and found.classes.ndim == 3 and not found.stored.grid
        if found.stored.has_regions:
            yield from segments.misordered(found.classes, self.numbering.regions)
        elif tags.bands and found.classes.ndim == 3:
            yield (
                f"The {whose} of {{}} declares channels, which were scored as the slices of a volume. If "
                "they are channels, read one of them, counting from 0: for the first, add --channel 0."
            )
        elif unplaced and (count := channel_count(found.classes, self.numbering.num_classes)):
            yield f"The truth of {{}} was scored as a volume of {count} slices. {IF_CHANNELS}"
        if side == "truth" and tags.hides_pixels:
            yield (
                "The truth of {} has a mask page that marks pixels as nodata, but they were scored. If they "
                "have no label, give them the ignore label in the file."
            )
        if side == "truth" and tags.nodata in range(256) and self.numbering.hints[side].cutoff is None:
            nodata = int(tags.nodata or 0)
            decided = nodata == self.numbering.ignore_index or nodata in self.numbering.maps[side]
            if not decided and np.any(found.stored.labels == nodata):
                yield (
                    f"The truth of {{}} declares {nodata} as nodata, but it was scored as a class. If those "
                    f"pixels have no label, {self.numbering.ignoring(side, nodata)}."
                )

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
        name, digest = self.pair.name, truth.digest
        return Batch(arguments, origin, ascii(name).encode() + digest, pred_digest, facts, {name: digest})

    def _out_of_range(self, side: Side, label: int, facts: PairSurvey) -> str:
        numbering = self.numbering
        count, mapped = numbering.num_classes, numbering.map_for(side, self._item(side))
        allowed = (
            f"{count} classes allow 0 to {count - 1}" if count else f"classes run from 0 to {MAX_CLASSES - 1}"
        )
        cause = f"holds label {label}{' after the label map' if mapped else ''}, but {allowed}. "
        no_preset = not numbering.preset_maps and not mapped
        if count == len(CITYSCAPES_CLASSES) and no_preset and count < label <= _LAST_LABEL_ID:
            return cause + "If these are Cityscapes label ids, not train ids, add --protocol cityscapes."
        if facts.blended == side:
            return f"{cause}It has {BLENDED}"
        if count == 2 and label in (255, 65535):
            cause += f"If {label} is the foreground, {numbering.renumbering(side, {label: 1})}. "
        elif (found := Misalignment.of([facts.cells], numbering)) and label in found.moves_of(side):
            return cause + found.message(side, facts.sides)
        elif numbering.regions and label == count and (name := numbering.names.get(label - 1)):
            way_out = numbering.renumbering(side, {label: label - 1})
            cause += f"If it stands for {name}, as in an earlier numbering, {way_out}. "
        cause += f"If it marks pixels to ignore, {numbering.ignoring(side, label)}."
        if count and 0 < label < 255 and not numbering.names:
            cause += f" If it is a class, {numbering.advice('num_classes', label + 1)} or more."
        elif "class_names" in numbering.stated and 0 < label < 255:
            cause += " If it is a class, add it to the names of the classes."
        return cause


@dataclass(frozen=True)
class SemanticShard(PairShard):
    place: int = field(default=0, kw_only=True)
    """Among the pairs. What all files of a side would share is looked for in a few, evenly spread."""

    def _read_pair(self) -> tuple[ReadMap, ReadMap, ReadMap]:
        """The truth as it is stored, and the two sides as they are compared."""
        truth = self._read_map("truth")
        pred = self._read_map("pred", truth.stored)
        more_axes = len(pred.stored.shape) - len(truth.stored.shape)
        if more_axes < 0 or (more_axes and (truth.stored.has_regions or not truth.classes.any())):
            # Alone, the truth did not show whether its last or first axis holds channels.
            truth = self._read_map("truth", pred.stored)
        if margins := volumes.margins(truth.stored, pred.stored):
            return truth, truth.padded(margins[0]), pred.padded(margins[1])
        return truth, truth, pred

    def overlay(self, inside: Callable[[ReadMap], NDArray[Any]]) -> Overlay:
        _, truth, pred = self._read_pair()
        counted = True if truth.stored.has_regions else truth.classes != self.numbering.ignore_index
        grid = truth.stored.grid or pred.stored.grid
        return Overlay(
            inside(truth) * counted, inside(pred) * counted, grid.spacing if grid else None, grid is not None
        )

    def read(self) -> Batch:
        as_stored, truth, pred = self._read_pair()
        remarks = [] if as_stored is truth else [volumes.PADDED]
        self._check(truth.stored, pred.stored)
        palettes.check_pair(truth.stored, pred.stored, truth.survey.legend, pred.survey.legend)
        facts = PairSurvey(
            self.pair.name, {"truth": truth.survey, "pred": pred.survey}, remarks + self._remarks(truth, pred)
        )
        if not (truth.stored.has_regions or pred.stored.has_regions):
            facts = self._with_sample(facts, truth, pred)
        return self._batch(self._arguments(truth, pred), as_stored, pred.digest, facts)

    def _with_sample(self, facts: PairSurvey, truth: ReadMap, pred: ReadMap) -> PairSurvey:
        if self.numbering.regions:
            facts = replace(facts, present=self._present(truth) | self._present(pred))
        # A pair that is about to be refused needs its own sample, from which the advice comes.
        beyond = (each.survey.highest for each in (truth, pred) if not each.survey.mapped)
        in_range = max(beyond, default=0) < (self.numbering.num_classes or MAX_CLASSES)
        if in_range and self.place % math.ceil(self.pairs / _PAIRS_SAMPLED):
            return facts
        grid = self._sampled(truth.classes.shape)
        true, fit_unmapped = truth.classes[grid], 0
        if "pred" in self.numbering.preset_maps:
            right = (pred.stored.labels[grid] == true) & (true != self.numbering.ignore_index)
            fit_unmapped = int(right.sum())
        return replace(
            facts,
            cells=count_cells(true, pred.classes[grid]),
            mirroring=Mirroring.of(truth.classes, pred.classes, grid, self.numbering.ignore_index),
            fit_unmapped=fit_unmapped,
            blended=_blended(truth, pred) if self.place < _PAIRS_FOR_RAMPS else None,
        )

    def _present(self, side: ReadMap) -> frozenset[int]:
        """Its labels. Where the regions hold all up to the highest, the search for gaps is spared."""
        possible = frozenset(range(side.survey.highest + 1))
        if not side.survey.mapped and possible <= {0}.union(*self.numbering.regions.values()):
            return possible
        return frozenset(distinct(side.classes))

    def _arguments(self, truth: ReadMap, pred: ReadMap) -> dict[str, Any]:
        return {"truth": [truth.classes], "pred": [pred.classes], "image_ids": [self.pair.name]}

    def _needs_equal_spacing(self) -> bool:
        return True

    def _check(self, truth: LabelMap, pred: LabelMap) -> None:
        if truth.grid and pred.grid:
            grids.check_orientation(truth.grid, pred.grid, truth.name, pred.name)
        ours, theirs = pred.shape, truth.shape
        if ours != theirs:
            way_out = "Predict at the truth's size, or resize the prediction by nearest neighbour."
            if sorted(ours) == sorted(theirs):
                way_out = "Its axes seem to be in another order: transpose it."
            elif len(ours) != len(theirs):
                way_out = (
                    "The extra axis holds neither one-hot planes nor scores by class. "
                    "To read one of its channels, counting from 0, give --channel. If they are regions that "
                    "may overlap, give the labels of each in order with --region NAME=1,2,3."
                )
            raise InputError(
                f"{pred.name} has the shape {shape_text(ours)}, but {truth.name} has {shape_text(theirs)}. "
                + way_out
            )
        if truth.grid and pred.grid and self._needs_equal_spacing():
            grids.check_spacing(truth.grid, pred.grid, truth.name, pred.name)

    def _remarks(self, truth: ReadMap, pred: ReadMap) -> list[str]:
        remarks = [*self._tag_remarks({"truth": truth, "pred": pred})]
        true_tags, pred_tags = truth.stored.tags, pred.stored.tags
        if true_tags.turned != pred_tags.turned:
            remarks.append(
                "One side of {} is a TIFF whose Orientation tag mirrors or rotates it, and was turned "
                "upright. If the other side was made from its pixels as stored, remove the tag."
            )
        if _elsewhere(true_tags.place, pred_tags.place, truth.stored.shape):
            remarks.append(
                "The GeoTIFF tags of {} do not put truth and prediction in the same place (origin or pixel "
                "size differ). Pixels were compared by index: warp the prediction onto the truth's grid."
            )
        ours, theirs = truth.stored.grid, pred.stored.grid
        if ours and theirs and grids.displaced(ours, theirs, truth.stored.shape):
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

    def _remarks(self, truth: ReadMap, pred: ReadMap) -> list[str]:
        grid = truth.stored.grid or pred.stored.grid
        own = volumes.distance_remarks(grid, self.spacing_stated) if grid else []
        declared = (truth.stored.tags.spacing or pred.stored.tags.spacing)[-len(truth.stored.shape) :]
        if not (grid or self.spacing_stated) and len(declared) == len(truth.stored.shape):
            own.append(
                "The TIFF of {} declares the size of its pixels, but distances were measured in pixels. "
                f"To use that size, add --spacing {','.join(f'{each:.6g}' for each in declared)}."
            )
        return super()._remarks(truth, pred) + own


def _blended(truth: ReadMap, pred: ReadMap) -> Side | None:
    """Thin layers in the order of their labels make ramps too, but on both sides."""
    true, predicted = ramp_share(truth.stored.labels), ramp_share(pred.stored.labels)
    if min(true, predicted) or max(true, predicted) < _MANY_RAMPS:
        return None
    return "truth" if true else "pred"


def _elsewhere(ours: Place, theirs: Place, shape: tuple[int, ...]) -> bool:
    """Whether a corner lies more than half a pixel away. Tools differ by that half, in edge or centre."""
    if not ours or not theirs:
        return False
    corners = np.array([[1, column, row] for column in (0, shape[-1]) for row in (0, shape[-2])])
    gaps = np.abs(corners @ np.subtract(ours, theirs))
    return bool(gaps.max() > 0.51 * np.abs(ours[1:]).max())
