"""From what the user named to source code that loads it, in the child and in reproducers alike."""

import inspect
import keyword
import os
import re
import shlex
import shutil
import sys
import textwrap
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from segcert.conformance.candidates.adapters import ADAPTERS, Adapter
from segcert.conformance.candidates.excerpts import STANDALONE, excerpt
from segcert.conformance.candidates.standalone.program import PLACEHOLDER
from segcert.conformance.model.documents import StrPath
from segcert.reference.errors import InputError

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "requirements.txt")


@dataclass(frozen=True)
class Target:
    """Code under test that is not yet wired."""

    name: str
    source: str
    """Python that leaves it in the variable `candidate`."""
    adapter: Adapter | None = None
    is_program: bool = False
    sliced: str = ""
    """For a file, source that runs only the imports and definitions that the target uses."""

    def only_what_it_uses(self) -> "Target":
        return replace(self, source=self.sliced or self.source, sliced="")

    def then(self, second: "Target") -> "Target":
        """The function whose result is handed to the second one."""
        line = "candidate = chained(first, candidate)"
        ending = f"{excerpt(line, STANDALONE / 'chaining.py')}\n\n\n{line}"

        def joined(one: str, other: str) -> str:
            other = other.removeprefix(_slicer()) if one.startswith(_slicer()) else other
            return f"{one}\nfirst = candidate\n{other}\n\n\n{ending}"

        sliced = self.sliced and joined(self.sliced, second.sliced or second.source)
        name = f"{self.name} then {second.name.rpartition(':')[2]}"
        return Target(name, joined(self.source, second.source), sliced=sliced)


def named_target(text: str, root: StrPath | None = None) -> Target:
    """`file.py:name`, `package.module:name` or the name of a built-in adapter.

    `root` is the file's repository, if that is known.
    """
    if text in ADAPTERS:
        return _adapter_target(text, ADAPTERS[text])
    place, colon, attribute = text.rpartition(":")
    if not colon and (text.endswith(".py") or Path(text).is_file()):
        raise InputError(f"{text} does not say what to certify. Add a function or class: {text}:NAME.")
    if not colon:
        raise InputError(
            f"{text!r} is not file.py:name, package.module:name or a built-in adapter. "
            f"The adapters are {', '.join(ADAPTERS)}."
        )
    if not _is_dotted(attribute):
        raise InputError(f"{text}: {attribute!r} is not the name of a function or class.")
    if place.endswith(".py") or not _is_dotted(place):
        return _file_target(Path(place).expanduser(), attribute, root)
    file = Path(*place.split(".")).with_suffix(".py")
    sliced = _file_target(file, attribute, ".").sliced if file.is_file() else ""
    return Target(text, _importing(place, attribute, ["."], []), sliced=sliced)


def program_target(command: str) -> Target:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--command cannot be split into words: {error}.") from None
    found = set(re.findall(PLACEHOLDER, command))
    if "truth" not in found or not found & {"pred", "probs", "logits"}:
        raise InputError(
            "--command needs {truth} and {pred} where the two files go: './eval.sh {truth} {pred}'."
        )
    if not shutil.which(words[0]):
        raise InputError(f"--command: {words[0]} is not found or not executable.")
    line = f"candidate = program({words!r})"
    name = " ".join(Path(word).name if os.path.isabs(word) else word for word in words)
    return Target(name, f"{excerpt(line, STANDALONE / 'program.py')}\n\n\n{line}", is_program=True)


def object_target(candidate: object) -> Target:
    """A callable of this process. Its source serves reproducers only."""
    attribute = getattr(candidate, "__qualname__", type(candidate).__qualname__)
    module = sys.modules.get(getattr(candidate, "__module__", ""))
    file, short = getattr(module, "__file__", None), attribute.rpartition("<locals>.")[2]
    if module and file and getattr(module, attribute, None) is candidate and module.__name__ != "__main__":
        return _file_target(Path(file), attribute)
    return Target(short, _quoted(candidate, short))


def _quoted(candidate: Any, name: str) -> str:
    """For code that cannot be imported, its text is the best that a reproducer can have."""
    try:
        text = textwrap.dedent(inspect.getsource(candidate)) if name.isidentifier() else ""
    except (OSError, TypeError):
        text = ""
    if not text:
        return f"raise SystemExit({f'{name} cannot be imported. Replace this line with: candidate = ...'!r})"
    note = "# Copied, because it cannot be imported. Add any other name that it uses."
    return f"{note}\nimport numpy as np\n\n\n{text}\n\ncandidate = {name}"


def _adapter_target(name: str, adapter: Adapter) -> Target:
    line = f"candidate = {adapter.entry.partition(':')[2]}"
    definitions = excerpt(line, adapter.path)
    return Target(name, f"import {adapter.library}\n{definitions}\n\n\n{line}", adapter)


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))


@cache
def _slicer() -> str:
    return excerpt("sliced", STANDALONE / "slicing.py")


def _file_target(given: Path, attribute: str, repository: StrPath | None = None) -> Target:
    if not given.is_file():
        raise InputError(f"{given} is not a file. Give the path from the current folder.")
    path = Path(os.path.abspath(given))

    def shown(*paths: Path) -> list[str]:
        """Relative to the current folder where that is natural, so a reproducer moves with the project."""
        near = not given.is_absolute() or (path.is_relative_to(Path.cwd()) and repository is None)
        return [Path(os.path.relpath(each) if near else each).as_posix() for each in paths]

    root, name = _import_root(path), f"{path.name}:{attribute}"
    project = [
        each for each in (root, *root.parents) if any((each / mark).exists() for mark in _PROJECT_MARKS)
    ]
    around = [Path.cwd()] if root.is_relative_to(Path.cwd()) else []
    top = Path(os.path.abspath(repository)) if repository else next(iter([*project, *around]), root.parent)
    sliced = f"{_slicer()}\n\n\ncandidate = sliced({shown(path)[0]!r}, {shown(top)[0]!r}).{attribute}"
    project = [each for each in project if each != root]
    first, last = [*shown(root), "."], shown(path.parent, root.parent, *project[:1])
    head, dot, rest = attribute.partition(".")
    loading = f"candidate = runpy.run_path({shown(path)[0]!r})[{head!r}]{dot}{rest}"
    alone = f"import runpy\n{_search_path([], [*first, *last])}\n{loading}"
    module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    taken = module.partition(".")[0] in {*sys.stdlib_module_names, "numpy", "__main__"}
    if path.suffix != ".py" or not _is_dotted(module) or "." in path.stem or taken:
        return Target(name, alone, sliced=sliced)
    return Target(name, _importing(module, attribute, first, last), sliced=sliced)


def _import_root(path: Path) -> Path:
    """The folder above the file's package. Relative imports show a package even without `__init__.py`."""
    depth = max(map(len, re.findall(rb"^\s*from (\.+)", path.read_bytes(), re.MULTILINE)), default=0)
    root = path.parent
    while root.name.isidentifier() and (depth > 0 or (root / "__init__.py").exists()):
        root, depth = root.parent, depth - 1
    return root


def _importing(module: str, attribute: str, first: list[str], last: list[str]) -> str:
    head = attribute.partition(".")[0]
    return f"{_search_path(first, last)}\nfrom {module} import {head}\n\ncandidate = {attribute}"


def _search_path(first: list[str], last: list[str]) -> str:
    before = list(dict.fromkeys(first))
    after = [each for each in dict.fromkeys(last) if each not in before]
    return f"import sys\n\nsys.path = {before!r} + sys.path" + (f" + {after!r}" if after else "")
