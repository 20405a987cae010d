"""Warnings about what quietly changes COCO AP: the tool, the order of the file, the export."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from segcert.optimized.formats.coco import UNLISTED
from segcert.optimized.instance.ranking import in_sizes
from segcert.optimized.instance.summary import Summary
from segcert.optimized.instance.tables import Piece, Tables
from segcert.optimized.official import Accidents, first_change, to_blame
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol

ONLY_CROWDS = (
    "Every object in the truth is a crowd, so none is counted and every figure is undefined. "
    "Some tools set iscrowd on every run-length mask: set it to 0 for single objects."
)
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


def cautions(summary: Summary, pieces: Sequence[Piece]) -> list[str]:
    oddities: Counter[str] = Counter()
    for piece in pieces:
        oddities.update(piece.oddities)
    return [*_other_preset(summary), *_tied_scores(summary), *_export(summary.tables, oddities)]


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


def _export(tables: Tables, oddities: Counter[str]) -> Iterator[str]:
    listed = tables.objects.category != UNLISTED
    objects, unlisted = int(listed.sum()), int((~listed).sum())
    if unlisted or oddities["unlisted_results"]:
        yield (
            f"Left out for having a category that the truth does not list: {unlisted:,} of the annotations "
            f"and {oddities['unlisted_results']:,} of the results."
        )
    if objects and tables.objects.crowd[listed].all():
        yield ONLY_CROWDS
    if negative := int((tables.objects.area[listed] < 0).sum()):
        yield f"The area field of {negative:,} of the objects is negative, and COCO counts no such object."
    if 2 * oddities["box_area_stated"] > oddities["unlike_box"]:
        yield (
            f"The truth's area field holds the box area, not the mask area ({oddities['box_area_stated']:,} "
            f"of the {oddities['unlike_box']:,} objects in which the two clearly differ). It decides what is "
            "small, medium and large; leave it out to have the masks measured."
        )
    if oddities["empty_objects"]:
        yield (
            f"The masks of {oddities['empty_objects']:,} of the {objects:,} objects are empty, and no result "
            "can overlap them. A polygon needs three points, in pixels, as one flat list."
        )
    if oddities["empty_results"] == len(tables.detections.score) > 0:
        yield "The mask of every result is empty. A polygon needs three points, in pixels, as one flat list."
