"""The instance family, described to the engine."""

from typing import Any

from segcert import optimized
from segcert.conformance.families.instance import cases, large, records
from segcert.conformance.families.instance.cached_reference import evaluate
from segcert.conformance.families.instance.edge_cases import TRAITS
from segcert.conformance.families.instance.faults import FAULTS
from segcert.conformance.families.instance.laws import LAWS
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles.coco_api import pycocotools
from segcert.conformance.model.suite import Invalid, Oracle, Suite
from segcert.fixtures.cases import Case


def _with_first_result(case: Case, **fields: Any) -> Case | None:
    return records.with_results(case, [case["pred"][0] | fields, *case["pred"][1:]]) if case["pred"] else None


def _with_one_id(case: Case) -> Case | None:
    """Only among images of one size, where a mask that is mixed up still fits its image."""
    listed = records.objects(case)
    if len(listed) < 2 or len(set(records.shapes(case))) > 1 or any(each["id"] == 0 for each in listed):
        return None
    return records.with_objects(case, (each | {"id": 1} for each in listed))


# Runs that do not add up are never sent, because they hang pycocotools.
INVALID = (
    Invalid(
        "unknown_image",
        "a result on an unlisted image is accepted silently",
        "Results for another split then lose their false positives unnoticed. Check the image ids first.",
        lambda case: _with_first_result(case, image_id=987_654),
    ),
    Invalid(
        "unknown_category",
        "a result of an unlisted category is accepted silently",
        "This hides a model that numbers its classes from 0 where the truth starts at 1. Warn, or refuse.",
        lambda case: _with_first_result(case, category_id=987),
    ),
    Invalid(
        "repeated-ids",
        "annotation ids that repeat change the result silently",
        "COCO's ids must be unique, but merged files often restart them. Objects are fetched by id, so the "
        "last stands in for the others. Use positions, warn, or refuse such a file.",
        _with_one_id,
        harmless=True,
    ),
)

SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.InstanceAccumulator,
    oracles=[Oracle("pycocotools", pycocotools)],
    generate=cases.generate,
    adapt=cases.adapt,
    shapes=records.shapes,
    select=records.select,
    smaller=cases.smaller,
    describe=cases.describe,
    maps=cases.maps,
    traits=TRAITS,
    reserved=frozenset({"irregular", "repeated_ids"}),
    laws=LAWS,
    faults=FAULTS,
    large=large.LARGE,
    enlarged=large.enlarged,
    restated=large.restated,
    invalid=INVALID,
    fillers=lambda case, key: (0.0, 1.0),
)
