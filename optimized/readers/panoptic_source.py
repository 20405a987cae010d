"""Panoptic annotations offered for scoring: JSON files with their PNG folders, or segment maps in memory."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from segcert.optimized.formats.coco_lists import (
    SKIP_ADVICE,
    check_numbering,
    listed_ids,
    some,
    spelling,
    unknown_ids,
)
from segcert.optimized.formats.coco_panoptic import (
    RESULTS,
    TRUTH,
    Kind,
    PanopticEntry,
    PanopticResults,
    PanopticTruth,
    SegmentMap,
    paired_maps,
    read_categories,
)
from segcert.optimized.formats.files import File
from segcert.optimized.formats.json_files import is_path, name_of
from segcert.optimized.panoptic import PanopticAccumulator
from segcert.optimized.readers.digests import checksum, fingerprint
from segcert.optimized.readers.images import read_image
from segcert.optimized.sources import Batch, Shard, Source
from segcert.reference.errors import InputError
from segcert.reference.protocols import PanopticProtocol


@dataclass(frozen=True)
class _Stored:
    """One side of one image, whose pixels are still on disk."""

    png: File
    entry: PanopticEntry
    listed_in: str


@dataclass(frozen=True)
class _Pair(Shard):
    name: str
    truth: _Stored | SegmentMap
    pred: _Stored | SegmentMap
    skip_unknown_categories: bool
    stated_shape: tuple[int | None, int | None] = (None, None)

    @property
    def holds_gil(self) -> bool:
        return isinstance(self.truth, _Stored)

    def read(self) -> Batch:
        (truth, truth_digest), (pred, pred_digest) = self._loaded(self.truth), self._loaded(self.pred)
        misstated = None not in self.stated_shape and self.stated_shape != truth.pixels.shape[:2]
        arguments = {"truth": [truth], "pred": [pred], "image_ids": [self.name]}
        facts = self.name if misstated else None
        return Batch(arguments, pred.painted_in, truth_digest, pred_digest, facts, {self.name: truth_digest})

    def refusal(self, batch: Batch, error: InputError) -> str:
        return str(error)  # The segment maps know their files.

    def _loaded(self, side: _Stored | SegmentMap) -> tuple[SegmentMap, bytes]:
        if isinstance(side, _Stored):
            pixels, listed_in = read_image(side.png).rgb(), f"{side.listed_in} (image {self.name})"
            side = SegmentMap(pixels, side.entry.segments_info, str(side.png), listed_in)
        segments = [(s.id, spelling(s.category_id), bool(s.iscrowd), s.area) for s in side.segments]
        digest = fingerprint(self.name, segments, checksum(side.pixels))
        return replace(side, skip_unknown_categories=self.skip_unknown_categories), digest


class PanopticSource(Source):
    def __init__(
        self, truth: Any, pred: Any, *, categories: Any = None, skip_unknown_categories: bool = False
    ) -> None:
        self._skip = skip_unknown_categories
        self._warnings: list[str] = []
        self._folders: list[Path] = []
        self._kinds: list[Kind]
        if is_path(truth) and is_path(pred) and categories is None:
            self._pairs = self._from_files(truth, pred)
        elif not (is_path(truth) or is_path(pred) or categories is None):
            self._kinds = read_categories(categories)
            self._pairs = [
                _Pair(str(n), *pair, self._skip) for n, pair in enumerate(paired_maps(truth, pred))
            ]
        else:
            raise InputError(
                'Give two JSON files, or two lists of {"ids", "segments_info"} together with categories.'
            )
        if not self._pairs:
            raise InputError(f"{name_of(truth, 'truth')} has no annotations, so there is nothing to score.")
        self._check_categories([pair.truth for pair in self._pairs], name_of(truth, "truth"))
        self._check_categories([pair.pred for pair in self._pairs], name_of(pred, "pred"))

    def shards(self) -> Sequence[Shard]:
        return self._pairs

    def accumulator(self, protocol: PanopticProtocol) -> PanopticAccumulator:
        return PanopticAccumulator(self._kinds, protocol)

    def classes(self) -> Sequence[tuple[int | str, str]]:
        return [kind.label for kind in self._kinds]

    def settings(self) -> dict[str, Any]:
        return {"things": [kind.label[0] for kind in self._kinds if kind.isthing == 1]}

    def inputs(self) -> Sequence[Path]:
        return self._folders

    def review(self, facts: Sequence[str | None]) -> list[str]:
        misstated = [name for name in facts if name is not None]
        note = f"The truth states another height or width than its PNG has for {some('image', misstated)}."
        return self._warnings + [f"{note} The PNG was used."] * bool(misstated)

    def _from_files(self, truth: Any, pred: Any) -> list[_Pair]:
        truth_name, pred_name = name_of(truth, "truth"), name_of(pred, "pred")
        dataset: PanopticTruth = TRUTH.read(truth, truth_name)
        read = RESULTS.read(pred, pred_name)
        results = read if isinstance(read, PanopticResults) else PanopticResults(read)
        self._kinds = dataset.categories
        listed_ids((kind.id for kind in self._kinds), "category", truth_name)
        ours, theirs = ([(c.id, c.name) for c in side.categories or ()] for side in (results, dataset))
        check_numbering(ours, theirs, "category", pred_name)
        true, found = (
            self._stored(dataset.annotations, truth_name),
            self._stored(results.annotations, pred_name),
        )
        if cause := unknown_ids(found, true, "image", pred_name):
            raise InputError(f"{cause} Correct the ids, or remove those predictions.")
        if missing := [key for key in true if key not in found]:
            raise InputError(
                f"{pred_name} has no prediction for {some('image', missing)}. Predict every image of the "
                "truth; one without segments is a black PNG with an empty segments_info."
            )
        shapes = {image.id: (image.height, image.width) for image in dataset.images or ()}
        if bare := [key for key in shapes if key not in true]:
            self._warnings.append(f"The truth has no annotation for {some('image', bare)}: not scored.")
        return [
            _Pair(str(key), true[key], found[key], self._skip, shapes.get(key, (None, None))) for key in true
        ]

    def _stored(self, entries: list[PanopticEntry], name: str) -> dict[int | str, _Stored]:
        folder = Path(name).with_suffix("")
        keys = listed_ids((entry.image_id for entry in entries), "image", name)
        if entries and not folder.is_dir():
            raise InputError(f"{name} needs its PNG files in the folder {folder}, beside it. Put them there.")
        files = [entry.file_name for entry in entries]
        if outside := [file for file in files if ".." in file and ".." in Path(file).parts]:
            raise InputError(f"{name} names {some('file', outside)} outside {folder}. Put each PNG in there.")
        self._folders.append(folder)
        return {
            key: _Stored(File(os.path.join(folder, entry.file_name)), entry, name)
            for key, entry in zip(keys, entries, strict=True)
        }

    def _check_categories(self, sides: list[_Stored | SegmentMap], name: str) -> None:
        lists = (side.entry.segments_info if isinstance(side, _Stored) else side.segments for side in sides)
        used = (segment.category_id for segments in lists for segment in segments)
        known = [kind.id for kind in self._kinds]
        if cause := unknown_ids(used, known, "category", Path(name).name if self._skip else name):
            if not self._skip:
                raise InputError(f"{cause} {SKIP_ADVICE}")
            self._warnings.append(f"{cause} Those segments were left out; their pixels are not void.")
