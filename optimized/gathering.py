"""Read a source into one accumulator, on this machine or on a Dask cluster."""

import hashlib
import pickle
import threading
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from segcert.optimized.accumulator import Accumulator
from segcert.optimized.jit import job_of
from segcert.optimized.sources import Batch, Shard
from segcert.optimized.threads import thread_count
from segcert.reference.errors import InputError

_MOST_IMAGES_A_TASK = 16
_TASKS_A_THREAD = 8
_LEAST_IMAGES_TO_FORK = 100
_KEPT_BYTES = 30 * 2**20


@dataclass
class Gathered:
    """What some consecutive shards came to. The lists have one entry a shard."""

    accumulator: Accumulator[Any, Any]
    truth_digests: list[bytes] = field(default_factory=list)
    pred_digests: list[bytes] = field(default_factory=list)
    facts: list[Any] = field(default_factory=list)
    by_image: dict[str, str] = field(default_factory=dict)

    def add(self, shard: Shard, batch: Batch) -> None:
        accumulator: Any = self.accumulator  # Each family's `update` has its own keywords.
        try:
            accumulator.update(**batch.arguments)
        except InputError as error:
            raise InputError(shard.refusal(batch, error)) from None
        self.truth_digests.append(batch.truth_digest)
        self.pred_digests.append(batch.pred_digest)
        self.facts.append(batch.facts)
        self.by_image |= {name: f"{zlib.crc32(digest):08x}" for name, digest in batch.by_image.items()}

    def extend(self, later: "Gathered") -> None:
        self.accumulator.merge(later.accumulator)
        self.truth_digests += later.truth_digests
        self.pred_digests += later.pred_digests
        self.facts += later.facts
        self.by_image |= later.by_image

    def digests(self) -> dict[str, str]:
        return {
            side: "sha256:" + hashlib.sha256(b"\n".join(parts)).hexdigest()
            for side, parts in (("truth", self.truth_digests), ("pred", self.pred_digests))
        }


@dataclass(frozen=True)
class Task:
    """Consecutive shards for one thread or worker, which holds one of them in memory at a time."""

    shards: Sequence[Shard]
    empty: Accumulator[Any, Any]
    threads: int
    shards_in_job: int

    def run(self, stop: threading.Event | None = None) -> Gathered:
        # glibc hands freed images back to the system, and then faults in each page of the next. Once a
        # block of this size has been freed, untouched, it keeps smaller ones for reuse.
        np.empty(_KEPT_BYTES, np.uint8)
        gathered = Gathered(_copy(self.empty))
        gathered.accumulator.workers = self.threads
        with job_of(self.shards_in_job):
            for shard in self.shards:
                if stop and stop.is_set():
                    break
                gathered.add(shard, shard.read())
        return gathered


def gather(
    shards: Sequence[Shard],
    empty: Accumulator[Any, Any],
    *,
    workers: int | None = None,
    cluster: Any = None,
    advance: Callable[[int], None] = lambda images: None,
) -> Gathered:
    """All shards in a copy of `empty`. `cluster` is a Dask client or a scheduler's address.

    Tasks are merged in order, so the error that is raised is that of the first bad shard.
    """
    threads = thread_count(workers)
    if cluster is None:
        tasks = _tasks(shards, empty, threads, spare=threads // max(len(shards), 1))
        results = _on_this_machine(tasks, threads)
    else:
        from segcert.optimized.cluster import on_cluster

        # A cluster may grow, so its present size says little.
        tasks = _tasks(shards, empty, threads=8, spare=1)
        results = on_cluster([task.run for task in tasks], cluster)
    whole = Gathered(_copy(empty))
    whole.accumulator.workers = threads
    with closing(results):
        for task, gathered in zip(tasks, results, strict=True):
            whole.extend(gathered)
            advance(sum(shard.images for shard in task.shards))
    return whole


def _copy(empty: Accumulator[Any, Any]) -> Any:
    return pickle.loads(pickle.dumps(empty))  # Many times as fast as deepcopy.


def _tasks(shards: Sequence[Shard], empty: Accumulator[Any, Any], threads: int, spare: int) -> list[Task]:
    """Small enough to keep all threads busy to the end. With few shards, each gets the `spare` threads."""
    share = sum(shard.images for shard in shards) // (threads * _TASKS_A_THREAD)
    groups = _groups(shards, min(share, _MOST_IMAGES_A_TASK))
    return [Task(group, empty, max(spare, 1), len(shards)) for group in groups]


def _groups(shards: Sequence[Shard], images: int) -> Iterator[list[Shard]]:
    group: list[Shard] = []
    for shard in shards:
        group.append(shard)
        if sum(each.images for each in group) >= images:
            yield group
            group = []
    if group:
        yield group


def _on_this_machine(tasks: Sequence[Task], threads: int) -> Generator[Gathered, None, None]:
    holding_gil = sum(shard.images for task in tasks for shard in task.shards if shard.holds_gil)
    if threads > 1 and holding_gil >= _LEAST_IMAGES_TO_FORK:
        from segcert.optimized.forking import can_fork, in_processes

        if can_fork():
            return in_processes([task.run for task in tasks], threads)
    return _on_threads(tasks, threads)


def _on_threads(tasks: Sequence[Task], threads: int) -> Generator[Gathered, None, None]:
    stop, pool = threading.Event(), ThreadPoolExecutor(threads)
    try:
        yield from pool.map(lambda task: task.run(stop), tasks)
    finally:
        # After an error or Ctrl-C, each thread ends with the shard that it has in hand.
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
