import textwrap
from contextlib import ExitStack, closing

import pytest

from segcert.conformance.candidates.connect import connect


@pytest.fixture
def wired():
    """`connect`, with the candidate closed after the test."""
    with ExitStack() as opened:
        yield lambda *target, **options: opened.enter_context(closing(connect(*target, **options)[1]))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file below a new current folder."""
    monkeypatch.chdir(tmp_path)

    def written(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return written
