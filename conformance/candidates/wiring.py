"""How one candidate is called, as expressions that the worker evaluates and a reproducer prints."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from segcert.conformance.model.calls import Call
from segcert.fixtures.cases import Case


@dataclass(frozen=True)
class Supplied:
    """What one parameter is given."""

    parameter: str
    expression: str
    role: str = ""
    """The entry of the case that it carries; empty for a constant."""
    by_position: bool = False
    optional: bool = False
    """It is left out when the case lacks that entry."""
    is_data: bool = False
    tensor: bool = False

    def source(self, case: Case, call: Call) -> str:
        text = self.expression
        if self.role == "logits" and "logits" not in case:
            # The smoke stage's examples hold probabilities.
            text = re.sub(r"\blogits\b", "np.log(probs)", text)
        elif not self.is_data:
            # A setting takes the type of the scores, whichever kind this case holds.
            held = "logits" if "logits" in case else "probs"
            text = re.sub(r"\b(?:probs|logits)(?=\.dtype)", held, text)
        side = "truth" if self.role == "truth" else "pred"
        if self.is_data and call.scores and side == "pred":
            text = f"np.where({text} > 0, {call.scores[1]}, {call.scores[0]}).astype(np.float32)"
        if self.is_data and call.layout != "c" and call.laid_out in ("both", side):
            text = f"{call.layout.replace('-', '_')}({text})"
        return f"tensor({text})" if self.tensor else text


@dataclass(frozen=True)
class Wiring:
    """A function is one callee. An accumulator is built, fed through the callee, and read by `compute`."""

    callee: str
    arguments: tuple[Supplied, ...]
    factory: str = ""
    """What makes `metric`, if the callee is its method."""
    settings: tuple[Supplied, ...] = ()
    """The arguments of the factory."""
    compute: str = ""
    reset: str = ""
    neutral: Mapping[str, Any] = field(default_factory=dict)
    """The values of settings that a case leaves out."""
    one_image: bool = False
    """The callee takes one image at a time."""
    scored: bool = False

    @property
    def roles(self) -> frozenset[str]:
        return frozenset(each.role for each in (*self.settings, *self.arguments) if each.role)

    def request(self, call: Call) -> dict[str, Any]:
        """The call in the terms of `standalone.session`. Raises ValueError if it cannot be made."""
        feeds, earlier = call.batches, call.earlier
        if not self.compute and len(feeds) != 1:
            raise ValueError("a function takes exactly one batch")
        if self.one_image and any(len(case["truth"]) != 1 for case in (*earlier, *feeds)):
            raise ValueError("it takes one image at a time")
        if call.scores and not self.scored:
            raise ValueError("it takes no scores by class")
        only_built = {each.role for each in self.settings} - {each.role for each in self.arguments}
        for role in only_built:
            if len({repr(case.get(role)) for case in (*earlier, *feeds)}) > 1:
                raise ValueError(f"the batches differ in {role}, which only the constructor takes")
        first = next(iter((*feeds, *earlier)), {})
        return {
            "create": self.factory and self._step(self.factory, self.settings, first, Call([])),
            "earlier": [self._step(self.callee, self.arguments, case, Call([])) for case in earlier],
            "feeds": [self._step(self.callee, self.arguments, case, call) for case in feeds],
            "compute": self.compute,
            "reset": self.reset,
            "repeat": call.repeat,
            "peek": call.peek,
        }

    def _step(self, callee: str, arguments: Iterable[Supplied], case: Case, call: Call) -> dict[str, Any]:
        given = [each for each in arguments if each.role in case or not each.optional]
        sources = {each: each.source(case, call) for each in given}
        used = set(re.findall(r"(?<!['\".])\b\w+", " ".join(sources.values())))
        values = {**case, **{name: value for name, value in self.neutral.items() if name not in case}}
        return {
            "callee": callee,
            "case": {name: value for name, value in values.items() if name in used},
            "zoom": call.zoom,
            "args": [text for each, text in sources.items() if each.by_position],
            "kwargs": {each.parameter: text for each, text in sources.items() if not each.by_position},
        }
