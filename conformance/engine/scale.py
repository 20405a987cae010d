"""Large cases, whose values are known by construction: a small case is scored, and sent with a zoom."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import msgspec
import numpy as np

from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.counterexamples import Counterexample, contrast, finding, named, shown, shrink
from segcert.conformance.engine.harness import Harness, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer, Call, Reading, Zoom
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import Finding, Impact
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case
from segcert.reference.averaging import mean

_REDUCTIONS = (8, 3, 1)
"""A large case is approached in steps, with its zoom, and a long list of images, divided by each of these."""
_FEW_IMAGES = 32
_REALISTIC_SHARE = 1 / 8
"""Of the effort's seconds, for a case that may be made smaller."""
_SHRINKING_WORK = 16
"""Shrinking a large case may cost as much as asking it this many times."""
_AT_ANY_ZOOM = (
    "It is right with a few classes, objects and images, and wrong with more, at any resolution. Look for a "
    "fixed limit: a slice, the length of a table, or a least share of the pixels."
)


@dataclass(frozen=True)
class Enlargement:
    """A small case, and the zoom with which the candidate gets it."""

    base: Probe
    zoom: Zoom
    repeat: int = 1

    def enlarge(self, call: Call) -> Call:
        """A call on the small case, made large."""
        harness = self.base.harness
        batches = [harness.suite.restated(batch, self.zoom) for batch in call.batches]
        # On one thread, counters saturate soonest, and no processor time goes to waiting for other threads.
        threads = call.threads or (1 if harness.candidate.isolated else None)
        return replace(call, batches=batches, zoom=self.zoom, repeat=self.repeat, threads=threads)

    @cached_property
    def call(self) -> Call:
        return self.enlarge(self.base.call)

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        return [
            (
                *shape[:-2],
                *(int(np.ones(n).repeat(by).size) for n, by in zip(shape[-2:], self.zoom, strict=True)),
            )
            for shape in self.base.harness.suite.shapes(self.base.case)
        ]

    @property
    def pixels(self) -> int:
        return sum(map(math.prod, self.shapes)) * self.repeat

    @property
    def size(self) -> str:
        """Such as "2 images of 1024 × 2048"."""
        count, shape = len(self.shapes) * self.repeat, self.shapes[0]
        noun = ("volume" if len(shape) > 2 else "image") + "s" * (count > 1)
        return f"{count} {noun} of {' × '.join(map(str, shape))}"

    def ask(self, call: Call | None = None) -> Answer:
        return self.base.harness.ask(call or self.call, self.base.harness.effort.seconds)

    def shrunk(self, variant: Variant) -> Variant | None:
        """The variant that gives on the small case what this one gives on the large, if there is one."""
        call = Call((), self.zoom, self.repeat)
        protocol = self.base.harness.suite.enlarged(variant.protocol, self.base.case, call)
        return protocol and replace(variant, protocol=protocol)

    def known(self, by_key: Mapping[str, Variant], answer: Answer | None = None) -> dict[str, Variant]:
        """The keys whose value is settled and follows from the small case, with the variants for that.

        An answer that nothing can excuse needs no settled value.
        """
        ruled_out = partial(self.base.harness.suite.ruled_out, self.base.case)
        shrunk = {key: self.shrunk(variant) for key, variant in by_key.items()}
        return {
            key: each
            for key, each in shrunk.items()
            if each
            and self.base.readings(each)
            and (self.base.settled(each, key) or (answer and ruled_out(key, answer.values.get(key))))
        }

    def expected(self, variant: Variant, key: str) -> Reading:
        """Where there is no value, a number that the candidate may put in its place is expected again."""
        fillers = self.base.harness.suite.fillers(self.base.case, key)

        def filled(expected: Any, observed: Any) -> Any:
            if isinstance(expected, list) and isinstance(observed, list) and len(expected) == len(observed):
                return list(map(filled, expected, observed))
            return observed if expected is None and observed in fillers else expected

        return cast(Reading, filled(self.base.expected(variant, key), self.base.observed(key)))

    def wrong_keys(self, answer: Answer, by_key: Mapping[str, Variant]) -> list[str]:
        harness = self.base.harness
        if answer.status == "raised" and self.base.failed and self.base.traits & harness.refusable:
            return []
        return [
            key
            for key, variant in self.known(by_key).items()
            if answer.status != "value"
            or gap(self.expected(variant, key), answer.values.get(key)) > harness.atol
        ]


