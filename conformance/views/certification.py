"""A report in the terminal, and the sentences that all its views share."""

from pathlib import Path

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.readings import distance
from segcert.conformance.model.report import Check, Finding, Report
from segcert.conformance.views import trial
from segcert.conformance.views.terminal import figure, say, table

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


def minor(report: Report) -> list[Finding]:
    """Notes on invalid input and on values that no definition settles. Most sound code has some."""
    checks = (each for each in report.results if each.group == "inputs" or each.id.endswith(".undefined"))
    ids = {id for check in checks for id in check.findings}
    return [each for each in report.findings if each.kind == "note" and each.id in ids]


def impact(finding: Finding) -> str:
    """How far it moves a figure on realistic data."""
    if not (effect := finding.effect):
        return ""
    metric = effect.metric.replace("[]", ", averaged,")
    if distance(effect) < 1e-5:
        return f"It does not move {metric.rstrip(',')} on {effect.case}; it takes input like the proof's."
    digits = next(n for n in range(3, 9) if figure(effect.observed, n) != figure(effect.expected, n))
    observed, expected = (figure(each, digits) for each in (effect.observed, effect.expected))
    return f"On {effect.case}, {metric} is {observed} for {expected}."


def told(finding: Finding) -> list[str]:
    """What is wrong, the smallest proof, what it costs, and the likely cause."""
    cause = finding.cause if finding.kind in ("departure", "note") else f"Likely cause: {finding.cause}"
    details = filter(None, [f"{finding.proof}.", impact(finding), cause])
    return [f"{finding.kind}  {finding.id}  {finding.title}", *(f"  {each}" for each in details)]


def differences(report: Report) -> list[str]:
    """Where its conventions are not those of the preset `standard`, and its habits."""
    family = FAMILIES[report.results[0].id.partition(".")[0]]
    standard = family.protocol().as_dict()
    known = [each for each in report.identification if each.status == "identified"]
    return [
        *(
            f"{each.phrase} ({each.convention}={_spelled(each.value)})"
            for each in known
            if standard[each.convention] not in (each.value, *each.fits)
        ),
        *(each.phrase for each in report.habits if each.phrase),
    ]


def sizes(report: Report) -> str:
    """The realistic cases that it was given."""
    reached = [each.reached for each in report.results if each.reached and ".realistic." in each.id]
    return f"Realistic cases: {'; '.join(reached)}." if reached else ""


def _spelled(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def convention_rows(report: Report) -> list[tuple[str, str, str]]:
    rows = []
    for each in report.identification:
        if each.status == "identified":
            rows.append((each.convention, _spelled(each.value), each.phrase))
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
        choices = "".join(f"\n  {each}" for each in differences(report))
        caution = " These choices are no bugs, but they move figures:" * bool(choices)
        say(f"Its conventions are nearest to the preset `{report.nearest_preset}`.{caution}{choices}\n")
    for each in (each for each in report.findings if each not in minor(report)):
        title, *details = told(each)
        say(title, _STYLES[each.kind])
        say("\n".join(details))
        if each.script:
            say(f"  Reproduce: {report.run.get('python') or 'python'} {folder / script_path(each)}")
        if reason := accepted(report, each):
            say(f"  Accepted: {reason}", "green")
        say()
    if report.deviations and not report.wiring:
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
    if sizes(report):
        say(sizes(report))
    notes = len(minor(report))
    say(coverage(report) + f". The page has {notes} minor note{'s' * (notes > 1)}" * bool(notes))
    say(f"Report: {folder / 'report.html'}  {report.digest}")
    say(headline(report), "bold green" if report.verdict == "pass" else "bold red")
