"""How far each defect moves a figure on realistic data, where its proof shows only that it can."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.determinism import Variation, variations
from segcert.conformance.engine.harness import Harness
from segcert.conformance.engine.scale import Enlargement, effect_of, steps
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer, Reading
from segcert.conformance.model.readings import distance
from segcert.conformance.model.report import Finding

_MOST_IMAGES = 20
"""For code that takes one image at a time."""

Sample = Sequence[tuple[Enlargement, Answer]]
"""A realistic case with its answer, or else its images one by one, whose mean the caller would take."""


def measure_effects(harness: Harness, by_key: Mapping[str, Variant], log: CheckLog) -> None:
    """Give each finding that is about a value, and is no note, its largest effect."""
    open_findings = [
        each
        for each in log.findings.values()
        if each.kind in ("defect", "unexplained")
        and each.steady
        and each.holds != "unchanged"
        and each.metric in by_key
        and not (each.effect or any(isinstance(value, str) for value in each.observed))
    ]
    samples = dict(_samples(harness)) if open_findings else {}
    for found in open_findings:
        effects = [
            effect
            for phrase, sample in samples.items()
            for pairs in _comparisons(harness, found, by_key[found.metric], sample)
            if (effect := effect_of(found.metric, pairs, phrase))
        ]
        log.findings[found.id] = msgspec.structs.replace(
            found, effect=max(effects, key=distance, default=None)
        )


def _samples(harness: Harness) -> Iterator[tuple[str, Sample]]:
    """Each realistic case at its smallest size, which even slow code is given."""
    for large in (each for each in harness.suite.large if each.resembles):
        if step := next(steps(harness, large), None):
            yield f"{large.resembles} ({step.size})", [(step, step.ask())]
        elif (case := large.case(harness.limits)) and (count := harness.suite.images(case)) > 1:
            alone = (harness.suite.select(case, [image]) for image in range(min(count, _MOST_IMAGES)))
            parts = [next(steps(harness, replace(large, case=lambda _: each)), None) for each in alone]  # noqa: B023
            if sample := [(each, each.ask()) for each in parts if each]:
                yield f"{large.resembles} (the mean of {len(sample)} images)", sample


def _comparisons(
    harness: Harness, found: Finding, variant: Variant, sample: Sample
) -> Iterator[list[tuple[Reading, Reading]]]:
    """Ways to compare the value that it gives with the one that it would give without the finding."""
    key, name = found.metric, found.id.partition(".")[2]
    answered = [(step, answer) for step, answer in sample if answer.status == "value"]
    if variation := next((each for each in variations(harness) if each.name == name), None):
        yield from _varied(variation, key, answered)
        return
    # The other known faults stay in, since they have effects of their own.
    mended = {key: variant.with_fault(name, None) if name in variant.fault_names else variant}
    yield [
        (answer.values.get(key), step.expected(known[key], key))
        for step, answer in answered
        if (known := step.known(mended, answer))
    ]


def _varied(variation: Variation, key: str, sample: Sample) -> Iterator[list[tuple[Reading, Reading]]]:
    for way in variation.ways.values():
        calls = [(step, answer, call) for step, answer in sample if (call := way(step.base))]
        answers = [(step.ask(step.enlarge(call)), answer) for step, answer, call in calls]
        yield [(new.values.get(key), old.values.get(key)) for new, old in answers if new.status == "value"]
