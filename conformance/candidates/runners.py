"""Where a candidate runs: in child processes, or in this one."""

import contextlib
import io
import os
import re
import shutil
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, Protocol

from segcert.conformance.candidates.child import Child, Reply
from segcert.conformance.candidates.standalone import outline, replay, session, shaping
from segcert.conformance.candidates.targets import Target
from segcert.conformance.model.calls import CannotLoad, MissingPackage
from segcert.conformance.model.documents import StrPath
from segcert.reference.errors import InputError

LOAD_SECONDS = 120.0
_START_COST = 0.2
_MOST_LANES = 8


class Errand(NamedTuple):
    request: dict[str, Any]
    fresh: int | None = None
    threads: int | None = None


class Runner(Protocol):
    outline: dict[str, Any]
    isolated: bool
    is_program: bool
    shims: set[str]

    def run(self, jobs: Sequence[Errand], timeout: float) -> list[Reply]: ...

    def versions(self) -> dict[str, str]: ...

    def close(self) -> None: ...


def one_line(error: str) -> str:
    """An error without what differs between equal runs: folders and addresses."""
    text = re.sub(
        r"(?<![\w)\]])(?:[A-Za-z]:|\.{1,2})?(?:[/\\][^\s/\\'\"]+)+[/\\]", "", " ".join(error.split())
    )
    text = re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text)
    return text if len(text) <= 240 else text[:237] + "..."


class InProcess:
    """Calls an object of this process, with its prints and warnings silenced."""

    isolated = is_program = False

    def __init__(self, candidate: object) -> None:
        self._candidate = candidate
        self.outline = outline.outline(candidate)
        self.shims: set[str] = set()

    def run(self, jobs: Sequence[Errand], timeout: float) -> list[Reply]:
        return [self._reply(each.request) for each in jobs]

    def _reply(self, request: dict[str, Any]) -> Reply:
        with (
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(io.StringIO()) as errors,
            warnings.catch_warnings(action="always"),
        ):
            reply = Reply(**session.answer({**vars(shaping), "candidate": self._candidate}, request))
        return replace(reply, warned=reply.warned or bool(errors.tell()))

    def versions(self) -> dict[str, str]:
        """Of what the candidate's module imports, as this process has loaded much else."""
        home = sys.modules.get(getattr(self._candidate, "__module__", ""))
        members = vars(home).values() if home else ()
        names = (each.__name__ if isinstance(each, type(sys)) else _home(each) for each in members)
        return _versions(frozenset({"numpy", *(name.partition(".")[0] for name in names)}))

    def close(self) -> None:
        """It starts no process."""


_versions = cache(outline.versions)


def _home(member: Any) -> str:
    return str(getattr(member, "__module__", "")) if callable(member) else ""


class Seat(NamedTuple):
    """Which child answers: one for each seed and thread count, and several lanes of the usual kind."""

    fresh: int | None = None
    threads: int | None = None
    lane: int = 0


class Interpreter:
    """The children of one Python. They stay warm, and may serve several targets in turn."""

    def __init__(self, python: StrPath | None = None, folder: StrPath | None = None) -> None:
        found = shutil.which(os.path.expanduser(python)) if python else sys.executable
        if not found:
            raise InputError(f"--python {python} is not found or not executable. Name a Python with NumPy.")
        self.python, self._folder = os.path.abspath(found), os.fspath(folder or os.getcwd())
        self._children: dict[Seat, Child] = {}
        self._numbers: dict[str, int] = {}

    def child(self, seat: Seat) -> Child:
        """It is started, or started again, if need be."""
        if seat not in self._children or not self._children[seat].stop.alive:
            environment = replay.environment(seat.fresh or 0, seat.threads)
            try:
                self._children[seat] = child = Child(self.python, self._folder, environment)
            except OSError as error:
                raise CannotLoad(f"{self.python} does not start ({error.strerror}). {_NEEDS}") from None
            if not child.stop.alive:
                raise CannotLoad(
                    f"{self.python} did not run the worker ({child.complaint or 'no output'}). {_NEEDS}"
                )
        return self._children[seat]

    def number(self, target: Target) -> int:
        """What the children know it by."""
        return self._numbers.setdefault(target.source, len(self._numbers))

    def is_warm(self, seat: Seat) -> bool:
        return seat in self._children

    def close(self) -> None:
        for child in list(self._children.values()):
            child.stop()


_NEEDS = "Give --python an interpreter (3.9 or later) that has NumPy and all that the code imports."


