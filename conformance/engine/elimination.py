"""Strike out the protocols that the evidence contradicts. `certify` and `explain` both search this way.

The protocols are a product of a few small sets, too many to list. But a piece of evidence reads only some
conventions, so all protocols that agree on those stand or fall together. The search keeps such blocks, and
splits one only when evidence reads a convention that it has left open.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from segcert.conformance.model.explaining import Changes

_SLACK = 2
"""A block is dropped once it has set aside so many more pieces than the best one had at the same point."""
_CARRIED = 30
"""Only the first so many blocks to reach a piece of evidence may go on without it."""
_SPLITS = 1000
"""After so many splits, blocks that have set evidence aside are split no further."""


class Outcome(NamedTuple):
    """What one piece of evidence says of one protocol."""

    doubt: float | None
    """None strikes the protocol out. Else it is the doubt so far: the one passed in, or more."""
    reads: Iterable[str]
    """The conventions on which that depends."""


Evidence: TypeAlias = Callable[[Changes, float], Outcome]


@dataclass(frozen=True)
class Block:
    """The protocols that agree on the `fixed` conventions. The one with just `changes` stands for all."""

    changes: Changes = field(default_factory=dict)
    fixed: frozenset[str] = frozenset()
    heard: int = 0
    """How many pieces of evidence it has met."""
    set_aside: int = 0
    """How many of those it does not explain."""
    doubt: float = 0


class Elimination:
    """Yields the blocks that remain: the least doubted first, and of equals the one with fewest changes.

    `choices` has the values of each convention, the unchanged one first. If `tolerant`, blocks that leave
    some evidence unexplained follow, the fewest pieces first.
    `reach` is the most changes that a block may have. After `budget` splits, no block is split further, so
    that only the protocols with the most changes go untried.
    """

    def __init__(
        self,
        choices: Mapping[str, Sequence[Any]],
        evidence: Sequence[Evidence],
        starts: Iterable[Changes] = ({},),
        *,
        tolerant: bool = False,
        reach: float = math.inf,
        budget: float = math.inf,
    ) -> None:
        self._choices, self._evidence, self._tolerant = choices, evidence, tolerant
        self._reach = reach
        self._heap: list[tuple[tuple[float, ...], Block, bool]] = []
        self._numbers = count()
        self._splits_left = {False: budget, True: _SPLITS}
        self._fewest: dict[int, int] = {}
        self._carried: Counter[int] = Counter()
        self._seen: set[Any] = set()
        for changes in starts:
            self._add(Block(changes))

    @property
    def waiting(self) -> list[Block]:
        """Those that have passed some evidence, and are neither struck out nor yielded yet."""
        return [block for _, block, split_off in self._heap if not split_off]

    def __iter__(self) -> Iterator[Block]:
        while self._heap:
            if block := self._step():
                yield block

    def best(self, most: float = math.inf) -> list[Block]:
        """All that share the least doubt, or the `most` of them that have the fewest changes."""
        found: list[Block] = []
        while self._heap and not (found and self._heap[0][0][:2] > (found[0].set_aside, found[0].doubt)):
            if block := self._step():
                found.append(block)
            if len(found) >= most:
                break
        return found

    def _add(self, block: Block, *, split_off: bool = False) -> None:
        rank = block.set_aside, block.doubt, len(block.changes), -block.heard, next(self._numbers)
        heapq.heappush(self._heap, (rank, block, split_off))

    def _step(self) -> Block | None:
        """Put the next piece of evidence to the most promising block; return the block if none is left."""
        _, block, split_off = heapq.heappop(self._heap)
        if self._tolerant and self._outdone(block):
            return None
        if block.heard == len(self._evidence):
            return block
        doubt, reads = self._evidence[block.heard](block.changes, block.doubt)
        fixed = self._split(block, reads)
        if doubt is not None:
            self._add(Block(block.changes, fixed, block.heard + 1, block.set_aside, doubt))
        # The answer may be a bug's, so the whole block also goes on without it.
        if self._tolerant and not split_off and (doubt is None or fixed != block.fixed):
            self._carried[block.heard] += 1
            if self._carried[block.heard] <= _CARRIED:
                self._add(replace(block, heard=block.heard + 1, set_aside=block.set_aside + 1))
        return None

    def _split(self, block: Block, reads: Iterable[str]) -> frozenset[str]:
        """Split off the other values of each open convention that was read. Returns what is then fixed."""
        fixed, lacking = block.fixed, block.set_aside > 0
        closed = self._splits_left[lacking] <= 0 or len(block.changes) >= self._reach
        for name in reads:
            if name in fixed or name not in self._choices:
                continue
            fixed |= {name}
            for value in () if closed else self._choices[name][1:]:
                self._splits_left[lacking] -= 1
                other = Block(
                    {**block.changes, name: value}, fixed, block.heard, block.set_aside, block.doubt
                )
                self._add(other, split_off=True)
        return fixed

    def _outdone(self, block: Block) -> bool:
        same = frozenset(block.changes.items()), block.fixed, block.heard
        if same in self._seen:
            return True
        self._seen.add(same)
        return block.set_aside > self._fewest.setdefault(block.heard, block.set_aside) + _SLACK
