"""The instance family, described to the engine."""

from typing import Any

from segcert import optimized
from segcert.conformance.families.instance import generate, records, shrink
from segcert.conformance.families.instance.faults import FAULTS
from segcert.conformance.families.instance.laws import LAWS
from segcert.conformance.families.instance.remembered import evaluate
from segcert.conformance.families.instance.traits import TRAITS
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.oracles.coco_api import pycocotools
from segcert.conformance.model.suite import Invalid, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.optimized.accumulator import Accumulator


def _accumulate(case: Case, protocol: Any) -> Accumulator[Any, Any]:
    accumulator = optimized.InstanceAccumulator(protocol=protocol)
    accumulator.update(case["truth"], case["pred"])
    return accumulator


def _with_first_result(case: Case, **fields: Any) -> Case | None:
    return records.with_results(case, [case["pred"][0] | fields, *case["pred"][1:]]) if case["pred"] else None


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
)

SUITE = Suite(
    reference=remembered(evaluate),
    accumulate=_accumulate,
    accumulator="segcert.optimized:InstanceAccumulator",
    oracles=[Oracle("pycocotools", pycocotools)],
    generate=generate.generate,
    adapt=generate.adapt,
    images=records.count_images,
    select=records.select,
    smaller=shrink.smaller,
    describe=shrink.describe,
    pictures=shrink.pictures,
    traits=TRAITS,
    reserved=frozenset({"irregular"}),
    laws=LAWS,
    faults=FAULTS,
    invalid=INVALID,
    fillers=lambda case, key: (0.0, 1.0),
)
