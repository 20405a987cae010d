"""The child process. It answers each line of JSON on standard input with one on standard output."""

from __future__ import annotations

import base64
import contextlib
import ctypes
import json
import os
import random
import runpy
import select
import shutil
import signal
import sys
import tempfile
import time
import types
from pathlib import Path
from typing import Any

GREETING = b"segcert worker\n"
_PR_SET_CHILD_SUBREAPER = 36


def supervise() -> None:
    """Fork, and return in the child. The parent outlives it, to end all that it started.

    This is a process and not a thread because code that hangs in C can hold the interpreter's lock.
    """
    if sys.platform == "linux":
        # Orphans then come to us even if they left the process group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    folder = tempfile.tempdir = tempfile.mkdtemp(prefix="segcert-")
    worker = os.fork()
    if not worker:
        os.setpgid(0, 0)
        return
    signal.signal(signal.SIGTERM, lambda *_: _kill(worker))
    os.close(1)
    status = _wait_for(worker)
    _end_descendants(worker)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def _kill(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def _wait_for(worker: int) -> int:
    """The worker's status. It is killed when standard input closes, as it does however segcert ends."""
    caller = select.poll()
    caller.register(0, select.POLLHUP)
    while True:
        gone = caller.poll(20)
        if gone:
            _kill(worker)
        ended, status = os.waitpid(worker, 0 if gone else os.WNOHANG)
        if ended:
            return status


def _end_descendants(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in _adopted():
                _kill(pid)
            os.wait()


def _adopted() -> list[int]:
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(entry.name))
    return found


def _unpacked(value: dict[str, Any]) -> Any:
    import numpy as np

    if "__array__" not in value:
        return value
    dtype, shape, data = value["__array__"]
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape)


def _load(source: str, seed: int, threads: int | None) -> Any:
    """Run the source that defines `candidate`."""
    import numpy as np

    random.seed(seed)
    np.random.seed(seed % 2**32)
    name = f"segcert_target_{len(sys.modules)}"
    module = sys.modules[name] = types.ModuleType(name)
    exec(source, vars(module))
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
        if threads:
            sys.modules["torch"].set_num_threads(threads)
    return module.candidate


class _Server:
    """Holds the candidates that were loaded, each under the number that segcert gave it."""

    def __init__(self) -> None:
        here = Path(__file__).resolve().parent
        if sys.path and Path(sys.path[0]).resolve() == here:
            del sys.path[0]
        self.shaping, self.session, self.outline, self.shims = (
            runpy.run_path(str(here / f"{name}.py")) for name in ("shaping", "session", "outline", "shims")
        )
        self.loaded: dict[int, Any] = {}
        self.shimmed = False

    def reply(self, action: str, number: int, request: Any) -> dict[str, Any]:
        self.shims["SHIMMED"].clear()
        started = time.process_time()
        try:
            if action == "load":
                if request.pop("shim") and not self.shimmed:
                    self.shimmed = True
                    self.shims["shim"]()
                self.loaded[number] = _load(**request)
                reply = {"status": "value", "result": self.outline["outline"](self.loaded[number])}
            elif action == "modules":
                reply = {"status": "value", "result": self.outline["versions"](sys.modules)}
            else:
                reply = self.session["answer"]({**self.shaping, "candidate": self.loaded[number]}, request)
        except BaseException as error:
            reply = self.session["failure"]("adapter", error)
        return {"seconds": time.process_time() - started, **reply, "shims": sorted(self.shims["SHIMMED"])}


def serve() -> None:
    server, worker = _Server(), os.getpid()
    # The pipes move to private descriptors, so the candidate can read and print what it likes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    replies.write(b"\n" + GREETING)
    replies.flush()
    for line in requests:
        reply = server.reply(*json.loads(line, object_hook=_unpacked))
        if os.getpid() != worker:
            # A candidate that forked has come back twice, and only one may answer.
            os._exit(0)
        with contextlib.suppress(Exception):
            sys.stderr.flush()
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    if hasattr(os, "fork"):
        supervise()
    serve()
    os._exit(0)
