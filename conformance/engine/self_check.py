"""Certify segcert itself: each implementation against the fixtures, the oracles and the other."""

import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import reduce
from importlib import metadata
from itertools import islice
from multiprocessing.pool import ThreadPool
from random import Random
from typing import Any

from segcert import fixtures
from segcert.conformance.candidates.connect import connect
from segcert.conformance.engine import determinism, laws
from segcert.conformance.engine.check_log import CheckLog, report_of
from segcert.conformance.engine.counterexamples import contrast, named, shrink
from segcert.conformance.engine.harness import THOROUGH, Effort, Harness
from segcert.conformance.engine.scale import check_scale
from segcert.conformance.engine.variants import Variant, evaluate, separated
from segcert.conformance.families import FAMILIES, families_of
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from segcert.conformance.model.family import Family
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.model.readings import gap, readings_of
from segcert.conformance.model.report import Finding, Group, Report
from segcert.conformance.model.suite import Law, Model, Oracle
from segcert.fixtures.cases import Case, encode
from segcert.optimized.accumulator import Accumulator
from segcert.optimized.jit import ENDLESS, job_of
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.results import Result

ATOL = 1e-12
Problem = Callable[[Case, Protocol], str | None]
"""What is wrong on a case, if anything."""


def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _attempt(model: Model, case: Case, protocol: Protocol) -> Result | None:
    """The result, or None if the input is refused."""
    try:
        return evaluate(model, case, protocol)
    except InputError:
        return None


