"""What a team has accepted of all the metric code and tables in a repository."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from segcert.conformance.audit.document import Audit
from segcert.conformance.gate.baseline import Baseline
from segcert.conformance.model.report import BaselineChange
from segcert.conformance.scan.judging import Ruling

FORMAT = "segcert.scan-baseline/1"


class ScanBaseline(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    candidates: dict[str, dict[str, Baseline]]
    """By target, then by family."""
    claims: list[str] = []
    """The inconsistent figures that are put up with. No line is named, as lines move."""


def inconsistent(audit: Audit | None) -> list[str]:
    claims = [each for each in (audit.claims if audit else ()) if each.verdict == "inconsistent"]
    return sorted({f"{each.file}: {each.row}: {each.metric} {each.printed}" for each in claims})


def differences(
    earlier: Mapping[str, Mapping[str, Baseline]], rulings: Sequence[Ruling], new_claims: Sequence[str]
) -> Iterator[BaselineChange]:
    def change(kind: str, subject: str, message: str, fails: bool = True) -> BaselineChange:
        return BaselineChange(kind=kind, subject=subject, message=f"{subject}: {message}", fails=fails)

    for ruling in rulings:
        entry, held = ruling.entry, earlier.get(ruling.entry.target)
        yield from (change(each.kind, entry.target, each.message, each.fails) for each in ruling.changes)
        if entry.obstacle == "budget":
            continue
        if held and not ruling.baselines:
            yield change("coverage", entry.target, f"it can no longer be checked: {entry.reason}")
        elif held:
            for family in sorted(held.keys() - ruling.baselines.keys()):
                yield change("coverage", entry.target, f"it no longer gives its {family} metrics")
        if entry.verdict == "fail" and not any(each.fails for each in ruling.changes):
            yield change("finding", entry.target, f"new and faulty: {entry.reason}")
        elif entry.verdict == "pass" and not held:
            yield change("new-candidate", entry.target, "it is new to the baseline", fails=False)
    for target in sorted(earlier.keys() - {each.entry.target for each in rulings}):
        yield change("coverage", target, "it has vanished")
    yield from (change("claim", each, "this figure is inconsistent") for each in new_claims)
