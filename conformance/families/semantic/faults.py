"""Models of the known mistakes in code that counts label maps."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from segcert.conformance.families import label_maps
from segcert.conformance.families.semantic import METRICS
from segcert.conformance.model.suite import Fault, Model
from segcert.fixtures.cases import Case
from segcert.reference.results import Result, Value


def _drops_predicted_ignore(also_inside: bool) -> Callable[[Model], Model]:
    def wrap(model: Model) -> Model:
        def faulty(case: Case, protocol: Any) -> Result:
            if case["ignore_index"] is not None and (also_inside or not label_maps.ignores_a_class(case)):
                truth = np.where(label_maps.ignored(case, "pred"), case["ignore_index"], case["truth"])
                case = case | {"truth": truth}
            return model(case, protocol)

        return faulty

    return wrap


def _mean(values: Iterable[Value]) -> Value:
    defined = [float(value) for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None


def _drops_missed(is_dropped: Callable[[int, int, int], bool]) -> Callable[[Model], Model]:
    """Classes with certain TP, FP and FN leave the class means."""

    def means(result: Result) -> dict[str, Value]:
        counts = zip(*(result.counts[name] for name in ("tp", "fp", "fn")), strict=True)
        stays = [not is_dropped(*each) for each in counts]
        return {
            mean: _mean(value for value, kept in zip(result.per_class[key], stays, strict=True) if kept)
            for key, mean in METRICS.per_class.items()
        }

    def wrap(model: Model) -> Model:
        def faulty(case: Case, protocol: Any) -> Result:
            whole = model(case, protocol)
            units = [whole]
            if protocol.averaging != "pooled":
                units = [model(label_maps.select(case, [i]), protocol) for i in range(len(case["truth"]))]
            found = [means(unit) for unit in units]
            changed = {key: _mean(each[key] for each in found) for key in found[0]}
            return replace(whole, metrics=whole.metrics | changed)

        return faulty

    return wrap


def _rearranges(arrange: Callable[[list[Value]], list[Value]]) -> Callable[[Model], Model]:
    def wrap(model: Model) -> Model:
        def faulty(case: Case, protocol: Any) -> Result:
            result = model(case, protocol)
            return replace(result, per_class={key: arrange(row) for key, row in result.per_class.items()})

        return faulty

    return wrap


def _in_text_order(values: list[Value]) -> list[Value]:
    return [values[label] for label in sorted(range(len(values)), key=str)]


def _keeps_an_ignored_class(model: Model) -> Model:
    def mixed(case: Case, protocol: Any) -> Result:
        inside = label_maps.ignores_a_class(case) and protocol.ignored_pixels == "drop"
        return model(case, replace(protocol, ignored_pixels="keep") if inside else protocol)

    return mixed


CLASS_ORDER = Fault(
    "class_order",
    "the values by class are not at their class ids",
    "The list holds only the classes present, or is sorted by name, so later entries shift. "
    "Give one entry for each id in range(num_classes), and NaN where there is no value.",
    (
        _rearranges(lambda values: [value for value in values if value is not None]),
        _rearranges(_in_text_order),
    ),
)

FAULTS = (
    Fault(
        "predicted_ignore_dropped",
        "predicting the ignore label hides an error",
        "Pixels are masked by the prediction as well as the truth, so a model gains by predicting the ignore "
        "label wherever it is unsure. Mask by the truth alone, and count these pixels as misses.",
        (_drops_predicted_ignore(also_inside=True), _drops_predicted_ignore(also_inside=False)),
    ),
    Fault(
        "missed_class_dropped",
        "a class that is missed completely drops out of the mean",
        "The mean takes only values above 0 or only predicted classes, or an F-score of 0/0 becomes NaN. "
        "A class with true pixels and no hit scores 0.",
        (
            _drops_missed(lambda tp, fp, fn: tp == 0),
            _drops_missed(lambda tp, fp, fn: tp == 0 and fn > 0),
            _drops_missed(lambda tp, fp, fn: tp + fp == 0),
        ),
    ),
    CLASS_ORDER,
    Fault(
        "ignored_class_counted",
        "ignored pixels are dropped only if their label is no class id",
        "Pixels are masked by the class range, and the ignore label at most takes its class out of the mean.",
        (_keeps_an_ignored_class,),
        convention="ignored_pixels",
    ),
)
