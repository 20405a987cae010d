"""Load a file with only the imports and definitions that are used. No other top-level statement runs.

A module starts empty, and gets each name when it is first asked for. The repository's own modules are
loaded the same way, and installed ones as usual.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import dis
import functools
import importlib.util
import os
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_CHANGING = {"append", "extend", "insert", "remove", "sort", "update", "add", "setdefault", "add_argument"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


def _owners(target: ast.AST) -> set[str]:
    """The variables that an assignment to this target sets or changes."""
    if isinstance(target, (ast.Tuple, ast.List)):
        return {name for each in target.elts for name in _owners(each)}
    if isinstance(target, (ast.Attribute, ast.Subscript, ast.Starred)):
        return _owners(target.value)
    return {target.id} if isinstance(target, ast.Name) else set()


def _part(node: Any, name: str, changes: bool) -> Any:
    """The part of a statement that gives the name its value, or None. With `changes`, also in place."""
    kept = copy.copy(node)
    if isinstance(node, _IMPORTS):
        kept.names = [each for each in node.names if (each.asname or each.name).partition(".")[0] == name]
        return kept if kept.names else None
    if isinstance(node, _DEFINITIONS):
        return node if node.name == name else None
    if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        targets = [each for each in getattr(node, "targets", None) or [kept.target] if name in _owners(each)]
        binds = any(not isinstance(each, (ast.Attribute, ast.Subscript)) for each in targets)
        return node if targets and (binds or changes) else None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        method: Any = node.value.func
        return (
            node if changes and getattr(method, "attr", "") in _CHANGING and name in _owners(method) else None
        )
    if isinstance(node, ast.For):
        fills = (_part(each, name, True) and not _part(each, name, False) for each in node.body)
        return node if changes and any(fills) else None
    test = ast.dump(node.test) if isinstance(node, ast.If) else ""
    if not isinstance(node, (ast.If, ast.Try)) or "__main__" in test:
        return None
    blocks = [(kept, field) for field in ("body", "orelse", "finalbody") if hasattr(node, field)]
    if isinstance(node, ast.Try):
        kept.handlers = [copy.copy(each) for each in node.handlers]
        blocks += [(each, "body") for each in kept.handlers]
    found = False
    for owner, field in blocks:
        block = []
        for each in getattr(owner, field):
            part = _part(each, name, changes)
            found = found or bool(part)
            # An import may be what the `try` is about.
            if part or (isinstance(node, ast.Try) and isinstance(each, _IMPORTS)):
                block.append(part or each)
        setattr(owner, field, block or [ast.copy_location(ast.Pass(), node)])
    return kept if found else None


def _one_by_one(node: ast.stmt) -> list[ast.stmt]:
    return (
        [ast.copy_location(ast.Import([each]), node) for each in node.names]
        if isinstance(node, ast.Import)
        else [node]
    )


def _compiled(statements: list[Any], path: str = "") -> types.CodeType:
    """Annotations are not evaluated, as they may name a package that nothing else needs."""
    flag: int = __import__("__future__").annotations.compiler_flag
    code: types.CodeType = compile(ast.Module(statements, []), path, "exec", flag)
    return code


def _globals(statements: list[Any]) -> set[str]:
    """The module's names that these statements may read."""
    found, codes = set(), [_compiled([each]) for each in statements]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
        found |= {
            each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
        }
    return found


