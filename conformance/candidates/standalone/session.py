"""Carry out one call.

Arguments arrive as Python expressions over the case, so a reproducer prints the very code that ran.
"""

from __future__ import annotations

import dis
import os
import time
import warnings
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def plain(value: Any, depth: int = 6) -> Any:
    """A result as numbers, lists and dicts. Anything else becomes the name of its type."""
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth - 1) for key, item in value.items()} if depth > 0 else "<dict>"
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    if hasattr(value, "_asdict"):
        return plain(value._asdict(), depth)
    if hasattr(value, "to_dict"):
        return plain(value.to_dict(), depth)
    shape = tuple(getattr(value, "shape", ()))
    # A large square may be a confusion matrix.
    if hasattr(value, "tolist") and np.prod(shape) <= (2**21 if shape == shape[:1] * 2 else 100_000):
        value = value.tolist()
    elif hasattr(value, "numpy") and not hasattr(value, "tolist"):
        value = value.numpy().tolist()
    if value is None or isinstance(value, str):
        return value and value[:80]
    if hasattr(value, "__float__") and not getattr(value, "shape", ()):
        return float(value)
    if depth and isinstance(value, (list, tuple, type({}.values()))):
        return [plain(item, depth - 1) for item in value]
    names = getattr(value, "__dict__", None) or getattr(value, "__slots__", ())
    if depth > 4 and names:
        return {name: plain(getattr(value, name, None), depth - 1) for name in names if name[0] != "_"}
    return f"<{type(value).__name__}>"


def failure(status: str, error: BaseException) -> dict[str, Any]:
    """The reply for an exception. Some say nothing about the metric, wherever they were raised."""
    name, text = type(error).__name__, str(error)[:2000]
    # Torch has no type for running out of main memory.
    if isinstance(error, MemoryError) or "can't allocate memory" in text:
        status = "memory"
    elif name == "CannotAsk":
        status = "declined"
    elif isinstance(error, ImportError):
        status = "adapter"
    missing = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    reply = {"status": status, "error": f"{name}: {text}" if text else name, "missing": missing}
    if status == "declined" and text:
        reply["error"] = text
    return {**reply, "cause": _cause(error)}


def _cause(error: BaseException) -> str:
    """Whether the candidate meant to refuse, may have met a shape that it is not for, or slipped."""
    trace: Any = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    code = trace.tb_frame.f_code
    if (
        dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        and "site-packages" not in code.co_filename
    ):
        return "refusal"
    slips = (NameError, AttributeError, ArithmeticError, KeyError)
    return "slip" if isinstance(error, slips) and not isinstance(error, UnboundLocalError) else "shape"


def fingerprint(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, zlib.crc32(np.ascontiguousarray(value).data)
    if isinstance(value, dict):
        return {key: fingerprint(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [fingerprint(item) for item in value]
    return repr(value) if isinstance(value, (int, float, str)) else None


class _GlueError(Exception):
    """An argument could not be made."""


class _Invocation:
    """A callee with its arguments, made from a fresh copy of the case."""

    def __init__(self, names: dict[str, Any], step: dict[str, Any]) -> None:
        self.names, self.step = names, step
        try:
            scope = {**names, **names["zoomed"](step["case"], *step["zoom"])}
            self.args = [eval(each, scope) for each in step["args"]]
            self.kwargs = {name: eval(each, scope) for name, each in step["kwargs"].items()}
            self.before = fingerprint((self.args, self.kwargs))
        except Exception as error:
            raise _GlueError from error

    def __call__(self) -> Any:
        return eval(self.step["callee"], self.names)(*self.args, **self.kwargs)

    def changed(self) -> bool:
        return bool(fingerprint((self.args, self.kwargs)) != self.before)


def _run(names: dict[str, Any], request: dict[str, Any]) -> tuple[Any, bool]:
    if request["create"]:
        names["metric"] = _Invocation(names, request["create"])()
    if request["earlier"]:
        for step in request["earlier"]:
            _Invocation(names, step)()
        for expression in filter(None, (request["compute"], request["reset"])):
            eval(expression, names)
    feeds: list[_Invocation] = []
    changed, result = False, None
    for lap in range(request["repeat"]):
        # Large arrays are made once, unless the candidate has shown that it writes to them.
        if changed or not lap:
            feeds = [_Invocation(names, step) for step in request["feeds"]]
        for feed in feeds:
            result = feed()
            if request["peek"] and request["compute"]:
                eval(request["compute"], names)
        if not lap and request["repeat"] > 1:
            changed = any(feed.changed() for feed in feeds)
    if request["compute"]:
        result = eval(request["compute"], names)
    return result, changed or any(feed.changed() for feed in feeds)


def _processor_time() -> float:
    return time.process_time() + sum(os.times()[2:4])


def answer(names: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """The reply to a request. `names` holds `candidate` and the functions of `shaping`."""
    started = _processor_time()
    with warnings.catch_warnings(record=True) as caught:
        reply = _outcome(names, request)
    # A deprecation says nothing about the input.
    warned = any(not issubclass(each.category, (DeprecationWarning, FutureWarning)) for each in caught)
    return {**reply, "warned": warned, "seconds": _processor_time() - started}


def _outcome(names: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    try:
        result, changed = _run(names, request)
    except _GlueError as error:
        return failure("adapter", error.__cause__ or error)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return failure("raised", error)
    try:
        return {"status": "value", "result": plain(result), "changed": changed}
    except Exception as error:
        return failure("unreadable", error)
