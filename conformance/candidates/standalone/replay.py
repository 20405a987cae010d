"""How a reproducer makes its calls, in its own process or in a new one."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone.session import fingerprint


def environment(seed: int, threads: int | None) -> dict[str, str]:
    """That of a process with this hash seed, and every thread pool of this size."""
    pools = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")
    variables = [f"{pool}_NUM_THREADS" for pool in pools] + ["VECLIB_MAXIMUM_THREADS"]
    limits = dict.fromkeys(variables if threads else (), str(threads))
    return {**os.environ, **limits, "PYTHONHASHSEED": str(seed % 2**32)}


_HANDED: list[tuple[Any, Any]] = []


def watched(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function. `tried` can then tell whether it wrote to its arguments."""

    def call(*args: Any, **kwargs: Any) -> Any:
        _HANDED.append(((args, kwargs), fingerprint((args, kwargs))))
        return function(*args, **kwargs)

    return call


def tried(call: Callable[[], Any]) -> Any:
    """The reading or the error, and whether the inputs were changed."""
    _HANDED.clear()
    try:
        return call(), any(fingerprint(given) != before for given, before in _HANDED)
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}", False


def apart(call: Callable[[], Any], seed: int, threads: int | None, seconds: float | None = None) -> Any:
    """Make the call in a new process, which runs this file again."""
    settings = {**environment(seed, threads), "ONLY_CALL": call.__name__}
    try:
        done = subprocess.run(
            [sys.executable, sys.argv[0]], env=settings, stdout=subprocess.PIPE, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {seconds} s", False
    _, answered, answer = done.stdout.rpartition(b"\nanswer: ")
    return (
        json.loads(answer.splitlines()[0])
        if answered
        else (f"the process ended with {done.returncode}", False)
    )


def answer_if_apart(*calls: Callable[[], Any]) -> None:
    for call in calls:
        if call.__name__ == os.environ.get("ONLY_CALL"):
            seed = int(os.environ["PYTHONHASHSEED"])
            random.seed(seed)
            np.random.seed(seed)
            if "torch" in sys.modules:
                sys.modules["torch"].manual_seed(seed)
            print("\nanswer: " + json.dumps(tried(call)))
            sys.exit()
