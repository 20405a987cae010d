"""Ask the same question in other ways. The candidate is compared with itself, so no convention matters."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool

from segcert.conformance.engine.causes import Cause, suspect
from segcert.conformance.engine.check_log import NO_SUCH_INPUT, CheckLog
from segcert.conformance.engine.counterexamples import (
    Counterexample,
    contrast,
    finding,
    named,
    shown,
    smallest,
)
from segcert.conformance.engine.harness import Harness, Probe, varied
from segcert.conformance.model.calls import Answer, Call, Layout
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding, Kind

NAMES = (
    "repeat",
    "batch_split",
    "reset",
    "dtype",
    "layout",
    "soft_scores",
    "fresh_process",
    "threads",
    "inputs_unchanged",
)
Way = Callable[[Probe], Call | None]
_LAYOUTS: dict[str, Layout] = {
    "Fortran order": "fortran",
    "strided views": "strided",
    "read-only arrays": "read-only",
}


@dataclass(frozen=True)
class Variation:
    name: str
    title: str
    cause: str
    ways: dict[str, Way]
    """Other ways to ask, each with a phrase such as "with uint8 labels"."""
    lacks: str = ""
    """Why the candidate cannot be asked so."""
    may_raise: bool = False
    kind: Kind = "defect"
    controls: Sequence[Way] = ()
    """Unless one of these leaves every answer as it is, a change is no fault."""


def _differing(harness: Harness, first: Answer, second: Answer) -> str | None:
    """The first key on which two answers differ."""
    if first.status != second.status:
        return harness.keys[0]
    return next(
        (k for k in harness.keys if gap(first.values.get(k), second.values.get(k)) > harness.atol), None
    )


def _proof(
    probe: Probe, key: str, calls: Sequence[Call], answers: Sequence[Answer], phrase: str
) -> Counterexample:
    values = [shown(answer, key) for answer in answers]
    before, after = contrast(values[0], values[-1])
    story = f"{probe.harness.suite.describe(probe.case)}: {named(key)} is {before}, but {after} {phrase}"
    return Counterexample(key, [probe.case], calls, [*values[:-1], values[0]], values, story, "itself")


def check_repeats(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> Cause | None:
    """Ask again, after other cases. Gives the cases whose answers change, if there are any."""
    answered = [probe for probe in harness.allowed(probes) if probe.answered]

    def changes(probe: Probe) -> bool:
        again = harness.ask(probe.call)
        return again.status in ("value", "raised") and _differing(harness, probe.answer, again) is not None

    sample = varied(answered)
    unsteady = [probe for probe in answered if changes(probe)] if any(map(changes, sample)) else []
    title = "the same input gives different results"
    if not unsteady:
        log.check("repeat", "determinism", title, len(sample))
        return None
    cause = Cause(suspect(harness, unsteady, answered), unsteady)

    def test(probe: Probe) -> Counterexample | None:
        # A running total shows only when another input of the same kind comes in between.
        alike = [p for p in answered if p is not probe and _settings(p) == _settings(probe)]
        calls = [probe.call, *(each.call for each in sorted(alike, key=lambda p: p.size)[:2]), probe.call]
        answers = [harness.ask(call) for call in calls]
        key = _differing(harness, answers[0], answers[-1]) if answers[0].status == "value" else None
        return replace(_proof(probe, key, calls, answers, "when asked again"), steady=False) if key else None

    proven = smallest(harness, unsteady[:20], test, 60) or _first_change(harness, unsteady[0])
    why = "State outlives the call (a global, a default argument, a class attribute), or chance plays a part."
    found = finding(harness, "repeat", "defect", cause.titled(title), why, proven)
    log.check("repeat", "determinism", title, len(answered), [found])
    return cause


def _settings(probe: Probe) -> dict[str, object]:
    return {name: value for name, value in probe.case.items() if isinstance(value, int | float | str | None)}


def _first_change(harness: Harness, probe: Probe) -> tuple[Counterexample, float]:
    answers = [probe.answer, harness.ask(probe.call)]
    key = _differing(harness, *answers) or harness.keys[0]
    proof = _proof(probe, key, [probe.call] * 2, answers, "later in the same process")
    return replace(proof, steady=False), proof.size


def variations(harness: Harness) -> Iterator[Variation]:
    suite, candidate = harness.suite, harness.candidate
    in_process = "" if candidate.isolated else "a callable runs in the caller's process"
    no_class = "" if candidate.stateful else "it takes a class with update and compute"

    def split(parts: Callable[[int], list[Sequence[int]]]) -> Way:
        def way(probe: Probe) -> Call | None:
            cut = parts(suite.images(probe.case))
            if not all(cut) or not all(harness.probe(suite.select(probe.case, part)) for part in cut):
                return None
            call = harness.call(probe.case, cut)
            return call if len(call.batches) > len(probe.call.batches) else None

        return way

    def after_reset(probe: Probe) -> Call | None:
        first = harness.probe(suite.select(probe.case, [0]))
        return (
            replace(probe.call, earlier=first.call.batches)
            if first and not first.traits & harness.refusable
            else None
        )

    def respelled(phrase: str) -> Way:
        return lambda probe: harness.call(case) if (case := suite.dtypes[phrase](probe.case)) else None

    def unsure(probe: Probe) -> Call:
        others = 0.99 / probe.case.get("num_classes", 2)
        return replace(probe.call, scores=(round(others, 6), round(others + 0.01, 6)))

    def changed(**fields: object) -> Way:
        return lambda probe: replace(probe.call, **fields)  # type: ignore[arg-type]

    yield Variation(
        "batch_split",
        "the split into batches changes the result",
        "Each batch's value is averaged or summed, or scores are rescaled batch by batch. "
        "Accumulate counts in update, and divide once in compute.",
        {
            "with one image a batch": split(lambda count: [[image] for image in range(count)]),
            "with the last image in a batch of its own": split(lambda count: [range(count - 1), [count - 1]]),
        },
        no_class,
    )
    yield Variation(
        "reset",
        "reset leaves state behind",
        "One of the running totals is missing from reset.",
        {"after the first image was fed and reset was called": after_reset},
        "" if candidate.resettable else "it takes a class with reset",
    )
    yield Variation(
        "dtype",
        "the type of the input changes the result",
        suite.dtype_cause,
        {f"with {phrase}": respelled(phrase) for phrase in suite.dtypes},
        may_raise=True,
        kind=suite.dtype_kind,
    )
    yield Variation(
        "layout",
        "the memory layout of the input changes the result",
        "The buffer is read as if it were C-contiguous, or is flattened in memory order.",
        {f"with {phrase}": changed(layout=layout) for phrase, layout in _LAYOUTS.items()}
        | {
            "with only the truth in Fortran order": changed(layout="fortran", laid_out="truth"),
            "with only the prediction in Fortran order": changed(layout="fortran", laid_out="pred"),
        },
        may_raise=True,
    )
    yield Variation(
        "soft_scores",
        "scores are cut or rounded before the highest is chosen",
        "A cast to integers, or rounding, comes before the argmax, so classes with close scores tie and the "
        "first wins. Take the argmax of the scores as they are.",
        {"when the predicted class leads by a probability of 0.01": unsure},
        may_raise=True,
        # Soft metrics and thresholds rightly answer otherwise. They also do so on these scores, of which the
        # first pair survives a cut and the second survives rounding.
        controls=[changed(scores=(5.9, 6.1)), changed(scores=(5.4, 5.6))],
    )
    yield Variation(
        "fresh_process",
        "a new process gives another result",
        "The result rests on a random seed, the order of a set of strings, or what was computed before.",
        {"in a new process with other seeds": changed(fresh=harness.seed + 1)},
        in_process,
    )
    yield Variation(
        "threads",
        "the number of threads changes the result",
        "Threads race on shared counts, or the result depends on how the work is cut up.",
        {"on 4 threads": changed(threads=4), "on one thread": changed(threads=1)},
        in_process,
    )


@contextmanager
def warming_up(harness: Harness, probes: Sequence[Probe]) -> Iterator[None]:
    """Meanwhile, start the processes that `check_variations` will ask. Loading torch takes seconds."""
    first = [probe for probe in probes if probe.answered and harness.candidate.isolated][:1]
    others = [each for each in variations(harness) if each.name in ("fresh_process", "threads")]
    calls = [call for each in others for way in each.ways.values() for call in map(way, first) if call]
    # This pool's threads do not hold up Ctrl-C.
    with ThreadPool(1) as pool:
        started = pool.apply_async(harness.candidate.ask_many, (calls, harness.effort.seconds))
        yield
        started.get()


def check_variations(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> None:
    """`probes` must have been answered, with values that the candidate's conventions settle."""
    for variation in variations(harness):
        skipped = variation.lacks or not _controlled(harness, probes, variation)
        cases, found = (0, None) if skipped else _vary(harness, probes, variation)
        if found and variation.name == "threads":
            # Another thread count takes another process, so the two failures are one.
            found = log.findings.get(f"{log.family}.fresh_process", found)
        why = variation.lacks or NO_SUCH_INPUT
        log.check(variation.name, "determinism", variation.title, cases, [found], unsupported=why)
    _check_inputs(harness, probes, log)


