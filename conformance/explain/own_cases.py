"""The user's own files as cases that a candidate can be given."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from segcert.conformance.model.calls import Limits
from segcert.conformance.model.family import Family
from segcert.conformance.scoring.reading import open_source, path_text, read
from segcert.fixtures.cases import Case
from segcert.optimized.formats.coco_panoptic import SegmentMap
from segcert.optimized.readers.options import Options
from segcert.reference.errors import InputError

ARRAYS = ("truth", "pred", "probs", "logits")


class OwnCases:
    """The files are read and checked at once, as `score` would, and again for each pass over them."""

    def __init__(
        self, family: Family, limits: Limits, truth: Any, pred: Any, options: Options, preset: Any
    ) -> None:
        standard = family.protocol()
        self._family, self._options, self._given = family.name, options, (truth, pred)
        self._source = open_source(family, truth, pred, options, preset, standard)
        reading = read(self._source, self._source.accumulator(standard))
        self.warnings = reading.warnings
        self.images = sum(each.images for each in self._source.shards())
        self._settings = self._source.settings()
        self._regions = dict(self._settings.get("regions") or ())
        self._own_regions = limits.fixed.get("regions")
        seen = len(next(iter(reading.accumulator.compute().per_class.values())))
        fixed = limits.fixed.get("num_classes")
        self._classes = max(seen, fixed or 2)
        two_of_more = fixed == 2 and seen > 2 and family.name != "probability"
        by_region = self._regions and not self._own_regions
        self.masks = bool(family.name == "contour" or two_of_more or by_region)
        """Each class of each image is a case of its own."""
        if fixed and seen > fixed and not self.masks:
            raise InputError(f"The code takes {fixed} classes, and the files of --on hold {seen}.")

    def __iter__(self) -> Iterator[Case]:
        """One for each image, or for each mask. A COCO data set is one case."""
        if self._family == "instance":
            yield dict(zip(("truth", "pred"), map(_json, self._given), strict=True))
            return
        if self._family == "panoptic":
            categories = self._options.categories or _json(self._given[0])["categories"]
        for shard in self._source.shards():
            given = shard.read().arguments
            if self._family == "panoptic":
                yield {side: [*map(_record, given[side])] for side in ARRAYS[:2]} | {"categories": categories}
                continue
            case: Case = {
                name: np.asarray(given[name] if isinstance(given[name], list) else [given[name]])
                for name in ARRAYS
                if name in given
            }
            if "spacing" in given:
                spacing = self._options.spacing or given["spacing"] or [1.0] * (case["truth"].ndim - 1)
                case["spacing"] = tuple(map(float, spacing))
            yield from self._by_class(case) if self.masks else [case | self._numbering()]

    def _numbering(self) -> Case:
        if self._family == "objects":
            return {"num_classes": self._options.num_classes} if self._options.num_classes else {}
        if self._own_regions:
            return {"num_classes": self._classes, "ignore_index": None, "regions": self._own_regions}
        weights = self._options.class_weights
        numbering = {"num_classes": self._classes, "ignore_index": self._settings["ignore_index"]}
        return numbering | ({} if weights is None else {"class_weights": list(weights)})

    def _by_class(self, case: Case) -> Iterator[Case]:
        """The classes that either side shows, but for background. Ignored pixels belong to neither mask."""
        void = self._settings.get("ignore_index")
        counted = case["truth"] != void
        labels = {*np.unique(case["truth"]).tolist(), *np.unique(case["pred"]).tolist()} - {0, void}
        if self._regions and bool in (case["truth"].dtype, case["pred"].dtype):
            raise InputError("--on takes regions as label maps, not as masks with a channel for each.")
        for members in self._regions.values() or sorted([each] for each in labels):
            masks = {side: np.isin(case[side], members) & counted for side in ARRAYS[:2]}
            if self._family == "contour":
                yield case | masks
            else:
                yield (
                    case
                    | {side: mask.astype(np.int64) for side, mask in masks.items()}
                    | {"num_classes": 2, "ignore_index": None}
                )


def _json(given: Any) -> Any:
    path = path_text(given)
    return json.loads(Path(path).read_bytes()) if path else given


def _record(image: SegmentMap) -> Case:
    pixels = image.pixels.astype(np.int64)
    ids = pixels if pixels.ndim == 2 else pixels @ [1, 256, 256**2]
    segments = [
        each | {"iscrowd": int(each["iscrowd"] or 0), "area": each["area"] or int((ids == each["id"]).sum())}
        for each in msgspec.to_builtins(image.segments)
    ]
    return {"ids": ids, "segments_info": segments}
