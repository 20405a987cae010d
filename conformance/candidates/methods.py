"""Which methods of a class or object build, feed, read and reset it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.parameters import listed
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.forms import names, squashed
from segcert.reference.errors import InputError

_UPDATES = names("update update_state add_batch add accumulate process feed step append push add_sample")
_COMPUTES = (
    *("compute", "result", "results", "get_results", "get_result", "get_scores", "get_score", "get_metrics"),
    *("evaluate", "aggregate", "summarize", "summary", "finalize", "value", "get", "scores", "score"),
    *("metrics", "calculate", "report"),
)
_RESETS = names("reset reset_state reset_states clear")


def frame_of(
    outline: Mapping[str, Any], wanted: Callable[[str], bool], over: Overrides
) -> tuple[Wiring, Sequence[Mapping[str, str]]]:
    """How it is called, and the parameters of what takes the data."""
    if outline["kind"] == "function":
        return Wiring("candidate", ()), outline["parameters"]
    members: Mapping[str, Sequence[Mapping[str, str]] | None] = outline["members"]
    for name in filter(None, (over.call, over.update, over.compute)):
        if name not in members:
            raise InputError(f"it has no method `{name}`")
    takers = [name for name, taken in members.items() if len(listed(taken or [])) >= 2]
    update = over.call or over.update or _first(takers, ["update", *sorted(_UPDATES)])
    compute = _compute(members, wanted, over)
    if not update:
        update = next(filter(wanted, takers), "") or _first(takers, ["__call__", *_COMPUTES])
    if not update or (squashed(update) in _UPDATES and not compute):
        raise InputError(
            "it is no function, and has no `update` and `compute` (--wire update=NAME compute=NAME)"
        )
    if not over.compute and (wanted(update) or update == over.call):
        compute = ""
    reset = (
        _first([name for name, taken in members.items() if taken == []], sorted(_RESETS)) if compute else ""
    )
    factory = "candidate" if outline["kind"] == "class" else "(lambda: duplicate(candidate))"
    callee = "metric" if update == "__call__" else f"metric.{update}"
    return Wiring(callee, (), factory, compute=compute, reset=reset and f"metric.{reset}()"), members[
        update
    ] or []


def _first(offered: Collection[str], usual: Sequence[str]) -> str:
    by_spelling = {squashed(name): name for name in offered}
    return next((by_spelling[squashed(name)] for name in usual if squashed(name) in by_spelling), "")


def _compute(members: Mapping[str, Any], wanted: Callable[[str], bool], over: Overrides) -> str:
    """The expression that gives the result: one usual method, or a method for each metric."""
    readers = {
        name: f"metric.{name}" + ("" if taken is None else "()")
        for name, taken in members.items()
        if all(each["default"] or each["kind"] == "var_positional" for each in taken or [])
    }
    if over.compute or "compute" in readers:
        return readers.get(over.compute or "compute", "")
    by_metric = ", ".join(f"{name!r}: {text}" for name, text in readers.items() if wanted(name))
    return f"{{{by_metric}}}" if by_metric else readers.get(_first(readers, _COMPUTES), "")
