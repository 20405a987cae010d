"""A report in the terminal."""

from segcert.conformance.certify.report import Report
from segcert.conformance.report.terminal import say

_STYLES = {"defect": "bold red", "unexplained": "bold red", "departure": "bold yellow", "note": "bold"}


def show(report: Report, folder: object = None) -> None:
    for each in report.findings:
        say(f"{each.kind}  {each.id}  {each.title}", _STYLES[each.kind])
        say(f"  {each.proof}")
        say(f"  Likely cause: {each.cause}")
    say(report.methods)
    say(f"{report.verdict} {report.checks}")
