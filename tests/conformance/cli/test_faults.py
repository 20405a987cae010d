"""A bad day: full disks, closed pipes, absurd files, and runs that stop."""

import errno
import json
import os
import subprocess
import sys

import pytest

import segcert
from segcert.conformance.model.verdicts import VERDICT_FILES

MAIN = "from segcert.conformance.cli import main; main()"
SMALL_DISK = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); {MAIN}"
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs pipes and file-size limits")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(program, *arguments, flags=(), **streams):
    streams = {"stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, "-B", *flags, "-c", program, *arguments], text=True, **streams)


def earlier_run(folder, command):
    folder.mkdir(parents=True)
    for name in VERDICT_FILES[command]:
        (folder / name).write_text('{"format": "segcert.any/1", "verdict": "pass"}')
    (folder / "notes.txt").write_text("mine")


def names(folder):
    return {each.name for each in folder.iterdir()}


@needs_linux
@pytest.mark.parametrize(
    ("flags", "arguments"), [(["-u"], ["protocols", "--json"]), ([], ["protocols"]), ([], ["--help"])]
)
def test_output_cut_by_a_full_disk_exits_2_with_one_line(tmp_path, flags, arguments):
    with open(tmp_path / "out", "w") as out:
        done = run(SMALL_DISK, *arguments, flags=flags, stdout=out)
    assert done.returncode == 2
    assert done.stderr.startswith("error: standard output cannot be written")
    assert done.stderr.count("\n") == 1


@needs_linux
@pytest.mark.parametrize(("table", "status"), [("m,50.0,66.7", 0), ("m,70.0,50.0", 1), ("", 2)])
def test_a_closed_pipe_leaves_the_verdict_as_it_is(tmp_path, table, status):
    (tmp_path / "t.csv").write_text(f"Model,IoU,Dice\n{table}\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = run(MAIN, "audit", "t.csv", "--strict", stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (BrokenPipeError(errno.EPIPE, "Broken pipe"), "segcert itself failed"),
        (EOFError(), "segcert itself failed"),
        (OSError(errno.ENOSPC, "No space left", "/tmp/x"), "/tmp/x cannot be written: No space left"),
        (RecursionError(), "nested too deeply"),
    ],
)
def test_no_failure_within_a_command_reads_as_a_verdict(cli, monkeypatch, error, said):
    def fail(*_):
        raise error

    monkeypatch.setattr("segcert.conformance.api.protocols.protocols", fail)
    status, _, errors = cli("protocols")
    assert status == 2
    assert said in errors


@pytest.mark.parametrize("depth", [150, 600, 5000])
def test_deep_nesting_is_refused_by_name(cli, tmp_path, depth):
    nested = "[" * depth + "]" * depth
    (tmp_path / "r.json").write_text(f'{{"format": "segcert.report/1", "x": {nested}}}')
    (tmp_path / "pyproject.toml").write_text(f"[tool.segcert.targets.a.set]\nb = {nested}")
    for name, arguments in [("r.json", ["verify", "r.json"]), ("pyproject.toml", ["certify", "--all"])]:
        status, _, errors = cli(*arguments)
        assert status == 2
        assert errors.startswith(f"error: {name} is nested over 100 levels")


@pytest.mark.parametrize(
    ("folder", "arguments"),
    [
        ("segcert-report", ["certify", "missing.py:miou"]),
        ("segcert-report/listed", ["certify", "--all"]),
        ("out", ["certify", "--mistyped", "--out", "out"]),
        ("out", ["certify", "--seed", "none", "--out=out"]),
        ("out", ["compare", "a.json", "--out", "out"]),
        ("out", ["audit", "missing.csv", "--out", "out"]),
    ],
)
def test_a_run_that_stops_leaves_no_earlier_verdict_to_publish(cli, tmp_path, folder, arguments):
    earlier_run(tmp_path / folder, arguments[0])
    assert cli(*arguments)[0] == 2
    assert names(tmp_path / folder) == {"notes.txt", f"{VERDICT_FILES[arguments[0]][0]}.previous"}


def test_the_functions_withdraw_a_verdict_too_and_the_next_run_tidies_up(tmp_path):
    scores = segcert.score("semantic", [[0, 1]], [[0, 1]])
    segcert.compare(scores, scores, out="out")
    assert names(tmp_path / "out") <= (listed := set(VERDICT_FILES["compare"]))
    with pytest.raises(segcert.InputError):
        segcert.compare(scores, "missing.json", out="out")
    assert names(tmp_path / "out") == {"comparison.json.previous"}
    assert json.loads((tmp_path / "out/comparison.json.previous").read_text())["verdict"] == "pass"
    segcert.compare(scores, scores, out="out")
    assert {"comparison.json"} < names(tmp_path / "out") <= listed


@pytest.mark.parametrize(
    ("document", "arguments"),
    [
        ('{"format": "mine"}', ["missing.py:miou"]),
        ("[]", ["missing.py:miou"]),
        (None, ["--help"]),
        (None, ["missing.py:miou", "--baseline=out/report.json"]),
    ],
)
def test_inputs_and_other_peoples_files_are_not_withdrawn(cli, tmp_path, document, arguments):
    earlier_run(tmp_path / "out", "certify")
    if document:
        (tmp_path / "out/report.json").write_text(document)
    cli("certify", *arguments, "--out", "out")
    assert names(tmp_path / "out") == {"notes.txt", *VERDICT_FILES["certify"]}
