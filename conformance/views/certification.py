"""A report in the terminal, and the sentences that all its views share."""

from pathlib import Path

from segcert.conformance.model.report import Check, Finding, Report
from segcert.conformance.views import trial
from segcert.conformance.views.terminal import say, table

_STYLES = {"defect": "bold red", "unexplained": "bold red", "departure": "bold yellow", "note": "bold"}


def headline(report: Report) -> str:
    return f"{report.verdict.upper()}: {report.target}"


def coverage(report: Report) -> str:
    checks = report.checks
    return (
        f"{checks.run} of {checks.total} checks run: {checks.passed} passed, {checks.failed} failed; "
        f"{checks.unsupported} unsupported, {checks.not_run} not run"
    )


def script_path(finding: Finding) -> Path:
    return Path("reproduce", f"{finding.id}.py")


def accepted(report: Report, finding: Finding) -> str | None:
    """Why the baseline lets a finding pass; None if it does not."""
    return report.gate.accepted.get(finding.id) if report.gate else None


def findings_of(report: Report, check: Check) -> list[Finding]:
    return [each for each in report.findings if each.id in check.findings and each.kind != "note"]


def told(finding: Finding) -> list[str]:
    """What is wrong, the smallest proof, and the likely cause."""
    size = f" Largest difference seen: {finding.size:.3g}." if finding.size and finding.kind != "note" else ""
    cause = finding.cause if finding.kind in ("departure", "note") else f"Likely cause: {finding.cause}"
    return [f"{finding.kind}  {finding.id}  {finding.title}", f"  {finding.proof}.{size}", f"  {cause}"]


def convention_rows(report: Report) -> list[tuple[str, str, str]]:
    rows = []
    for each in report.identification:
        value = ",".join(map(str, each.value)) if isinstance(each.value, list) else str(each.value)
        if each.status == "identified":
            rows.append((each.convention, value, each.phrase))
        elif each.fits:
            rows.append((each.convention, " or ".join(map(str, each.fits)), "these give the same answers"))
        else:
            rows.append((each.convention, "-", each.status.replace("-", " ")))
    return rows


def largest_deviations(report: Report) -> list[tuple[str, str, str, str]]:
    """For each family and pair of implementations, the largest deviation on any metric."""
    largest: dict[tuple[str, str, str], float] = {}
    for each in report.deviations:
        pair = each.family, each.subject, each.against
        largest[pair] = max(largest.get(pair, 0), each.largest)
    return [(*pair, f"{size:.2g}") for pair, size in largest.items()]


def show(report: Report, folder: Path) -> None:
    if report.wiring:
        say(f"Wiring: {report.wiring}\n")
    if any(each.status == "identified" for each in report.identification):
        table(("convention", "value", ""), convention_rows(report), left=3)
        say(f"\n{report.methods}\nNearest preset: {report.nearest_preset}\n")
    for each in report.findings:
        title, *details = told(each)
        say(title, _STYLES[each.kind])
        say("\n".join(details))
        if each.script:
            say(f"  Reproduce: {report.run.get('python') or 'python'} {folder / script_path(each)}")
        if reason := accepted(report, each):
            say(f"  Accepted: {reason}", "green")
        say()
    if report.deviations:
        table(("family", "checked", "against", "largest deviation"), largest_deviations(report), left=3)
        say()
    for reason in dict.fromkeys(each.detail for each in report.results if each.outcome == "not_run"):
        ids = [each.id for each in report.results if each.outcome == "not_run" and each.detail == reason]
        say(f"Not run: {', '.join(ids) if len(ids) <= 4 else f'{len(ids)} checks'} ({reason})")
    if report.on:
        table(trial.HEADER, trial.rows(report.on))
        say("\n".join(trial.sentences(report.on)) + "\n")
    if report.gate:
        for change in report.gate.changes:
            say(f"Baseline: {change.message}", "bold red" if change.fails else "")
        for moved in report.gate.moved:
            say(f"Version moved: {moved}")
        if report.gate.updated:
            say(f"Baseline written: {report.run['baseline']}")
    say(coverage(report))
    say(f"Report: {folder / 'report.html'}  {report.digest}")
    say(headline(report), "bold green" if report.verdict == "pass" else "bold red")
