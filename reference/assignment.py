"""Pair true objects with predicted ones, so that none is used twice."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

Pair: TypeAlias = tuple[int, int]
Worth: TypeAlias = tuple[Fraction | int, ...]
"""What a pair adds to a pairing. A later entry only breaks ties in the sums of the earlier ones."""


def greedy_pairing(ious: Mapping[Pair, Fraction]) -> list[Pair]:
    """Take the pairs by falling IoU, each if both its objects are still free.

    >>> greedy_pairing({(0, 0): Fraction(2, 5), (0, 1): Fraction(1, 3), (1, 0): Fraction(1, 3)})
    [(0, 0)]
    """
    partner: dict[int, int] = {}
    for true, predicted in sorted(ious, key=lambda pair: (-ious[pair], pair)):
        if true not in partner and predicted not in partner.values():
            partner[true] = predicted
    return sorted(partner.items())


def best_pairing(worth: Mapping[Pair, Worth]) -> list[Pair]:
    """The pairing of the greatest total worth, by augmenting paths.

    The true objects join one by one. A newcomer takes a prediction, whose owner then takes another or goes
    without, and so on. Making the most gainful of these chains keeps the pairing the best there is.

    >>> best_pairing({(0, 0): (4,), (0, 1): (3,), (1, 0): (3,)})
    [(0, 1), (1, 0)]
    """
    offers: dict[int, list[int]] = {}
    for true, predicted in sorted(worth):
        offers.setdefault(true, []).append(predicted)
    owner: dict[int, int] = {}
    for newcomer in offers:
        nothing: Worth = (0,) * len(worth[newcomer, offers[newcomer][0]])
        # A chain is its gain and the new owners. For each displaced object, the best chain that ends on it.
        best: tuple[Worth, dict[int, int]] = (nothing, {})
        chains, waiting = {newcomer: best}, [newcomer]
        while waiting:
            true = waiting.pop(0)
            so_far, taken = chains[true]
            for predicted in (each for each in offers[true] if each not in taken):
                displaced = owner.get(predicted)
                lost = nothing if displaced is None else worth[displaced, predicted]
                gain = tuple(a + b - c for a, b, c in zip(so_far, worth[true, predicted], lost, strict=True))
                chain = gain, taken | {predicted: true}
                if gain > best[0]:
                    best = chain
                if displaced is not None and (displaced not in chains or gain > chains[displaced][0]):
                    chains[displaced] = chain
                    waiting.append(displaced)
        owner |= best[1]
    return sorted((true, predicted) for predicted, true in owner.items())
