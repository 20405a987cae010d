"""One COCO number under many protocols that measure the same overlaps."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from segcert.optimized.instance import InstanceAccumulator
from segcert.optimized.instance.ranking import Ranking
from segcert.optimized.instance.summary import Summary
from segcert.optimized.instance.tables import Tables, joined
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Value


class InstanceSweep(InstanceAccumulator, Sweep):
    def metric(self, key: str, protocol: InstanceProtocol) -> float | None:
        if protocol not in self._summaries:
            self._summaries[protocol] = Summary(*self._ranked[protocol.empty_images], protocol).metrics
        value = self._summaries[protocol][key]
        return None if value is None else float(value)

    def idle(self) -> set[str]:
        tables = self._ranked["score"][0]
        ids, found = [key for key in tables.object_ids if key is not None], tables.detections
        in_play = {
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
    def _ranked(self) -> dict[str, tuple[Tables, Ranking]]:
        """By the rule for images without objects."""
        tables = joined(self._parts)
        ruled = {"score": tables, "skip": _without_empty_images(tables)}
        return {rule: (each, Ranking.by_score(each.detections)) for rule, each in ruled.items()}


def _without_empty_images(tables: Tables) -> Tables:
    """The results that go have no pair, so the pairs only need their new positions."""
    kept = np.isin(tables.detections.image, tables.objects.image)
    found, replace = tables.detections[kept], msgspec.structs.replace
    return replace(
        tables,
        detections=replace(found, group=np.unique(found.group, return_inverse=True)[1]),
        pairs=replace(tables.pairs, detection=(np.cumsum(kept) - 1)[tables.pairs.detection]),
    )
