"""`verify`: is a stored report unaltered and complete, and does it come out the same again?"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from segcert.conformance.engine.check_log import tally
from segcert.conformance.model.documents import StrPath, digest, plain, read_document
from segcert.conformance.model.report import FORMAT, Report
from segcert.reference.errors import InputError


class Verification(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "segcert.verification/1"
    verdict: str
    """Whether the report is sound. Its own verdict is `report_verdict`."""
    report_verdict: str
    digest: str
    rerun: bool
    problems: list[str]


def verify(report: StrPath, *, rerun: bool = False) -> Verification:
    """Check a report's digest and completeness. `rerun` runs the code that the report names."""
    stored = read_document(report, Report, FORMAT)
    problems = list(_gaps(stored))
    # Taken from the file as it is, so that fields added in later releases do not move an old digest.
    if digest(json.loads(Path(report).read_bytes())) != stored.digest:
        problems.insert(0, "its content does not match its digest, so it was changed after it was written")
    rerun = rerun and not problems
    if rerun:
        problems += _differences(stored)
    return Verification(
        verdict="fail" if problems else "pass",
        report_verdict=stored.verdict,
        digest=stored.digest,
        rerun=rerun,
        problems=problems,
    )


def _gaps(report: Report) -> Iterator[str]:
    if tally(report.results) != report.checks:
        yield "its count of checks does not match the checks that it lists"
    if not report.checks.run:
        yield "it ran no check"
    findings = {each.id: each for each in report.findings}
    for check in report.results:
        if not all(id in findings for id in check.findings) or (
            check.outcome == "failed" and not check.findings
        ):
            yield f"a finding of {check.id} is missing"
    failing = any(each.kind != "note" for each in report.findings)
    if report.gate:
        failing = any(change.fails for change in report.gate.changes)
    if failing != (report.verdict == "fail"):
        yield "its verdict does not follow from its findings"


def _differences(stored: Report) -> Iterator[str]:
    from segcert.conformance.api.certify import certify

    where: dict[str, Any] = {name: stored.run.get(name) for name in ("target", "python", "command")}
    if not (where["target"] or where["command"]) and stored.wiring:
        raise InputError(f"{stored.target} was passed as a Python object, so the report cannot be rerun.")
    before, after = plain(stored), plain(certify(**where, **stored.options))
    for name in sorted({*before["versions"], *after["versions"]}):
        if (was := before["versions"].get(name)) != (now := after["versions"].get(name)):
            yield f"the rerun has {name} {now}, and the report {was}"
    for name in ("wiring", "conventions", "results", "findings", "deviations"):
        if before[name] != after[name]:
            yield f"the rerun gives other {name}"
