"""What every accumulator offers: merging, image ids and serialising."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, Self, TypeVar

from segcert.optimized.packing import pack, unpack
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.results import Result

Rules = TypeVar("Rules", bound=Protocol)
Part = TypeVar("Part")


class Accumulator(ABC, Generic[Rules, Part]):
    """Takes images through `update`, in any order and any split, and always gives the same bits.

    The state is a list of parts: frozen records of plain data and arrays, each holding what is kept of
    one image or of one update. Merging joins the lists, so `compute` must not depend on their order.
    One thread at a time may use an accumulator.
    """

    workers: int | None = None
    """The most threads that a large `update` or `compute` may use; None for all cores. It changes no bit."""
    _protocol_type: type[Rules]
    _part_type: type[Part]

    def __init__(self, protocol: Rules | None, **settings: Any) -> None:
        """`settings` are the constructor's other arguments that decide the figures, as JSON data."""
        self.protocol = self._checked(self._protocol_type() if protocol is None else protocol)
        self._settings = settings
        self._parts: list[Part] = []
        self._names: set[str] = set()

    @abstractmethod
    def compute(self) -> Result:
        """The metrics of all that was seen so far."""

    def merge(self, other: Self) -> Self:
        """Add what `other` has seen to this one, and return this one. `other` stays as it is."""
        if type(other) is not type(self):
            raise InputError(f"A {type(self).__name__} cannot merge a {type(other).__name__}.")
        if other is self:
            raise InputError("Merging an accumulator into itself would count every image twice.")
        ours, theirs = (each._settings | each.protocol.as_dict() for each in (self, other))
        for key, value in ours.items():
            if value != theirs[key]:
                raise InputError(
                    f"These accumulators differ in {key}: {value!r:.200} against {theirs[key]!r:.200}. "
                    "Only those with the same settings can be merged."
                )
        self._add(other._parts, sorted(other._names))
        return self

    def reset(self) -> None:
        """Forget all that was seen."""
        self._parts, self._names = [], set()

    def to_bytes(self) -> bytes:
        """The settings and the state, for `from_bytes` in another process."""
        header = {"settings": self._settings, "protocol": self.protocol.as_dict(), "ids": sorted(self._names)}
        return pack(type(self).__name__, header, self._parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The accumulator that gave `data`. Nothing is unpickled."""
        header, parts = unpack(cls.__name__, data, cls._part_type)
        restored = cls(protocol=cls._protocol_type().updated(header["protocol"]), **header["settings"])
        restored._add(parts, header["ids"])
        return restored

    def _add(self, parts: Sequence[Part], names: Iterable[str | None]) -> None:
        """The only way into the state, and the last step of an update: it takes everything or nothing."""
        fresh: set[str] = set()
        for name in names:
            if name in self._names or name in fresh:
                raise InputError(
                    f"Image {name!r} would be counted twice. "
                    "If a distributed sampler pads its last batch with repeats, leave those out."
                )
            if name is not None:
                fresh.add(name)
        self._parts += parts
        self._names |= fresh

    def _protocol_for(self, protocol: Rules | None, fixed: Iterable[str] = ()) -> Rules:
        """The protocol of one `compute`. The `fixed` conventions were applied as the images came in."""
        chosen = self.protocol if protocol is None else self._checked(protocol)
        for name in fixed:
            if getattr(chosen, name) != getattr(self.protocol, name):
                raise InputError(f"{name} decides what is kept of an image. Give it to a new accumulator.")
        if not self._parts:
            raise InputError("There are no images to score. Call update first.")
        return chosen

    def _checked(self, protocol: Rules) -> Rules:
        if not isinstance(protocol, self._protocol_type):
            raise InputError(f"protocol must be a {self._protocol_type.__name__}, not {protocol!r}.")
        return protocol


def image_names(image_ids: Any, count: int) -> list[str | None]:
    """The ids of a batch of `count` images as text, or None for each if there are no ids.

    >>> image_names([7, "b.png"], 2), image_names("a.png", 1), image_names(None, 2)
    (['7', 'b.png'], ['a.png'], [None, None])
    """
    if image_ids is None:
        return [None] * count
    ids = _plain(image_ids)
    listed = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
    if len(listed) != count:
        raise InputError(f"There are {len(listed)} image ids for {count} images. Give one id for each image.")
    return [None if each is None else str(_plain(each)) for each in listed]


def _plain(value: Any) -> Any:
    """Arrays and tensors as Python values, so that an id reads the same in every container."""
    return value.tolist() if hasattr(value, "tolist") else value
