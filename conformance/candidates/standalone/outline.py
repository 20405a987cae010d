"""What can be seen of a candidate without calling it."""

from __future__ import annotations

import ast
import builtins
import inspect
import platform
import re
import sys
import textwrap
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
            "number": each.default if type(each.default) is int else None,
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
        if name != "__call__" and getattr(member, "__module__", "") == "torch.nn.modules.module":
            continue  # Every layer has `add_module` and `eval`, which neither feed nor read a metric.
        if isinstance(member, property):
            found[name] = None
        elif inspect.isroutine(member) and callable(getattr(owner, name, None)):
            unbound = inspect.isclass(owner) and not isinstance(member, (staticmethod, classmethod))
            found[name] = _parameters(getattr(owner, name), skip=unbound)
    if "forward" in found and "__call__" in found:
        found["__call__"] = found["forward"]
    return found


def _source(thing: Any) -> str:
    try:
        return inspect.getsource(thing)
    except (OSError, TypeError, SyntaxError):
        return ""


def _variable(node: ast.AST) -> str:
    """The one variable or field that an expression is made from, as in `round(100 * miou, 2)`."""
    if isinstance(node, ast.Name):
        return "" if node.id in ("np", "numpy", "torch", "math") or hasattr(builtins, node.id) else node.id
    if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
        return node.attr
    if isinstance(node, ast.Subscript):
        return _variable(node.value)
    found = set(filter(None, map(_variable, ast.iter_child_nodes(node))))
    return found.pop() if len(found) == 1 else "?" * bool(found)


def _returned(function: Any) -> list[str]:
    """The variables in its last `return` that has any, one for each item of a tuple."""
    try:
        (tree,) = ast.parse("if 1:\n" + textwrap.indent(_source(function), " ")).body
    except (SyntaxError, ValueError):
        return []
    nodes, found = list(vars(tree)["body"][:1]), []
    for node in nodes:
        inner = ast.iter_child_nodes(node)
        nodes += [each for each in inner if not isinstance(each, (ast.FunctionDef, ast.ClassDef))]
        if isinstance(node, ast.Return) and node.value:
            items = node.value.elts if isinstance(node.value, (ast.Tuple, ast.List)) else [node.value]
            found.append((node.lineno, [_variable(each).strip("?") for each in items]))
    return max((each for each in found if any(each[1])), default=(0, []))[1]


def _is_own(method: Any, candidate: Any) -> bool:
    """Not inherited from a framework, whose many methods would take long to read."""
    homes = [str(getattr(each, "__module__", "")).partition(".")[0] for each in (method, candidate)]
    return homes[0] == homes[1] or homes[0] not in ("torch", "torchmetrics")


def outline(candidate: Any) -> dict[str, Any]:
    """Its kind, its parameters (the constructor's, for a class), its methods and what they return."""
    members = {} if inspect.isroutine(candidate) else _members(candidate)
    if inspect.isclass(candidate):
        kind, parameters = "class", _parameters(candidate)
    elif inspect.isroutine(candidate) or hasattr(candidate, "__wrapped__") or hasattr(candidate, "func"):
        kind, parameters, members = "function", _parameters(candidate), {}
    else:
        kind, parameters = "object", []
    methods = {name: getattr(candidate, name) for name, taken in members.items() if taken is not None}
    # A chain returns what its last function does.
    methods["__call__"] = (
        methods.get("forward") or methods.get("__call__") or getattr(candidate, "last", candidate)
    )
    return {
        "kind": kind,
        "parameters": parameters,
        "members": members,
        "returns": {name: _returned(each) for name, each in methods.items() if _is_own(each, candidate)},
        "torch": "torch" in _source(inspect.getmodule(candidate) or candidate),
        "planes": bool(re.search(r"(?i)\b2-?d\b|(dim|shape|rank)\S* == 2\b", _source(methods["__call__"]))),
    }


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
