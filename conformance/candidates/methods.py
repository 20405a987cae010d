"""Which methods of a class or object build, feed, read and reset it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from segcert.conformance.candidates.binding import Parameter, listed
from segcert.conformance.candidates.naming import leaning, words
from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import CannotWire
from segcert.conformance.model.forms import squashed

_UPDATES = ("update", "add", "accumulate", "process", "feed", "step", "append", "push", "increase", "insert")
_COMPUTES = (
    *("compute", "result", "results", "get_results", "get_result", "get_scores", "get_score", "get_metrics"),
    *("evaluate", "aggregate", "summarize", "summary", "finalize", "value", "get", "scores", "score"),
    *("metrics", "calculate", "report"),
)
_RESETS = ("reset", "reset_state", "reset_states", "clear")
_MOST_TRIED = 4

Members = Mapping[str, Sequence[Mapping[str, Any]] | None]


def frames(
    outline: Mapping[str, Any], wanted: Callable[[str], bool], over: Overrides
) -> list[tuple[Wiring, list[Parameter]]]:
    """The ways to call it, the likeliest first, each with its parameters.

    `wanted` says whether a method's name is that of a metric asked for.
    """
    if outline["kind"] == "function":
        return [(Wiring("candidate", ()), listed(outline["parameters"]))]
    members: Members = outline["members"]
    for name in filter(None, (over.call, over.update, over.compute)):
        if name not in members:
            raise CannotWire(f"it has no method `{name}`")
    built = [replace(each, of_factory=True) for each in listed(outline["parameters"], spare=0)]
    factory = "candidate" if outline["kind"] == "class" else "(lambda: duplicate(candidate))"
    reset = _first([name for name, taken in members.items() if taken == []], _RESETS)
    found = []
    takers = [over.call or over.update] if over.call or over.update else _takers(members, wanted)
    alike = [name for name in takers if wanted(name) and members[name] == members[takers[0]]]
    if len(alike) > 1 and alike[0] == takers[0]:
        # It has a method for each metric, and each takes the data.
        calls = ", ".join(f"{name!r}: metric.{name}(*data, **named)" for name in alike)
        frame = Wiring(f"(lambda *data, **named: {{{calls}}})", (), factory)
        found.append((frame, [*listed(members[alike[0]] or []), *built]))
    for name in takers:
        computes = _computes(members, wanted, over)
        if not over.compute and (wanted(name) or name == over.call):
            computes = []
        elif not _is_update(name) and not (over.update or over.compute):
            # A method such as `evaluate` that takes the data most likely scores just that data.
            computes = ["", *computes[:1]] if name in _COMPUTES else [*computes[:1], ""]
        callee = "metric" if name == "__call__" else f"metric.{name}"
        for compute in computes or [""]:
            frame = Wiring(
                callee, (), factory, compute=compute, reset=compute and reset and f"metric.{reset}()"
            )
            found.append((frame, [*listed(members[name] or []), *built]))
    if outline["kind"] == "class" and sum(bool(leaning(each.name)) for each in built) > 1:
        # It is built from the data, and then only read.
        for compute in _computes(members, wanted, over) or ["vars(metric)"]:
            callee = f"(lambda *data, **named: (lambda metric: {compute})(candidate(*data, **named)))"
            found.append((Wiring(callee, ()), listed(outline["parameters"])))
    if not found:
        raise CannotWire(
            "it is no function, and has no method that takes a truth and a prediction "
            "(--wire update=NAME compute=NAME)"
        )
    return found[:_MOST_TRIED]


def _is_update(name: str) -> bool:
    return bool(set(words(name)[:1]) & set(_UPDATES))


def _takers(members: Members, wanted: Callable[[str], bool]) -> list[str]:
    """The methods that may take the data. An inherited `update(value, weight)` comes after those that do."""
    taken = {name: listed(each) for name, each in members.items() if each and len(listed(each)) > 1}

    def rank(name: str) -> tuple[bool, ...]:
        lean = sum(abs(leaning(each.name)) + 2 * (each.name[0] == "#") for each in taken[name])
        # A helper for one direction takes `x` and `y`, and its caller `pred` and `target`.
        return lean > 0, name == "update", _is_update(name), lean > 2, wanted(name)

    usual = (name for name in taken if _is_update(name) or wanted(name) or name in ("__call__", *_COMPUTES))
    return sorted(usual, key=rank, reverse=True)


def _first(offered: Collection[str], usual: Sequence[str]) -> str:
    by_spelling = {squashed(name): name for name in offered}
    return next((by_spelling[squashed(name)] for name in usual if squashed(name) in by_spelling), "")


def _computes(members: Members, wanted: Callable[[str], bool], over: Overrides) -> list[str]:
    """Expressions that may give the result: one usual method, a method for each metric, or its fields."""
    readers = {
        name: f"metric.{name}" + ("" if taken is None else "()")
        for name, taken in members.items()
        if all(each["default"] or each["kind"] == "var_positional" for each in taken or [])
    }
    if over.compute or "compute" in readers:
        return [readers.get(over.compute or "compute", "")]
    by_metric = ", ".join(f"{name!r}: {text}" for name, text in readers.items() if wanted(name))
    similar = [name for name in readers if set(words(name)) & {*_COMPUTES, "eval", "metric", "cal", "calc"}]
    usual = [readers[name] for name in dict.fromkeys([_first(readers, _COMPUTES), *similar]) if name]
    # A meter's other fields hold the last batch's value and a running sum.
    fields = ["metric.avg", "vars(metric)"] if any(map(_is_update, members)) else []
    return [*([f"{{{by_metric}}}"] if by_metric else []), *usual] or fields
