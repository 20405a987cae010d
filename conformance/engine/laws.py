"""Apply a law to a candidate's answers, where the reference obeys it."""

from collections.abc import Collection, Sequence

from segcert.conformance.engine.counterexamples import Counterexample, contrast, named
from segcert.conformance.engine.harness import Fit, Harness, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import Readings, gap, spelled
from segcert.conformance.model.suite import Law, Suite
from segcert.fixtures.cases import Case


def all_laws(suite: Suite) -> list[Law]:
    """The family's laws, and the one about image order that every family has."""

    def reordered(case: Case) -> list[Case]:
        count = suite.images(case)
        if count < 2 or any(trait.ordered and trait.test(case) for trait in suite.traits):
            return []
        return [case, suite.select(case, range(count)[::-1])]

    order = Law(
        "image_order",
        "the order of the images changes the result",
        "Means of batches are averaged, the last batch is dropped, or ties are taken in input order.",
        reordered,
        lambda key, readings, cases: readings[0][key],
        group="determinism",
    )
    return sorted([order, *suite.laws], key=lambda law: law.group == "determinism")


def bound_keys(law: Law, keys: Collection[str]) -> list[str]:
    if law.keys is None:
        return list(keys)
    return [key for key in keys if key in law.keys and all(other in keys for other in law.keys[key])]


def obeyed(law: Law, key: str, readings: Sequence[Readings], cases: Sequence[Case], atol: float) -> bool:
    return gap(law.implied(key, readings, cases), readings[-1][key]) <= atol


def related(harness: Harness, law: Law, probe: Probe) -> list[Probe]:
    """The probes that a law relates; none unless the candidate can be given them all."""
    found = [harness.probe(case) for case in law.cases(probe.case)] if bound_keys(law, harness.keys) else []
    return [each for each in found if each] if all(found) else []


def binds(law: Law, key: str, probes: Sequence[Probe], variant: Variant) -> bool:
    """Whether the reference, under the candidate's protocol, obeys the law on these very cases."""
    if not probes or not all(p.answered and p.readings(variant) and p.settled(variant, key) for p in probes):
        return False
    harness = probes[0].harness
    readings = [{each: probe.expected(variant, each) for each in harness.keys} for probe in probes]
    return obeyed(law, key, readings, [probe.case for probe in probes], harness.atol / 2)


def breach(law: Law, key: str, probes: Sequence[Probe], variant: Variant) -> Counterexample | None:
    if not binds(law, key, probes, variant) or all(p.fit(variant, key) < Fit.WRONG for p in probes):
        return None
    harness, cases = probes[0].harness, [probe.case for probe in probes]
    readings = [{each: probe.observed(each) for each in harness.keys} for probe in probes]
    if obeyed(law, key, readings, cases, harness.atol):
        return None
    expected: list[Reading] = [probe.expected(variant, key) for probe in probes]
    got, wanted = contrast(readings[-1][key], law.implied(key, readings, cases))
    last = f"{harness.suite.describe(cases[-1])}: {named(key)} is {got}"
    if len(probes) == 1:
        story = f"{last}, not {contrast(readings[-1][key], expected[-1])[1]}"
    else:
        first = f"{harness.suite.describe(cases[0])}: {named(key)} is {spelled(readings[0][key])}"
        story = f"{first}; but {last}, not {wanted}"
    return Counterexample(
        key, cases, [probe.call for probe in probes], [*expected], [each[key] for each in readings], story
    )