def _controlled(harness: Harness, probes: Sequence[Probe], variation: Variation) -> bool:
    def changes_nothing(way: Way) -> bool:
        calls = ((probe, call) for probe in varied(probes, 3) if (call := way(probe)))
        return not any(_differing(harness, probe.answer, harness.ask(call)) for probe, call in calls)

    return not variation.controls or any(map(changes_nothing, variation.controls))


def _vary(harness: Harness, probes: Sequence[Probe], variation: Variation) -> tuple[int, Finding | None]:
    cases = 0
    for phrase, way in variation.ways.items():
        sample = varied([probe for probe in probes if way(probe)], 3 if variation.may_raise else 2)
        asked: list[Probe] = []

        def test(
            probe: Probe, phrase: str = phrase, way: Way = way, asked: list[Probe] = asked
        ) -> Counterexample | None:
            call = way(probe) if probe.answered else None
            answer = call and harness.ask(call)
            if not call or not answer or answer.status in ("adapter", "declined"):
                return None
            if answer.status != "value" and (variation.may_raise or answer.status in ("timeout", "memory")):
                return None
            asked.append(probe)
            key = _differing(harness, probe.answer, answer)
            return _proof(probe, key, [probe.call, call], [probe.answer, answer], phrase) if key else None

        proven = smallest(harness, sample, test)
        cases += len(set(asked) & set(sample))
        if proven:
            return cases, finding(
                harness, variation.name, variation.kind, variation.title, variation.cause, proven
            )
    return cases, None


def _check_inputs(harness: Harness, probes: Sequence[Probe], log: CheckLog) -> None:
    def test(probe: Probe) -> Counterexample | None:
        if not probe.answer.changed_inputs:
            return None
        value, story = shown(probe.answer, harness.keys[0]), harness.suite.describe(probe.case)
        return Counterexample(
            harness.keys[0],
            [probe.case],
            [probe.call],
            [value],
            [value],
            f"{story}: the input differs after the call",
            "unchanged",
        )

    title = "it changes the input that it is given"
    why = "Labels are masked or remapped in place, so the next metric sees other data. Work on a copy."
    proven = smallest(harness, probes, test)
    found = proven and finding(harness, "inputs_unchanged", "defect", title, why, proven)
    log.check("inputs_unchanged", "determinism", title, len(probes), [found])
