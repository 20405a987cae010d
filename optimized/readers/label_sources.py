"""The sources of the families whose truth is a label map."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert import optimized
from segcert.optimized.accumulator import Accumulator, region_classes
from segcert.optimized.batches import checked_threshold
from segcert.optimized.errors import Side, some
from segcert.optimized.lookalikes import cutoff, is_picture, one_hot_axis
from segcert.optimized.readers.label_maps import Given, Hints, read_label_map, read_values
from segcert.optimized.readers.label_shards import ContourShard, ReadMap, SemanticShard
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.readers.options import Options
from segcert.optimized.readers.pairing import LABEL_FORMS, Listing, pair_up
from segcert.optimized.readers.probabilities import ProbabilityShard, class_axis, read_scores
from segcert.optimized.readers.surveys import PairSurvey, review_surveys
from segcert.optimized.readers.tables import column_name, table_path
from segcert.optimized.sources import Overlay, Shard, Source
from segcert.reference.datasets import Dataset
from segcert.reference.errors import InputError

LABEL_OPTIONS = frozenset(
    {"num_classes", "ignore_index", "label_map", "colours", "threshold", "channel", "class_names", "subset"}
)
_BACKGROUND = ("background", "bg", "backgroundclass")
_FILES_FOR_A_CUTOFF = 32


class _LabelSource(Source):
    _pred_forms: Sequence[str] = LABEL_FORMS
    _mask_sides: tuple[Side, ...] = ("truth", "pred")
    _image_axes: tuple[int, ...] = (2,)
    """An array of truth with so many axes is one image, and not a stack of them."""

    def __init__(self, truth: Any, pred: Any, options: Options, dataset: Dataset | None) -> None:
        self._options, self._numbering = options, Numbering.of(options, dataset)
        if self._is_one_image(truth, pred):
            truth, pred = [truth], [pred]
        names, mapped = self._numbering.file_names, self._numbering.preset_maps
        self._pairs, self._warnings, self._left_out = pair_up(
            Listing("truth", truth, LABEL_FORMS, names, "truth" in mapped),
            Listing("pred", pred, self._pred_forms, names, "pred" in mapped),
            subset=options.subset,
        )
        if options.threshold is not None:
            self._numbering = replace(self._numbering, hints=self._with_cutoffs(options.threshold))

    def classes(self) -> Sequence[tuple[int | str, str]]:
        if regions := self._numbering.regions:
            return region_classes(regions)
        names = self._numbering.names
        return [(label, names.get(label, str(label))) for label in range(self._numbering.num_classes or 0)]

    def settings(self) -> dict[str, Any]:
        given = {"threshold": self._options.threshold, "channel": self._options.channel}
        given["left_out"] = len(self._left_out) or None
        return self._numbering.settings() | {key: value for key, value in given.items() if value is not None}

    def inputs(self) -> Sequence[Any]:
        options = self._options
        tables = (options.colours, options.label_map, options.pred_label_map, options.class_names)
        return [path for table in tables if (path := table_path(table))]

    def review(self, facts: Sequence[Any]) -> list[str]:
        return self._warnings + review_surveys(facts, self._numbering)

    def overlay(self, image: str, class_id: int | str) -> Overlay | None:
        shard = next(
            each for each, pair in zip(self.shards(), self._pairs, strict=True) if pair.name == image
        )
        if not isinstance(shard, SemanticShard):
            return None
        try:
            found = shard.overlay(lambda side: self._inside(side, class_id))
        except InputError:  # Only the workers of a cluster need to see the files.
            return None
        stated = self._options.spacing
        return (
            replace(found, spacing=stated)
            if stated is not None and len(stated) == found.truth.ndim
            else found
        )

    def _shards(self, kind: type[SemanticShard], *own: Any) -> list[SemanticShard]:
        pairs = self._pairs
        return [
            kind(pair, self._numbering, *own, pairs=len(pairs), place=at) for at, pair in enumerate(pairs)
        ]

    def _inside(self, side: ReadMap, class_id: int | str) -> NDArray[Any]:
        regions = self._numbering.regions
        if not regions:
            return np.asarray(side.classes == class_id)
        at = [own for own, _ in self.classes()].index(class_id)
        return side.classes[at] if side.stored.has_regions else np.isin(side.classes, [*regions.values()][at])

    def _check_background(self, protocol: Any) -> None:
        """Protocols take class 0 for the background, whatever its name."""
        numbering, names = self._numbering, self._numbering.names
        named = [label for label, name in names.items() if column_name(name) in _BACKGROUND]
        as_background = getattr(protocol, "ignored_pixels", None) == "background"
        if not named or 0 in (*named, numbering.ignore_index) or numbering.regions:
            return
        if protocol.background == "exclude" or as_background:
            label = named[0]
            way_out = "Give the background the first channel, and the label 0."
            if "pred" in self._mask_sides:
                order = {0: label, label: 0}
                listed = ",".join(names.get(order.get(at, at), str(at)) for at in range(max(names) + 1))
                way_out = (
                    f"To exchange the two, {numbering.renumbering('truth', order)} and "
                    f"{numbering.advice('class_names', shlex.quote(listed))}."
                )
                if "pred_label_map" in numbering.stated:
                    way_out = f"{way_out[:-1]} and {numbering.renumbering('pred', order)}."
            raise InputError(
                f"This protocol takes class 0 ({names.get(0, 'unnamed')}) for the background, but the class "
                f"named {names[label]} is {label}. {way_out}"
            )

    def _with_cutoffs(self, threshold: float) -> dict[Side, Hints]:
        numbering, few = self._numbering, self._pairs[:: math.ceil(len(self._pairs) / _FILES_FOR_A_CUTOFF)]
        threshold, hints = checked_threshold(threshold), dict(numbering.hints)
        for side in self._mask_sides:
            soft = replace(hints[side], cutoff=threshold)
            samples = (read_values(getattr(pair, side), numbering.colours, soft).labels for pair in few)
            hints[side] = replace(soft, cutoff=cutoff(threshold, samples, numbering.ignore_index))
        return hints

    def _is_one_image(self, truth: Any, pred: Any) -> bool:
        if isinstance(truth, str | os.PathLike):
            return os.path.isfile(truth) and not isinstance(pred, str | os.PathLike | Mapping)
        if isinstance(truth, Mapping):
            return False
        if isinstance(truth, list | tuple):
            files = any(isinstance(item, str | os.PathLike) for item in truth)
            return bool(truth) and not files and Given("truth[0]", truth[0]).array().ndim == 1
        array = Given("truth", truth).array()
        has_channels = array.ndim == 3 and (
            (array.shape[-1] in (3, 4) and (self._numbering.colours is not None or is_picture(array)))
            or one_hot_axis(array, self._numbering.num_classes) is not None
        )
        regions = self._numbering.regions
        if regions and array.ndim == 3 and not any(regions.values()):
            return True
        return has_channels or array.ndim in self._image_axes


class SemanticSource(_LabelSource):
    def shards(self) -> Sequence[Shard]:
        return self._shards(SemanticShard)

    def accumulator(self, protocol: Any) -> Accumulator[Any, Any]:
        numbering = self._numbering
        self._check_background(protocol)
        return optimized.SemanticAccumulator(
            numbering.num_classes, numbering.ignore_index, regions=numbering.regions, protocol=protocol
        )


class ContourSource(_LabelSource):
    _image_axes = (2, 3)

    def shards(self) -> Sequence[Shard]:
        return self._shards(ContourShard, self._options.spacing is not None)

    def accumulator(self, protocol: Any) -> Accumulator[Any, Any]:
        self._check_background(protocol)
        return optimized.ContourAccumulator(
            self._numbering.num_classes,
            self._numbering.ignore_index,
            self._options.spacing,
            regions=self._numbering.regions,
            protocol=protocol,
        )

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"spacing": _listed(self._options.spacing)}

    def length_unit(self, facts: Sequence[Any]) -> str:
        if self._options.spacing is not None:
            return "units of the spacing"
        unplaced = len(_without_spacing(facts))
        return "pixels" if unplaced == len(facts) else "mm or pixels" if unplaced else "mm"

    def review(self, facts: Sequence[Any]) -> list[str]:
        warnings = super().review(facts)
        if self._options.spacing is None and 0 < len(unplaced := _without_spacing(facts)) < len(facts):
            warnings.append(
                f"The files of {some(unplaced)} give no spacing, so their distances are in pixels, and those "
                "of the others in mm. Save all in a form that has a spacing, or add --spacing."
            )
        return warnings


class ProbabilitySource(_LabelSource):
    _pred_forms = (".npy", ".npz")
    _mask_sides = ("truth",)

    def __init__(self, truth: Any, pred: Any, options: Options, dataset: Dataset | None) -> None:
        super().__init__(truth, pred, options, dataset)
        if self._numbering.num_classes is None:
            first = self._pairs[0]
            read = read_label_map(first.truth, self._numbering.colours, self._numbering.hints["truth"])
            classes, _ = class_axis(first.pred, read_scores(first.pred, read).shape, read)
            self._numbering = replace(self._numbering, num_classes=classes)

    def shards(self) -> Sequence[Shard]:
        return [
            ProbabilityShard(pair, self._numbering, self._options.logits, pairs=len(self._pairs))
            for pair in self._pairs
        ]

    def accumulator(self, protocol: Any) -> Accumulator[Any, Any]:
        numbering = self._numbering
        self._check_background(protocol)
        return optimized.ProbabilityAccumulator(
            numbering.num_classes, numbering.ignore_index, self._options.class_weights, protocol=protocol
        )

    def settings(self) -> dict[str, Any]:
        options = self._options
        return super().settings() | {
            "logits": options.logits,
            "class_weights": _listed(options.class_weights),
        }


def _without_spacing(facts: Sequence[PairSurvey]) -> list[str]:
    return [pair.name for pair in facts if not any(side.placed for side in pair.sides.values())]


def _listed(numbers: Sequence[float] | None) -> Any:
    return None if numbers is None else np.asarray(numbers, np.float64).tolist()
