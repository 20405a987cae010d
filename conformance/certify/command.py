"""`certify`: the verdict on a candidate, or on segcert itself."""

import math
import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

import segcert
from segcert.conformance.candidates.calls import Candidate
from segcert.conformance.candidates.connect import connect
from segcert.conformance.certify import determinism, extremes, identification
from segcert.conformance.certify.examine import STAGES, examine
from segcert.conformance.certify.hypotheses import Hypothesis
from segcert.conformance.certify.identification import Claim
from segcert.conformance.certify.ledger import Ledger, gravest_first, tally
from segcert.conformance.certify.own import ATOL, SelfCheck, installed_version
from segcert.conformance.certify.report import Report
from segcert.conformance.certify.trial import Effort, Trial
from segcert.conformance.documents import StrPath, digest
from segcert.conformance.families import FAMILIES, Family, family_of
from segcert.conformance.report.terminal import progress
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError

_THOROUGH = Effort(cases=600, shrinks=1000, seconds=600, thorough=True)
# Each question to a command starts a program.
_SPARING = Effort(cases=40, shrinks=40)


def certify(
    target: str | Callable[..., Any] | None = None,
    *,
    metric: str | Sequence[str] = (),
    protocol: str | Protocol | None = None,
    set: Mapping[str, Any] | None = None,
    num_classes: int | None = None,
    python: StrPath | None = None,
    command: str | None = None,
    wire: Mapping[str, Any] | None = None,
    thorough: bool = False,
    seed: int = 0,
    atol: float | None = None,
    out: StrPath | None = None,
) -> Report:
    """Name a candidate's conventions and prove its bugs; without a target, certify segcert itself.

    `target` is "file.py:name", "package.module:name", a built-in adapter's name, or a callable.
    The keywords are the command's flags. Nothing is written unless `out` is given.
    """
    started, clock = datetime.now(UTC), time.monotonic()
    metrics = [metric] if isinstance(metric, str) else list(metric)
    if atol is not None and not (math.isfinite(atol) and 0 < atol < 0.1):
        raise InputError(f"--atol must lie above 0 and under 0.1, not at {atol}.")
    options = {
        "metric": metrics,
        "protocol": protocol if isinstance(protocol, str) else protocol and "standard",
        "set": (protocol.as_dict() if isinstance(protocol, Protocol) else {}) | dict(set or {}),
        "num_classes": num_classes,
        "wire": dict(wire or {}),
        "thorough": thorough,
        "seed": seed,
        "atol": atol,
    }
    if target is None and command is None:
        if protocol or set or num_classes or python or wire or atol:
            raise InputError(
                "Those options need a TARGET. Without one, segcert checks itself under every protocol."
            )
        report = _certify_own(metrics, options)
    else:
        scratch = None if out is None else Path(out)
        family, candidate = connect(
            target,
            metrics=metrics,
            num_classes=num_classes,
            python=python,
            command=command,
            wiring=wire,
            scratch=scratch,
        )
        with closing(candidate):
            report = _certify_candidate(family, candidate, options, _SPARING if command else Effort())
    run = {
        "target": target if isinstance(target, str) else None,
        "python": python and os.fspath(python),
        "command": command,
        "cwd": os.getcwd(),
        "host": platform.platform(),
        "started": started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock, 1),
    }
    return msgspec.structs.replace(report, digest=digest(report), run=run)


def _certify_candidate(
    family: Family, candidate: Candidate, options: dict[str, Any], effort: Effort
) -> Report:
    claimed = family.protocol(options["protocol"], options["set"])
    held = frozenset(claimed.conventions() if options["protocol"] else options["set"])
    claim = Claim(Hypothesis.of(claimed), held, "the claim" if options["set"] else options["protocol"])
    effort = _THOROUGH if options["thorough"] else effort
    trial = Trial(family, candidate, atol=options["atol"] or 1e-5, seed=options["seed"], effort=effort)
    # A convention that the candidate takes as a setting is given the value that was asked for.
    given = {
        name: claimed.as_dict()[name] for name in options["set"] if name in (candidate.limits.takes or ())
    }
    trial.limits = replace(trial.limits, fixed={**trial.limits.fixed, **given})
    with progress(f"Certifying {family.name}", STAGES) as advance:
        found = examine(trial, claim, advance)
    return _report(
        [found.ledger],
        options,
        target=candidate.name,
        metrics=list(trial.keys),
        wiring=candidate.wiring,
        conventions={each.convention: each.value for each in found.identified},
        identification=found.identified,
        nearest_preset=found.nearest_preset,
        methods=identification.methods(trial.keys, found.identified),
        versions=dict(candidate.versions),
    )


def _certify_own(metrics: Sequence[str], options: dict[str, Any]) -> Report:
    families = list(
        {each.name: each for each in (family_of([key]) for key in metrics)}.values() or FAMILIES.values()
    )
    ledgers = [Ledger(family.name) for family in families]
    with progress("Certifying segcert", 2 * len(families)) as advance:
        for family, ledger in zip(families, ledgers, strict=True):
            SelfCheck(family, ledger, options["seed"], 2000 if options["thorough"] else 160).run()
            advance(1)
            _check_own_determinism(family, ledger, options)
            advance(1)
    libraries = {
        "numpy",
        "numba",
        "scipy",
        *(each.name for family in families for each in family.suite.oracles),
    }
    versions = {name: version for name in sorted(libraries) if (version := installed_version(name))}
    return _report(
        ledgers,
        options,
        target="segcert",
        metrics=[key for family in families for key in family.metrics],
        versions={"python": platform.python_version(), **versions},
    )


def _check_own_determinism(family: Family, ledger: Ledger, options: dict[str, Any]) -> None:
    """Our accumulator is a candidate like any other, held to the same bits."""
    effort = _THOROUGH if options["thorough"] else Effort(seconds=120)
    keys = [*family.metrics, *(key for key in family.per_class if key not in family.metrics)]
    with closing(connect(family.suite.own, metrics=keys)[1]) as candidate:
        trial = Trial(family, candidate, atol=0.0, seed=options["seed"], effort=effort)
        probes = [probe for probe in trial.draw("determinism", 60) if probe.answered]
        determinism.check_repeats(trial, probes, ledger)
        determinism.check_variations(trial, probes, ledger)
        trial.atol = ATOL
        extremes.check_scale(trial, dict.fromkeys(trial.keys, Hypothesis(family.protocol())), ledger)
    if len(probes) < 60:
        raise InputError(
            f"{family.suite.own} answered only {len(probes)} of 60 valid cases in a child process."
        )


def _report(
    ledgers: Sequence[Ledger], options: dict[str, Any], versions: dict[str, str], **fields: Any
) -> Report:
    results = [check for ledger in ledgers for check in ledger.checks]
    findings = gravest_first(each for ledger in ledgers for each in ledger.findings.values())
    return Report(
        verdict="fail" if any(each.kind != "note" for each in findings) else "pass",
        options=options,
        checks=tally(results),
        results=results,
        findings=findings,
        deviations=[each for ledger in ledgers for each in ledger.deviations.values()],
        versions={"segcert": segcert.__version__, **versions},
        seed=options["seed"],
        **fields,
    )
