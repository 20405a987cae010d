"""The laws of COCO AP and AR."""

from dataclasses import replace

import numpy as np

from segcert.conformance.families import laws
from segcert.conformance.families.categories import category_laws
from segcert.conformance.families.instance import METRICS, records
from segcert.conformance.families.instance.records import Record, by_place, images, objects, with_results
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case

_ALL_SIZES = ("ap", "ap50", "ap75", "ap[]", "ar100")
"""The keys that neither the size ranges nor the small caps touch."""


def _result(record: Record, score: float) -> Record:
    return {
        name: record[name] for name in ("image_id", "category_id", "bbox", "segmentation") if name in record
    } | {"score": score}


def _fits_the_cap(case: Case) -> bool:
    cap: int = max(case.get("max_detections", [100]))
    return records.most_results(case) <= cap


def _perfected(case: Case) -> Case | None:
    kept = [each for each in objects(case) if records.runs(case, each).area and each.get("area", 0) >= 0]
    found = [_result(each, 1 / 2 + index / 64) for index, each in enumerate(kept) if not each.get("iscrowd")]
    perfect = with_results(records.with_objects(case, kept), found)
    return perfect if _fits_the_cap(perfect) else None


def _fresh_object_ids(case: Case) -> Case:
    first = (
        1001 if [each.get("id") for each in objects(case)] == list(range(1, len(objects(case)) + 1)) else 1
    )
    return records.with_objects(case, (each | {"id": id_} for id_, each in enumerate(objects(case), first)))


def _fresh_image_ids(case: Case) -> Case:
    ids = sorted(image["id"] for image in images(case))
    step = 7 if ids == list(range(1, len(ids) + 1)) else 1
    names = {id_: step * number for number, id_ in enumerate(ids, 1)}
    case = records.with_images(case, (image | {"id": names[image["id"]]} for image in images(case)))
    return records.each_record(case, lambda record: record | {"image_id": names[record["image_id"]]})


def _has_tight_boxes(case: Case) -> bool:
    """Redrawing makes every box tight, so it must have been so before."""
    listed = (*objects(case), *case["pred"])
    return all(each.get("bbox") == list(records.runs(case, each).box) for each in listed)


def _transposed(case: Case) -> Case | None:
    return records.redrawn(case, np.transpose) if _has_tight_boxes(case) else None


def _enlarged(case: Case) -> Case | None:
    if case.get("overlap") == "boundary" or np.max(records.shapes(case)) > 12 or not _has_tight_boxes(case):
        return None
    return records.redrawn(case, lambda mask: mask.repeat(7, axis=0).repeat(7, axis=1))


def _results_reversed(case: Case) -> Case | None:
    scores = [each["score"] for each in case["pred"]]
    return with_results(case, case["pred"][::-1]) if len(set(scores)) == len(scores) > 1 else None


def _scores_lowered(case: Case) -> Case:
    ranks = {score: rank for rank, score in enumerate(sorted({each["score"] for each in case["pred"]}), 1)}
    return with_results(case, (each | {"score": ranks[each["score"]] / 10_000} for each in case["pred"]))


def _with_a_duplicate(case: Case) -> Case | None:
    """The copy comes last, and there is no second object for it to find."""
    true = by_place(objects(case))
    copied = [each for each in case["pred"] if len(true[records.place(each)]) == 1]
    lowest = min((each["score"] for each in case["pred"]), default=0)
    if not copied or lowest < 0.001:
        return None
    return with_results(case, [*case["pred"], copied[0] | {"score": round(lowest / 2, 6)}])


def _with_results_in_a_crowd(case: Case) -> Case | None:
    """Two top-scored single pixels, which are too small to match any object."""
    crowd = next((each for each in objects(case) if each.get("iscrowd") and each.get("area")), None)
    if (
        not crowd
        or not _has_tight_boxes(case)
        or min(records.runs(case, each).area for each in objects(case)) < 3
    ):
        return None
    pixels = records.runs(case, crowd).pixels()
    speck = crowd | records.drawn(pixels & (pixels.cumsum().reshape(pixels.shape) == 1))
    crowded = with_results(case, [*case["pred"], _result(speck, 0.995), _result(speck, 0.99)])
    return crowded if _fits_the_cap(crowded) else None


def _past_every_cap(case: Case) -> list[Case]:
    """1,000 false positives, then the same and a hit. These are slow, so few cases give rise to them."""
    true = next((each for each in objects(case) if not each.get("iscrowd") and each.get("area", 0) > 2), None)
    if not true or not 100 < records.most_results(case) < 1000:
        return []
    pile = records.specks(case, true, 1000)
    return [with_results(case, pile), with_results(case, [*pile, _result(true, 0.5)])]


_LAWS = (
    laws.invariance(
        "duplicate",
        "a second result on the same object changes the result",
        "The object is not marked as taken, so it is found twice. Each object matches once a threshold.",
        _with_a_duplicate,
    ),
    laws.in_range(METRICS),
    laws.invariance(
        "object_ids",
        "other annotation ids change the result",
        "Ids are used to record matches or to look objects up. Use positions.",
        _fresh_object_ids,
    ),
    laws.invariance(
        "image_ids",
        "other image ids change the result",
        "An image id is used as a position, or results are paired with images by order.",
        _fresh_image_ids,
    ),
    *category_laws(METRICS, records.renamed_categories),
    laws.invariance(
        "score_scale",
        "lowering all scores, in the same order, changes the result",
        "Results under a fixed score are cut off, or scores are rounded or binned. AP uses only their order.",
        _scores_lowered,
    ),
    laws.invariance(
        "result_order",
        "the order of the results changes the result, though no scores tie",
        "Results are matched, capped or pooled before they are sorted by score.",
        _results_reversed,
        group="determinism",
    ),
    laws.invariance(
        "in_crowd",
        "results inside a crowd change the result",
        "A crowd absorbs any number of results, each by the share of its own area that lies inside.",
        _with_results_in_a_crowd,
        keys=_ALL_SIZES,
    ),
    laws.transposing(_transposed, "COCO's runs go down the columns, and `size` is [height, width]."),
    laws.enlarging(_enlarged, _ALL_SIZES),
    laws.perfect(METRICS, _perfected, _ALL_SIZES),
)


def _on_few_results(law: Law) -> Law:
    """Cases with more results are there for the caps, and are too slow to be asked in every variation."""
    return replace(law, cases=lambda case: law.cases(case) if len(case["pred"]) <= 30 else [])


LAWS = (
    *map(_on_few_results, _LAWS),
    Law(
        "past_every_cap",
        "a result ranked below 1,000 others still counts",
        "No cap is applied. Keep only the best results of each image and category, by default 100.",
        _past_every_cap,
        lambda key, readings, cases: readings[0][key],
    ),
)
