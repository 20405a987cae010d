"""The reference's own steps, each remembered, since the search asks for thousands of near repeats."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.records import Record
from segcert.fixtures.cases import Case
from segcert.reference import instance
from segcert.reference.annotations import read
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result

_remembered = lru_cache(maxsize=8192)
_overlap = _remembered(instance.overlap)
_curves = _remembered(instance.curves)
_summary = _remembered(instance.summary)


@cache
def _precision(grid: tuple[float, ...]) -> Callable[[Sequence[bool], int], float]:
    return _remembered(partial(instance.average_precision, grid=grid))


def scenes_by_category(case: Case, protocol: InstanceProtocol) -> list[tuple[instance.Scene, ...]]:
    def decoded(record: Record) -> Record:
        is_rle = isinstance(record.get("segmentation"), dict)
        return record | {"segmentation": records.runs(case, record)} if is_rle else record

    case = records.each_record(case, decoded)
    return instance.scenes_by_category(read(case["truth"], case["pred"], protocol), protocol, _overlap)


def evaluate(
    truth: Record,
    pred: Sequence[Record],
    *,
    protocol: InstanceProtocol,
    recall_grid: Sequence[float] = instance.RECALL_GRID,
) -> Result:
    """What `reference.instance.evaluate` gives."""
    scenes = scenes_by_category({"truth": truth, "pred": pred}, protocol)
    rules = protocol.iou_thresholds, protocol.area_limits, "id-zero" in protocol.faults
    by_category = tuple(_curves(each, *rules) for each in scenes)
    return instance.with_detections(_summary(by_category, protocol, _precision(tuple(recall_grid))), scenes)
