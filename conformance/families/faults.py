"""The shapes of fault model that several families have."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from segcert.conformance.model.family import MetricSet
from segcert.conformance.model.suite import Mistake
from segcert.fixtures.cases import Case
from segcert.reference.results import Result, Value


def rewriting(change: Callable[[Case], Case]) -> Mistake:
    """A mistake that amounts to scoring another input."""
    return lambda model, case, protocol: model(change(case), protocol)


def retuned(change: Callable[[Case, Any], dict[str, Any]]) -> Mistake:
    """A mistake that amounts to other values of some conventions."""
    return lambda model, case, protocol: model(case, replace(protocol, **change(case, protocol)))


def with_conventions(**values: Any) -> Mistake:
    """A mistake that amounts to these values, whatever was asked for."""
    return retuned(lambda case, protocol: values)


def revising(change: Callable[[Case, Result], Result]) -> Mistake:
    """A mistake that amounts to changing the right result."""
    return lambda model, case, protocol: change(case, model(case, protocol))


def relisting(arrange: Callable[[Case, list[Value]], list[Value]]) -> Mistake:
    """A mistake in the order of the values by class."""
    return revising(
        lambda case, result: replace(
            result, per_class={key: arrange(case, values) for key, values in result.per_class.items()}
        )
    )


def confusing(family: MetricSet, instead: Mapping[str, str], factor: float = 1) -> Mistake:
    """Under each of these keys, and under its mean, stands another metric's value times a factor."""

    def scaled(value: Value) -> Value:
        return None if value is None else factor * float(value)

    def change(case: Case, result: Result) -> Result:
        means = {family.per_class[key]: family.per_class[other] for key, other in instead.items()}
        return replace(
            result,
            metrics=result.metrics | {key: scaled(result.metrics[other]) for key, other in means.items()},
            per_class=result.per_class
            | {key: list(map(scaled, result.per_class[other])) for key, other in instead.items()},
        )

    return revising(change)
