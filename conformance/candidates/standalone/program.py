"""A program in any language, as a function of its placeholders."""

from __future__ import annotations

import contextlib
import inspect
import json
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

PLACEHOLDER = r"(?<!\$)\{([a-z_]+)\}"
_NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|nan|inf(?:inity)?)"


def printed(output: str) -> Any:
    """What a program printed: JSON, a last line of numbers, or `name: number` pairs."""
    last = output.strip().rpartition("\n")[2]
    for text in (output, last, output[output.find("\n{") + 1 :]):
        with contextlib.suppress(ValueError):
            return json.loads(text)
    words = re.split(r"[\s,;]+", last.strip("[]() \t\r"))
    with contextlib.suppress(ValueError):
        numbers = [float(word.rstrip("%")) for word in words]
        return numbers if len(numbers) > 1 else numbers[0]
    pairs = re.findall(rf"([a-z][\w @-]*?)\s*[:=\s]\s*({_NUMBER})(?![\w.]|\s*[:=])", output, re.I)
    return {name: float(number) for name, number in pairs} or last


def _spelled(value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return ",".join(map(str, value))
    return "none" if value is None else str(value)


def _tail(pipe: Any) -> str:
    """The last 64 KiB that come through a pipe. No more is ever held."""
    kept = b""
    while more := pipe.read(2**16):
        kept = (kept + more)[-(2**16) :]
    return kept.decode(errors="replace")


def program(words: list[str]) -> Callable[..., Any]:
    """A function that runs these words, with no shell, and returns what they print."""

    def run(**values: Any) -> Any:
        command = [re.sub(PLACEHOLDER, lambda found: _spelled(values[found[1]]), word) for word in words]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, **pipes) as process, ThreadPoolExecutor(2) as readers:  # type: ignore[call-overload]
            output, errors = readers.map(_tail, (process.stdout, process.stderr))
        if process.returncode:
            complaint = errors.strip().rpartition("\n")[2]
            raise RuntimeError(f"the program ended with status {process.returncode}. {complaint}")
        sys.stderr.write(errors)
        return printed(output)

    names = dict.fromkeys(re.findall(PLACEHOLDER, " ".join(words)))
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
