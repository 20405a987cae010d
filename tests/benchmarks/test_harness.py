import math

import numpy as np
import pytest
from PIL import Image

from benchmarks.__main__ import main
from benchmarks.measuring import BenchmarkError, check_agreement
from benchmarks.table import END, START
from benchmarks.works import WORKS, Peer, Work


@pytest.fixture
def benchmark_against(tmp_path, monkeypatch, capsys):
    """Run counting against the given peers, on three images made from a workload of one."""
    for side, labels in (("gt", [[0, 1, 255]]), ("pred", [[0, 0, 1]])):
        (tmp_path / "semantic" / side).mkdir(parents=True)
        Image.fromarray(np.array(labels, np.uint8)).save(tmp_path / "semantic" / side / "0.png")

    def run(*peers, flags=()):
        monkeypatch.setitem(WORKS, "trial", Work("Trial", "semantic", "counting:bincount", peers))
        code = main(["trial", "--workloads", str(tmp_path), "--repeats", "1", "--images", "3", *flags])
        return (code, *capsys.readouterr())

    return run


def test_an_agreeing_peer_gets_a_row_and_a_missing_one_is_named(benchmark_against):
    code, table, _ = benchmark_against(
        Peer("bincount", "numpy", "counting:bincount"), Peer("Absent", "not-installed", "counting:hotcoco")
    )
    assert code == 0
    assert [row.split(" | ")[3] for row in table.splitlines()[2:] if row.startswith("|")] == ["bincount"]
    assert "skipped: not-installed" in table


def test_a_peer_with_other_values_fails_the_run_and_gets_no_row(benchmark_against):
    code, table, errors = benchmark_against(Peer("noisy", "numpy", "counting:bincount_on_noise"))
    assert code == 1
    assert "miou is 0.25 in segcert" in errors
    assert "Trial" not in table


def test_write_replaces_the_table_and_nothing_else(benchmark_against, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"Before\n{START}\nold\n{END}\nAfter\n")
    _, table, _ = benchmark_against(flags=["--write", str(page)])
    assert "Trial, 3 images" in table
    assert page.read_text(encoding="utf-8") == f"Before\n{START}\n{table}{END}\nAfter\n"


@pytest.mark.parametrize("ours", [{}, {"ap": None}, {"ap": math.nan}, {"ap": 0.5 + 1e-9}])
def test_a_missing_undefined_or_other_value_is_no_agreement(ours):
    with pytest.raises(BenchmarkError):
        check_agreement(ours, {"ap": 0.5}, "peer", 1e-12)
