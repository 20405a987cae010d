"""Warnings about what quietly changes COCO AP: the tool, and the order of the file."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from segcert.optimized.instance.ranking import in_sizes
from segcert.optimized.instance.summary import Summary
from segcert.optimized.instance.tables import Tables
from segcert.optimized.official import Accidents, first_change, to_blame
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol

_REASONS = {
    "id-zero": "An annotation has the id 0, and pycocotools counts no match to it.",
    "repeated-ids": "Annotation ids are repeated, and pycocotools puts the last annotation with an id in "
    "the place of the others.",
    "headline-cap-100": "The detection caps do not end with 100 as the third, and pycocotools looks for "
    "the cap 100 and the third cap, not the largest.",
    "result_area": "The results have a bbox, and pycocotools then sizes each result by its box area, not by "
    "its mask.",
}
_ACCIDENTS = Accidents("pycocotools", _REASONS, "result_area", standard_value="mask", official_value="box")


def cautions(summary: Summary) -> list[str]:
    """pycocotools has nothing to say about figures by LVIS's rules."""
    return [*(() if summary.protocol.rules == "lvis" else _other_preset(summary)), *_tied_scores(summary)]


def _other_preset(summary: Summary) -> Iterator[str]:
    protocol = summary.protocol

    def effect(*names: str) -> str:
        try:
            other = replace(summary, protocol=_ACCIDENTS.toggled(protocol, names)).metrics
        except InputError:
            return "refuses this input"
        change = first_change(summary.metrics, other)
        return change and f"gives {change}"

    suspects = _ACCIDENTS.suspects(protocol, _provoked(summary.tables, protocol))
    if suspects and (outcome := effect(*suspects)):
        yield _ACCIDENTS.warning(protocol, to_blame(suspects, effect), outcome)


def _provoked(tables: Tables, protocol: InstanceProtocol) -> list[str]:
    """The accidents that this input could bring about. Only those are worth scoring again."""
    keys = [key for key in tables.object_ids if key is not None]
    found, caps = tables.detections, protocol.max_detections
    possible = {
        "id-zero": 0 in keys,
        "repeated-ids": len(set(keys)) < len(keys),
        "headline-cap-100": caps[2:] != (100,),
        "result_area": (found.area != found.box_area).any()
        and (in_sizes(found.area, protocol) != in_sizes(found.box_area, protocol)).any(),
    }
    return [name for name in _REASONS if possible[name]]


def _tied_scores(summary: Summary) -> Iterator[str]:
    reverse = summary.ranking.with_ties_reversed(summary.tables.detections)
    if np.array_equal(reverse.rank, summary.ranking.rank):
        return
    if change := first_change(summary.metrics, replace(summary, ranking=reverse).metrics):
        yield (
            "Some results of one image and category have tied scores, which COCO ranks in file order. "
            f"The reverse order of those ties gives {change}."
        )
