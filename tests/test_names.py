"""A name has one meaning."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_class_name_is_defined_twice():
    paths = [
        path for folder in ("reference", "optimized", "conformance") for path in (ROOT / folder).rglob("*.py")
    ]
    modules = [ast.parse(path.read_bytes()) for path in paths]
    names = Counter(node.name for each in modules for node in each.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
