"""Put one candidate of a scan through the checks of `certify`, in each family that it gives."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from segcert.conformance.candidates.connect import connect_all
from segcert.conformance.candidates.runners import Interpreter
from segcert.conformance.engine.examine import examine_candidate
from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.baseline import Baseline
from segcert.conformance.gate.replay import Replay, updated
from segcert.conformance.model.calls import Candidate, CannotLoad, CannotWire, MissingPackage
from segcert.conformance.model.family import Family
from segcert.conformance.model.report import BaselineChange, Report
from segcert.conformance.scan.document import Judgement, Obstacle, Scanned
from segcert.conformance.scan.plan import Planned
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Assignment:
    planned: Planned
    earlier: Mapping[str, Baseline]
    """What the baseline holds of it, by family."""
    update: bool


@dataclass(frozen=True)
class Ruling:
    entry: Scanned
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    """Those that accept it as it is."""
    changes: list[BaselineChange] = field(default_factory=list)


def not_run(entry: Scanned, obstacle: Obstacle, reason: str) -> Scanned:
    return msgspec.structs.replace(entry, verdict="not-run", obstacle=obstacle, reason=reason)


class Judge:
    """Keeps the children of one file warm, until it is given a candidate of another."""

    def __init__(self, root: Path, python: str | None, scratch: Path) -> None:
        self._root, self._python, self._scratch = root, python, scratch
        self._warm: dict[str, Interpreter] = {}

    def __call__(self, assignment: Assignment) -> Ruling:
        entry = assignment.planned.entry
        try:
            connected = self._connect(assignment.planned)
            return _ruling(assignment, [_examined(assignment, *each) for each in connected])
        except MissingPackage as error:
            reason = f"it needs the package {error.package}; give --python an interpreter that has it"
            return Ruling(not_run(entry, "missing-package", reason))
        except InputError as error:
            obstacle: Obstacle = "unwired" if isinstance(error, CannotWire | CannotLoad) else "undecided"
            return Ruling(not_run(entry, obstacle, self._reason(error)))

    def _reason(self, error: InputError) -> str:
        """Without the target's name, which stands beside it. The flags that it names are `certify`'s."""
        line = str(error).splitlines()[0].replace(f"{self._root}/", "").removesuffix(".")
        line = re.sub(r"^.*?\.py:[\w.]+ cannot be \w+: ", "", line)
        return re.sub(r"--(wire|metric|num-classes)\b", r"certify \g<0>", line)

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()

    def _connect(self, planned: Planned) -> list[tuple[Family, Candidate]]:
        entry = planned.entry
        if entry.path not in self._warm:
            self.close()
            self._warm[entry.path] = Interpreter(self._python, tempfile.mkdtemp(dir=self._scratch))
        first, *then = planned.chain

        def attempt(num_classes: int | None) -> list[tuple[Family, Candidate]]:
            return connect_all(
                first,
                wiring={"then": then[0]} if then else {},
                num_classes=num_classes,
                interpreter=self._warm[entry.path],
                root=self._root,
            )

        try:
            return attempt(None)
        except CannotWire:
            if (entry.num_classes or 0) < 2:
                raise
        return attempt(entry.num_classes)


def _examined(assignment: Assignment, family: Family, candidate: Candidate) -> tuple[str, Report, Baseline]:
    earlier = assignment.earlier.get(family.name)
    with closing(candidate):
        report = examine_candidate(family, candidate, {"seed": earlier.seed if earlier else 0})
        replay = Replay(report, earlier, family, candidate) if earlier else None
    accepted, baseline = updated(report, replay)
    return family.name, accepted if assignment.update else replay.judged() if replay else report, baseline


def _ruling(assignment: Assignment, examined: list[tuple[str, Report, Baseline]]) -> Ruling:
    reports = {family: report for family, report, _ in examined}
    families = [
        Judgement(
            family=family,
            metrics=list(dict.fromkeys(key.removesuffix("[]") for key in report.metrics)),
            wiring=report.wiring,
            conventions={name: value for name, value in report.conventions.items() if value is not None},
            habits=report.habits,
            checks=report.checks,
        )
        for family, report in reports.items()
    ]
    gates = [each.gate for each in reports.values() if each.gate]
    accepted = {id: reason for each in gates for id, reason in each.accepted.items()}
    changes = [change for each in gates for change in each.changes]
    findings = sorted(
        (finding for each in reports.values() for finding in each.findings),
        key=lambda each: (each.kind == "note", each.id in accepted, each.kind != "defect"),
    )
    if assignment.planned.entry.path.endswith(".ipynb"):
        # A reproducer would load the scratch copy of the notebook's code.
        findings = [msgspec.structs.replace(each, script="") for each in findings]
    failed = any(each.verdict == "fail" for each in reports.values())
    reasons = [each.message for each in changes if each.fails] + [each.title for each in findings]
    entry = msgspec.structs.replace(
        assignment.planned.entry,
        verdict="fail" if failed else "pass",
        obstacle=None,
        reason=reasons[0] if failed else "",
        metrics=[key for each in families for key in each.metrics],
        conventions={name: value for each in reversed(families) for name, value in each.conventions.items()},
        departures={name: value for each in families for name, value in _departures(each).items()},
        findings=findings,
        accepted=accepted,
        families=families,
    )
    return Ruling(entry, {family: baseline for family, _, baseline in examined}, changes)


def _departures(judgement: Judgement) -> dict[str, object]:
    standard = FAMILIES[judgement.family].protocol().as_dict()
    return {
        name: value for name, value in judgement.conventions.items() if standard.get(name, value) != value
    }
