"""What can be seen of a candidate without calling it."""

from __future__ import annotations

import inspect
import platform
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from typing import Any


def _parameters(function: Any, skip: int = 0) -> list[dict[str, Any]]:
    try:
        found = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        found = [inspect.Parameter("args", inspect.Parameter.VAR_POSITIONAL)]
    if found and found[0].kind is not found[0].VAR_POSITIONAL:
        found = found[skip:]
    return [
        {
            "name": each.name,
            "kind": each.kind.name.lower(),
            "default": "" if each.default is each.empty else type(each.default).__name__,
        }
        for each in found
        if each.kind is not each.VAR_KEYWORD
    ]


def _members(owner: Any) -> dict[str, list[dict[str, Any]] | None]:
    """The parameters of each public method, and None for each property."""
    found: dict[str, list[dict[str, Any]] | None] = {}
    for name in dir(owner):
        if name.startswith("_") and name != "__call__":
            continue
        member = inspect.getattr_static(owner, name, None)
        if isinstance(member, property):
            found[name] = None
        elif inspect.isroutine(member) and callable(getattr(owner, name, None)):
            unbound = inspect.isclass(owner) and not isinstance(member, (staticmethod, classmethod))
            found[name] = _parameters(getattr(owner, name), skip=unbound)
    if "forward" in found and "__call__" in found:
        found["__call__"] = found["forward"]
    return found


def _mentions_torch(candidate: Any) -> bool:
    try:
        return "torch" in inspect.getsource(inspect.getmodule(candidate) or candidate)
    except (OSError, TypeError):
        return False


def outline(candidate: Any) -> dict[str, Any]:
    """Its kind, its parameters (the constructor's, for a class) and its methods."""
    members = {} if inspect.isroutine(candidate) else _members(candidate)
    if inspect.isclass(candidate):
        kind, parameters = "class", _parameters(candidate)
    elif inspect.isroutine(candidate) or hasattr(candidate, "__wrapped__") or hasattr(candidate, "func"):
        kind, parameters, members = "function", _parameters(candidate), {}
    else:
        kind, parameters = "object", []
    return {"kind": kind, "parameters": parameters, "members": members, "torch": _mentions_torch(candidate)}


def versions(modules: Iterable[str]) -> dict[str, str]:
    """The versions of Python and of the installed distributions that these modules belong to."""
    loaded = {name.partition(".")[0] for name in list(modules)} - {"_distutils_hack", "__main__"}
    # An old backport, such as the distribution `typing`, is not what was loaded.
    loaded -= set(getattr(sys, "stdlib_module_names", ()))
    found = {}
    for each in metadata.distributions():
        listing = each.read_text("RECORD") or each.read_text("top_level.txt") or ""
        if loaded.intersection(
            re.findall(r"^(\w+)(?:/__init__\.py,|\.[\w.-]*(?:py|so|pyd),|$)", listing, re.M)
        ):
            found[each.metadata["Name"].lower().replace("_", "-")] = each.version
    return {"python": platform.python_version(), **dict(sorted(found.items()))}
