"""Which objects share pixels, and how they are paired. Objects that do not touch cost nothing."""

import heapq
from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.objects.runs import ranks, totals
from segcert.reference.protocols import ObjectsProtocol

# Binary digits between an aim and the next, which only breaks its ties.
_DIGITS = 100


class Overlaps(msgspec.Struct, frozen=True):
    """The objects of one class in one image, and the pairs that share a pixel, in order of both."""

    true_sizes: Integers
    pred_sizes: Integers
    true: Integers
    pred: Integers
    shared: Integers

    @classmethod
    def of(cls, true: Integers, pred: Integers, lengths: Integers) -> Self:
        """From each run's object on either side, which is -1 for none."""
        true_sizes, pred_sizes = (totals(side + 1, lengths)[1:] for side in (true, pred))
        both, width = (true >= 0) & (pred >= 0), max(pred_sizes.size, 1)
        pairs, pair = ranks(true[both] * width + pred[both])
        return cls(true_sizes, pred_sizes, pairs // width, pairs % width, totals(pair, lengths[both]))

    @property
    def unions(self) -> Integers:
        return self.true_sizes[self.true] + self.pred_sizes[self.pred] - self.shared

    def matched(self, protocol: ObjectsProtocol) -> Reals:
        """The IoU of each match."""
        unions = self.unions
        ious = self.shared / unions
        passes = ious >= protocol.threshold if protocol.at_threshold == "match" else ious > protocol.threshold
        chosen = np.flatnonzero(passes)
        rule = "greedy" if protocol.threshold >= 0.5 else protocol.assignment
        rivals = any(np.bincount(side[chosen], minlength=1).max() > 1 for side in (self.true, self.pred))
        if not rivals and rule != "largest-iou":
            return ious[chosen]
        if rule == "greedy":
            return ious[self._first_come(chosen[np.argsort(-ious[chosen], kind="stable")])]
        aims = (self.shared, passes * unions) if rule == "largest-iou" else (passes * unions, self.shared)
        chosen = self._best([*aims, passes * self.shared])
        found: Reals = ious[chosen[passes[chosen]]]
        return found

    def aggregated_jaccard(self, rule: str) -> tuple[int, int]:
        """The numerator and the denominator of AJI."""
        aims = [self.shared, self.shared * self.unions.astype(object)]
        if rule == "foreground":
            chosen = self._best([(2 * self.shared >= self.unions) * self.unions, *aims])
            union = self.true_sizes.sum() + self.pred_sizes.sum() - self.shared.sum()
            return int(self.shared[chosen].sum()), int(union)
        if rule == "one-to-one":
            chosen = self._best(aims)
        else:
            keys = [-self.shared, -self.shared / self.unions][:: -1 if rule == "largest-overlap" else 1]
            order = np.lexsort((*keys, self.true))
            firsts = order[np.diff(self.true[order], prepend=-1) > 0]
            chosen = np.array(self._first_come(order), np.int64) if rule == "in-turn" else firsts
        uses = np.maximum(np.bincount(self.pred[chosen], minlength=self.pred_sizes.size), 1)
        shared = int(self.shared[chosen].sum())
        return shared, int(self.true_sizes.sum() + uses @ self.pred_sizes) - shared

    def _first_come(self, queue: Integers) -> list[int]:
        taken: set[int] = set()
        chosen = []
        for pair, *ends in zip(
            *(each.tolist() for each in (queue, self.true[queue], ~self.pred[queue])), strict=True
        ):
            if taken.isdisjoint(ends):
                taken.update(ends)
                chosen.append(pair)
        return chosen

    def _best(self, aims: Sequence[Integers]) -> Integers:
        """The pairs with the largest sum of the first aim over the union, then of the next, and so on."""
        worth = np.zeros(self.shared.size, object)
        for aim in aims:
            worth = (worth + aim.astype(object)) << _DIGITS
        worth //= self.unions.astype(object)
        return np.array(_assignment(self.true.tolist(), self.pred.tolist(), worth.tolist()), np.int64)


def _assignment(rows: list[int], columns: list[int], worth: list[int]) -> list[int]:
    """The edges of the heaviest matching, by the Hungarian method: prices, and Dijkstra's search.

    Each row also has a worthless column of its own, so that a search ends in the row's neighbourhood.

    >>> _assignment([0, 0, 1], [0, 1, 0], [4, 3, 3])
    [1, 2]
    """
    offers: dict[int, list[tuple[int, int, int]]] = {row: [(~row, 0, -1)] for row in rows}
    for edge, (row, column, value) in enumerate(zip(rows, columns, worth, strict=True)):
        offers[row].append((column, value, edge))
    price: dict[int, int] = {}
    holder: dict[int, tuple[int, int, int]] = {}
    held: dict[int, int] = {}
    for start in offers:
        reached: dict[int, tuple[int, tuple[int, int, int]]] = {}
        queue: list[tuple[int, bool, int, tuple[int, int, int]]] = []
        row, base = start, 0
        while True:
            for column, value, edge in offers[row]:
                if column not in reached:
                    loss = base + price.get(column, 0) - value
                    heapq.heappush(queue, (loss, column in holder, column, (row, value, edge)))
            loss, taken, column, bid = heapq.heappop(queue)
            while column in reached:
                loss, taken, column, bid = heapq.heappop(queue)
            reached[column] = loss, bid
            if not taken:
                break
            row, value, _ = holder[column]
            base = loss + value - price[column]
        for each, (earlier, _) in reached.items():
            price[each] = price.get(each, 0) + loss - earlier
        while True:
            holder[column] = reached[column][1]
            row = holder[column][0]
            held[row], column = column, held.get(row, column)
            if row == start:
                break
    return sorted(edge for _, _, edge in holder.values() if edge >= 0)
