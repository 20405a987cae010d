"""Find out which conventions a computation reads, so that one run can speak for many protocols."""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

from segcert.reference.conventions import Protocol

T = TypeVar("T")


class _Noted:
    """A field of a watched protocol, which notes its first reading."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, view: Any, owner: type) -> Any:
        state = vars(view)
        state["_reads"][self.name] = None
        state[self.name] = getattr(state["_source"], self.name)
        return state[self.name]


@cache
def _watched_type(kind: Any) -> type:
    return type(kind.__name__, (kind,), {name: _Noted(name) for name in kind.conventions()})


def watched(protocol: Protocol, reads: dict[str, None]) -> Any:
    """An equivalent protocol that adds to `reads` the name of each convention that is read from it."""
    kind: Any = type(protocol)
    view: Any = object.__new__(_watched_type(kind))
    vars(view).update(_source=protocol, _reads=reads)
    return view


class ByConventions(Generic[T]):
    """A function of a protocol. It is run once for all protocols that agree on what it reads.

    >>> from segcert.reference.protocols import PanopticProtocol
    >>> width = ByConventions(lambda each: each.dilation_ratio if each.overlap == "boundary" else 0)
    >>> width(PanopticProtocol()), width(PanopticProtocol(overlap="boundary"))
    ((0, ('overlap',)), (0.02, ('overlap', 'dilation_ratio')))
    """

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function
        self._read_next: dict[tuple[Any, ...], str] = {}
        self._results: dict[tuple[Any, ...], tuple[T, tuple[str, ...]]] = {}

    def __call__(self, protocol: Protocol) -> tuple[T, tuple[str, ...]]:
        """The result, and the conventions on which it depends."""
        values: tuple[Any, ...] = ()
        reads: dict[str, None] = {}
        while name := self._read_next.get(values):
            values, reads[name] = (*values, getattr(protocol, name)), None
        if values not in self._results:
            result = self._function(watched(protocol, reads))
            for name in [*reads][len(values) :]:
                self._read_next[values] = name
                values = (*values, getattr(protocol, name))
            self._results[values] = result, tuple(reads)
        return self._results[values]
