"""Run each page that starts from `segcert examples`, as its reader would.

In a `console` block, a line after `$ ` is a command. It must exit 0, or as its comment `# exit N` says,
and print the lines shown under it, in which `...` stands for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if "$ segcert examples" in page.read_text(encoding="utf-8")
]


def steps(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = step.splitlines()
            status = re.search(r"# exit (\d+)$", command)
            yield command, int(status[1]) if status else 0, shown


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_runs_as_written(page, tmp_path):
    folder, trail = tmp_path, tmp_path / ".folder"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, status, shown in steps(page):
        done = subprocess.run(
            ["bash", "-c", f"trap 'pwd > \"$TRAIL\"' EXIT\n{command}"],
            cwd=folder,
            env=os.environ | {"PATH": path, "TRAIL": str(trail)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, f"{command}\n{done.stdout}"
        printed = " ".join(done.stdout.split())
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert re.search(pattern, printed), f"{command}\ndid not print: {line}\n{done.stdout}"
        folder = trail.read_text().strip()
    assert folder != tmp_path, "the page has no console block"


def test_the_examples_are_copied_and_never_over_a_users_files(cli, tmp_path):
    code, printed, _ = cli("examples", tmp_path / "new")
    assert code == 0
    assert str(tmp_path / "new" / "gated-project") in printed.splitlines()
    edited = tmp_path / "new" / "gated-project" / "metrics.py"
    edited.write_text("mine")
    code, _, error = cli("examples", tmp_path / "new")
    assert (code, edited.read_text()) == (2, "mine")
    assert "already exists" in error
