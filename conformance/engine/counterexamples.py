"""A failure with its evidence, how it is shrunk, and the finding that it becomes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from segcert.conformance.engine.harness import Harness, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Answer, Call, Reading
from segcert.conformance.model.readings import gap, spelled
from segcert.conformance.model.report import Finding, Holds, Kind, Shown
from segcert.fixtures.cases import Case, encode

T = TypeVar("T")


@dataclass(frozen=True)
class Counterexample:
    """Calls whose answers show that something is wrong."""

    key: str
    cases: Sequence[Case]
    calls: Sequence[Call]
    expected: list[Shown]
    observed: list[Shown]
    story: str
    """The input and the values, in a line."""
    holds: Holds = "expected"
    steady: bool = True

    @property
    def size(self) -> float:
        """The largest difference between numbers; infinite if a side has none."""
        pairs = zip(self.expected, self.observed, strict=True)
        return max(
            math.inf if isinstance(a, str) or isinstance(b, str) else gap(a, b, relative=False)
            for a, b in pairs
        )


Test: TypeAlias = Callable[[Probe], Counterexample | None]


def shown(answer: Answer, key: str) -> Shown:
    if answer.status == "value":
        return answer.values.get(key)
    # The time limit follows the machine's speed, and must stay out of the digest.
    return "no answer in time" if answer.status == "timeout" else answer.error or answer.status


def named(key: str) -> str:
    return f"{key[:-2]} by class" if key.endswith("[]") else key


def contrast(first: Shown, second: Shown) -> tuple[str, str]:
    """Two values spelled so that they differ; of two long lists, only the entries that do."""
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second) > 6:
        apart = [i for i, pair in enumerate(zip(first, second, strict=True)) if gap(*pair) > 1e-6][:3]
        texts = [", ".join(f"{spelled(side[i])} at {i}" for i in apart) for side in (first, second)]
    else:
        texts = [spelled(first), spelled(second)]
    return (repr(first), repr(second)) if texts[0] == texts[1] else (texts[0], texts[1])


def against(probe: Probe, variant: Variant, key: str, source: str = "its conventions give") -> Counterexample:
    """The proof that the candidate does not give what a variant does."""
    refused = probe.readings(variant) is None
    expected: Reading | str = "an error" if refused else probe.expected(variant, key)
    observed = shown(probe.answer, key)
    got, wanted = contrast(observed, expected)
    outcome = f"{named(key)} is {got}" if probe.answered else f"it fails with {got}"
    story = f"{probe.harness.suite.describe(probe.case)}: {outcome}, where {source} {wanted}"
    return Counterexample(key, [probe.case], [probe.call], [expected], [observed], story)


def shrink(
    case: Case,
    found: T,
    smaller: Callable[[Case], Iterable[Case]],
    test: Callable[[Case], tuple[Case, T] | None],
    tries: int,
) -> T:
    """Go on to the first simpler case that still fails, until there is none or the tries are spent."""
    while True:
        for simpler in smaller(case):
            if (tries := tries - 1) < 0:
                return found
            if step := test(simpler):
                case, found = step
                break
        else:
            return found


def smallest(
    harness: Harness, probes: Iterable[Probe], test: Test, tries: int | None = None
) -> tuple[Counterexample, float] | None:
    """The shrunk proof from the probes that fail a test, and the largest difference among them."""
    failures = [(probe, proof) for probe in probes if (proof := test(probe))]
    if not failures:
        return None
    # Two numbers that differ convince more than a number and NaN, so a proof keeps its numbers.
    start, proof = min(failures, key=lambda failure: (math.isinf(failure[1].size), failure[0].size))
    seen, numeric = {start}, math.isfinite(proof.size)

    def still_fails(case: Case) -> tuple[Case, Counterexample] | None:
        probe = harness.probe(case)
        if not probe or probe in seen:
            return None
        seen.add(probe)
        found = test(probe)
        return (probe.case, found) if found and not (numeric and math.isinf(found.size)) else None

    tries = harness.effort.shrinks if tries is None else tries
    proof = shrink(start.case, proof, harness.suite.smaller, still_fails, tries)
    sizes = (proof.size, *(each.size for _, each in failures))
    return proof, max(filter(math.isfinite, sizes), default=math.inf)


def finding(
    harness: Harness, name: str, kind: Kind, title: str, cause: str, found: tuple[Counterexample, float]
) -> Finding:
    proof, size = found
    identifier = f"{harness.family.name}.{name}"
    body = harness.candidate.script(proof.calls, proof.key)
    return Finding(
        id=identifier,
        kind=kind,
        title=title,
        metric=proof.key,
        proof=proof.story,
        cause=cause,
        cases=[encode(case) for case in proof.cases],
        holds=proof.holds,
        calls=[call.stored() for call in proof.calls],
        expected=proof.expected,
        observed=proof.observed,
        steady=proof.steady,
        size=size if math.isfinite(size) else None,
        script=reproducer(f"{identifier}: {title}", body, proof.expected, proof.holds, harness.atol),
    )


_AGREE = """
def agree(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, str) or isinstance(b, str):  # text stands for an error
        return isinstance(a, str) and isinstance(b, str)
    if isinstance(a, (int, float)) and isinstance(b, (int, float)):
        return a == b or abs(a - b) / max(1, abs(a)) <= {atol!r}
    return a is None and b is None

"""
_ENDINGS: dict[Holds, str] = {
    "expected": _AGREE
    + """
inf = float("inf")
expected = {expected!r}
print("expected:", *expected)
print("observed:", *observed)
raise SystemExit(0 if agree(expected, observed) else 1)
""",
    "itself": _AGREE
    + """
print("these should be equal:", observed[0], "and", observed[-1])
raise SystemExit(0 if agree(observed[0], observed[-1]) else 1)
""",
    "unchanged": """
print("inputs changed:", any(changed))
raise SystemExit(1 if any(changed) else 0)
""",
}


def reproducer(title: str, body: str, expected: Sequence[Shown], holds: Holds, atol: float) -> str:
    """`body` makes the calls, and leaves `observed` and `changed` with one entry for each."""
    ending = _ENDINGS[holds].format(expected=list(expected), atol=atol)
    return f"# {title}\n# Exits 1 while the finding stands.\n\n{body.strip()}\n\n{ending}"
