"""Solve for the conventions that are numbers, such as smoothing or a tolerance."""

import math
from collections.abc import Iterator, Sequence

from segcert.conformance.engine.harness import Fit, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.readings import gap
from segcert.reference.conventions import Convention

_SMALLEST = 1e-9
_PLAUSIBLE = 100
"""Times the largest usual value. With a smoothing of a million, any constant 1 would be a Dice score."""


def solutions(found: Variant, wrong: Sequence[Probe], keys: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Numbers that put a wrong answer right. If there are more wrong answers, they must mend a second.

    An unknown number may hide another convention, so each single change to those is tried with it.
    """
    answers = [(p, key) for p in wrong for key in keys if p.fit(found, key) is Fit.WRONG]
    answers.sort(key=lambda each: (each[0].trivial(each[1]), len(each[0].weigh(found, each[1])[1])))
    conventions = conventions_of(found.protocol)
    for probe, key in answers[:3]:
        reads = [name for name in probe.weigh(found, key)[1] if name in conventions]
        numeric = [name for name in reads if _real(conventions[name])]
        others = [
            found.with_value(name, word)
            for name in reads
            if name not in numeric
            for word in usual_values(found.protocol, name)
        ]
        for variant in dict.fromkeys([found, found.faultless(), *others]):
            for name in numeric:
                plain = _unpadded(variant, numeric)
                for base in dict.fromkeys([variant, plain]):
                    for value in _roots(base, name, conventions[name], probe, key):
                        mended = (
                            p.fit(base.with_value(name, value), k) is Fit.EXACT for p, k in answers[:12]
                        )
                        if sum(mended) >= min(2, len(answers)):
                            yield name, value


def _real(convention: Convention) -> bool:
    return bool(convention.number) and not (convention.many or convention.whole)


def _unpadded(variant: Variant, names: Sequence[str]) -> Variant:
    for name in names:
        variant = variant.with_value(name, usual_values(variant.protocol, name)[0])
    return variant


def _roots(variant: Variant, name: str, convention: Convention, probe: Probe, key: str) -> Iterator[float]:
    """The values that give this answer, the roundest first."""

    def excess(value: float) -> float:
        both = probe.expected(variant.with_value(name, value), key), probe.observed(key)
        expected, observed = (sum(filter(None, r)) if isinstance(r, list) else r for r in both)
        return math.nan if expected is None or observed is None else expected - observed

    low, high = _SMALLEST, min(convention.most, _PLAUSIBLE * max(convention.usual))
    # A penalty for an empty mask is the answer itself, however large.
    roots = [answer] if convention.words and isinstance(answer := probe.observed(key), float) else []
    # An answer that every large number gives names none: with a band wide enough, IoU is a Boundary IoU.
    if excess(low) * excess(high) <= 0 and abs(excess(high)) > probe.harness.atol:
        for _ in range(26):
            middle = math.sqrt(low * high)
            low, high = (low, middle) if excess(low) * excess(middle) <= 0 else (middle, high)
        roots.append(high)
    for value in dict.fromkeys(float(f"{root:.{digits}g}") for root in roots for digits in range(1, 8)):
        allowed = 0 < value <= convention.most and math.isfinite(value)
        if allowed and probe.fit(variant.with_value(name, value), key) is Fit.EXACT:
            yield value
            return


def with_tiny_numbers(found: Variant, probes: Sequence[Probe], keys: Sequence[str]) -> Variant:
    """With an epsilon too small to fail a comparison, if it explains nearly all that is left over."""
    exact = [(probe, key) for probe in probes for key in keys if probe.fit(found, key) is Fit.EXACT]

    def residue(variant: Variant, bound: float = math.inf) -> float:
        total = 0.0
        for probe, key in exact:
            total += gap(probe.expected(variant, key), probe.observed(key))
            if total > bound:
                break
        return total

    bound = residue(found) / 5
    for name, convention in conventions_of(found.protocol).items():
        for value in usual_values(found.protocol, name) if convention.number and bound > 1e-10 else ():
            if isinstance(value, float) and (left := residue(found.with_value(name, value), bound)) < bound:
                found, bound = found.with_value(name, value), left / 5
    return found
