"""Models of the known mistakes in code for COCO AP."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from segcert.conformance.families import categories, matching
from segcert.conformance.families.faults import rewriting, with_conventions
from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.records import Record, objects
from segcert.conformance.model.suite import Fault, Mistake, Model
from segcert.fixtures.cases import Case
from segcert.reference.averaging import mean
from segcert.reference.instance import RECALL_GRID
from segcert.reference.results import Result


def _thresholds(moved: Callable[[Sequence[float]], Any]) -> Mistake:
    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        used = dict(zip(protocol.iou_thresholds, map(float, moved(protocol.iou_thresholds)), strict=False))
        result = model(case, replace(protocol, iou_thresholds=tuple(used.values())))
        for key, meant in (("ap50", 0.5), ("ap75", 0.75)):
            if used.get(meant, meant) != meant:
                alone = model(case, replace(protocol, iou_thresholds=(used[meant],)))
                result.metrics[key] = mean(alone.per_class["ap"])
        return result

    return faulty


def _float32_linspace() -> list[float]:
    """The grid as PyTorch makes it: a float32 step, counted from the nearer end."""
    step = float(np.float32(0.01))
    return [float(np.float32(n * step if n < 50 else 1 - (100 - n) * step)) for n in range(101)]


def _recall_grid(grid: Sequence[float]) -> Mistake:
    return rewriting(lambda case: case | {"recall_grid": grid})


def _crowds_become(stand_ins: Callable[[Record], list[Record]]) -> Mistake:
    def change(case: Case) -> Case:
        groups = (
            stand_ins(each | {"iscrowd": 0}) if each.get("iscrowd") else [each] for each in objects(case)
        )
        return records.with_objects(case, (each for group in groups for each in group))

    return rewriting(change)


def _cap_by_image(model: Model, case: Case, protocol: Any) -> Result:
    ranked = sorted(case["pred"], key=lambda record: -record["score"])
    by_image = [[each for each in ranked if each["image_id"] == one["id"]] for one in records.images(case)]

    def capped(cap: int) -> Result:
        kept = (each for found in by_image for each in found[:cap])
        return model(records.with_results(case, kept), protocol)

    result = capped(max(protocol.max_detections))
    for key, cap in zip(("ar1", "ar10"), protocol.max_detections, strict=False):
        if cap < len(ranked):
            result.metrics[key] = capped(cap).metrics[key]
    return result


def _absent_scores(stand_in: float, *, only_if_detected: bool = False) -> Mistake:
    def faulty(model: Model, case: Case, protocol: Any) -> Result:
        detected = {record["category_id"] for record in case["pred"]}
        parts = []
        for category in categories.categories(case):
            part = model(categories.with_categories(case, [category]), protocol)
            if category["id"] in detected or not only_if_detected:
                part.metrics.update({key: stand_in for key, value in part.metrics.items() if value is None})
            parts.append(part)
        means = {key: None if value == -1 else value for key, value in categories.mean_metrics(parts).items()}
        return Result(means, {"ap": [part.per_class["ap"][0] for part in parts]})

    return faulty


def _only_where_detected(*fields: str) -> Mistake:
    def change(case: Case) -> Case:
        seen = {tuple(each[field] for field in fields) for each in case["pred"]}
        kept = (each for each in objects(case) if tuple(each[field] for field in fields) in seen)
        return records.with_objects(case, kept)

    return rewriting(change)


def _only_where_annotated(case: Case) -> Case:
    true = records.by_place(objects(case))
    return records.with_results(case, (each for each in case["pred"] if records.place(each) in true))


FAULTS = (
    Fault(
        "id-zero",
        "a match to an object with id 0 is not counted",
        "A match is recorded as the object's id, and 0 stands for no match. Exports that number annotations "
        "from 0 lose one hit. Record positions, or renumber the annotations from 1.",
    ),
    Fault(
        "headline-cap-100",
        "the headline AP ignores the caps that were set",
        "The summary looks for a cap of 100, and gives -1 if there is none. Use the largest cap.",
    ),
    Fault(
        "rounded_thresholds",
        "an overlap that equals a threshold can fail it",
        "The thresholds are float32, or sums of steps, so 0.6 lies just above an IoU of 3/5. "
        "Use numpy.linspace(0.5, 0.95, 10) in float64.",
        (
            _thresholds(lambda meant: np.array(meant, np.float32)),
            _thresholds(lambda meant: np.arange(0.5, 1, 0.05)),
        ),
    ),
    Fault(
        "strict_threshold",
        "an overlap that equals a threshold does not match",
        "The comparison is >. COCO's is >=, unlike that of Panoptic Quality.",
        (
            _thresholds(lambda meant: np.nextafter(meant, 1)),
            _thresholds(lambda meant: np.minimum(np.add(meant, 1e-9), 1)),
        ),
    ),
    Fault(
        "rounded_recall_grid",
        "a recall that equals a grid point can miss it",
        "The grid is float32, or is searched from the wrong side, so a recall of 3/5 misses the point 0.6. "
        "Use numpy.linspace(0, 1, 101) in float64, and take the first recall that is >= each point.",
        (
            _recall_grid(np.array(RECALL_GRID, np.float32).tolist()),
            _recall_grid(_float32_linspace()),
            _recall_grid(np.nextafter(RECALL_GRID, 2).tolist()),
        ),
    ),
    Fault(
        "crowds",
        "crowds are not treated as regions to ignore",
        "A crowd is counted as an object, thrown away, used up, or matched by plain IoU. It should never be "
        "missed, and should absorb any number of results, each by the share of its area that lies inside.",
        (
            _crowds_become(lambda crowd: [crowd]),
            _crowds_become(lambda crowd: []),
            # A negative area is in no range, which makes an object ignored.
            _crowds_become(lambda crowd: [crowd | {"area": -1}]),
            _crowds_become(lambda crowd: [crowd | {"area": -1}] * 8),
        ),
    ),
    Fault(
        "cap_by_image",
        "the detection cap is shared by all categories of an image",
        "The best results are chosen before they are split by category. COCO caps each category on its own.",
        [_cap_by_image],
    ),
    Fault(
        "cap_ignored",
        "the detection cap is not applied",
        "Every result is ranked, so recall can be bought with guesses. Cap each image and category.",
        [with_conventions(max_detections=(10**6, 10**7, 10**8))],
    ),
    matching.overlap_ignored("box", "mask"),
    matching.band_rounding(records.shapes),
    Fault(
        "misses_dropped",
        "objects are not missed where nothing was detected",
        "The loop runs over the images or categories of the results. Run it over those of the truth.",
        [
            _only_where_detected(*fields)
            for fields in (["category_id"], ["image_id"], ["image_id", "category_id"])
        ],
    ),
    Fault(
        "false_positives_dropped",
        "a result is no false positive in an image without its category",
        "The loop runs over the categories of each image's objects. Run it over all categories.",
        [rewriting(_only_where_annotated)],
    ),
    Fault(
        "absent_class_in_mean",
        "a category without objects counts in the mean",
        "Its AP is 0/0, but a 0, a 1 or COCO's -1 is averaged in its place. Leave it out.",
        (*map(_absent_scores, (0.0, 1.0, -1.0)), _absent_scores(0.0, only_if_detected=True)),
    ),
    categories.image_mean(records.shapes, records.select),
    categories.CLASS_ORDER,
)
