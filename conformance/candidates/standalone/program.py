"""A program in any language, as a function of its placeholders."""

from __future__ import annotations

import contextlib
import inspect
import json
import re
import subprocess
from collections.abc import Callable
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


def program(words: list[str]) -> Callable[..., Any]:
    """A function that runs these words, with no shell, and returns what they print."""

    def run(**values: Any) -> Any:
        command = [re.sub(PLACEHOLDER, lambda found: _spelled(values[found[1]]), word) for word in words]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise RuntimeError(f"the program ended with status {done.returncode}. {complaint}")
        return printed(done.stdout[-(2**16) :].decode(errors="replace"))

    names = dict.fromkeys(re.findall(PLACEHOLDER, " ".join(words)))
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
