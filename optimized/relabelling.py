"""Whether predictions would agree far better with the truth if their labels were numbered otherwise.

Agreement is Cohen's kappa of one class against the rest, so a model that guesses, or that always says the
same, has none under any numbering.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias

Moves: TypeAlias = Mapping[int, int]
"""The true label that each predicted label stands for. Labels without an entry stay."""

_FAR_BETTER = 4
_CONVINCING, _WEAK = 0.6, 0.2
"""The agreement that one sighting must reach, and that which very many must."""
_RECURRING = 3
_LONG_SHIFT = 4
_AS_GOOD = 0.95
_NEARLY = 0.8


@dataclass(frozen=True)
class Relabelling:
    moves: dict[int, int]
    suspect: str | None
    """The name of the suspect that it is, if any."""


def better_numbering(
    confusion: Mapping[tuple[int, int], int],
    sightings: Mapping[int, int],
    suspects: Mapping[str, Moves] | None = None,
    least: int = 16,
) -> Relabelling | None:
    """The numbering of the predictions that the confusion speaks for, unless it is the present one.

    `confusion` counts the pixels or objects of each true and predicted label, and `sightings` the images in
    which each true label occurs. `suspects` are known mistakes, which are preferred since they also move
    labels that were seen too seldom to judge. At least `least` pixels or objects must become right.

    >>> better_numbering({(0, 0): 90, (4, 3): 40, (4, 0): 5}, {0: 1, 4: 1})
    Relabelling(moves={3: 4}, suspect=None)
    >>> better_numbering({(0, 1): 90, (1, 1): 5}, {0: 1, 1: 1}) is None
    True
    """
    table = _Agreement(confusion, sightings, least)
    best = table.best_moves()
    if not best:
        return None
    free = best if table.is_wholesale(best) and table.is_far_better(best) else table.proven_part(best)
    named = [(name, moves) for name, moves in (suspects or {}).items() if table.is_far_better(moves)]
    name, moves = max(named, key=lambda each: table.total(each[1]), default=(None, {}))
    plausible = free or table.is_wholesale(moves)
    if name and plausible and table.gain(moves) >= _AS_GOOD * table.gain(free):
        return Relabelling({old: new for old, new in sorted(moves.items()) if old != new}, name)
    return Relabelling(dict(sorted(free.items())), None) if free else None


class _Agreement:
    def __init__(self, confusion: Mapping[tuple[int, int], int], sightings: Mapping[int, int], least: int):
        self._cells, self._sightings, self._least = confusion, sightings, least
        self._true, self._predicted = Counter[int](), Counter[int]()
        for (true, predicted), count in confusion.items():
            self._true[true] += count
            self._predicted[predicted] += count
        self._true, self._predicted = +self._true, +self._predicted
        self._all = self._true.total()
        self._working = _enough(sum(self._sightings.get(label, 1) - 1 for label in self._true))

    def best_moves(self) -> dict[int, int]:
        """Match the labels one to one, the best pairs first. A label prefers to stay."""
        pairs = sorted(
            (-kappa * (2 if true == predicted else 1), true, predicted)
            for true, predicted in self._cells
            if (kappa := self._kappa(true, predicted)) > 0
        )
        matched: dict[int, int] = {}
        taken = set()
        for _, true, predicted in pairs:
            if predicted not in matched and true not in taken:
                matched[predicted] = true
                taken.add(true)
        moves = {old: new for old, new in matched.items() if old != new}
        for chain in list(_chains(moves)):
            # A label that is pushed out, and that fits nowhere, takes the place that was left.
            for pushed in set(chain.values()) - chain.keys():
                (left,) = chain.keys() - chain.values()
                if pushed in self._predicted:
                    moves[pushed] = left
        return moves

    def proven_part(self, moves: Moves) -> dict[int, int]:
        """The moves that stand out in a model that works.

        A real model may take one rare class for another. That is told from a numbering by its being seen
        seldom, going one way only, and leaving other labels that one side lacks.
        """
        chains = [chain for chain in _chains(moves) if self.is_far_better(chain)]
        found = {old: new for chain in chains for old, new in chain.items()}
        if self.total(found) < len(self._true) * self._working:
            return {}
        if {found.get(label, label) for label in self._predicted} == self._true.keys():
            return found
        return {
            old: new
            for chain in chains
            if self._seen(chain) >= _RECURRING or sum(self._is_clear(*move) for move in chain.items()) > 1
            for old, new in chain.items()
        }

    def is_wholesale(self, moves: Moves) -> bool:
        """Whether several classes are concerned, and most of them."""
        return len(self._touched(moves)) > max(len(self._true) / 2, 1)

    def is_far_better(self, moves: Moves) -> bool:
        touched = self._touched(moves)
        if not touched:
            return False
        kappas = self._kappas(moves)
        # A shift leaves the first class without a prediction, as when that marks unlabelled pixels.
        spared = touched - kappas.keys() if len(touched) >= _LONG_SHIFT else set()
        after = fmean(kappas.get(label, 0) for label in touched - set(sorted(spared)[:1]))
        before = fmean(self._found(label) for label in touched)
        usual = sum(kappas.values()) / len(self._true)
        enough = min(_enough(self._seen(moves) - len(touched)), max(_NEARLY * usual, self._working))
        mended = sum(self._cells.get((new, old), 0) for old, new in moves.items() if old != new)
        return after >= enough and after >= _FAR_BETTER * before and mended >= self._least

    def total(self, moves: Moves) -> float:
        return sum(self._kappas(moves).values())

    def gain(self, moves: Moves) -> float:
        return self.total(moves) - self.total({})

    def _is_clear(self, predicted: int, true: int) -> bool:
        return self._kappa(true, predicted) >= _CONVINCING

    def _touched(self, moves: Moves) -> set[int]:
        """The true classes whose predictions would change."""
        changed = (pair for pair in moves.items() if pair[0] != pair[1] and pair[0] in self._predicted)
        return {label for pair in changed for label in pair if label in self._true}

    def _seen(self, moves: Moves) -> int:
        return sum(self._sightings.get(label, 1) for label in self._touched(moves))

    def _kappas(self, moves: Moves) -> dict[int, float]:
        kappas: dict[int, float] = {}
        for label in self._predicted:
            true = moves.get(label, label)
            kappas[true] = max(kappas.get(true, 0), self._kappa(true, label))
        return kappas

    def _kappa(self, true: int, predicted: int) -> float:
        row, column = self._true[true], self._predicted[predicted]
        possible = (row + column) * self._all - 2 * row * column
        return 2 * self._beyond_chance(true, predicted) / possible if possible else 0

    def _found(self, label: int) -> float:
        """Recall beyond chance. Unlike kappa, it stays high for a class that has swallowed a larger one."""
        possible = self._true[label] * (self._all - self._true[label])
        return max(self._beyond_chance(label, label) / possible, 0) if possible else 0

    def _beyond_chance(self, true: int, predicted: int) -> int:
        both = self._cells.get((true, predicted), 0)
        return both * self._all - self._true[true] * self._predicted[predicted]


def _enough(repeats: int) -> float:
    """The agreement that chance does not reach. A class's first sighting fits some label in any case."""
    return min(_CONVINCING, _WEAK + 1.5 / math.sqrt(max(repeats, 1)))


def _chains(moves: Moves) -> Iterator[dict[int, int]]:
    """The groups of one-to-one moves that can only be made together.

    >>> list(_chains({1: 2, 2: 1, 4: 5, 3: 4}))
    [{3: 4, 4: 5}, {1: 2, 2: 1}]
    """
    left, targets = dict(moves), set(moves.values())
    for label in sorted(moves, key=lambda label: label in targets):
        chain = {}
        while label in left:
            chain[label] = left.pop(label)
            label = chain[label]
        if chain:
            yield chain
