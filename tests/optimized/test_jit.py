import os
import subprocess
import sys

import pytest

MODULE = """
from segcert.optimized.jit import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), sum(twice.compiled.stats.cache_hits.values()))
"""


@pytest.fixture
def run_read_only(tmp_path):
    """Run a kernel beside which nothing can be cached: a file blocks the folder, also for root."""
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()

    def run(home):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        environment |= {"HOME": str(tmp_path / home), "XDG_CACHE_HOME": str(tmp_path / home)}
        return subprocess.check_output(
            [sys.executable, "-B", tmp_path / "module.py"], env=environment, text=True
        ).split()

    return run


def test_a_read_only_install_caches_in_the_users_folder(run_read_only):
    assert [run_read_only("home"), run_read_only("home")] == [["42", "0"], ["42", "1"]]


def test_kernels_run_with_no_writable_folder(run_read_only):
    assert run_read_only("__pycache__") == ["42", "0"]


@pytest.mark.slow
def test_a_damaged_cache_is_mended(run_read_only, tmp_path):
    run_read_only("home")
    for pattern in ("*.nbi", "*.nbc"):
        (damaged,) = (tmp_path / "home").rglob(pattern)
        damaged.write_bytes(b"")
        assert run_read_only("home") == ["42", "0"]
    assert run_read_only("home") == ["42", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs file-size limits")
def test_kernels_run_when_the_disk_fills(run_read_only, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    (tmp_path / "module.py").write_text(limit + MODULE)
    assert run_read_only("home") == ["42", "0"]
