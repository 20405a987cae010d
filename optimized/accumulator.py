"""What every accumulator offers: merging, image ids and serialising."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, Self, TypeVar

from segcert.optimized.packing import pack, unpack
from segcert.optimized.presets import protocol_of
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

    def __init__(self, protocol: Rules | str | None, **settings: Any) -> None:
        """`settings` are the constructor's other arguments that decide the figures, as JSON data."""
        self.protocol = protocol_of(self._protocol_type, "standard" if protocol is None else protocol)
        self._settings = settings
        self._parts: list[Part] = []
        self._names: set[str] = set()
        self.doubts: set[str] = set()
        """Warnings about the form in which images came."""

    @abstractmethod
    def compute(self) -> Result:
        """The metrics of all that was seen so far."""

    def classes(self) -> Sequence[tuple[int | str, str]]:
        """The id and name of each entry of the lists by class. Empty if they are numbered from 0."""
        return region_classes(dict(self._settings.get("regions") or ()))

    def settings(self) -> dict[str, Any]:
        """What decides the figures besides the data, the classes and the protocol."""
        return {
            key: value
            for key, value in self._settings.items()
            if key != "num_classes" and (value is not None or key not in ("regions", "threshold"))
        }

    def merge(self, other: Self) -> Self:
        """Add what `other` has seen to this one, and return this one. `other` stays as it is."""
        if type(other) is not type(self):
            raise InputError(f"A {type(self).__name__} cannot merge a {type(other).__name__}.")
        if other is self:
            raise InputError("Merging an accumulator into itself would count every image twice.")
        self._check_alike(other, "Only those with the same settings can be merged.")
        self._add(other._parts, sorted(other._names))
        self.doubts |= other.doubts
        return self

    def reset(self) -> None:
        """Forget all that was seen."""
        self._parts, self._names, self.doubts = [], set(), set()

    def to_bytes(self) -> bytes:
        """The settings and the state, for `from_bytes` in another process."""
        header = {"settings": self._settings, "protocol": self.protocol.as_dict(), "ids": sorted(self._names)}
        return pack(type(self).__name__, header | {"doubts": sorted(self.doubts)}, self._parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The accumulator that gave `data`. Nothing is unpickled."""
        header, parts = unpack(cls.__name__, data, cls._part_type)
        restored = cls(protocol=cls._protocol_type().updated(header["protocol"]), **header["settings"])
        restored._add(parts, header["ids"])
        restored.doubts.update(header.get("doubts", ()))
        return restored

    def state_dict(self) -> dict[str, bytes]:
        """The state for a checkpoint, as PyTorch's modules give theirs."""
        return {"state": self.to_bytes()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Take that state in place of the present one. The settings must be the same."""
        if not isinstance(state_dict, Mapping) or not isinstance(state_dict.get("state"), bytes):
            raise InputError(f"This is not what state_dict gives: {state_dict!r:.80}")
        saved = self.from_bytes(state_dict["state"])
        self._check_alike(saved, "Make the accumulator with the settings of the one that was saved.")
        self.reset()
        self.merge(saved)

    def _check_alike(self, other: Self, way_out: str) -> None:
        ours, theirs = (each._settings | each.protocol.as_dict() for each in (self, other))
        for key, value in ours.items():
            if value != theirs[key]:
                values = f"{value!r:.200} against {theirs[key]!r:.200}"
                raise InputError(f"These accumulators differ in {key}: {values}. {way_out}")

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

    def _protocol_for(self, protocol: Rules | str | None, fixed: Iterable[str] = ()) -> Rules:
        """The protocol of one `compute`. The `fixed` conventions were applied as the images came in."""
        chosen = self.protocol if protocol is None else protocol_of(self._protocol_type, protocol)
        for name in fixed:
            if getattr(chosen, name) != getattr(self.protocol, name):
                raise InputError(f"{name} decides what is kept of an image. Give it to a new accumulator.")
        if not self._parts:
            raise InputError("There are no images to score. Call update first.")
        return chosen


def region_classes(regions: Mapping[str, Sequence[int]]) -> list[tuple[int | str, str]]:
    """
    >>> region_classes({"whole": (1, 2), "core": (2,)})
    [('1+2', 'whole'), ('2', 'core')]
    """
    return [("+".join(map(str, labels)) or at, name) for at, (name, labels) in enumerate(regions.items())]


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
