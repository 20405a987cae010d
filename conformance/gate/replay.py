"""Hold a report against a baseline, replaying the accepted counterexamples rather than seeking them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from segcert.conformance.engine.counterexamples import contrast, named, shown
from segcert.conformance.engine.examine import check_names, harness_for
from segcert.conformance.engine.harness import Harness
from segcert.conformance.gate.baseline import Accepted, Baseline, accepting, rescaled
from segcert.conformance.model.calls import Call, Candidate
from segcert.conformance.model.family import Family
from segcert.conformance.model.readings import gap
from segcert.conformance.model.report import BaselineChange, Finding, Gate, Report, Shown
from segcert.reference.errors import InputError


def _change(kind: str, subject: str, message: str, fails: bool = True) -> BaselineChange:
    return BaselineChange(kind=kind, subject=subject, message=message, fails=fails)


def _agree(first: Sequence[Shown], second: Sequence[Shown], atol: float) -> bool:
    """The text of an error may change with a library's version, so any two errors agree."""

    def same(a: Shown, b: Shown) -> bool:
        a, b = (float(each) if each in ("inf", "-inf") else each for each in (a, b))
        if isinstance(a, str) or isinstance(b, str):
            return isinstance(a, str) and isinstance(b, str)
        return gap(a, b) <= atol

    return len(first) == len(second) and all(map(same, first, second))


def _replayed(harness: Harness, entry: Accepted, found_again: bool) -> BaselineChange | None:
    """How the counterexample's outcome differs from the accepted one, if it does."""
    try:
        calls = [Call.restored(each) for each in entry.calls]
        answers = [
            harness.ask(c, harness.effort.seconds if c.zoom != (1, 1) or c.repeat > 1 else None)
            for c in calls
        ]
        observed = [shown(answer, entry.metric) for answer in answers]
        itself = _agree(observed[:1], [observed[-1]], harness.atol)
    except (TypeError, ValueError, KeyError, IndexError) as error:
        raise InputError(
            f"The baseline's entry {entry.id} is damaged ({error}). Restore it, or delete it."
        ) from None
    mended = {
        "expected": _agree(entry.expected, observed, harness.atol),
        "itself": itself,
        "unchanged": not any(answer.changed_inputs for answer in answers),
    }[entry.holds]
    if not entry.observed and (found_again or not mended):
        return None
    if mended:
        return _change("stale", entry.id, f"{entry.id} is accepted, but its counterexample now passes")
    if _agree(entry.observed, observed, harness.atol):
        return None
    pairs = zip(entry.observed, observed, strict=False)
    was, now = contrast(*next(((a, b) for a, b in pairs if not _agree([a], [b], harness.atol)), (None, None)))
    return _change(
        "value",
        entry.id,
        f"on the counterexample of {entry.id}, {named(entry.metric)} was {was} and is {now}",
    )


