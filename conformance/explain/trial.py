"""`certify --on`: what a candidate gives on the user's files, beside what it should give."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from statistics import fmean
from typing import Any

import numpy as np

from segcert.conformance.explain.own_cases import ARRAYS, OwnCases
from segcert.conformance.model.calls import Answer, Call, Candidate, Reading
from segcert.conformance.model.family import Family
from segcert.conformance.model.readings import Readings, gap, readings_of
from segcert.conformance.model.report import Report, Trial, TrialFigure
from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError

_MOST_BYTES = 1 << 29
_SECONDS = 600.0


def trial(family: Family, candidate: Candidate, report: Report, cases: OwnCases) -> Trial:
    """Labels keep the type that the files hold, unless the candidate refuses that type."""
    found = _tried(family, candidate, report, cases, widen=False)
    if found.errors and not cases.masks:
        return min(found, _tried(family, candidate, report, cases, widen=True), key=lambda each: each.errors)
    return found


def _tried(family: Family, candidate: Candidate, report: Report, cases: OwnCases, *, widen: bool) -> Trial:
    protocols = {key: _protocol(family, report, key) for key in candidate.keys}
    standard = family.protocol()
    pieces: Iterable[Case] = map(_widened, cases) if widen else cases
    pooled = not cases.masks and "several_images" not in candidate.limits.without
    images = cases.images
    groups: Iterable[list[Case]] = ([each] for each in pieces)
    if pooled:
        first = [*_within_memory(map(_widened, cases) if widen else cases)]
        shapes = {getattr(each["truth"], "shape", None) for each in first}
        if pooled := candidate.stateful or len(shapes) == 1:
            groups, images = [first], sum(map(family.suite.images, first))
    rows: list[tuple[Answer, Readings, Readings]] = []
    whole, dtype = None, ""
    for group in groups:
        fed = group if candidate.stateful else [_joined(group)]
        batches = [batch for each in fed for batch in family.suite.batches(each)]
        by_protocol = {each: _readings(family, group, each) for each in {*protocols.values()}}
        counted = _accumulated(family, group, standard)
        expected = {key: by_protocol[each].get(key) for key, each in protocols.items()}
        rows.append((candidate.ask(Call(batches), _SECONDS), expected, readings_of(counted.compute())))
        whole = counted if whole is None or cases.masks else whole.merge(counted)
        dtype = str(getattr(group[0]["truth"], "dtype", ""))
    if whole is None:
        raise InputError("The files of --on hold background only, so there is no mask to measure.")
    errors = [answer.error for answer, _, _ in rows if answer.status != "value"]
    answered = [row for row in rows if row[0].status == "value"] or rows
    overall = readings_of(whole.compute())
    figures = []
    for key in candidate.keys:
        pairs = [(answer.values.get(key), expected[key]) for answer, expected, _ in answered]
        observed, expected_value = (_mean(each) for each in zip(*pairs, strict=True))
        figures.append(
            TrialFigure(
                metric=key,
                observed=observed,
                expected=expected_value,
                standard=_mean([each[key] for _, _, each in rows]) if cases.masks else overall[key],
                agrees=len(errors) < len(rows)
                and _agree(expected_value, observed, report.options.get("atol") or 1e-5),
            )
        )
    return Trial(
        figures=figures,
        images=images,
        of=cases.images,
        calls=len(rows),
        by="set" if pooled else "mask" if cases.masks else "image",
        dtype=dtype,
        errors=len(errors),
        error=next(iter(errors), ""),
        warnings=cases.warnings,
    )


def _protocol(family: Family, report: Report, key: str) -> Any:
    """A convention that could not be observed keeps `standard`'s value."""
    allowed = {
        each.convention: each.by_metric.get(key) or ([each.value] if each.value is not None else each.fits)
        for each in report.identification
    }
    standard = family.protocol().as_dict()
    return family.protocol(
        None,
        {
            name: values[0]
            for name, values in allowed.items()
            if values and standard.get(name, values[0]) not in values
        },
    )


def _widened(case: Case) -> Case:
    narrow = (
        name for name in ARRAYS if isinstance(case.get(name), np.ndarray) and case[name].dtype.kind in "iu"
    )
    return case | {name: case[name].astype(np.int64) for name in narrow}


def _within_memory(cases: Iterable[Case]) -> Iterator[Case]:
    """One call carries all its images, and the candidate's process holds them several times over."""
    size = 0
    for case in cases:
        yield case
        sides = [case[name] for name in ARRAYS if name in case]
        arrays = [each.get("ids") if isinstance(each, dict) else each for side in sides for each in side]
        size += sum(getattr(each, "nbytes", 0) for each in arrays)
        if size > _MOST_BYTES:
            return


def _joined(group: Sequence[Case]) -> Case:
    first = group[0]
    if len(group) == 1:
        return first
    images = {name: [image for case in group for image in case[name]] for name in ARRAYS if name in first}
    return first | {
        name: each if isinstance(first[name], list) else np.stack(each) for name, each in images.items()
    }


def _accumulated(family: Family, group: Sequence[Case], protocol: Any) -> Any:
    return reduce(
        lambda total, each: total.merge(each), (family.suite.accumulate(each, protocol) for each in group)
    )


def _readings(family: Family, group: Sequence[Case], protocol: Any) -> Readings:
    """Empty where the protocol refuses the input, as one that raises on an empty mask does."""
    try:
        return readings_of(_accumulated(family, group, protocol).compute())
    except InputError:
        return {}


def _mean(readings: Sequence[Any]) -> Reading:
    """Of those that are defined, class by class."""
    known = [each for each in readings if each is not None]
    if known and isinstance(known[0], list):
        return [_mean(each) for each in zip(*known, strict=False)]  # type: ignore[misc]
    return fmean(known) if known else None


def _agree(expected: Reading, observed: Reading, atol: float) -> bool:
    """What code writes for a class that has no value is no disagreement."""
    if isinstance(expected, list) and isinstance(observed, list):
        return all(a is None or gap(a, b) <= atol for a, b in zip(expected, observed, strict=False))
    return gap(expected, observed) <= atol
