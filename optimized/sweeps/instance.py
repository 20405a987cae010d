"""One COCO number under many protocols that measure the same overlaps."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from segcert.optimized.instance import InstanceAccumulator
from segcert.optimized.instance.lvis import under_rules
from segcert.optimized.instance.ranking import Ranking
from segcert.optimized.instance.summary import Summary
from segcert.optimized.instance.tables import Tables, joined
from segcert.optimized.sweeps import Sweep
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Value


class InstanceSweep(InstanceAccumulator, Sweep):
    def metric(self, key: str, protocol: InstanceProtocol) -> float | None:
        if protocol not in self._summaries:
            self._summaries[protocol] = Summary(*self._ranked(protocol), protocol).metrics
        value = self._summaries[protocol][key]
        return None if value is None else float(value)

    def idle(self) -> set[str]:
        tables = self._tables
        ids, found = [key for key in tables.object_ids if key is not None], tables.detections
        in_play = {
            "rules": self._seen("federated"),
            "id-zero": 0 in ids,
            "repeated-ids": len(set(ids)) < len(ids),
            "empty_images": not np.isin(found.image, tables.objects.image).all(),
            "result_area": (found.area != found.box_area).any(),
        }
        return {name for name, found in in_play.items() if not found}

    @staticmethod
    def _covering(measured: Sequence[InstanceProtocol]) -> InstanceProtocol:
        return min(measured, key=lambda protocol: min(protocol.iou_thresholds))

    @cached_property
    def _summaries(self) -> dict[InstanceProtocol, dict[str, Value]]:
        return {}

    @cached_property
    def _tables(self) -> Tables:
        return joined(self._parts)

    @cached_property
    def _rankings(self) -> dict[tuple[object, ...], tuple[Tables, Ranking]]:
        return {}

    def _ranked(self, protocol: InstanceProtocol) -> tuple[Tables, Ranking]:
        if protocol.rules != self.protocol.rules and self._seen("lvis_crowds"):
            raise InputError(
                "The truth has crowds, and LVIS's rules have none. Explain under each of the rules apart."
            )
        of_lvis = (protocol.max_detections[-1], protocol.result_area) if protocol.rules == "lvis" else ()
        if (rules := (protocol.empty_images, *of_lvis)) not in self._rankings:
            tables = self._tables
            if protocol.empty_images == "skip":
                annotated = np.isin(tables.detections.image, tables.objects.image)
                tables = tables.narrowed(annotated, np.ones(len(tables.object_ids), bool))
            tables = under_rules(tables, protocol)
            self._rankings[rules] = tables, Ranking.by_score(tables.detections)
        return self._rankings[rules]

    def _seen(self, oddity: str) -> bool:
        return any(piece.oddities[oddity] for piece in self._parts)
