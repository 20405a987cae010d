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


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_small_job_loads_only_the_libraries_that_it_needs(tmp_path, flags):
    """Each further library costs every run of the program its import: import it where it is used."""
    listing = "print(*set(sys.modules) - before, file=sys.stderr)"
    program = f"import atexit, sys; before = set(sys.modules); atexit.register(lambda: {listing}); {MAIN}"
    labels = np.tile(LABELS, (100, 100))
    loaded = set(run(program, *save_pairs(tmp_path, *[(labels, labels)] * 10), *flags).stderr.split())
    packages = {name.partition(".")[0] for name in loaded if not name.startswith(("_", "cython"))}
    needed = {"segcert", "click", "numpy", "msgspec", "imagecodecs"}
    assert packages - sys.stdlib_module_names - {"typing_extensions"} == needed
    assert not loaded & {"multiprocessing", "asyncio", "numpy.ma", "numpy.random", "importlib.metadata"}
    others = ("candidates", "engine", "audit", "gate", "scan", "explain")
    assert not loaded & {f"segcert.conformance.{name}" for name in others}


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
