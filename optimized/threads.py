"""Spread work that releases the GIL over threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from segcert.reference.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(workers: int | None) -> int:
    """The number of threads to use. None means every core that this process may run on."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(workers, int) or workers < 1:
        raise InputError(f"workers must be a whole number from 1, or None for all cores, not {workers!r}.")
    return workers


def in_threads(function: Callable[[Item], Outcome], items: Sequence[Item], threads: int) -> list[Outcome]:
    """`function` of each item, in order. Of several errors, the first item's is raised."""
    if min(threads, len(items)) <= 1:
        return [function(item) for item in items]
    # No pool outlives the call, so the process may fork at any time, as data loaders do.
    with ThreadPoolExecutor(threads) as pool:
        context = copy_context()
        return list(pool.map(lambda item: context.copy().run(function, item), items))
