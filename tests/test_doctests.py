import doctest
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(("segcert", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for folder in ("reference", "optimized", "fixtures", "conformance")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


# Collected by path, as --doctest-modules does, each module would load a second time under its bare name.
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed
