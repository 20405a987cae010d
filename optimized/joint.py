"""Score several families in one pass, so that the files which they share are read once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

from segcert.optimized.accumulator import Accumulator
from segcert.optimized.gathering import Gathered
from segcert.optimized.sources import Batch, Shard
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class JointShard(Shard):
    """A shard of each source, or None for a source that has no more."""

    shards: Sequence[Shard | None]

    @classmethod
    def across(cls, sources: Sequence[Sequence[Shard]]) -> list[Self]:
        return [cls(row) for row in zip_longest(*sources)]

    def read(self) -> Batch:
        shared: list[Any] = []
        batches = [shard and (shard, shard.sharing(shared).read()) for shard in self.shards]
        return Batch({"batches": batches}, "", b"", b"")

    def refusal(self, batch: Batch, error: InputError) -> str:
        return str(error)


class Joint:
    """Takes the place of an accumulator, and keeps for each source what a pass of its own would give."""

    def __init__(self, empties: Sequence[Accumulator[Any, Any]]) -> None:
        self.gathered = [Gathered(empty) for empty in empties]
        self.workers: int | None = None

    def update(self, batches: Sequence[tuple[Shard, Batch] | None]) -> None:
        for own, read in zip(self.gathered, batches, strict=True):
            own.accumulator.workers = self.workers
            if read:
                own.add(*read)

    def merge(self, other: Self) -> Self:
        for own, later in zip(self.gathered, other.gathered, strict=True):
            own.accumulator.workers = self.workers
            own.extend(later)
        return self
