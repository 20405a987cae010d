"""The files of a repository, read as text and as syntax trees. Nothing is imported."""

import ast
import json
import os
import re
import string
import symtable
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from segcert.conformance.audit.document import Unread

_LARGEST = {".py": 2 << 20, ".ipynb": 30 << 20}
_DOCUMENTS = (".md", ".markdown", ".rst", ".tex")
_FOREIGN = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages", "segcert-report"})
_PUNCTUATION = {ord(each): " " for each in string.punctuation.replace("_", "")}
_MAGIC = re.compile(r"^([ \t]*)(?:[%!?]|\w+ *= *[%!]).*", re.MULTILINE)


@dataclass(eq=False)
class Module:
    """A Python file, or the code cells of a notebook."""

    path: str
    """From the root, with forward slashes."""
    text: str
    cells: dict[int, int] = field(default_factory=dict)
    """In a notebook, the number of the cell that starts at each line of `text`."""

    @cached_property
    def tree(self) -> ast.Module:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(self.text)

    def check_syntax(self) -> None:
        """Raises SyntaxError. This takes half the time of a syntax tree, which most files never need."""
        if "tree" not in vars(self):
            with warnings.catch_warnings(action="ignore"):
                symtable.symtable(self.text, "", "exec")

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """Of the name under which it would be imported from the root."""
        parts = PurePosixPath(self.path).with_suffix("").parts
        return parts[:-1] if parts[-1] == "__init__" else parts

    @property
    def tests(self) -> bool:
        """Unit tests go by their folder, since `test.py` is as often an evaluation script."""
        return "tests" in PurePosixPath(self.path).parts[:-1]

    @cached_property
    def variables(self) -> set[str]:
        """The names that some statement assigns to."""
        places = [
            getattr(each, "targets", None) or [getattr(each, "target", None)]
            for each in statements(self.tree)
        ]
        return {
            name.id
            for each in places
            for place in each
            if place
            for name in ast.walk(place)
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
        }

    def identifiers(self) -> set[str]:
        return set(self.text.translate(_PUNCTUATION).split())

    def lines_with(self, names: Collection[str]) -> list[int]:
        """Those on which one of the names stands as a whole word."""
        rows = self.text.translate(_PUNCTUATION).split("\n")
        return [number for number, row in enumerate(rows, 1) if any(map(names.__contains__, row.split()))]

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted name behind each imported one. A relative import starts from the root."""
        found = {}
        for node in statements(self.tree):
            if isinstance(node, ast.Import):
                for each in node.names:
                    top = each.name.partition(".")[0]
                    found[each.asname or top] = each.name if each.asname else top
            elif isinstance(node, ast.ImportFrom):
                above = PurePosixPath(self.path).parts[: -node.level] if node.level else ()
                home = ".".join([*above, *filter(None, [node.module])])
                for each in node.names:
                    name = f"*{home}" if each.name == "*" else each.asname or each.name
                    found[name] = f"{home}.{each.name}".lstrip(".")
        return found

    def dotted(self, node: ast.AST) -> str:
        """The full name of an expression, "numpy.diag" for `np.diag`; only ".diag" for `f(x).diag`."""
        if isinstance(node, ast.Attribute):
            return f"{self.dotted(node.value)}.{node.attr}"
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def line(self, number: int) -> int:
        """What a reader would look for: the line, or in a notebook the cell."""
        starts = list(self.cells)
        return self.cells[starts[bisect_right(starts, number) - 1]] if starts else number

    def place(self, number: int) -> str:
        return f"{self.path}:{self.line(number)}"


@dataclass
class Repository:
    root: Path
    modules: list[Module] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    """The README and the other pages, in which there may be result tables."""
    unread: list[Unread] = field(default_factory=list)


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """The statements within a node at any depth: far fewer than all that `ast.walk` visits."""
    for part in ("body", "orelse", "handlers", "finalbody"):
        for each in getattr(node, part, ()):
            yield each
            yield from statements(each)


def spans(node: ast.AST, lines: Sequence[int]) -> bool:
    """Whether it covers one of these sorted lines. A node without a place of its own may."""
    first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", None)
    first = min([first, *(each.lineno for each in getattr(node, "decorator_list", ()))])
    return last is None or bisect_left(lines, first) < bisect_right(lines, last)


def nodes_on(node: ast.AST, lines: Sequence[int]) -> Iterator[ast.AST]:
    """The nodes that cover one of these sorted lines, without a visit to the others."""
    stack = [node]
    while stack:
        yield (top := stack.pop())
        stack += reversed([each for each in ast.iter_child_nodes(top) if spans(each, lines)])


def read_repository(root: Path) -> Repository:
    found = Repository(root)
    for path in _files(found):
        name = path.relative_to(root).as_posix()
        page = path.suffix.lower() in _DOCUMENTS or path.name.lower() in ("readme", "readme.txt")
        if not (page or path.suffix in _LARGEST):
            continue
        try:
            if not path.is_file():
                raise OSError(0, "it is a broken link, or no ordinary file")
            if (size := path.stat().st_size) > _LARGEST.get(path.suffix, _LARGEST[".py"]):
                found.unread.append(Unread(name, 1, f"at {size / 1e6:.0f} MB it is taken to be generated"))
            elif page:
                found.documents.append(name)
            elif path.suffix == ".ipynb":
                found.modules.append(_notebook(name, path.read_bytes(), found.unread))
            else:
                found.modules.append(Module(name, decode_source(path.read_bytes())))
        except OSError as error:
            found.unread.append(Unread(name, 1, f"it cannot be read: {error.strerror}"))
        except (SyntaxError, ValueError, LookupError, TypeError, RecursionError, MemoryError) as error:
            found.unread.append(Unread(name, 1, f"it does not parse: {error}"))
    return found


def _files(repository: Repository) -> Iterator[Path]:
    """Links to folders are not followed, and environments and segcert's own reports are left out."""

    def refused(error: OSError) -> None:
        name = Path(error.filename).relative_to(repository.root).as_posix()
        repository.unread.append(Unread(name, 1, f"it cannot be read: {error.strerror}"))

    for folder, inner, names in os.walk(repository.root, onerror=refused):
        environment = "pyvenv.cfg" in names or "conda-meta" in inner
        report = {"scan.json", "scan.sarif"} <= {*names} or {"report.json", "junit.xml"} <= {*names}
        if (environment or report) and Path(folder) != repository.root:
            inner.clear()
            continue
        inner[:] = sorted(each for each in inner if each not in _FOREIGN and not each.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _notebook(name: str, data: bytes, unread: list[Unread]) -> Module:
    lines: list[str] = []
    cells = {}
    for number, cell in enumerate(json.loads(data)["cells"], 1):
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        if not source or re.match(r"%%(?!time|capture)", source):
            continue
        for code in (source, _MAGIC.sub(r"\1pass", source)):
            try:
                Module(name, code).check_syntax()
            except SyntaxError:
                continue
            cells[len(lines) + 1] = number
            lines += code.split("\n")
            break
        else:
            unread.append(Unread(name, number, f"cell {number} does not parse"))
    return Module(name, "\n".join(lines), cells)
