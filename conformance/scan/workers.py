"""Judge candidates on all cores, in processes that can be ended when the budget is spent."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection, wait

from segcert.conformance.scan.judging import Assignment, Judge, Ruling, not_run
from segcert.optimized.forking import can_fork
from segcert.optimized.threads import thread_count


def _serve(line: Connection, judge: Judge) -> None:
    # Ctrl-C reaches the whole group, and the parent alone deals with it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        assignment = line.recv()
        try:
            line.send(judge(assignment))
        except Exception as error:
            judge.close()
            reason = f"segcert itself failed on it ({type(error).__name__}: {error}). Please report this"
            line.send(Ruling(not_run(assignment.planned.entry, "undecided", reason)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Worker:
    """The candidates' own processes end by themselves when it does."""

    def __init__(self, judge: Judge) -> None:
        self.line, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork") if can_fork() else multiprocessing.get_context("spawn")
        self._process = context.Process(target=_serve, args=(theirs, judge))
        self._process.start()
        theirs.close()
        self.file = ""

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.line.close()


def rulings(
    assignments: Sequence[Assignment], judge: Judge, deadline: float
) -> Generator[Ruling, None, None]:
    """Each as it is finished. What is unfinished at the deadline is ruled as not run."""
    waiting, busy, idle = list(assignments), dict[_Worker, Assignment](), list[_Worker]()
    try:
        while (waiting or busy) and time.monotonic() < deadline:
            while waiting and len(busy) < thread_count(None):
                worker = idle.pop() if idle else _Worker(judge)
                busy[worker] = _take(waiting, worker.file, {each.file for each in busy})
                worker.file = busy[worker].planned.entry.path
                worker.line.send(busy[worker])
            ready = wait([each.line for each in busy], min(deadline - time.monotonic(), 3600))
            for worker in [each for each in busy if each.line in ready]:
                entry = busy.pop(worker).planned.entry
                idle.append(worker)
                try:
                    yield worker.line.recv()
                except (EOFError, OSError):
                    idle.pop().end()
                    reason = "the process that judged it was ended, perhaps for lack of memory"
                    yield Ruling(not_run(entry, "undecided", reason))
    finally:
        for worker in (*busy, *idle):
            worker.end()
    for each in (*busy.values(), *waiting):
        yield Ruling(not_run(each.planned.entry, "budget", "the time ran out; raise --budget, or use --only"))


def _take(waiting: list[Assignment], warm: str, taken: set[str]) -> Assignment:
    """The evaluation script's code first; then a file that is warm here, or one that no other worker has."""
    entries = [each.planned.entry for each in waiting]
    costs = [(not each.evaluates, each.path != warm, each.path in taken) for each in entries]
    return waiting.pop(costs.index(min(costs)))
