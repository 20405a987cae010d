"""The places in a result where a metric may be, and which metrics their names suggest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from segcert.conformance.candidates.standalone import picking
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.forms import Forms, squashed

_LONGEST_TUPLE = 16
_PREFIXES = r"^.*/|^(?:val|test|eval|train|get|compute|calculate|calc|cal)_?"
_FILLER = _PREFIXES + r"|_?(?:scores?|coefficient|coeff?|metric)$"


@dataclass(frozen=True)
class Pick:
    """Where one metric is in a result."""

    path: tuple[str | int, ...] = ()
    per_class: bool = False
    skipped: int = 0
    """1 if the values start at class 1."""
    scale: str = ""
    gathered: tuple[str | None, str | None] | None = None
    """For values that are not in one list, the `prefix` and `field` of `picking.by_class`."""

    def read(self, result: Any, classes: Sequence[int]) -> Reading:
        """Raises ValueError if the result has another shape."""
        try:
            if self.gathered and result is not None:
                for step in self.path:
                    result = result[step]
                return self._finish(picking.by_class(result, classes, *self.gathered), ())
            return self._finish(result, self.path)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ValueError(f"it returned {sketch(result)}") from None

    def source(self, result: str, classes: Sequence[int]) -> str:
        """An expression that does what `read` does."""
        options = {name: value for name, value in vars(self).items() if value and name != "gathered"}
        if self.gathered:
            steps = "".join(f"[{step!r}]" for step in options.pop("path", ()))
            result = f"by_class({result}{steps}, {list(classes)}, {self.gathered[0]!r}, {self.gathered[1]!r})"
        return f"reading({', '.join([result, *(f'{name}={value!r}' for name, value in options.items())])})"

    def _finish(self, result: Any, path: Sequence[str | int]) -> Reading:
        value: Reading = picking.reading(result, path, self.per_class, self.skipped, self.scale)
        return value

    @property
    def words(self) -> list[str]:
        """The names on the way to it."""
        named = [step for step in self.path if isinstance(step, str)]
        if not self.gathered and self.path and isinstance(self.path[-1], int):
            return []
        return [*named, *filter(None, self.gathered or ())]


def sketch(result: Any) -> str:
    """A result in a few words."""
    if isinstance(result, dict):
        return "a dict with the keys " + ", ".join(list(result)[:12]) if result else "an empty dict"
    if isinstance(result, list):
        return f"a sequence of {len(result)}"
    return f"{result:.6g}" if isinstance(result, float) else repr(result)


def places(result: Any, classes: Sequence[int], path: tuple[str | int, ...] = ()) -> Iterator[Pick]:
    """Every number and list of numbers in a result, the outermost first."""
    shape = _shape(result)
    if shape == ():
        yield Pick(path)
        return
    if classes and shape and len(shape) == 1:
        yield from _lists(Pick(path, per_class=True), shape[0], classes)
    if not isinstance(result, list | dict):
        return
    if classes:
        yield from _gathered(result, classes, path)
    if isinstance(result, dict) or len(result) <= _LONGEST_TUPLE:
        for step, item in result.items() if isinstance(result, dict) else enumerate(result):
            if not (isinstance(step, str) and step.isdigit() and isinstance(item, dict)):
                yield from places(item, classes, (*path, step))


def _shape(value: Any) -> tuple[int, ...] | None:
    """Without the axes of length 1; None for what is no array of numbers."""
    try:
        return None if isinstance(value, dict) else np.array(value, float).squeeze().shape
    except (TypeError, ValueError):
        return None


def _lists(pick: Pick, length: int, classes: Sequence[int]) -> Iterator[Pick]:
    yield pick
    if length == len(classes) - 1 and classes[0] == 0:
        yield replace(pick, skipped=1)


def _gathered(result: list[Any] | dict[str, Any], classes: Sequence[int], path: Any) -> Iterator[Pick]:
    """Values by class that are spread over keys or records."""
    items: dict[Any, Any] = dict(enumerate(result)) if isinstance(result, list) else result
    numbered = [re.fullmatch(r"(.*?)(\d+)", key) for key in items if isinstance(key, str)]
    groups: dict[str | None, list[Any]] = {}
    for match in filter(None, numbered):
        if int(match[2]) in classes:
            groups.setdefault(match[1], []).append(items[match[0]])
    if not groups and len(items) == len(classes):
        groups[None] = list(items.values())
    for prefix, members in groups.items():
        if all(isinstance(each, dict) for each in members):
            yield from (Pick(path, True, gathered=(prefix, field)) for field in members[0])
        elif isinstance(result, dict) and all(_shape(each) == () for each in members):
            yield Pick(path, True, gathered=(prefix, None))


@cache
def _spellings(family: str, forms: Forms) -> dict[str, list[str]]:
    """The keys that each squashed name may stand for."""
    described = FAMILIES[family]
    known = {key: {squashed(key), *forms.aliases.get(key, ())} for key in described.metrics}
    for key, mean in described.per_class.items():
        own = {squashed(key), *forms.aliases.get(key, ())}
        known[mean] |= {
            before + name for name in own for before in ("", "m", "mean", "avg", "average", "macro")
        }
        known[mean] |= {name + after for name in own for after in ("mean", "avg", "macro")}
        known[f"{key}[]"] = own | {
            name + after for name in own for after in ("s", "perclass", "class", "list")
        }
        known[f"{key}[]"] |= {
            before + name for name in own for before in ("perclass", "class", "percategory")
        }
    found: dict[str, list[str]] = {}
    for key, spellings in known.items():
        for spelling in spellings:
            found.setdefault(spelling, []).append(key)
    return found


def keys_named(family: str, forms: Forms, words: Sequence[str]) -> list[str]:
    """The keys, such as "miou" and "iou[]", that the last one or two of these names may stand for."""
    spellings = _spellings(family, forms)
    bare = [squashed(re.sub(_FILLER, "", word, flags=re.IGNORECASE)) for word in words[-2:]]
    for name in ("".join(bare), "".join(reversed(bare)), *map(squashed, words[-1:]), *bare[-1:]):
        if name in spellings:
            return spellings[name]
    return []
