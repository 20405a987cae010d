"""Cut from a standalone file the definitions that some code needs."""

import ast
import inspect
from functools import cache
from importlib import import_module
from pathlib import Path

STANDALONE = Path(__file__).with_name("standalone")


class _Unannotated(ast.NodeTransformer):
    """Without annotations an excerpt needs fewer imports, and reads on any Python."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.copy_location(ast.Assign([node.target], node.value), node)


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(each.asname or each.name).partition(".")[0] for each in node.names}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return _used(node.targets[0]) if isinstance(node, ast.Assign) else set()


def _used(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


@cache
def _statements(path: Path) -> list[ast.stmt]:
    """An import from segcert gives way to the statements of the file that it names."""
    module = ast.parse(path.read_text(encoding="utf-8"))
    _Unannotated().visit(module)
    found = []
    for node in module.body:
        home = node.module or "" if isinstance(node, ast.ImportFrom) else ""
        found += (
            _statements(Path(inspect.getfile(import_module(home)))) if home.startswith("segcert.") else [node]
        )
    return found


def excerpt(code: str, *paths: Path) -> str:
    """The imports and definitions in these files that `code` uses, directly or through one another."""
    statements = [node for path in paths for node in _statements(path)]
    needed, kept = _used(ast.parse(code)), set[ast.stmt]()
    while more := {node for node in statements if _defined(node) & needed} - kept:
        kept |= more
        needed = needed.union(*map(_used, more))
    texts = dict.fromkeys(ast.unparse(node) for node in statements if node in kept)
    imports = [text for text in texts if text.startswith(("import ", "from "))]
    return "\n\n\n".join(filter(None, ["\n".join(imports), *(text for text in texts if text not in imports)]))
