"""Spread work that holds the GIL over forked processes, which start with the kernels already loaded."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

_inherited: Sequence[Callable[[], Any]] = ()
"""In a child, the jobs. They come with the fork, so only their outcomes are pickled."""


def can_fork() -> bool:
    """Elsewhere a child would import the caller's script again, and a daemon may have no children."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def in_processes(jobs: Sequence[Callable[[], Outcome]], processes: int) -> Generator[Outcome, None, None]:
    """The outcome of each job, in order."""
    yield jobs[0]()
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _adopt, (jobs,))
    try:
        yield from pool.map(_run, range(1, len(jobs)))
    except BrokenProcessPool:
        raise MemoryError("a worker process was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(jobs: Sequence[Callable[[], Any]]) -> None:
    global _inherited
    _inherited = jobs
    # Ctrl-C reaches the whole group, and the parent alone deals with it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(position: int) -> Any:
    return _inherited[position]()
