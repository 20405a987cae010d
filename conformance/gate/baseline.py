"""The baseline: what a team has accepted of its metric code, in a small file that it keeps and edits."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from segcert.conformance.model.documents import StrPath, plain, read_document
from segcert.conformance.model.report import Finding, Holds, Kind, Report, Shown

FORMAT = "segcert.baseline/1"
DEFAULT_REASON = "Known when the baseline was written."
_SCALE_WORDS = {"percent": " in percent", "loss": " as 1 minus the value"}
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\snul]*\]")


class Accepted(msgspec.Struct, frozen=True, kw_only=True):
    """A finding that is put up with, and the counterexample that later runs replay."""

    id: str
    kind: Kind
    title: str
    reason: str
    checks: list[str]
    """Those that it fails."""
    affects: list[str] = []
    metric: str
    calls: list[dict[str, Any]]
    holds: Holds
    expected: list[Shown]
    observed: list[Shown]
    """Empty if the values change from run to run."""


class Baseline(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    target: str
    metrics: list[str]
    seed: int
    thorough: bool
    wiring: str = ""
    conventions: dict[str, Any]
    by_metric: dict[str, dict[str, list[Any]]] = {}
    """For a convention with no single value, those that each key allows."""
    habits: dict[str, Any] = {}
    checks: list[str]
    """Those that ran."""
    skipped: list[str] = []
    """Those that segcert had, and could not run. A check in neither list is new."""
    findings: list[Accepted]
    versions: dict[str, str]
    others: list["Baseline"] = []
    """One for each further family of metrics that the target gives."""


def read_baseline(path: StrPath) -> Baseline:
    return read_document(path, Baseline, FORMAT)


def rescaled(baseline: Baseline, scales: Mapping[str, str]) -> bool:
    """For a baseline without `habits`, which keeps the scales only in the words of its wiring."""
    stored = {scale: baseline.wiring.count(words) for scale, words in _SCALE_WORDS.items()}
    return not baseline.habits and any(bool(n) != (scale in scales.values()) for scale, n in stored.items())


def baseline_text(baseline: msgspec.Struct) -> str:
    """Sorted, with one row of an image on a line."""
    text = json.dumps(plain(baseline), indent=2, sort_keys=True, ensure_ascii=False)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def _rounded(value: Any) -> Any:
    """Without the last digits, in which two machines may differ."""
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return float(f"{value:.9g}") if isinstance(value, float) else value


def _accepted(report: Report, finding: Finding, reason: str) -> Accepted:
    steady = finding.steady
    return Accepted(
        id=finding.id,
        kind=finding.kind,
        title=finding.title,
        reason=reason,
        checks=sorted(check.id for check in report.results if finding.id in check.findings),
        affects=finding.affects,
        metric=finding.metric,
        calls=finding.calls,
        holds=finding.holds,
        expected=_rounded(finding.expected) if steady or finding.holds == "expected" else [],
        observed=_rounded(finding.observed) if steady else [],
    )


def accepting(
    report: Report, earlier: Sequence[Accepted], unchanged: Sequence[Accepted], matched: set[str]
) -> Baseline:
    """The baseline that accepts a report. Entries that still hold stay as they are; reasons are kept."""
    reasons = {each.id: each.reason for each in earlier}
    new = [each for each in report.findings if each.kind != "note" and each.id not in matched]
    entries = [*unchanged, *(_accepted(report, each, reasons.get(each.id, DEFAULT_REASON)) for each in new)]
    ran = {check.id for check in report.results if check.outcome in ("passed", "failed")}
    return Baseline(
        target=report.target,
        metrics=sorted(report.metrics),
        seed=report.seed,
        thorough=report.options["thorough"],
        wiring=report.wiring,
        conventions=report.conventions,
        by_metric={each.convention: each.by_metric for each in report.identification if each.by_metric},
        habits={each.name: each.value for each in report.habits},
        checks=sorted(ran),
        skipped=sorted(check.id for check in report.results if check.id not in ran),
        findings=sorted(entries, key=lambda each: each.id),
        versions=report.versions,
    )
