"""What is asked of a candidate, and how far a reply is from the values that honest code gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.naming import keys_named
from segcert.conformance.candidates.outputs import Pick
from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.family import Family
from segcert.conformance.model.forms import Forms
from segcert.conformance.model.readings import Readings, gap, readings_of
from segcert.fixtures.cases import Case
from segcert.reference.regions import Regions

IDENTICAL = 2e-6
"""What float32 can tell apart."""
SAME = 2e-4
"""Wide enough for percentages rounded to two places, and for a small epsilon."""
_THREE_PLACES = 5.1e-4

Mimicked = tuple[str, Any] | None

# By the identity of an example, which is held too, so that no other case can take its place in memory.
_KNOWN: dict[int, tuple[Case, list[Readings]]] = {}


@dataclass(frozen=True)
class Question:
    """What the user wants of a result, and the values that honest code gives for it on the examples."""

    family: Family
    metrics: Sequence[str]
    """Empty for every metric that it gives."""
    overrides: Overrides
    name: str
    """Of the function or class."""
    regions: Regions | None = None
    """Those that the code may have written in, according to the user."""
    is_layer: bool = False
    """It has `forward`, and so may be a loss whatever its name."""

    @property
    def forms(self) -> Forms:
        return self.family.forms

    @cached_property
    def keys(self) -> list[str]:
        """All that a candidate of this family may answer."""
        return [*self.family.metrics, *(f"{key}[]" for key in self.family.per_class if self.forms.classes)]

    def named(self, *words: str) -> list[str]:
        return keys_named(self.family, words)

    def ways(self, metric: str) -> tuple[list[str], list[str]]:
        """The keys that a `--metric` means, and those that serve if the result has none of them."""
        by_class = self.family.per_class
        meant = [key for key in (metric, f"{metric}[]") if key in self.keys]
        lists = [f"{key}[]" for key, mean in by_class.items() if mean == metric]
        others = [by_class.get(metric, ""), *lists[:1]]
        return meant, [key for key in others if key in self.keys and key not in meant]

    def wants(self, method: str) -> bool:
        asked = {key for metric in self.metrics for keys in self.ways(metric) for key in keys}
        return bool(set(self.named(method)) & (asked or set(self.keys)))

    def error(self, case: Case, reply: Reply, key: str, pick: Pick, mimicked: Mimicked) -> float | None:
        """The distance to the nearest known value; None if the reply has no such value."""
        if reply.status != "value":
            return None
        try:
            reading = pick.read(reply.result, self.forms.ids(case))
        except ValueError:
            return None
        least, (_, known) = math.inf, _KNOWN.setdefault(id(case), (case, []))
        for number, changes in enumerate(self.forms.changes(case)):
            if number == len(known):
                protocol = self.family.protocol(None, changes)
                known.append(readings_of(self.forms.evaluate(**case, protocol=protocol)))
            if not mimicked or mimicked not in changes.items():
                least = min(least, _distance(known[number].get(key), reading))
            if least <= IDENTICAL:
                break
        values = [each for each in (reading if isinstance(reading, list) else [reading]) if each]
        rounded = least < _THREE_PLACES and all(abs(each - round(each, 3)) < 1e-7 for each in values)
        return min(least, SAME) if rounded else least


def _distance(expected: Reading, reading: Reading) -> float:
    if isinstance(expected, list) and isinstance(reading, list) and len(expected) == len(reading):
        # Code that leaves a class out often writes 0 in its place.
        reading = [None if a is None and b == 0 else b for a, b in zip(expected, reading, strict=True)]
    return gap(expected, reading)
