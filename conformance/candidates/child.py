"""One worker process, and the exchange of a request for a reply."""

import base64
import contextlib
import json
import signal
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal, cast

import numpy as np

from segcert.conformance.candidates.excerpts import STANDALONE
from segcert.conformance.candidates.standalone.worker import GREETING
from segcert.conformance.model.calls import Status

START_SECONDS = 60.0
_TICK = 0.25


@dataclass(frozen=True)
class Reply:
    """What came back, before any metric is read from it."""

    status: Status
    result: Any = None
    error: str = ""
    changed: bool = False
    warned: bool = field(default=False, compare=False)
    seconds: float = field(default=0.0, compare=False)
    missing: str = ""
    """The package that could not be imported."""
    cause: Literal["", "refusal", "shape", "slip"] = ""
    """Of an exception: the candidate's own `raise` or `assert`, perhaps the input's shape, or neither."""
    shims: Sequence[str] = field(default=(), compare=False)
    killed: bool = False
    """The process got SIGKILL, which is what the system sends when memory runs out."""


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


def _ending(code: int) -> Reply:
    number = -code if code < 0 else code - 128
    if number not in set(signal.Signals):
        return Reply("crashed", error=f"the process exited with status {code}")
    name = signal.Signals(number).name
    return Reply("crashed", error=f"the process was ended by {name}", killed=name == "SIGKILL")


class _Stopwatch:
    """The time for which a process and its descendants computed or slept, but did not wait for a core."""

    def __init__(self, pid: int) -> None:
        self._pid, self._seconds = pid, 0.0
        self._last: tuple[float, float] | None = None

    def read(self) -> float:
        import psutil

        computed, ready = 0.0, False
        with contextlib.suppress(psutil.Error):
            top = psutil.Process(self._pid)
            # Where there is a supervisor, it wakes often and is no part of the candidate.
            for each in top.children(recursive=True) or [top]:
                computed += sum(each.cpu_times()[:4])
                ready |= each.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        now = time.monotonic()
        if self._last:
            passed, used = now - self._last[0], max(computed - self._last[1], 0)
            self._seconds += min(used, passed) if ready or used > passed / 20 else passed
        self._last = now, computed
        return self._seconds


class Child:
    """Any exchange that fails ends it."""

    def __init__(self, python: str, folder: str, environment: Mapping[str, str]) -> None:
        self.loaded: set[int] = set()
        self.complaint = ""
        """Why it did not start."""
        self._errors = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._errors.close)
        self._wrote = False
        self._process = subprocess.Popen(
            [python, str(STANDALONE / "worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self._process)
        if not self._within(START_SECONDS, self._greet):
            self.stop()
            self._errors.seek(0)
            self.complaint = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]

    def exchange(self, action: str, number: int, request: Any, timeout: float) -> Reply:
        message = json.dumps([action, number, request], default=_packed).encode() + b"\n"
        self._wrote = False
        line = self._within(timeout, lambda: self._talk(message))
        self._forget_errors()
        if line is None:
            return Reply("timeout", error="it gave no answer in time")
        with contextlib.suppress(ValueError, TypeError):
            reply = Reply(**json.loads(line))
            return replace(reply, warned=True) if self._wrote else reply
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(10)
        self.stop()
        return _ending(self._process.returncode)

    def _forget_errors(self, beyond: int = 0) -> None:
        if self._errors.seek(0, 2) > beyond:
            self._wrote = True
            self._errors.truncate(0)

    def _greet(self) -> bytes:
        # A wrapper script or a start-up hook may have printed first.
        return GREETING if GREETING in cast(IO[bytes], self._process.stdout) else b""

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
        watch = _Stopwatch(self._process.pid)
        try:
            thread.start()
            thread.join(_TICK)
            while thread.is_alive() and watch.read() < seconds:
                self._forget_errors(beyond=2**20)
                thread.join(_TICK)
        finally:
            late = not done
            if late:
                self.stop()
        return None if late else done[0]