class _Names(dict):  # type: ignore[type-arg]
    """Stands in for a module's built-ins, which is where Python looks for a global that is not there."""

    def __init__(self, repository: _Repository, path: Path) -> None:
        self.repository, self.path, self.busy = repository, path, set[str]()
        self.folder = path.parent
        self.body = ast.parse(path.read_bytes(), str(path)).body if path.is_file() else []
        self.body = [each for node in self.body for each in _one_by_one(node)]
        self.stars = [
            each for each in self.body if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"
        ]
        self.module = types.ModuleType(f"sliced_{id(self)}")
        sys.modules[self.module.__name__] = self.module
        vars(self.module).update(__file__=str(path), __builtins__=self, __getattr__=self.attribute)
        # The interpreter reads these without asking `__missing__`.
        super().__init__({name: getattr(builtins, name) for name in ("__build_class__", "getattr", "iter")})
        self["__import__"] = self.imported

    def __missing__(self, name: str) -> Any:
        try:
            found = self.defined(name)
        except ImportError:
            if name not in vars(builtins) or self.statements(name):
                raise
            found = []
        self[name] = found[0] if found else vars(builtins)[name]
        return self[name]

    def attribute(self, name: str) -> Any:
        found = [] if name.startswith("__") else self.defined(name)
        place = _place(self.folder / name) if self.path.stem == "__init__" else None
        if not found and not place:
            raise AttributeError(f"{self.path.name} defines no {name!r}")
        return found[0] if found else self.repository.names(place or self.path).module

    def statements(self, name: str) -> list[Any]:
        binding = [each for each in (_part(node, name, False) for node in self.body) if each]
        # Setting an option of an imported library is set-up, and no part of a definition.
        if all(isinstance(each, _IMPORTS) for each in binding):
            return binding
        return [each for each in (_part(node, name, True) for node in self.body) if each]

    def defined(self, name: str) -> list[Any]:
        """The name's value in a list, which is empty if the file does not give it one."""
        if name in self.busy:
            return []
        self.busy.add(name)
        try:
            self.run(self.statements(name), name)
            return [vars(self.module)[name]] if name in vars(self.module) else self.starred(name)
        except BaseException:
            vars(self.module).pop(name, None)
            raise
        finally:
            self.busy.remove(name)

    def run(self, statements: list[Any], name: str) -> None:
        failed = None
        for node in statements:
            try:
                exec(_compiled([node], str(self.path)), vars(self.module))
            except ImportError as error:
                # `import torch.utils.tensorboard` may fail where `import torch` does not.
                if not isinstance(node, _IMPORTS):
                    raise
                failed = error
        if failed and name not in vars(self.module):
            raise failed
        # Libraries and definitions are ready before the first call. Other values wait until they are needed.
        for each in sorted(_globals(statements)):
            needed = [] if each in vars(self.module) else self.statements(each)
            if needed and all(isinstance(node, _DEFINITIONS) or self.is_library(node) for node in needed):
                with contextlib.suppress(Exception):
                    self[each]

    def is_library(self, node: Any) -> bool:
        return isinstance(node, ast.Import) or (
            isinstance(node, ast.ImportFrom) and not self.located(node.module or "", node.level)
        )

    def located(self, name: str, level: int = 0, whole: bool = True) -> Path | None:
        """The file in the repository of a module, or of its top package."""
        parts = name.split(".") if name else []
        base = self.path.parents[level - 1] if level else self.repository.home(parts, self.folder)
        return base and _place(base.joinpath(*(parts if whole else parts[:1])))

    def starred(self, name: str) -> list[Any]:
        failed = None
        for node in reversed(self.stars):
            try:
                module = self.imported(node.module or "", None, None, ["*"], node.level)
                names = vars(module).get("__builtins__")
                if isinstance(names, _Names):
                    found = [vars(module)[name]] if name in vars(module) else names.defined(name)
                else:
                    found = (
                        [getattr(module, name)] if name in getattr(module, "__all__", vars(module)) else []
                    )
            except (ImportError, SyntaxError) as error:
                failed, found = ImportError(str(error)) if isinstance(error, SyntaxError) else error, []
            if found:
                return found
        if failed:
            raise failed
        return []

    def imported(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        place = self.located(name, level, bool(fromlist))
        if not place and level:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return (
            self.repository.names(place).module
            if place
            else builtins.__import__(name, globals, locals, fromlist)
        )


def _place(stem: Path) -> Path | None:
    """The file of a module. That of a package need not exist."""
    package, file = stem / "__init__.py", stem.with_name(stem.name + ".py")
    return file if file.is_file() and not package.is_file() else package if stem.is_dir() else None


class _Repository:
    def __init__(self, root: Path) -> None:
        self.root, self.files = root, dict[Path, _Names]()
        self.holders: dict[str, list[Path]] = {}

    def names(self, path: Path) -> _Names:
        if path not in self.files:
            self.files[path] = _Names(self, path)
        return self.files[path]

    def home(self, parts: list[str], folder: Path) -> Path | None:
        """The folder from which the repository's scripts would import a module; None for an installed one."""
        if self.is_loaded(parts[0]) or parts[0] in getattr(sys, "stdlib_module_names", ()):
            return None
        near = [each for each in (folder, *folder.parents) if each.is_relative_to(self.root)]
        for each in near:
            top = _place(each / parts[0])
            if (
                top
                and top.is_file()
                and _place(each.joinpath(*parts))
                and not (each / "__init__.py").exists()
            ):
                return each
        if self.is_installed(parts[0]):
            return None
        # Scripts often extend `sys.path`, with a statement that does not run here.
        anywhere = (each for folders in (near, self.folders(parts[0])) for each in folders)
        return next((each for each in anywhere if _holds_code(_place(each.joinpath(*parts)))), None)

    def is_loaded(self, name: str) -> bool:
        return name in sys.modules

    def is_installed(self, name: str) -> bool:
        return bool(importlib.util.find_spec(name))

    def folders(self, name: str) -> list[Path]:
        """Those near the root that are no package, and hold a file or folder of this name."""
        if not self.holders:
            for folder, inner, files in os.walk(self.root):
                for each in () if "__init__.py" in files else (*inner, *files):
                    self.holders.setdefault(each.removesuffix(".py"), []).append(Path(folder))
                deep = len(Path(folder).relative_to(self.root).parts) > 1
                inner[:] = [] if deep else sorted(each for each in inner if each[0] != ".")
        return self.holders.get(name, [])


def _holds_code(place: Path | None) -> bool:
    return bool(place and (place.is_file() or any(place.parent.glob("*.py"))))


def sliced(path: str, root: str) -> Any:
    """The module in this file of the repository at `root`."""
    return _Repository(Path(os.path.abspath(root))).names(Path(os.path.abspath(path))).module


class Reach(_Repository):
    """Reads a repository for another interpreter, so what this one has installed does not count."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.step = functools.cache(self._step)

    def is_loaded(self, name: str) -> bool:
        return False

    is_installed = is_loaded

    def of(self, path: Path, name: str) -> Iterator[tuple[Path, ast.stmt]]:
        """Every statement that loading and calling a name may run, the nearest first. Nothing is run."""
        queue, seen = [(path, name)], {(path, name)}
        for file, wanted in queue:
            statements, more = self.step(file, wanted)
            yield from ((file, each) for each in statements)
            queue += [each for each in more if each not in seen]
            seen.update(more)

    def _step(self, file: Path, wanted: str) -> tuple[list[Any], list[tuple[Path, str]]]:
        """The statements that define a name, and the names that they use."""
        try:
            names = self.names(file)
            sys.modules.pop(names.module.__name__, None)
            statements = names.statements(wanted)
            more = [(file, each) for each in sorted(_globals(statements))]
        except (SyntaxError, ValueError, OSError):
            return [], []
        nodes: list[Any] = [each for node in statements for each in ast.walk(node)]
        for node in nodes if statements else names.stars:
            if isinstance(node, ast.ImportFrom) and (place := names.located(node.module or "", node.level)):
                more += [(place, each.name.replace("*", wanted)) for each in node.names]
        imports = [each for each in (*nodes, *names.body) if isinstance(each, _IMPORTS)]
        for each in (each for each in nodes if isinstance(each, ast.Attribute)):
            more += _members(names, each, imports)
        return statements, [*dict.fromkeys(more)]


def _members(names: _Names, attribute: ast.Attribute, nodes: list[Any]) -> Iterator[tuple[Path, str]]:
    """What `module.name` is, if one of these nodes imports that module from the repository."""
    head, dot, rest = ast.unparse(attribute.value).partition(".")
    for node in (each for each in nodes if isinstance(each, _IMPORTS)):
        for alias in (each for each in node.names if (each.asname or each.name).partition(".")[0] == head):
            module = [getattr(node, "module", None), (alias.name if alias.asname else head) + dot + rest]
            if place := names.located(".".join(filter(None, module)), getattr(node, "level", 0)):
                yield place, attribute.attr
