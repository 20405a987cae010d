import textwrap

import pytest


@pytest.fixture
def repository(tmp_path):
    """Write files, given by path, into a folder, and give the folder."""

    def write(files):
        for name, text in files.items():
            path = tmp_path / "repository" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return tmp_path / "repository"

    return write
