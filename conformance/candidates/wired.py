"""A candidate whose wiring is settled."""

from collections.abc import Mapping, Sequence
from typing import Any

from segcert.conformance.candidates import scripts
from segcert.conformance.candidates.outputs import Pick
from segcert.conformance.candidates.runners import Runner, one_line
from segcert.conformance.candidates.targets import Target
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import Answer, Call, Limits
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

    def ask(self, call: Call, timeout: float) -> Answer:
        try:
            request = self._plan.request(call)
        except ValueError as error:
            return Answer("adapter", error=str(error))
        reply = self._runner.run(request, timeout, call.fresh, call.threads)
        if reply.status in ("timeout", "crashed"):
            self._fatal.append(call.stored())
        if reply.status != "value":
            # The system kills the largest process when memory runs out.
            starved = reply.status == "crashed" and "SIGKILL" in reply.error and call.zoom != (1, 1)
            return Answer("memory" if starved else reply.status, error=one_line(reply.error))
        try:
            values = {key: pick.read(reply.result, self._classes(call)) for key, pick in self._picks.items()}
        except ValueError as error:
            return Answer("unreadable", error=one_line(str(error)), changed_inputs=reply.changed)
        return Answer("value", values, changed_inputs=reply.changed)

    def script(self, calls: Sequence[Call], key: str) -> str:
        described = [
            scripts.Replayed(call, self._classes(call), call.stored() in self._fatal) for call in calls
        ]
        return scripts.reproducer(self._target, self._plan, self._picks[key], described)

    def close(self) -> None:
        self._runner.close()

    def _classes(self, call: Call) -> Sequence[int]:
        cases = [*call.batches, *call.earlier]
        return self._forms.ids(cases[0]) if cases else ()
