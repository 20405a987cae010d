"""The choices that `--wire KEY=VALUE` takes from the smoke stage."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from segcert.reference.errors import InputError

_CHOICES = {
    "array": ("numpy", "torch"),
    "scale": ("fraction", "percent", "loss", "negated"),
    "batch": ("yes", "no"),
}
_NAMES = ("truth", "pred", "form", "pick", "call", "update", "compute", "then")
KEYS = (*_NAMES, *_CHOICES)


@dataclass(frozen=True)
class Overrides:
    """An empty text leaves the choice to the smoke stage."""

    truth: str = ""
    pred: str = ""
    form: str = ""
    pick: str = ""
    call: str = ""
    update: str = ""
    compute: str = ""
    then: str = ""
    array: str = ""
    scale: str = ""
    batch: str = ""
    constants: Mapping[str, Any] = field(default_factory=dict)
    """A parameter with its value, or a setting with the parameter that takes it."""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Overrides":
        spelled = {key: _word(value) for key, value in given.items() if key in KEYS}
        for key, allowed in _CHOICES.items():
            if spelled.get(key, allowed[0]) not in allowed:
                raise InputError(f"--wire {key} takes {' or '.join(allowed)}, not {spelled[key]!r}.")
        constants = {key: _literal(key, value) for key, value in given.items() if key not in KEYS}
        return cls(**spelled, constants=constants)


def _word(value: Any) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _literal(key: str, value: Any) -> Any:
    """Text that is no Python literal stays text, so `average=macro` needs no quotes."""
    text = value if isinstance(value, str) else repr(value)
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        if isinstance(value, str):
            return value
        raise InputError(f"--wire {key} takes a number, text or list, not {type(value).__name__}.") from None
