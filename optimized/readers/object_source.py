"""Label images whose objects are scored: maps of ids, or maps of classes as the other families read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from segcert import optimized
from segcert.optimized.readers.label_maps import Hints, Item, LabelMap
from segcert.optimized.readers.label_shards import ContourShard, ReadMap, SemanticShard
from segcert.optimized.readers.label_sources import ContourSource
from segcert.optimized.readers.options import Options
from segcert.optimized.sources import Batch, Shard
from segcert.reference.datasets import Dataset
from segcert.reference.errors import InputError
from segcert.reference.protocols import ObjectsProtocol

if TYPE_CHECKING:
    from segcert.optimized.accumulator import Accumulator


@dataclass(frozen=True)
class _IdShard(ContourShard):
    def read(self) -> Batch:
        """The two sides number their objects apart, so the confusion of their labels says nothing."""
        batch = super().read()
        return replace(batch, facts=replace(batch.facts, cells=batch.facts.cells[:0]))

    def _stored(self, item: Item, hints: Hints) -> LabelMap:
        """Each file may colour its ids as it likes."""
        return replace(super()._stored(item, replace(hints, of_ids=True)), palette=None)

    def _remarks(self, truth: ReadMap, pred: ReadMap) -> list[str]:
        """None about distances, since no metric of ids measures any."""
        return SemanticShard._remarks(self, truth, pred)

    def _check_hard(self, stored: LabelMap, highest: int, table: Mapping[int, int]) -> None:
        """Many small objects look like shades. A soft mask also has a core, of its highest value."""
        labels = stored.labels
        if 10 * np.count_nonzero(labels == labels.max()) > np.count_nonzero(labels):
            super()._check_hard(stored, highest, table)


class ObjectSource(ContourSource):
    def __init__(
        self, truth: Any, pred: Any, options: Options, dataset: Dataset | None, protocol: ObjectsProtocol
    ) -> None:
        self._by_class = protocol.objects == "components"
        if not self._by_class:
            if {"class_names", "regions"} & {*options.given()}:
                raise InputError(
                    "Names of classes and regions are for maps of classes, and these are read as maps of "
                    "ids. If they hold classes, add --set objects=components."
                )
            if options.ignore_index == "default":
                options = replace(options, ignore_index=None)  # 255 is an id like any other.
        super().__init__(truth, pred, options, dataset)

    def shards(self) -> Sequence[Shard]:
        return [each if self._by_class else _IdShard(**vars(each)) for each in super().shards()]

    def accumulator(self, protocol: Any) -> "Accumulator[Any, Any]":
        numbering = self._numbering
        return optimized.ObjectsAccumulator(
            numbering.num_classes,
            numbering.ignore_index,
            self._options.spacing,
            regions=numbering.regions,
            protocol=protocol,
        )

    def _inside(self, side: ReadMap, class_id: int | str) -> NDArray[Any]:
        return super()._inside(side, class_id) if self._by_class or self._numbering.regions else side.classes

    def classes(self) -> Sequence[tuple[int | str, str]]:
        return super().classes() if self._by_class or self._numbering.regions else [(1, "object")]
