"""What only a process of its own can show: imports, signals and memory caps."""

import os
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest

from tests.optimized.readers.saving import LABELS, png_bytes, save_pairs

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="needs signals, pipes and address-space limits"
)

MAIN = "from segcert.conformance.cli import main; main()"
CAPPED = f"import resource; resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)); {MAIN}"


def command(program, *arguments):
    return [sys.executable, "-c", program, "score", "semantic", *arguments, "--workers", "2"]


def run(program, *arguments):
    # Each BLAS thread sets address space aside, and a large machine has many.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command(program, *arguments), capture_output=True, text=True, env=environment)


def test_scoring_png_files_loads_no_other_readers_or_views(tmp_path):
    program = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {MAIN}"
    loaded = set(run(program, *save_pairs(tmp_path, (LABELS, LABELS))).stdout.split())
    assert "imagecodecs" in loaded
    assert not loaded & {"matplotlib", "jinja2", "nibabel", "tifffile", "PIL", "distributed", "scipy.spatial"}


def test_a_file_that_does_not_fit_in_memory_is_refused_by_name(tmp_path):
    truth, pred = save_pairs(tmp_path, (LABELS, LABELS))
    (truth / "a.png").write_bytes(png_bytes(31_000, 31_000, 16, 6, [b""]))
    done = run(CAPPED, truth, pred)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {truth}/a.png does not fit in the memory")


@pytest.mark.parametrize("moment", ["pred/a.png", "out/.scores.html"])
def test_ctrl_c_leaves_no_report(tmp_path, moment):
    program = (
        "import os, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "presses = [signal.SIGINT]\n"
        "def press(event, details):\n"
        f"    if presses and event == 'open' and str(details[0]).startswith({str(tmp_path / moment)!r}):\n"
        "        os.kill(os.getpid(), presses.pop())\n"
        f"sys.addaudithook(press)\n{MAIN}"
    )
    done = run(program, *save_pairs(tmp_path, (LABELS, LABELS)), "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (130, "")
    assert not list(tmp_path.glob("out/*"))
    assert (tmp_path / "out").exists() == moment.startswith("out")


@pytest.mark.slow
def test_an_aerial_tile_is_scored_under_a_cap_of_4_gb(tmp_path):
    for name, columns in (("truth.png", 10_000), ("pred.png", 5_000)):
        tile = np.zeros((20_000, 20_000), np.uint8)
        tile[:, :columns] = 1
        (tmp_path / name).write_bytes(imagecodecs.png_encode(tile, level=1))
    done = run(CAPPED, tmp_path / "truth.png", tmp_path / "pred.png", "--json")
    assert '"pixel_accuracy": 0.75' in done.stdout, done.stderr