def steps(harness: Harness, large: Large) -> Iterator[Enlargement]:
    """The large case at rising sizes; none if the candidate cannot be given it."""
    case = large.case(harness.limits)
    if not case or (large.repeat > 1 and not harness.candidate.stateful):
        return
    whole = harness.probe(case) if large.resembles and harness.limits.varies("ignore_index") else None
    if whole and case.get("ignore_index") is not None and whole.answer.status == "declined":
        # Code that takes no label outside its classes must still meet data of this size.
        yield from steps(harness.given({"ignore_index": None}), large)
        return
    images, made = harness.suite.images(case), []
    for by in _REDUCTIONS:
        kept = -(-images // by) if images > _FEW_IMAGES else images
        rows, columns = (np.ceil(np.divide(counts, by)).astype(int).tolist() for counts in large.zoom)
        base = harness.probe(harness.suite.select(case, range(kept)) if kept < images else case)
        if base and (base, rows, columns) not in made:
            made.append((base, rows, columns))
            yield Enlargement(base, (rows, columns), large.repeat)


def _forecast(timed: Sequence[tuple[int, float]], pixels: int) -> float:
    """Processor seconds for so many pixels, from the pixels and seconds of the smaller steps.

    The time rises along a line, or by the same factor again if that is more, as when all pairs are measured.
    """
    if len(timed) < 2:
        return timed[0][1] if timed else 0
    (few, quick), (more, slow) = timed[-2:]
    along_a_line = slow + max(slow - quick, 0) * (pixels - more) / (more - few)
    return max(along_a_line, slow * min(slow / max(quick, 0.02), (pixels / more) ** 2))


@dataclass
class _Ascent:
    """How far a candidate came on one large case."""

    reached: Enlargement | None = None
    answer: Answer | None = None
    wrong: Sequence[str] = ()
    stopped: str = ""
    """Why it was given nothing larger."""


def _ascend(harness: Harness, large: Large, by_key: Mapping[str, Variant], flawed: bool) -> _Ascent:
    """Go up until an answer is wrong. Processor time decides how far, so other work on the machine cannot."""
    budget = harness.effort.seconds * (_REALISTIC_SHARE if large.resembles else 1)
    ascent, timed = _Ascent(), list[tuple[int, float]]()
    ladder = [step for step in steps(harness, large) if step.known(by_key)]
    for step in ladder:
        if _forecast(timed, step.pixels) > budget:
            # The last step may have paid for compiling, or for an import.
            last = ladder[len(timed) - 1]
            timed[-1] = last.pixels, min(timed[-1][1], last.ask().seconds or math.inf)
        if _forecast(timed, step.pixels) > budget:
            return replace(ascent, stopped="it would take too long")
        answer = step.ask()
        if answer.status in ("timeout", "memory", "declined", "adapter"):
            short_of = {"timeout": "it ran out of time", "memory": "it ran out of memory"}
            return replace(ascent, stopped=short_of.get(answer.status, answer.error))
        wrong = step.wrong_keys(answer, by_key)
        if flawed and not timed:
            # What is wrong at the smallest size is a flaw that has been found already.
            by_key = {key: by_key[key] for key in step.known(by_key) if key not in wrong}
            if not by_key:
                return _Ascent(stopped="its value is already wrong on the small case")
            wrong = []
        timed.append((step.pixels, answer.seconds))
        if large.resembles or step is ladder[-1]:
            ascent = _Ascent(step, answer, wrong)
        if ascent.wrong:
            break
    return ascent


def check_scale(harness: Harness, by_key: Mapping[str, Variant], log: CheckLog) -> None:
    """A key that fails on one large case is taken to fail on later ones for the same reason."""
    blamed: dict[str, Finding] = {}
    flawed = log.flawed
    for large in harness.suite.large:
        judged = {key: each for key, each in by_key.items() if large.keys is None or key in large.keys}
        if large.name in harness.spared or (large.thorough and not harness.effort.thorough):
            possible = any(step.known(judged) for step in steps(harness, large))
            ascent = _Ascent(stopped="it takes --thorough" * possible)
        else:
            ascent = _ascend(harness, large, judged, flawed) if judged else _Ascent()
        step, answer = ascent.reached, ascent.answer
        if step and answer and (new := [key for key in ascent.wrong if key not in blamed]):
            blamed |= dict.fromkeys(new, _finding(large, step, answer, new[0], judged[new[0]], flawed))
        reached = step.size + f" (no larger, as {ascent.stopped})" * bool(ascent.stopped) if step else ""
        found = [blamed[key] for key in ascent.wrong]
        log.check(
            large.name, "scale", large.title, int(bool(step)), found, not_run=ascent.stopped, reached=reached
        )


def _finding(
    large: Large, step: Enlargement, answer: Answer, key: str, variant: Variant, flawed: bool
) -> Finding:
    harness, cause = step.base.harness, large.cause
    pair = answer.values.get(key), step.expected(step.known({key: variant})[key], key)
    where = f"{large.resembles} ({step.size})" if large.resembles else step.size
    effect = effect_of(key, [pair], where) if answer.status == "value" else None
    if large.resembles:
        plain = Enlargement(step.base, (1, 1))
        if not flawed and plain.wrong_keys(step.base.answer, {key: variant}):
            step, answer, cause = plain, step.base.answer, _AT_ANY_ZOOM
        if isinstance(step.zoom[0], int):
            step, answer = _smallest(step, answer, {key: variant})
    proof = _proof(step, answer, key, variant)
    found = finding(harness, large.name, "defect", large.title, cause, (proof, proof.size))
    return msgspec.structs.replace(found, effect=effect)


def effect_of(key: str, pairs: Sequence[tuple[Reading, Reading]], case: str) -> Impact | None:
    """From the observed and expected readings of a case's parts. None if their means hide the error."""

    def figure(readings: Sequence[Reading]) -> float | None:
        value = mean(mean(each) if isinstance(each, list) else each for each in readings)
        return None if value is None else float(f"{float(value):.6g}")

    observed, expected = figure([pair[0] for pair in pairs]), figure([pair[1] for pair in pairs])
    hidden = gap(expected, observed) < 1e-5 and any(gap(*pair) > 1e-3 for pair in pairs)
    if expected is None or hidden:
        return None
    return Impact(metric=key, observed=observed, expected=expected, case=case)


def _smallest(
    start: Enlargement, answer: Answer, by_key: Mapping[str, Variant]
) -> tuple[Enlargement, Answer]:
    """A simpler case on which it goes wrong in the same way at the same zoom."""
    harness, work = (
        start.base.harness,
        _SHRINKING_WORK * max(start.base.size, 20_000 * (start.pixels < 10**5)),
    )

    def affordable(case: Case) -> Iterator[Case]:
        for simpler in harness.suite.smaller(case):
            if work < 0:
                return
            yield simpler

    def still_fails(case: Case) -> tuple[Case, tuple[Enlargement, Answer]] | None:
        nonlocal work
        base = harness.probe(case)
        work -= base.size if base else start.base.size // 16
        # At a zoom, a case that is wrong without it shows another cause.
        if not base or (start.zoom != (1, 1) and Enlargement(base, (1, 1)).wrong_keys(base.answer, by_key)):
            return None
        step = replace(start, base=base)
        again = step.ask()
        fails = again.status == answer.status and step.wrong_keys(again, by_key)
        return (base.case, (step, again)) if fails else None

    return shrink(start.base.case, (start, answer), affordable, still_fails, harness.effort.shrinks)


def _proof(step: Enlargement, answer: Answer, key: str, variant: Variant) -> Counterexample:
    case, (rows, columns) = step.base.case, step.zoom
    expected, observed = step.expected(step.known({key: variant})[key], key), shown(answer, key)
    story = step.base.harness.suite.describe(case)
    if len(story) > 600:
        story = step.size
    elif not isinstance(rows, int):
        story += f", spread out to {step.size}"
    elif step.zoom != (1, 1):
        story += f", each pixel grown to {rows} × {columns}" + f", fed {step.repeat} times" * (
            step.repeat > 1
        )
    story += ": {} is {}, not {}".format(named(key), *contrast(observed, expected))
    steady = shown(step.ask(), key) == observed
    if not steady:
        story += ", and it changes from run to run"
    elif step.call.threads:
        spread = step.ask(replace(step.call, threads=4))
        story += ", on one thread; on 4 threads it is right" * (not step.wrong_keys(spread, {key: variant}))
    return Counterexample(key, [case], [step.call], [expected], [observed], story, steady=steady)
