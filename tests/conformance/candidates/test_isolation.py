"""A candidate in a child process costs one case at worst, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from segcert import InputError
from segcert.conformance.candidates import runners, smoke
from tests.conformance.candidates.asking import ACCURACY, PIXEL_ACCURACY, ask, case

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and process groups")

# It starts a grandchild outside its process group, and then hangs in C with the interpreter's lock held.
STUBBORN_HANG = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=LINUX)
open("pids.part", "w").write(f"{os.getppid()} {os.getpid()} {child.pid}")
os.rename("pids.part", "pids")
ctypes.PyDLL(None).sleep(600)
"""


def misbehaving(write, action, when="truth.size == 4"):
    """A pixel accuracy that does something else first, by default only on the small case."""
    source = "import ctypes, os, random, subprocess, sys\nLINUX = sys.platform == 'linux'\n"
    source += f"def accuracy(truth, pred):\n    if {when}:\n{textwrap.indent(action, ' ' * 8)}\n"
    write("metric.py", source + "    return (truth == pred).mean()\n")
    return "metric.py:accuracy"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


@pytest.mark.parametrize(
    ("action", "status", "error"),
    [
        (
            "raise ValueError('no /home/me/data/x.png at 0x7f12345678')",
            "raised",
            "ValueError: no x.png at 0x...",
        ),
        ("sys.exit(3)", "raised", "SystemExit: 3"),
        ("input()", "raised", "EOFError: EOF when reading a line"),
        ("os._exit(0)", "crashed", "the process exited with status 0"),
        ("ctypes.string_at(0)", "crashed", "the process was ended by SIGSEGV"),
        ("raise MemoryError", "memory", "MemoryError"),
        ("import absent_module", "adapter", "ModuleNotFoundError: No module named 'absent_module'"),
        ("return 'fine'", "unreadable", "it returned 'fine'"),
        ("return [0.5, 0.5]", "unreadable", "it returned [0.5, 0.5]"),
    ],
)
def test_a_failure_costs_one_case(wired, write, action, status, error):
    candidate = wired(misbehaving(write, action), **PIXEL_ACCURACY)
    answer = ask(candidate)
    assert (answer.status, answer.error) == (status, error)
    assert ask(candidate, zoom=(2, 3)).values == {"pixel_accuracy": 0.75}


def test_megabytes_of_output_reach_nobody(wired, write, capfd):
    noise = "print('{}' * 10**6); os.write(1, b'x' * 10**7); os.write(2, b'y' * 10**7)"
    path = write("metric.py")
    target = misbehaving(write, noise)
    path.write_text("print('imported'); import sys; sys.stdin.read()\n" + path.read_text())
    assert ask(wired(target, **PIXEL_ACCURACY)).values == {"pixel_accuracy": 0.75}
    assert capfd.readouterr() == ("", "")


def test_a_hang_is_ended_with_all_that_it_started(wired, write, tmp_path):
    candidate = wired(misbehaving(write, STUBBORN_HANG), **PIXEL_ACCURACY)
    assert ask(candidate, timeout=2).status == "timeout"
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))
    assert ask(candidate, zoom=(2, 2)).values == {"pixel_accuracy": 0.75}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_segcert(write, tmp_path, ending):
    target = misbehaving(write, STUBBORN_HANG, when="True")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"from segcert.conformance.candidates.connect import connect; connect({target!r}, metrics=['miou'])"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as segcert:
        wait_until((tmp_path / "pids").exists)
        segcert.send_signal(ending)
    wait_until(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())))


@pytest.mark.parametrize(
    ("action", "message"),
    [("while True: pass", "it hangs on an ordinary input"), ("os.abort()", "ends the interpreter.*SIGABRT")],
)
def test_code_that_never_answers_gets_one_clear_message(wired, write, monkeypatch, action, message):
    monkeypatch.setattr(smoke, "FIRST_SECONDS", 1.0 if "while" in action else 60)
    with pytest.raises(InputError, match=message):
        wired(misbehaving(write, action, when="True"), **PIXEL_ACCURACY)


def test_a_hang_on_import_is_refused(wired, write, monkeypatch):
    monkeypatch.setattr(runners, "LOAD_SECONDS", 1.0)
    write("metric.py", "accuracy = all(iter(lambda: 1, 0))")
    with pytest.raises(InputError, match="cannot be loaded: it gave no answer in time"):
        wired("metric.py:accuracy", **PIXEL_ACCURACY)


def test_seeds_are_fixed_unless_a_fresh_process_is_asked_for(wired, write):
    target = misbehaving(
        write, "import numpy; return hash('a') % 997 + random.random() + numpy.random.rand()"
    )
    first, second = (wired(target, **PIXEL_ACCURACY) for _ in range(2))
    assert ask(first).values == ask(second).values != ask(first, fresh=5).values


def test_threads_holds_the_pools(wired, write, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    candidate = wired(misbehaving(write, "return int(os.environ['OMP_NUM_THREADS'])"), **PIXEL_ACCURACY)
    assert [ask(candidate, threads=each).values["pixel_accuracy"] for each in (None, 1)] == [7, 1]


def test_a_wrapper_that_prints_can_stand_for_python(wired, write):
    write("metric.py", ACCURACY)
    write("python.sh", f'#!/bin/sh\nprintf "activating"\nexec "{sys.executable}" "$@"').chmod(0o755)
    candidate = wired("metric.py:accuracy", python="./python.sh", **PIXEL_ACCURACY)
    assert ask(candidate, case()).status == "value"
    assert candidate.versions.keys() >= {"python", "numpy"}
