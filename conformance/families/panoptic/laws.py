"""The laws of Panoptic Quality."""

from collections.abc import Sequence

import numpy as np

from segcert.conformance.families import laws
from segcert.conformance.families.categories import category_laws
from segcert.conformance.families.panoptic import METRICS, segments
from segcert.conformance.families.panoptic.cases import NUMBERINGS
from segcert.conformance.families.panoptic.edge_cases import has_stale_area
from segcert.conformance.families.panoptic.segments import Image, Segment
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import Readings
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case


def _perfected(case: Case) -> Case:
    copies = segments.each_segment(case, lambda segment: segment | {"iscrowd": 0}, ["truth"])["truth"]
    return case | {"pred": [segments.painted(image["ids"], image["segments_info"]) for image in copies]}


def _other_segment_ids(case: Case) -> Case:
    if all(segment["id"] < 256 for segment in segments.segments(case)):
        return segments.renumbered(case, NUMBERINGS[-1])
    return segments.renumbered(case, lambda position: position + 1)


def _predicted_ids_shifted(case: Case) -> Case:
    return case | {"pred": segments.renumbered(case, lambda position: 100 + position)["pred"]}


def _with_a_prediction_on(case: Case, true: Segment) -> Case | None:
    """Each image gets two more rows: a new predicted thing, over void or a crowd of its category."""
    category = next((id_ for id_, thing in segments.things(case).items() if thing), None)
    if category is None or case.get("overlap") == "boundary":
        return None

    def extended(image: Image, segment: Segment) -> Image:
        ids = np.pad(image["ids"], ((0, 2), (0, 0)), constant_values=segment["id"])
        new = segment | {"category_id": category, "area": 2 * ids.shape[1]}
        return {"ids": ids, "segments_info": image["segments_info"] + ([new] if segment["id"] else [])}

    predicted = {"id": segments.unused_id(case), "iscrowd": 0}
    case = segments.each_image(case, lambda image: extended(image, true), ["truth"])
    return segments.each_image(case, lambda image: extended(image, predicted), ["pred"])


def _on_void(case: Case) -> Case | None:
    has_void = not all(image["ids"].all() for image in case["truth"])
    return _with_a_prediction_on(case, {"id": 0}) if has_void else None


def _on_a_crowd(case: Case) -> Case | None:
    has_crowd = any(map(segments.is_crowd, segments.segments(case, ["truth"])))
    return _with_a_prediction_on(case, {"id": segments.unused_id(case), "iscrowd": 1}) if has_crowd else None


def _lists_reversed(case: Case) -> Case:
    return segments.each_image(case, lambda image: image | {"segments_info": image["segments_info"][::-1]})


def _enlarged(case: Case) -> Case | None:
    if case.get("overlap") == "boundary" or np.max(segments.shapes(case)) > 12 or has_stale_area(case):
        return None
    return segments.repainted(case, lambda ids: ids.repeat(5, axis=0).repeat(5, axis=1))


def _product(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
    pq, sq, rq = (readings[-1][each] for each in ("pq[]", "sq[]", "rq[]"))
    if not (isinstance(pq, list) and isinstance(sq, list) and isinstance(rq, list)):
        return pq
    return [
        given if None in (given, s, r) else (s or 0) * (r or 0)
        for given, s, r in zip(pq, sq, rq, strict=False)
    ]


LAWS = (
    laws.in_range(METRICS),
    laws.invariance(
        "predicted_ids",
        "renumbering the predicted segments changes the result",
        "Segments are paired by id, or one side's ids are looked up in the other's list. Pair by pixels.",
        _predicted_ids_shifted,
    ),
    laws.invariance(
        "segment_ids",
        "other segment ids change the result",
        "Ids are colours of 24 bits. true * offset + pred needs int64, and an offset of at least 2^24.",
        _other_segment_ids,
    ),
    *category_laws(METRICS, segments.renamed_categories),
    laws.transposing(lambda case: segments.each_map(case, np.transpose)),
    laws.invariance(
        "on_void",
        "a prediction that lies on void changes the result",
        "Void is unlabelled, so a prediction that is mostly on it is no false positive.",
        _on_void,
    ),
    laws.invariance(
        "on_crowd",
        "a crowd with a prediction on it changes the result",
        "A crowd is neither matched nor missed, and a prediction of its category on it is no false positive.",
        _on_a_crowd,
    ),
    laws.invariance(
        "segment_order",
        "the order of segments_info changes the result",
        "A segment's position in the list is taken for its id, or later segments replace earlier ones.",
        _lists_reversed,
        group="determinism",
    ),
    laws.enlarging(_enlarged),
    laws.perfect(METRICS, _perfected),
    Law(
        "product",
        "a category's PQ is not its SQ times its RQ",
        "The three come from different counts, or FP and FN are not halved in one of them.",
        lambda case: [case],
        _product,
        {"pq[]": ["sq[]", "rq[]"]},
    ),
)
