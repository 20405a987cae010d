"""A candidate whose wiring is settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from segcert.conformance.candidates import scripts
from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.outputs import Pick
from segcert.conformance.candidates.runners import Errand, Runner, one_line
from segcert.conformance.candidates.targets import Target
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import Answer, Call, Limits, Scale
from segcert.conformance.model.forms import Forms


class Wired:
    """Implements `Candidate`."""

    def __init__(
        self,
        target: Target,
        runner: Runner,
        forms: Forms,
        plan: Wiring,
        picks: Mapping[str, Pick],
        limits: Limits,
        wiring: str,
    ) -> None:
        self._target, self._runner, self._forms, self._plan, self._picks = target, runner, forms, plan, picks
        self._fatal: list[dict[str, Any]] = []
        self.name = target.name
        self.keys = tuple(picks)
        self.limits = limits
        self.wiring = wiring
        self.versions: Mapping[str, str] = runner.versions()
        self.stateful = bool(plan.compute)
        self.resettable = bool(plan.reset)
        self.isolated = runner.isolated
        self.scales: Mapping[str, Scale] = {
            key: cast(Scale, pick.scale or "fraction") for key, pick in picks.items()
        }

    @property
    def shims(self) -> Sequence[str]:
        return sorted(self._runner.shims)

    def ask(self, call: Call, timeout: float) -> Answer:
        return self.ask_many([call], timeout)[0]

    def ask_many(self, calls: Sequence[Call], timeout: float) -> list[Answer]:
        jobs, answers = {}, {}
        for index, call in enumerate(calls):
            try:
                jobs[index] = Errand(self._plan.request(call), call.fresh, call.threads)
            except ValueError as error:
                answers[index] = Answer("declined", error=str(error))
        for index, reply in zip(jobs, self._runner.run(list(jobs.values()), timeout), strict=True):
            answers[index] = self._answer(calls[index], reply)
        return [answers[index] for index in range(len(calls))]

    def _answer(self, call: Call, reply: Reply) -> Answer:
        answer = Answer(reply.status, {}, one_line(reply.error), reply.changed, reply.warned, reply.seconds)
        if reply.status in ("timeout", "crashed"):
            self._fatal.append(call.stored())
        if reply.status != "value":
            return replace(answer, status="memory") if reply.killed and call.zoom != (1, 1) else answer
        try:
            values = {key: self._pick(key, call).read(reply.result, self._classes(call)) for key in self.keys}
        except ValueError as error:
            return replace(answer, status="unreadable", error=one_line(str(error)))
        return replace(answer, values=values)

    def script(self, calls: Sequence[Call], key: str) -> str:
        described = [
            scripts.Replayed(call, self._pick(key, call), self._classes(call), call.stored() in self._fatal)
            for call in calls
        ]
        return scripts.reproducer(self._target, self._plan, described, bool(self.shims))

    def close(self) -> None:
        self._runner.close()

    def _pick(self, key: str, call: Call) -> Pick:
        pick = self._picks[key]
        if not (pick.per_class and self.limits.takes is not None and call.batches):
            return pick
        if "num_classes" in {*self.limits.takes, *self.limits.fixed}:
            return pick
        present = tuple(map(any, zip(*map(self._forms.present, call.batches), strict=False)))
        return pick if all(present) else replace(pick, present=present)

    def _classes(self, call: Call) -> Sequence[int]:
        cases = [*call.batches, *call.earlier]
        return self._forms.ids(cases[0]) if cases else ()
