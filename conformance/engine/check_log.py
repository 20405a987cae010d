"""Collect the checks, findings and deviations of a run. A check without a case never counts as passed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

import segcert
from segcert.conformance.model.readings import distance
from segcert.conformance.model.report import Check, Deviation, Finding, Group, Outcome, Report, Tally

_ORDER = ("defect", "unexplained", "departure", "note")
NO_SUCH_INPUT = "the code does not take this kind of input"


@dataclass
class CheckLog:
    family: str
    checks: list[Check] = field(default_factory=list)
    findings: dict[str, Finding] = field(default_factory=dict)
    deviations: dict[tuple[str, str, str], Deviation] = field(default_factory=dict)

    def check(
        self,
        name: str,
        group: Group,
        title: str,
        cases: int,
        findings: Iterable[Finding | None] = (),
        *,
        unsupported: str = NO_SUCH_INPUT,
        not_run: str = "",
        reached: str = "",
    ) -> None:
        """Record a check and the findings that explain its failure. `title` says what it looks for."""
        found = {each.id: each for each in findings if each}
        self.findings |= found
        outcome: Outcome = "passed" if cases else "not_run" if not_run else "unsupported"
        if any(each.kind != "note" for each in found.values()):
            outcome = "failed"
        detail = {"not_run": not_run, "unsupported": unsupported}.get(outcome, "")
        self.checks.append(
            Check(
                id=f"{self.family}.{name}",
                group=group,
                title=title,
                outcome=outcome,
                cases=cases,
                detail=detail,
                findings=list(found),
                reached=reached,
            )
        )

    @property
    def flawed(self) -> bool:
        return any(each.kind in ("defect", "unexplained") for each in self.findings.values())

    def blame_gaps(self, reason: str) -> None:
        """Give this as the reason why the checks without a case were not run."""
        for position, check in enumerate(self.checks):
            if check.outcome in ("unsupported", "not_run"):
                self.checks[position] = msgspec.structs.replace(check, outcome="not_run", detail=reason)

    def deviation(self, metric: str, subject: str, against: str, size: float) -> None:
        so_far = self.deviations.get((metric, subject, against)) or Deviation(
            family=self.family, metric=metric, subject=subject, against=against, largest=0.0, cases=0
        )
        self.deviations[metric, subject, against] = msgspec.structs.replace(
            so_far, largest=max(so_far.largest, size), cases=so_far.cases + 1
        )


def report_of(
    logs: Sequence[CheckLog], options: dict[str, Any], versions: dict[str, str], **fields: Any
) -> Report:
    results = [check for log in logs for check in log.checks]
    findings = [each for log in logs for each in log.findings.values()]
    return Report(
        verdict="fail" if any(each.kind != "note" for each in findings) else "pass",
        options=options,
        checks=tally(results),
        results=results,
        findings=sorted(findings, key=lambda each: (_ORDER.index(each.kind), -distance(each.effect))),
        deviations=[each for log in logs for each in log.deviations.values()],
        versions={"segcert": segcert.__version__, **versions},
        seed=options["seed"],
        **fields,
    )


def tally(checks: Sequence[Check]) -> Tally:
    count = Counter(check.outcome for check in checks)
    return Tally(
        run=count["passed"] + count["failed"],
        total=len(checks),
        passed=count["passed"],
        failed=count["failed"],
        unsupported=count["unsupported"],
        not_run=count["not_run"],
    )
