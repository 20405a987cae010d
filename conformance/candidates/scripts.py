"""Python source for the user: reproducers, and the template of an adapter."""

import pprint
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from segcert.conformance.candidates.excerpts import STANDALONE, excerpt
from segcert.conformance.candidates.outputs import Pick
from segcert.conformance.candidates.targets import Target
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import Call
from segcert.conformance.model.forms import Forms

_HELPERS = [STANDALONE / f"{name}.py" for name in ("shaping", "session", "picking", "replay")]
_WIDTH = 100
_HANG_SECONDS = 30


class _Spelled:
    """Lets `pprint` write an array as the code that makes it."""

    def __init__(self, array: Any) -> None:
        values = array.astype(np.uint8) if array.dtype == bool else array
        # Through text, a float32 keeps the few digits that identify it.
        listed = (values.astype(str).astype(float) if values.dtype.kind == "f" else values).tolist()
        self._text = f"np.array({listed}, {array.dtype.name!r})"

    def __repr__(self) -> str:
        return self._text


def _literal(value: Any) -> str:
    def spell(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: spell(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(map(spell, item))
        if isinstance(item, np.ndarray):
            return _Spelled(item)
        return item.item() if isinstance(item, np.generic) else item

    return pprint.pformat(spell(value), width=_WIDTH, compact=True, sort_dicts=False)


def _step(step: Mapping[str, Any], into: str, known: dict[str, str], watch: bool = False) -> list[str]:
    """Set the variables that changed, then make the call."""
    lines = []
    for name, value in step["case"].items():
        text = _literal(value)
        if tuple(step["zoom"]) != (1, 1) and "np.array(" in text:
            text = f"zoomed({text}, {step['zoom'][0]}, {step['zoom'][1]})"
        if "np.array(" in text or isinstance(value, dict | list) or known.get(name) != text:
            lines.append(f"{name} = {text}".replace("\n", "\n" + " " * (len(name) + 3)))
        known[name] = text
    arguments = [*step["args"], *(f"{name}={text}" for name, text in step["kwargs"].items())]
    callee = f"watched({step['callee']})" if watch else step["callee"]
    return [*lines, f"{into}{callee}({', '.join(arguments)})"]


def _body(request: Mapping[str, Any]) -> list[str]:
    """What `session` does with the request, as statements that leave `result`."""
    known: dict[str, str] = {}
    compute = request["compute"]
    lines = _step(request["create"], "metric = ", known) if request["create"] else []
    for step in request["earlier"]:
        lines += _step(step, "", known)
    if request["earlier"]:
        lines += filter(None, (compute, request["reset"]))
    lap = []
    for step in request["feeds"]:
        lap += _step(
            step, "" if compute else "result = ", known if request["repeat"] == 1 else {}, watch=True
        )
        lap += [compute] if request["peek"] and compute else []
    if request["repeat"] > 1:
        lap = [f"for _ in range({request['repeat']}):", *(textwrap.indent(line, "    ") for line in lap)]
    return [*lines, *lap, *([f"result = {compute}"] if compute else [])]


class Replayed(NamedTuple):
    """A call for a reproducer to make."""

    call: Call
    pick: Pick
    classes: Sequence[int]
    fatal: bool
    """It was seen to hang or crash, so the script must outlive it."""

    def run(self, function: str) -> str:
        seed, threads = self.call.fresh, self.call.threads
        if seed is None and threads is None and not self.fatal:
            return f"tried({function})"
        limit = f", seconds={_HANG_SECONDS}" if self.fatal else ""
        return f"apart({function}, seed={seed or 0}, threads={threads}{limit})"


def reproducer(target: Target, wiring: Wiring, calls: Sequence[Replayed], shimmed: bool) -> str:
    """Source that leaves `observed` and `changed`, with one entry a call."""
    functions, runs = [], []
    for number, each in enumerate(calls, 1):
        lines = [
            *_body(wiring.request(each.call)),
            f"return {each.pick.source('plain(result)', each.classes)}",
        ]
        functions.append(f"def call_{number}():\n" + textwrap.indent("\n".join(lines), "    "))
        runs.append(each.run(f"call_{number}"))
    ending = f"observed, changed = map(list, zip(*[{', '.join(runs)}]))"
    if any(each.startswith("apart") for each in runs):
        listed = ", ".join(f"call_{number + 1}" for number in range(len(runs)))
        ending = f"answer_if_apart({listed})\n{ending}"
    code = "\n\n\n".join([*functions, ending])
    if re.search(r"\b(inf|nan)\b", code):
        code = f"inf, nan = np.inf, np.nan\n\n\n{code}"
    shims = [excerpt("shim", STANDALONE / "shims.py"), "shim()"] * shimmed
    return "\n\n\n".join([*shims, target.source, excerpt(code, *_HELPERS), code]) + "\n"


def template(target: Target, forms: Forms, metrics: Sequence[str], stateful: bool) -> str:
    """An adapter with the documented signature, for the user to complete."""
    example, form = forms.examples.ordinary[0], forms.forms[0]
    sides = ["truth", form.role]
    notes = [f"{name}: {_described(example[name])}" for name in sides]
    notes += [
        "Remove each setting that your code has no use for.",
        f"Return {', '.join(metrics) or 'a dict by metric key'}.",
    ]
    call = f"return candidate(truth, {form.role})"
    if stateful:
        call = f"metric = candidate()\n    metric.update(truth, {form.role})\n    return metric.compute()"
    parameters = ", ".join([*sides, *(f"{each.name}={each.neutral!r}" for each in forms.settings)])
    return (
        f'"""An adapter for segcert. Mend the call below, then certify this file\'s `adapter`."""\n\n'
        f"{target.source}\n\n\ndef adapter({parameters}):\n"
        + "".join(f"    # {note}\n" for note in notes)
        + f"    {call}\n"
    )


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"a NumPy array of {value.dtype.name}, of a shape such as {value.shape}"
    record = value[0] if isinstance(value, list) else value
    return f"{'a list of dicts' if isinstance(value, list) else 'a dict'} with {', '.join(record)}"