class Children:
    """Runs a target in an interpreter's children, and loads it again in those that had to be restarted."""

    isolated = True

    def __init__(self, target: Target, interpreter: Interpreter, *, shared: bool) -> None:
        self.target, self._interpreter, self._shared = target, interpreter, shared
        self.shims: set[str] = set()
        self.is_program = target.is_program
        self._number, self._closed = interpreter.number(target), False
        loaded = self._load(Seat())
        if loaded.status != "value":
            raise _refusal(target, loaded)
        self.outline: dict[str, Any] = loaded.result
        self._load_seconds = loaded.seconds + _START_COST

    def run(self, jobs: Sequence[Errand], timeout: float) -> list[Reply]:
        plain = [index for index, job in enumerate(jobs) if (job.fresh, job.threads) == (None, None)]
        replies: dict[int, Reply] = {}
        lanes = 1
        if len(plain) > 3:
            replies = {index: self._reply(Seat(), jobs[index], timeout) for index in plain[:2]}
            lanes = self._lanes(jobs[plain[0]], [*replies.values()], len(plain) - 2, timeout)
        queues: dict[Seat, list[int]] = {}
        for index, job in enumerate(jobs):
            if index not in replies:
                lane = index % lanes if (job.fresh, job.threads) == (None, None) else 0
                queues.setdefault(Seat(job.fresh, job.threads, lane), []).append(index)

        def work(seat: Seat) -> None:
            for index in queues[seat]:
                if not self._closed:
                    replies[index] = self._reply(seat, jobs[index], timeout)

        if len(queues) < 2:
            list(map(work, queues))
        else:
            with ThreadPoolExecutor(_cores()) as pool:
                try:
                    list(pool.map(work, queues))
                except BaseException:
                    self._closed = True
                    self._interpreter.close()
                    raise
        return [replies[index] for index in range(len(jobs))]

    def versions(self) -> dict[str, str]:
        return self._exchange(Seat(), "modules", None, LOAD_SECONDS).result or {}

    def close(self) -> None:
        if not self._shared:
            self._interpreter.close()

    def _lanes(self, job: Errand, first: Sequence[Reply], left: int, timeout: float) -> int:
        """As many as repay their start. Code with a memory keeps to one, to give the same answers."""
        seconds = left * min(each.seconds for each in first)
        warm = sum(self._interpreter.is_warm(Seat(lane=lane)) for lane in range(_MOST_LANES))
        lanes = 1 if self._shared else min(_cores(), max(warm, int(seconds / self._load_seconds)))
        steady = first[0].status == "value" and repr(self._reply(Seat(), job, timeout).result) == repr(
            first[0].result
        )
        return lanes if steady else 1

    def _reply(self, seat: Seat, job: Errand, timeout: float) -> Reply:
        reply = self._exchange(seat, "run", job.request, timeout)
        # One stall, such as a first compilation or a busy disk, is no hang.
        again = reply.status == "timeout" and not self._closed
        return self._exchange(seat, "run", job.request, timeout) if again else reply

    def _exchange(self, seat: Seat, action: str, request: Any, timeout: float) -> Reply:
        if self._number not in self._interpreter.child(seat).loaded:
            loaded = self._load(seat)
            if loaded.status != "value":
                return Reply("adapter", error=f"it could not be loaded again: {loaded.error}")
        reply = self._interpreter.child(seat).exchange(action, self._number, request, timeout)
        self.shims.update(reply.shims)
        return reply

    def _load(self, seat: Seat) -> Reply:
        child, target = self._interpreter.child(seat), self.target
        request = {"source": target.source, "seed": seat.fresh or 0, "threads": seat.threads}
        shim = target.adapter.shimmed if target.adapter else not target.is_program
        loaded = child.exchange("load", self._number, request | {"shim": shim}, LOAD_SECONDS)
        if loaded.status == "value":
            child.loaded.add(self._number)
            self.shims.update(loaded.shims)
        elif not self._shared:
            child.stop()
        return loaded


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_LANES)


def missing_package(target: Target, reply: Reply) -> MissingPackage:
    advice = (
        f"Install {target.adapter.distribution}, or give --python an interpreter that has it."
        if target.adapter
        else _NEEDS
    )
    return MissingPackage(
        f"{target.name} cannot be loaded: {reply.error.rstrip('.')}. {advice}", reply.missing
    )


def _refusal(target: Target, loaded: Reply) -> CannotLoad:
    if loaded.missing:
        return missing_package(target, loaded)
    return CannotLoad(
        f"{target.name} cannot be loaded: {loaded.error.rstrip('.')}. "
        "Check the name after the colon, and that its definition runs in this Python."
    )
