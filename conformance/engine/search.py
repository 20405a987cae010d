"""Find the variant that explains a candidate's answers, without enumerating the product of conventions.

It is a descent: change one thing while that explains more; when stuck, solve for a number or change two.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from segcert.conformance.engine.harness import Fit, Harness, Probe
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.readings import gap

# A wrong value costs from 1 to 2, by how far off it is, which gives the descent a slope when two unknown
# conventions each spoil every case. An explanation must gain more than _PROGRESS, so that it cannot creep.
_LENIENT = 0.05
_FAULT = 0.02
_PROGRESS = 0.01
_SCAN = [10 ** (step / 2) for step in range(-7, 19)]


@dataclass
class Search:
    harness: Harness
    probes: list[Probe]
    keys: Sequence[str]
    wary: bool = False
    """A mismatch costs in full even where the protocol leaves the case unsettled."""

    def best(self, starts: Sequence[Variant]) -> Variant:
        """The best explanation. Where the answers allow, it keeps the values of the first start."""
        # Wary at first, or a protocol would gain by leaving many cases unsettled rather than explaining them.
        found = replace(self, wary=True)._descended(starts)
        for _ in range(30):
            self.probes.sort(key=lambda probe: (self._cost_of(probe, found) == 0, probe.size))
            better = self._better(found, found.neighbours(self.harness.suite))
            if not better and self.wrong(found):
                better = self._better(found, self._solved(found)) or self._better(found, self._pairs(found))
            if not better and found.faults:
                # An unusual number can mimic a fault, as a tolerance of 1.5 mimics distances rounded down.
                better = self._better(found, self._solved(found.faultless()))
            if not better:
                break
            found = better
        return self._refined(self._pruned(found, starts[0]))

    def _descended(self, starts: Sequence[Variant]) -> Variant:
        self.probes.sort(key=lambda probe: (self._cost_of(probe, starts[0]) == 0, probe.size))
        # Another start must beat the best single change: one that is merely less wrong leads astray.
        rivals = [*starts[1:], *starts[0].neighbours(self.harness.suite)]
        found = self._better(starts[0], rivals) or starts[0]
        while better := self._better(found, found.neighbours(self.harness.suite)):
            found = better
        return found

    def wrong(self, variant: Variant) -> list[Probe]:
        return [p for p in self.probes if any(p.fit(variant, key) is Fit.WRONG for key in self.keys)]

    def _cost_of(self, probe: Probe, variant: Variant) -> float:
        cost = 0.0
        for key in self.keys:
            fit = probe.fit(variant, key)
            excused = fit is Fit.LENIENT and not self.harness.suite.settled(probe.case, variant.protocol)
            if fit is Fit.WRONG or (self.wary and excused):
                off = min(max(gap(probe.expected(variant, key), probe.observed(key)), 1e-5), 1)
                cost += 2 + math.log10(off) / 5
            elif fit is Fit.LENIENT:
                cost += _LENIENT
        return cost

    def _cost(self, variant: Variant, bound: float = math.inf) -> float:
        """The cost, or anything from `bound` on once it is sure to be that high."""
        total = _FAULT * len(variant.faults)
        for probe in self.probes:
            if total >= bound:
                break
            total += self._cost_of(probe, variant)
        return total

    def _better(self, current: Variant, others: Iterable[Variant]) -> Variant | None:
        best, bound = None, self._cost(current) - _PROGRESS
        for other in others:
            if bound <= 0:
                break
            if (cost := self._cost(other, bound)) < bound:
                best, bound = other, cost - _PROGRESS
        return best

    def _pairs(self, current: Variant) -> Iterator[Variant]:
        """Those two changes away that put some wrong answers right: a cheap test spares the full cost."""
        suite, wrong = self.harness.suite, self.wrong(current)
        witnesses = wrong[:: -(-len(wrong) // 3)]
        far = {second: None for first in current.neighbours(suite) for second in first.neighbours(suite)}
        for other in far:
            if all(p.fit(other, key) is not Fit.WRONG for p in witnesses for key in self.keys):
                yield other

    def _solved(self, current: Variant) -> Iterator[Variant]:
        """With a number set to the roundest value that gives one of the wrong answers."""
        for name, convention in conventions_of(current.protocol).items():
            if not convention.number or convention.many or convention.whole:
                continue
            scan = [x for x in _SCAN if x <= convention.most]
            for probe in self.wrong(current)[:4]:
                key = next(key for key in self.keys if probe.fit(current, key) is Fit.WRONG)
                if (root := self._root(current, name, probe, key, scan)) is not None:
                    tries = (current.with_value(name, float(f"{root:.{digits}g}")) for digits in range(1, 8))
                    yield from (each for each in tries if probe.fit(each, key) is Fit.EXACT)

    def _root(self, current: Variant, name: str, probe: Probe, key: str, scan: list[float]) -> float | None:
        def excess(value: float) -> float:
            both = (probe.expected(current.with_value(name, value), key), probe.observed(key))
            expected, observed = (sum(filter(None, r)) if isinstance(r, list) else r for r in both)
            difference = math.nan if expected is None or observed is None else expected - observed
            return 0 if abs(difference) < self.harness.atol / 100 else difference

        if excess(scan[0]) == excess(scan[-1]):
            return None
        for low, high in pairwise(scan):
            if excess(low) * excess(high) <= 0:
                for _ in range(30):
                    middle = (low + high) / 2
                    if excess(middle) == 0:
                        return middle
                    low, high = (low, middle) if excess(low) * excess(middle) <= 0 else (middle, high)
                return high
        return None

    def _pruned(self, found: Variant, start: Variant) -> Variant:
        """Without what only brings wrong answers closer."""
        for name in sorted(found.fault_names):
            if not self._borne_out(found, plain := found.with_fault(name, None)):
                found = plain
        for name in conventions_of(found.protocol):
            plain = found.with_value(name, getattr(start.protocol, name))
            if plain == found:
                continue
            if isinstance(getattr(found.protocol, name), float):
                idle = not self._borne_out(found, plain)
            else:
                idle = self._cost(plain) <= self._cost(found) + _PROGRESS
            found = plain if idle else found
        return found

    def _borne_out(self, found: Variant, plain: Variant) -> bool:
        """Whether it gives the answers where the two differ. Beside other errors, a few fit by chance."""
        wrong, wrong_without = self.wrong(found), self.wrong(plain)
        mended = sum(probe not in wrong for probe in wrong_without)
        missed = sum(probe.tells_apart(found, plain, self.keys) for probe in wrong)
        return mended > (max(missed, 1) if wrong else 0)

    def _refined(self, found: Variant) -> Variant:
        """With an epsilon too small to fail a comparison, if it explains nearly all that is left over."""
        exact = [(p, key) for p in self.probes for key in self.keys if p.fit(found, key) is Fit.EXACT]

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
                if (
                    isinstance(value, float)
                    and (left := residue(found.with_value(name, value), bound)) < bound
                ):
                    found, bound = found.with_value(name, value), left / 5
        return found


def explain(
    harness: Harness, chosen: Sequence[Probe], rest: Sequence[Probe], start: Variant
) -> dict[str, Variant]:
    """A variant for each key. It is sought on `chosen`, and `rest` joins in only where it refutes that.

    One that fits all keys is preferred, but a library's metrics need not share their conventions.
    """

    def confirmed(keys: Sequence[str], starts: list[Variant]) -> Variant:
        search, fresh = Search(harness, list(chosen), keys), Search(harness, list(rest), keys)
        found = search.best(starts)
        for _ in range(3):
            refuting = [probe for probe in fresh.wrong(found) if probe not in search.probes]
            if not refuting or len(search.wrong(found)) > 10:
                break
            search.probes += sorted(refuting, key=lambda probe: probe.size)[:10]
            found = search.best([starts[0], found])
        return found

    presets = [Variant.of(each) for each in dict.fromkeys(harness.family.presets.values())]
    found: dict[str, Variant] = {}
    known = [confirmed(harness.keys, [start, *presets])]
    for key in harness.keys:
        alone = Search(harness, [*chosen, *rest], [key])
        if len(harness.keys) > 1 and all(alone.wrong(each) for each in known):
            known.append(confirmed([key], [known[0], *known[1:], *presets]))
        found[key] = min(known, key=lambda each: len(alone.wrong(each)))
    return found
