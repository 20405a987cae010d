"""Run the contenders for one piece of work in turn, each in a fresh process, and check that they agree.

A child's peak memory starts from its parent's, so nothing heavy is imported or loaded here.
"""

import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from benchmarks.child import PEAK_UNIT
from benchmarks.works import Peer, Work

ROOT = Path(__file__).resolve().parents[1]
# As after an ordinary install, modules are compiled once.
_ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


class BenchmarkError(Exception):
    """A contender failed or gave other values, so its time means nothing."""


@dataclass(frozen=True)
class Run:
    seconds: float
    bytes: int
    metrics: dict[str, float | None]
    note: str = ""


@dataclass
class Rival:
    """Another's runs of a work. The n-th was made right after our n-th."""

    name: str
    runs: list[Run] = field(default_factory=list)


def installed_version(peer: Peer) -> str | None:
    try:
        return version(peer.package)
    except PackageNotFoundError:
        return None


def run(command: Sequence[str]) -> Run:
    """A whole process's time and peak memory, unless its report has those of its work alone."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=errors, cwd=ROOT, env=_ENVIRONMENT) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise BenchmarkError(f"{' '.join(command[1:])} failed:\n{errors.read()[-2000:]}")
        report = _report(command, output.read())
    return Run(**{"seconds": seconds, "bytes": usage.ru_maxrss * PEAK_UNIT, "metrics": {}} | report)


def measure(work: Work, folder: Path, rounds: int) -> tuple[list[Run], list[Rival]]:
    if rounds > 1:
        run(work.command(folder))  # Fills the caches of files and of compiled kernels.
    if work.explain is not None:
        return _against_score(work, folder, rounds)
    rivals = {peer: Rival(peer.name) for peer in work.peers if installed_version(peer)}
    ours = []
    for number in range(rounds):
        ours.append(run(work.command(folder)))
        for peer, rival in rivals.items():
            if number == 0 or not peer.slow:
                rival.runs.append(run(peer.command(folder)))
                check_agreement(ours[-1].metrics, rival.runs[-1].metrics, peer.name, peer.tolerance)
    return ours, list(rivals.values())


def check_agreement(
    ours: dict[str, float | None], theirs: dict[str, float | None], name: str, tolerance: float
) -> None:
    for key, value in theirs.items():
        own = ours.get(key, math.nan)
        if own != value and (own is None or value is None or not abs(own - value) <= tolerance):
            raise BenchmarkError(f"{key} is {own} in segcert and {value} in {name}.")


def _against_score(work: Work, folder: Path, rounds: int) -> tuple[list[Run], list[Rival]]:
    ours, rival = [], Rival("`segcert score`")
    for _ in range(rounds):
        ours.append(run(work.command(folder)))
        rival.runs.append(run(replace(work, explain=None).command(folder)))
        check_agreement(rival.runs[-1].metrics, ours[-1].metrics, "explain", 1e-12)
    return ours, [rival]


def _report(command: Sequence[str], output: str) -> dict[str, Any]:
    if "--json" in command:
        return {"metrics": json.loads(output)["metrics"]}
    return json.loads(output.splitlines()[-1]) if "benchmarks.child" in command else {}
