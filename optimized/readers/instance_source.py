"""A COCO data set and its results, offered for scoring."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from segcert.optimized.formats.coco import CocoSet, Records, read_coco
from segcert.optimized.formats.coco_lists import spelling
from segcert.optimized.formats.json_arrays import StoredRecords
from segcert.optimized.instance import InstanceAccumulator
from segcert.optimized.readers.digests import fingerprint
from segcert.optimized.readers.options import Table
from segcert.optimized.readers.renumbering import read_renumbering
from segcert.optimized.readers.tables import table_path
from segcert.optimized.sources import Batch, Shard, Source
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol


class _Piece(Shard):
    def __init__(self, coco: CocoSet, lvis: bool) -> None:
        self._coco, self._lvis = coco, lvis
        self.images = len(coco.images)

    @property
    def holds_gil(self) -> bool:
        return isinstance(self._coco.results.entries, StoredRecords)

    def read(self) -> Batch:
        coco = self._coco.loaded()
        sizes = [(image.id, image.height, image.width) for image in coco.images]
        objects = _meaning(coco.objects)
        spans = pairwise(np.searchsorted(coco.objects.image, range(len(sizes) + 1)).tolist())
        return Batch(
            {"truth": coco, "pred": None},
            coco.results.name,
            truth_digest=fingerprint(sizes, objects, *(_of_lvis(coco) if self._lvis else ())),
            pred_digest=fingerprint(coco.results.entries.tolist()),
            # Without the ids, which an export may number anew after any change.
            by_image={
                str(size[0]): fingerprint(size, [each[2:] for each in objects[start:stop]])
                for size, (start, stop) in zip(sizes, spans, strict=True)
            },
        )

    def refusal(self, batch: Batch, error: InputError) -> str:
        return str(error)  # The records know their files.


class InstanceSource(Source):
    """The files are read once, here; the shards can then be scored under any protocol."""

    def __init__(
        self,
        truth: Any,
        pred: Any,
        *,
        skip_unknown_categories: bool = False,
        pred_label_map: Table | None = None,
        lvis: bool = False,
    ) -> None:
        self._lvis, self._table = lvis, pred_label_map
        self._moves = (
            {} if pred_label_map is None else read_renumbering("--pred-label-map", pred_label_map, None)
        )
        self._coco = read_coco(
            truth, pred, skip_unknown_categories=skip_unknown_categories, moves=self._moves
        )
        if not self._coco.images:
            raise InputError(f"{self._coco.objects.name} lists no images, so there is nothing to score.")

    def shards(self) -> Sequence[Shard]:
        return [_Piece(piece, self._lvis) for piece in self._coco.pieces()]

    def accumulator(self, protocol: InstanceProtocol) -> InstanceAccumulator:
        if protocol.overlap != "box":
            _check_has_masks(self._coco.objects)
            _check_has_masks(self._coco.results)
        return InstanceAccumulator(protocol)

    def classes(self) -> Sequence[tuple[int | str, str]]:
        return [category.label for category in self._coco.categories]

    def settings(self) -> dict[str, Any]:
        return {"pred_label_map": {str(old): new for old, new in self._moves.items()}} if self._moves else {}

    def inputs(self) -> Sequence[Any]:
        return [path] if (path := table_path(self._table)) else []


def _of_lvis(coco: CocoSet) -> list[object]:
    return [
        [
            [
                sorted(map(spelling, each or ()))
                for each in (image.neg_category_ids, image.not_exhaustive_category_ids)
            ]
            for image in coco.images
        ],
        [category.frequency for category in coco.categories],
        [bool(entry.ignore) for entry in coco.objects.entries],
    ]


def _meaning(objects: Records) -> list[tuple[object, ...]]:
    """What decides the figures, spelled one way, so that a truth that is saved again keeps its digest."""
    return [
        (at, spelling(e.id), spelling(e.category_id), e.segmentation, e.area, bool(e.iscrowd), e.bbox or None)
        for at, e in zip(objects.image.tolist(), objects.entries, strict=True)
    ]


def _check_has_masks(records: Records) -> None:
    """Exports of boxes often give each an empty segmentation, which would be scored as an empty mask."""
    if len(records.entries) and records.entries[0].bbox and not any(e.segmentation for e in records.entries):
        raise InputError(
            f"{records.name} holds boxes only: no {records.noun} has a segmentation. "
            "To score boxes, add --set overlap=box."
        )
