"""The reference's own steps, each cached, since the search asks for thousands of near repeats."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.records import Record
from segcert.fixtures.cases import Case
from segcert.reference import instance
from segcert.reference.annotations import read
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result

_cached = lru_cache(maxsize=8192)
_overlap = _cached(instance.overlap)
_curves = _cached(instance.curves)


@cache
def _precision(grid: tuple[float, ...]) -> Callable[[Sequence[bool], int], float]:
    return _cached(partial(instance.average_precision, grid=grid))


def scenes_by_category(case: Case, protocol: InstanceProtocol) -> list[tuple[instance.CategoryScene, ...]]:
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
    return instance.score(scenes, truth["categories"], protocol, _curves, _precision(tuple(recall_grid)))
