"""`certify`: the verdict on a candidate, or on segcert itself."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from segcert.conformance.api import project
from segcert.conformance.candidates.connect import connect
from segcert.conformance.engine.examine import examine_candidate
from segcert.conformance.engine.harness import Effort
from segcert.conformance.explain.own_cases import OwnCases
from segcert.conformance.explain.trial import trial
from segcert.conformance.gate.baseline import baseline_text, read_baseline
from segcert.conformance.gate.replay import Replay, updated
from segcert.conformance.model.documents import StrPath, digest, write_files
from segcert.conformance.model.report import Report
from segcert.conformance.model.verdicts import withdraw_verdict
from segcert.conformance.views.terminal import progress
from segcert.optimized.readers.options import Options
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError

_NEED_A_TARGET = ("protocol", "set", "num_classes", "python", "wire", "atol", "baseline", "on")


def certify(
    target: StrPath | Callable[..., Any] | None = None,
    *,
    metric: str | Sequence[str] = (),
    protocol: str | Protocol | None = None,
    set: Mapping[str, Any] | None = None,
    num_classes: int | None = None,
    python: StrPath | None = None,
    command: str | None = None,
    wire: Mapping[str, Any] | None = None,
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    thorough: bool = False,
    seed: int | None = None,
    atol: float | None = None,
    out: StrPath | None = None,
    on: tuple[Any, Any] | None = None,
    **inputs: Any,
) -> Report:
    """Name a candidate's conventions and prove its bugs; without a target, certify segcert itself.

    `target` is "file.py:name", "package.module:name", a built-in adapter, a name listed in pyproject.toml,
    or a callable. The keywords are the command's flags. No report is written unless `out` is given.
    `on` is a truth and a prediction on which to run it too, read with `score`'s options in `inputs`.
    """
    withdraw_verdict("certify", out, [baseline])
    given = project.resolved(dict(locals()))
    _check(given)
    started, clock = datetime.now(UTC), time.monotonic()
    if given["target"] is None and given["command"] is None:
        from segcert.conformance.engine.self_check import certify_itself

        report = certify_itself(_options(given), progress)
    else:
        report = _certify_candidate(given)
    places = {name: given[name] for name in ("target", "python", "command", "baseline")}
    run = {
        name: os.fspath(each) if isinstance(each, str | os.PathLike) else None
        for name, each in places.items()
    }
    timing = {"started": started.isoformat(timespec="seconds"), "seconds": round(time.monotonic() - clock, 1)}
    report = msgspec.structs.replace(
        report, digest=digest(report), run=run | timing | {"host": platform.platform()}
    )
    if out is not None:
        from segcert.conformance.views.certification_files import write_report

        write_report(report, Path(out), _inputs(given, "baseline"))
    return report


def _check(given: Mapping[str, Any]) -> None:
    if given["atol"] is not None and not 0 < given["atol"] < 0.1:
        raise InputError(f"--atol must lie above 0 and under 0.1, not at {given['atol']}.")
    for name in Options(**given["inputs"]).given() if given["on"] is None else ():
        raise InputError(
            f"--{name.replace('_', '-')} says how to read the files of --on TRUTH PRED. Give both."
        )
    if given["update_baseline"] and not given["baseline"]:
        raise InputError("--update-baseline needs --baseline FILE.")
    if given["out"] is not None and Path(given["out"]).is_file():
        raise InputError(f"{given['out']} is a file. --out takes a folder.")
    if given["target"] is None and given["command"] is None:
        for name in (each for each in _NEED_A_TARGET if given[each]):
            raise InputError(
                f"--{name.replace('_', '-')} needs a TARGET. Without one, segcert checks itself."
            )


def _inputs(given: Mapping[str, Any], *names: str) -> list[StrPath]:
    source = [given["target"].rpartition(":")[0]] if isinstance(given["target"], str) else []
    return [each for each in (*source, *(given[name] for name in names)) if each]


def _options(given: Mapping[str, Any]) -> dict[str, Any]:
    """What decides the outcome, as the report keeps it."""
    protocol, metric = given["protocol"], given["metric"]
    spelled_out = isinstance(protocol, Protocol)
    return {
        "metric": [metric] if isinstance(metric, str) else list(metric or ()),
        "protocol": "standard" if spelled_out else protocol,
        "set": (protocol.as_dict() if spelled_out else {}) | dict(given["set"] or {}),
        "num_classes": given["num_classes"],
        "wire": dict(given["wire"] or {}),
        "thorough": given["thorough"],
        "seed": given["seed"] or 0,
        "atol": given["atol"],
    }


def _certify_candidate(given: Mapping[str, Any]) -> Report:
    path, options = given["baseline"], _options(given)
    if path and not given["update_baseline"] and not Path(path).exists():
        raise InputError(f"{path} does not exist. Write it with --update-baseline.")
    earlier = read_baseline(path) if path and Path(path).exists() else None
    if earlier:
        options["seed"] = earlier.seed if given["seed"] is None else given["seed"]
        options["thorough"] |= earlier.thorough and not given["update_baseline"]
    family, candidate = connect(
        given["target"],
        metrics=options["metric"],
        num_classes=options["num_classes"],
        python=given["python"],
        command=given["command"],
        wiring=options["wire"],
        scratch=given["out"],
    )
    with closing(candidate):
        # Each question to a command starts a program, so it is asked fewer.
        effort = Effort(cases=40, shrinks=40) if given["command"] else Effort()
        reading = Options(**given["inputs"] | {"num_classes": options["num_classes"]})
        files = given["on"] and OwnCases(family, candidate.limits, *given["on"], reading, given["protocol"])
        report = examine_candidate(family, candidate, options, progress, effort)
        if files:
            report = msgspec.structs.replace(report, on=trial(family, candidate, report, files))
        replay = Replay(report, earlier, family, candidate) if earlier else None
    if given["update_baseline"]:
        report, accepting = updated(report, replay)
        write_files({Path(path): baseline_text(accepting)}, _inputs(given))
        return report
    return replay.judged() if replay else report