@dataclass
class Replay:
    report: Report
    baseline: Baseline
    family: Family
    candidate: Candidate
    changes: list[BaselineChange] = field(default_factory=list)
    unchanged: list[Accepted] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each finding of the report is accepted."""

    def __post_init__(self) -> None:
        self.harness = harness_for(self.family, self.candidate, self.report.options)
        grave = {each.id: each for each in self.report.findings if each.kind != "note"}
        listed = {each.id for each in self.baseline.findings}
        for entry in self.baseline.findings:
            if entry.metric not in self.report.metrics:
                self.changes.append(
                    _change(
                        "coverage", entry.id, f"{entry.id} cannot be replayed without {named(entry.metric)}"
                    )
                )
                continue
            # Another seed or release may show the same cause through another of the checks that it fails.
            aliases = (id for id in grave if id in entry.checks and id not in {*listed, *self.reasons})
            name = entry.id if entry.id in grave else next(aliases, entry.id)
            # A harness of its own, since the search may have used up all patience with hangs and crashes.
            change = _replayed(self.harness.given({}), entry, entry.id in grave)
            if change := change or self._spread(entry, grave.get(name)):
                self.changes.append(change)
            else:
                self.unchanged.append(entry)
                self.reasons[name] = entry.reason.strip() or "no reason given"
        changed = {change.subject for change in self.changes if change.kind == "value"}
        self.changes += [self._new(each) for id, each in grave.items() if id not in {*self.reasons, *changed}]
        self.changes += [*self._habits(), *self._conventions(), *self._coverage()]

    def _new(self, finding: Finding) -> BaselineChange:
        known = (*self.baseline.checks, *self.baseline.skipped)
        own = max((c.id for c in self.report.results if f"{finding.id}.".startswith(f"{c.id}.")), key=len)
        if own in known:
            return _change("finding", finding.id, f"new {finding.kind} {finding.id}: {finding.title}")
        self.reasons[finding.id] = "found by a check that is newer than the baseline"
        return _change("new-check", finding.id, f"the new check {own} finds: {finding.title}", fails=False)

    def _spread(self, entry: Accepted, finding: Finding | None) -> BaselineChange | None:
        """A second bug can hide behind an accepted finding, which then reaches further on the same cases."""
        known = {*self.baseline.checks, *self.baseline.skipped}
        same_cases = self.report.seed == self.baseline.seed and known == {c.id for c in self.report.results}
        if not finding or not entry.observed or not same_cases:
            return None
        checks = {check.id for check in self.report.results if finding.id in check.findings}
        further = [
            *sorted(checks - {*entry.checks}),
            *(named(k) for k in finding.affects if k not in entry.affects),
        ]
        return (
            _change("value", finding.id, f"{entry.id} now also spoils {', '.join(further)}")
            if further
            else None
        )

    def _conventions(self) -> Iterator[BaselineChange]:
        for each in self.report.identification:
            stored, single = (
                self.baseline.by_metric.get(each.convention),
                self.baseline.conventions.get(each.convention),
            )
            for key in self.report.metrics:
                was = stored.get(key) if stored else single is not None and [single]
                now = each.by_metric.get(key) if each.by_metric else each.value is not None and [each.value]
                if was and now and not any(self._same(a, b) for a in was for b in now):
                    before, after = (" or ".join(map(str, values)) for values in (was, now))
                    detail = f", in {named(key)}" if each.by_metric else f": {each.phrase}"
                    yield _change(
                        "convention",
                        each.convention,
                        f"{each.convention} was {before} and is {after}{detail}",
                    )
                    break

    def _same(self, first: Any, second: Any) -> bool:
        """Epsilons cannot be told apart below the tolerance."""
        numbers = isinstance(first, float | int) and isinstance(second, float | int)
        return gap(first, second) <= self.harness.atol if numbers else bool(first == second)

    def _habits(self) -> Iterator[BaselineChange]:
        """Renaming a parameter is harmless. A new scale changes every value, though the wiring hides that."""
        if self.baseline.wiring and self.baseline.wiring != self.report.wiring:
            message = f"the wiring has changed. It was: {self.baseline.wiring} It is: {self.report.wiring}"
            yield _change("wiring", "wiring", message, rescaled(self.baseline, self.candidate.scales))
        for habit in self.report.habits:
            if (was := self.baseline.habits.get(habit.name, habit.value)) != habit.value:
                before, after = ("none" if each in (None, []) else each for each in (was, habit.value))
                detail = f": {habit.phrase}" if habit.phrase else ""
                yield _change("convention", habit.name, f"{habit.name} was {before} and is {after}{detail}")

    def _coverage(self) -> Iterator[BaselineChange]:
        now = {check.id: check for check in self.report.results}
        for key in sorted({*self.baseline.metrics} - {*self.report.metrics}):
            yield _change("coverage", key, f"{named(key)} is no longer certified")
        lost: dict[str, list[str]] = {}
        # A check that segcert itself has given up is no loss of the candidate's making.
        retired = {id for id in self.baseline.checks if id.startswith(f"{self.family.name}.")}
        retired -= {*check_names(self.family), *now}
        retired |= {id for id in now if id.rpartition(".")[2] in self.harness.spared}
        for id in (each for each in self.baseline.checks if each not in retired):
            if id not in now or now[id].outcome not in ("passed", "failed"):
                lost.setdefault(now[id].detail if id in now else "this run has no such check", []).append(id)
        for reason, ids in lost.items():
            yield _change("coverage", ids[0], f"lost coverage, no longer run: {', '.join(ids)} ({reason})")
        for id in sorted(now.keys() - {*self.baseline.checks, *self.baseline.skipped}):
            yield _change("new-check", id, f"{id} is a new check", fails=False)

    def judged(self) -> Report:
        """The report, with the baseline deciding its verdict."""
        before, after = self.baseline.versions, self.report.versions
        moved = [
            f"{name} {before.get(name, 'absent')} to {after.get(name, 'absent')}"
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]
        gate = Gate(accepted=self.reasons, changes=self.changes, moved=moved)
        verdict = "fail" if any(change.fails for change in self.changes) else "pass"
        return msgspec.structs.replace(self.report, gate=gate, verdict=verdict)


def updated(report: Report, replay: Replay | None) -> tuple[Report, Baseline]:
    """The baseline that accepts a report, and the report that then passes, saying what changed."""
    unchanged = replay.unchanged if replay else []
    listed = {entry.id for entry in unchanged}
    aliased = {
        id for id in (replay.reasons if replay else ()) if any(id in entry.checks for entry in unchanged)
    }
    baseline = accepting(report, replay.baseline.findings if replay else [], unchanged, listed | aliased)
    earlier = replay and replay.judged().gate
    gate = Gate(
        accepted=(earlier.accepted if earlier else {}) | {each.id: each.reason for each in baseline.findings},
        changes=[msgspec.structs.replace(each, fails=False) for each in (earlier.changes if earlier else ())],
        moved=earlier.moved if earlier else [],
        updated=True,
    )
    return msgspec.structs.replace(report, gate=gate, verdict="pass"), baseline