@dataclass
class SelfCheck:
    family: Family
    log: CheckLog
    seed: int
    cases: int
    atol: float = ATOL

    def __post_init__(self) -> None:
        self.suite = self.family.suite
        self.models: dict[str, Model] = {
            "reference": self.suite.reference,
            "optimized": lambda case, protocol: self.suite.accumulate(case, protocol).compute(),
        }

    def run(self) -> None:
        for subject in self.models:
            self._check_fixtures(subject)
        title = "optimized differs from reference"
        self._check("optimized", "agreement", title, self._drawn("optimized", self.cases), self._twins)
        for oracle in self.suite.oracles:
            self._check_oracle(oracle)
        for law in laws.all_laws(self.suite):
            self._check_law(law)
        several = (each for each in self._drawn("merging") if self.suite.images(each[0]) > 1)
        title = "threads, or the order of merging, change a bit"
        self._check("merging", "determinism", title, islice(several, self.cases // 8), self._merged)

    def _drawn(self, purpose: str, count: int | None = None) -> Iterator[tuple[Case, Protocol]]:
        rng = Random(f"{self.seed} {self.family.name} {purpose}")
        for _ in range(count or 20 * self.cases):
            yield self.suite.generate(rng, Limits()), draw_protocol(rng, self.family.protocol())

    def _check(
        self, name: str, group: Group, title: str, drawn: Iterator[tuple[Case, Protocol]], problem: Problem
    ) -> None:
        count, found = 0, None
        for case, protocol in drawn:
            count += 1
            if (story := problem(case, protocol)) and not found:
                found = self._finding(name, title, case, protocol, story, problem)
        self.log.check(name, group, title, count, [found])

    def _finding(
        self, name: str, title: str, case: Case, protocol: Protocol, story: str, problem: Problem
    ) -> Finding:
        def still_fails(simpler: Case) -> tuple[Case, tuple[Case, str]] | None:
            return (simpler, (simpler, text)) if (text := problem(simpler, protocol)) else None

        case, story = shrink(case, (case, story), self.suite.smaller, still_fails, 300)
        return Finding(
            id=f"{self.family.name}.{name}",
            kind="defect",
            title=title,
            proof=f"{self.suite.describe(case)}, under {protocol.as_dict()}: {story}",
            cause="A fault in segcert, or in a library that it runs on. Please send us this report.",
            cases=[encode(case)],
        )

    def _compare(self, subject: str, got: Result | None, against: str, wanted: Result | None) -> str | None:
        """Compare on the keys that `wanted` has: counts exactly, and values to `atol`."""
        if got is None or wanted is None:
            return None if got is wanted else f"only {against if got else subject} refuses the input"
        story = None
        for key, counts in wanted.counts.items():
            if list(got.counts.get(key, ())) != list(counts):
                story = f"{subject} counts {key} {got.counts.get(key)}, and {against} {counts}"
        readings = readings_of(got)
        for key, expected in readings_of(wanted).items():
            size = gap(expected, readings[key])
            self.log.deviation(key, subject, against, size)
            if size > self.atol and not story:
                ours, theirs = contrast(readings[key], expected)
                story = f"{named(key)} is {ours} in {subject}, and {theirs} in {against}"
        return story

    def _twins(self, case: Case, protocol: Protocol) -> str | None:
        # Cases are small, and would by themselves never reach the kernels of a large job.
        slow, plain = (_attempt(model, case, protocol) for model in self.models.values())
        with job_of(ENDLESS):
            fast = _attempt(self.models["optimized"], case, protocol)
        stories = (self._compare("optimized", each, "reference", slow) for each in (plain, fast))
        return next(filter(None, stories), None)

    def _check_fixtures(self, subject: str) -> None:
        name, title, count, stories = f"fixtures.{subject}", f"{subject} differs from a golden fixture", 0, []
        for fixture in fixtures.load(self.family.name):
            for each in fixture.expected:
                count += 1
                got = _attempt(self.models[subject], fixture.case(), each.protocol(self.family.name))
                if story := self._compare(subject, got, "fixtures", None if each.refused else each.result()):
                    stories.append(f"{fixture.id} under {each.preset} {each.set or ''}: {story}")
        found = Finding(
            id=f"{self.family.name}.{name}", kind="defect", title=title, proof="; ".join(stories[:3])
        )
        self.log.check(name, "fixtures", title, count, [found] if stories else [])

    def _check_oracle(self, oracle: Oracle) -> None:
        name, title = f"oracle.{oracle.name}", f"an implementation differs from {oracle.name}"
        if not installed_version(oracle.name):
            missing = f"{oracle.name} is not installed; it comes with the extra `oracles`"
            self.log.check(name, "agreement", title, 0, not_run=missing)
            return
        latest: list[Result | None] = [None]
        presets = list(dict.fromkeys(self.family.presets.values()))

        def spoken() -> Iterator[tuple[Case, Protocol]]:
            """Each case under its own protocol if the oracle speaks there, or else under a preset."""
            for turn, (case, drawn) in enumerate(self._drawn(name)):
                for protocol in (drawn, *presets[turn % len(presets) :], *presets[: turn % len(presets)]):
                    if result := oracle.evaluate(*separated(case, protocol)):
                        latest[0] = result
                        yield case, protocol
                        break

        def problem(case: Case, protocol: Protocol) -> str | None:
            wanted, latest[0] = latest[0] or oracle.evaluate(*separated(case, protocol)), None
            stories = [
                self._compare(subject, _attempt(model, case, protocol), oracle.name, wanted)
                for subject, model in self.models.items()
                if wanted
            ]
            return next(filter(None, stories), None)

        self._check(name, "agreement", title, islice(spoken(), self.cases), problem)

    def _check_law(self, law: Law) -> None:
        def broken(cases: Sequence[Case], protocol: Protocol) -> dict[str, set[str]]:
            found = {}
            for subject, model in self.models.items():
                results = [_attempt(model, case, protocol) for case in cases]
                readings = [readings_of(each) for each in results if each] if all(results) else []
                keys = laws.bound_keys(law, readings[0]) if readings else []
                found[subject] = {
                    key for key in keys if not laws.obeyed(law, key, readings, cases, self.atol)
                }
            return found

        def problem(case: Case, protocol: Protocol) -> str | None:
            cases = law.cases(case)
            under_standard, under_drawn = broken(cases, self.family.protocol()), broken(cases, protocol)
            for subject, keys in under_standard.items():
                if keys:
                    return f"{subject} breaks it under standard, on {', '.join(sorted(keys))}"
            keys = under_drawn["optimized"] - under_drawn["reference"]
            return f"optimized breaks it on {', '.join(sorted(keys))}" if keys else None

        bound = (each for each in self._drawn(law.name) if law.cases(each[0]))
        self._check(law.name, law.group, law.title, islice(bound, self.cases // 8), problem)

    def _merged(self, case: Case, protocol: Protocol) -> str | None:
        """Each image gets an accumulator on some thread, which travels as bytes and merges in any order."""
        whole = _attempt(self.models["optimized"], case, protocol)
        if whole is None:
            return None
        order = list(range(self.suite.images(case)))

        def alone(image: int) -> Accumulator[Any, Any]:
            part = self.suite.accumulate(*separated(self.suite.select(case, [image]), protocol))
            return type(part).from_bytes(part.to_bytes())

        for threads in (1, 4):
            Random(f"{self.seed} {threads}").shuffle(order)
            with ThreadPoolExecutor(threads) as pool:
                merged = reduce(lambda a, b: a.merge(b), pool.map(alone, order)).compute()
            if (merged.metrics, merged.per_class, merged.counts) != (
                whole.metrics,
                whole.per_class,
                whole.counts,
            ):
                return f"merging {order} from {threads} threads gives {merged.metrics}, not {whole.metrics}"
        return None


def certify_itself(options: dict[str, Any], progress: Progress = silent) -> Report:
    """All families, or those of the metrics that are named."""
    named = {family.name for key in options["metric"] for family in families_of([key])}
    families = [family for name, family in FAMILIES.items() if name in named or not named]
    targets = [(family, options) for family in families]
    logs: list[CheckLog] = []
    # The child processes work beside this one. This pool's threads do not hold up Ctrl-C.
    with progress("Certifying segcert", 2 * len(families)) as advance, ThreadPool(1) as pool:
        in_children = [pool.apply_async(_check_as_a_candidate, each) for each in targets]
        for family, in_child in zip(families, in_children, strict=True):
            logs.append(CheckLog(family.name))
            SelfCheck(family, logs[-1], options["seed"], 2000 if options["thorough"] else 160).run()
            advance(1)
            logs.append(in_child.get())
            advance(1)
    libraries = {
        "numpy",
        "numba",
        "scipy",
        *(each.name for family in families for each in family.suite.oracles),
    }
    versions = {name: version for name in sorted(libraries) if (version := installed_version(name))}
    metrics = [key for family in families for key in family.metrics]
    return report_of(
        logs, options, {"python": platform.python_version(), **versions}, target="segcert", metrics=metrics
    )


def _check_as_a_candidate(family: Family, options: dict[str, Any]) -> CheckLog:
    """In a child process, our accumulator must give the same bits however it is asked."""
    effort = THOROUGH if options["thorough"] else Effort(seconds=120)
    keys = [*family.metrics, *(key for key in family.per_class if key not in family.metrics)]
    log = CheckLog(family.name)
    target = f"segcert.optimized:{family.suite.accumulator.__name__}"
    with closing(connect(target, metrics=keys)[1]) as candidate:
        harness = Harness(family, candidate, atol=0.0, seed=options["seed"], effort=effort)
        probes = harness.draw("determinism", 60)
        for probe in (each for each in probes if not each.answered):
            raise InputError(f"{target} fails in a child process: {probe.answer.error}")
        determinism.check_repeats(harness, probes, log)
        determinism.check_variations(harness, probes, log)
        harness.atol = ATOL
        check_scale(harness, dict.fromkeys(harness.keys, Variant(family.protocol())), log)
    return log
