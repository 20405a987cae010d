"""How a protocol declares its conventions, and how they are read from text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Convention:
    """One choice on which honest implementations differ. Its phrases are fit for a methods section."""

    words: Mapping[str, str]
    """A phrase for each named value."""
    number: str = ""
    """If a number is allowed, its phrase, with {} for the number."""
    usual: tuple[Any, ...] = ()
    """The numbers, or lists, that are met in practice."""
    many: type | None = None
    """If the value is a list, the type of its items."""
    most: float = math.inf
    rare: tuple[str, ...] = ()
    """Values that are put down to a candidate only when no other gives its answers."""
    by_class: bool = False
    """In place of one number, there may be one for each class."""
    whole: bool = False
    """The number is a count, so there is nothing to solve for between its values."""

    def phrase(self, value: Any) -> str:
        if self.many is str:
            return " and ".join(self.words[item] for item in value) or "no known fault is reproduced"
        if self.many:
            return self.number.format(", ".join(f"{item:g}" for item in value))
        if isinstance(value, list | tuple):
            return self.number.format(", ".join(f"{item:g}" for item in value) + ", class by class")
        return self.words[value] if isinstance(value, str) else self.number.format(f"{value:g}")

    def parse(self, name: str, value: Any) -> Any:
        """The canonical form of a value given in Python, in JSON or on the command line."""
        try:
            if self.by_class and ("," in value if isinstance(value, str) else np.ndim(value)):
                first, *rest = map(self._item, value.split(",") if isinstance(value, str) else value)
                return (first, *rest) if rest else first
            if not self.many:
                return self._item(value)
            items = [item for item in value.split(",") if item] if isinstance(value, str) else list(value)
            parsed = tuple(sorted({self._item(item) for item in items}))
            if parsed or self.many is str:
                return parsed
        except (TypeError, ValueError):
            pass
        raise InputError(f"{name} cannot be {value!r}. It takes {self.allowed}.")

    @property
    def allowed(self) -> str:
        reach = "from 0" if self.most == math.inf else f"from 0 to {self.most:g}"
        number = "a whole number from 1" if self.many is int else f"a {'whole ' * self.whole}number {reach}"
        choices = ", ".join([*self.words, *([number] if self.number else [])])
        if self.by_class:
            return f"{choices}, or a comma-separated list with one for each class"
        return f"a comma-separated list, each item {choices}" if self.many else choices

    def _item(self, value: Any) -> Any:
        word = str(value).strip()
        if word in self.words:
            return word
        number = float(value)
        whole = self.many is int
        if not self.number or not math.isfinite(number) or not whole <= number <= self.most:
            raise ValueError(value)
        if (whole or self.whole) and not number.is_integer():
            raise ValueError(value)
        return int(number) if whole or self.whole else number


def declare(default: Any, convention: Convention) -> Any:
    """A protocol field, with `standard`'s value as its default."""
    return field(default=default, metadata={"convention": convention})


def choice(*rare: str, **words: str) -> Any:
    """A protocol field with named values, `standard`'s first. Underscores in a name become hyphens.

    Positional arguments name the rare values.
    """
    named = {name.rstrip("_").replace("_", "-"): phrase for name, phrase in words.items()}
    return declare(next(iter(named)), Convention(named, rare=rare))


@dataclass(frozen=True)
class Protocol:
    """One value for each convention of a family."""

    def __post_init__(self) -> None:
        for name, convention in self.conventions().items():
            value = getattr(self, name)
            if not (isinstance(value, str) and not convention.many and value in convention.words):
                object.__setattr__(self, name, convention.parse(name, value))

    @classmethod
    def conventions(cls) -> dict[str, Convention]:
        return {each.name: each.metadata["convention"] for each in fields(cls)}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values, which may be text."""
        known = self.conventions()
        for name in values.keys() - known.keys():
            raise InputError(f"There is no convention {name!r} here. Choose from {', '.join(known)}.")
        return replace(self, **values)

    def as_dict(self) -> dict[str, Any]:
        """The values as they stand in JSON."""
        values = {name: getattr(self, name) for name in self.conventions()}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}
