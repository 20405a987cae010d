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
from segcert.conformance.candidates.connect import connect_all
from segcert.conformance.engine.examine import examine_candidate
from segcert.conformance.engine.harness import Effort
from segcert.conformance.explain.own_cases import OwnCases
from segcert.conformance.explain.trial import trial
from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.baseline import Baseline, baseline_text, read_baseline
from segcert.conformance.gate.replay import Replay, updated
from segcert.conformance.model.calls import Candidate
from segcert.conformance.model.documents import StrPath, digest, write_files
from segcert.conformance.model.family import Family
from segcert.conformance.model.report import Report
from segcert.conformance.model.verdicts import withdraw_verdict
from segcert.conformance.views.terminal import progress
from segcert.optimized.readers.options import Options
from segcert.reference.conventions import Protocol
from segcert.reference.datasets import DATASETS
from segcert.reference.errors import InputError
from segcert.reference.regions import Regions, regions_of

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
    Without `metric`, every metric that it gives is judged; those of a further family are in `others`.
    `on` is a truth and a prediction on which to run it too, read with `score`'s options in `inputs`.
    """
    for folder in [] if out is None else [out, *(Path(out, name) for name in FAMILIES)]:
        withdraw_verdict("certify", folder, [baseline])
    given = project.resolved(dict(locals()))
    _check(given)
    started, clock = datetime.now(UTC), time.monotonic()
    if given["target"] is None and given["command"] is None:
        from segcert.conformance.engine.self_check import certify_itself

        reports = {"": certify_itself(_options(given), progress)}
    else:
        reports = _certify_candidate(given)
    places = {name: given[name] for name in ("target", "python", "command", "baseline")}
    run = {
        name: os.fspath(each) if isinstance(each, str | os.PathLike) else None
        for name, each in places.items()
    }
    timing = {"started": started.isoformat(timespec="seconds"), "seconds": round(time.monotonic() - clock, 1)}

    def signed(report: Report, **more: str) -> Report:
        facts = run | timing | {"host": platform.platform(), **more}
        return msgspec.structs.replace(report, digest=digest(report), run=facts)

    first, *rest = sorted(reports, key=lambda name: reports[name].verdict == "pass")
    others = [signed(reports[name], folder=name) for name in rest]
    report = signed(msgspec.structs.replace(reports[first], others=others))
    if out is not None:
        from segcert.conformance.views.certification_files import write_report

        for each in (*others, report):
            write_report(each, Path(out, each.run.get("folder", "")), _inputs(given, "baseline"))
    return report


def _check(given: Mapping[str, Any]) -> None:
    if given["atol"] is not None and not 0 < given["atol"] < 0.1:
        raise InputError(f"--atol must lie above 0 and under 0.1, not at {given['atol']}.")
    for name in Options(**given["inputs"]).given() if given["on"] is None else ():
        if name != "regions" or not (given["target"] or given["command"]):
            flag = "region" if name == "regions" else name.replace("_", "-")
            raise InputError(f"--{flag} says how to read the files of --on TRUTH PRED. Give both.")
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


def _regions(given: Mapping[str, Any]) -> Regions:
    """Those of --region, or else the preset's."""
    dataset = DATASETS.get(given["protocol"]) if isinstance(given["protocol"], str) else None
    return regions_of(given["inputs"].get("regions") or (dataset and dataset.regions), None)


def _certify_candidate(given: Mapping[str, Any]) -> dict[str, Report]:
    """A report for each family of metrics that it gives."""
    path, options = given["baseline"], _options(given)
    if path and not given["update_baseline"] and not Path(path).exists():
        raise InputError(f"{path} does not exist. Write it with --update-baseline.")
    earlier = read_baseline(path) if path and Path(path).exists() else None
    if earlier:
        options["seed"] = earlier.seed if given["seed"] is None else given["seed"]
        options["thorough"] |= earlier.thorough and not given["update_baseline"]
    connected = connect_all(
        given["target"],
        metrics=options["metric"],
        num_classes=options["num_classes"],
        python=given["python"],
        command=given["command"],
        wiring=options["wire"],
        scratch=given["out"],
        regions=_regions(given),
    )
    reports, baselines = {}, []
    with closing(connected[0][1]):
        connected = [each for each in connected if _has_protocol(each[0], options)] or connected
        stored = _paired(earlier, connected, strict=not given["update_baseline"])
        for family, candidate in connected:
            report, before = _examined(family, candidate, options, given), stored.get(family.name)
            replay = Replay(report, before, family, candidate) if before else None
            if given["update_baseline"]:
                reports[family.name], accepting = updated(report, replay)
                baselines.append(accepting)
            else:
                reports[family.name] = replay.judged() if replay else report
    if baselines:
        accepting = msgspec.structs.replace(baselines[0], others=baselines[1:])
        write_files({Path(path): baseline_text(accepting)}, _inputs(given))
    return reports


def _has_protocol(family: Family, options: Mapping[str, Any]) -> bool:
    try:
        family.protocol(options["protocol"], options["set"])
    except InputError:
        return False
    return True


def _paired(
    earlier: Baseline | None, connected: Sequence[tuple[Family, Candidate]], strict: bool
) -> dict[str, Baseline]:
    """The part of a baseline that each family is held to."""
    if earlier and not earlier.others and len(connected) == 1:
        return {connected[0][0].name: earlier}
    paired: dict[str, Baseline] = {}
    for part in [earlier, *earlier.others] if earlier else []:
        homes = [family.name for family, candidate in connected if {*part.metrics} & {*candidate.keys}]
        paired |= dict.fromkeys(homes[:1], part)
        if strict and not homes:
            raise InputError(
                f"The baseline holds {', '.join(part.metrics)}, which this run does not find in "
                f"{part.target}. If that is meant, accept it with --update-baseline."
            )
    return paired


def _examined(
    family: Family, candidate: Candidate, options: dict[str, Any], given: Mapping[str, Any]
) -> Report:
    # Each question to a command starts a program, so it is asked fewer.
    effort = Effort(cases=40, shrinks=40) if given["command"] else Effort()
    reading = Options(**given["inputs"] | {"num_classes": options["num_classes"]})
    on = given["on"]
    files = on and OwnCases(family, candidate.limits, on[0], on[1], reading, given["protocol"])
    report = examine_candidate(family, candidate, options, progress, effort)
    return msgspec.structs.replace(report, on=trial(family, candidate, report, files)) if files else report
