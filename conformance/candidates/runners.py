"""Where a candidate runs: in child processes, or in this one."""

import base64
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, Protocol, cast

import numpy as np

from segcert.conformance.candidates.excerpts import STANDALONE
from segcert.conformance.candidates.standalone import outline, replay, session, shaping
from segcert.conformance.candidates.standalone.worker import GREETING
from segcert.conformance.candidates.targets import Target
from segcert.conformance.model.calls import Status
from segcert.conformance.model.documents import StrPath
from segcert.reference.errors import InputError

START_SECONDS = 60.0
LOAD_SECONDS = 120.0


@dataclass(frozen=True)
class Reply:
    """What came back, before any metric is read from it."""

    status: Status
    result: Any = None
    error: str = ""
    changed: bool = False


class Runner(Protocol):
    outline: dict[str, Any]
    isolated: bool

    def run(
        self, request: dict[str, Any], timeout: float, fresh: int | None, threads: int | None
    ) -> Reply: ...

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

    isolated = False

    def __init__(self, candidate: object) -> None:
        self._candidate = candidate
        self.outline = outline.outline(candidate)

    def run(self, request: dict[str, Any], timeout: float, fresh: int | None, threads: int | None) -> Reply:
        with (
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            contextlib.redirect_stdout(nowhere),
            warnings.catch_warnings(action="ignore"),
        ):
            return Reply(**session.answer({**vars(shaping), "candidate": self._candidate}, request))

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


def _packed(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"__array__": [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    return value.item()


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            cast(IO[bytes], pipe).close()


def _ending(code: int) -> str:
    number = -code if code < 0 else code - 128
    if number in set(signal.Signals):
        return f"the process was ended by {signal.Signals(number).name}"
    return f"the process exited with status {code}"


class _Child:
    """One worker. Any exchange that fails ends it."""

    def __init__(self, python: str, folder: str, seed: int, threads: int | None) -> None:
        self._greeted = False
        self.complaint = ""
        with tempfile.TemporaryFile() as errors:
            self._process = subprocess.Popen(
                [python, str(STANDALONE / "worker.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=folder,
                env=replay.environment(seed, threads),
                start_new_session=True,
            )
            self.stop = weakref.finalize(self, _stop, self._process)
            if self._within(START_SECONDS, self._greet) is None or not self._greeted:
                self.stop()
                errors.seek(0)
                self.complaint = errors.read().decode(errors="replace").strip().rpartition("\n")[2]

    def exchange(self, action: str, request: Any, timeout: float) -> Reply:
        message = json.dumps([action, request], default=_packed).encode() + b"\n"
        line = self._within(timeout, lambda: self._talk(message))
        if line is None:
            return Reply("timeout", error="it gave no answer in time")
        with contextlib.suppress(ValueError, TypeError):
            return Reply(**json.loads(line))
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self.stop()
        return Reply("crashed", error=_ending(self._process.returncode))

    def _greet(self) -> bytes:
        # A wrapper script or a start-up hook may have printed first.
        self._greeted = GREETING in cast(IO[bytes], self._process.stdout)
        return GREETING

    def _talk(self, message: bytes) -> bytes:
        requests, replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        try:
            requests.write(message)
            requests.flush()
            return replies.readline()
        except (OSError, ValueError):
            return b""

    def _within(self, seconds: float, work: Callable[[], bytes]) -> bytes | None:
        """What the work gives, or None if it was late. Late or interrupted, the worker is ended."""
        done: list[bytes] = []
        thread = threading.Thread(target=lambda: done.append(work()), daemon=True)
        try:
            thread.start()
            thread.join(min(seconds, threading.TIMEOUT_MAX))
        finally:
            late = not done
            if late:
                self.stop()
        return None if late else done[0]


class Children:
    """Runs a target in one child for each seed and thread count, and restarts those that end."""

    isolated = True

    def __init__(self, target: Target, python: StrPath | None) -> None:
        found = shutil.which(os.path.expanduser(python)) if python else sys.executable
        if not found:
            raise InputError(f"--python {python} is not found or not executable. Name a Python with NumPy.")
        self.target, self._python, self._folder = target, os.path.abspath(found), os.getcwd()
        self._children: dict[tuple[int | None, int | None], _Child] = {}
        loaded = self._start(None, None)
        if loaded.status != "value":
            raise InputError(
                f"{target.name} cannot be loaded: {loaded.error.rstrip('.')}. {self._advice(loaded)}"
            )
        self.outline: dict[str, Any] = loaded.result

    def run(self, request: dict[str, Any], timeout: float, fresh: int | None, threads: int | None) -> Reply:
        child = self._children.get((fresh, threads))
        if not (child and child.stop.alive):
            loaded = self._start(fresh, threads)
            if loaded.status != "value":
                return Reply("adapter", error=f"it could not be loaded again: {loaded.error}")
        return self._children[fresh, threads].exchange("run", request, timeout)

    def versions(self) -> dict[str, str]:
        if not self._children[None, None].stop.alive:
            self._start(None, None)
        return self._children[None, None].exchange("modules", None, LOAD_SECONDS).result or {}

    def close(self) -> None:
        for child in self._children.values():
            child.stop()

    def _start(self, fresh: int | None, threads: int | None) -> Reply:
        try:
            child = _Child(self._python, self._folder, fresh or 0, threads)
        except OSError as error:
            return Reply("adapter", error=f"{self._python} does not start ({error.strerror})")
        self._children[fresh, threads] = child
        if not child.stop.alive:
            return Reply(
                "adapter", error=f"{self._python} did not run the worker ({child.complaint or 'no output'})"
            )
        request = {"source": self.target.source, "seed": fresh or 0, "threads": threads}
        loaded = child.exchange("load", request, LOAD_SECONDS)
        if loaded.status != "value":
            child.stop()
        return loaded

    def _advice(self, loaded: Reply) -> str:
        if self.target.adapter and "ModuleNotFoundError" in loaded.error:
            return f"Install {self.target.adapter.distribution}, or give --python an interpreter that has it."
        if "ModuleNotFoundError" in loaded.error or loaded.error.startswith(self._python):
            return "Give --python an interpreter (3.9 or later) that has NumPy and all that the code imports."
        if loaded.error.startswith(("ImportError: cannot import name", "AttributeError", "KeyError")):
            return "Check the name after the colon."
        return 'Importing it must work: keep a script\'s own work under `if __name__ == "__main__":`.'
