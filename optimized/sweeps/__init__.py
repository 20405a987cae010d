"""Accumulators that read the data once and then give one metric under many protocols."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

from segcert.optimized.accumulator import Accumulator
from segcert.optimized.averaging import Integers, Reals
from segcert.reference.errors import InputError


class Sweep(Accumulator[Any, Any], ABC):
    """Mixed into a family's accumulator. It is asked only once all images are in, and so keeps its work."""

    measured: Sequence[Any]
    """The protocols for which images are measured. Those asked for may differ in the other conventions."""

    @classmethod
    def like(cls, model: Accumulator[Any, Any], measured: Sequence[Any]) -> Self:
        """An empty sweep with the settings of an ordinary accumulator."""
        sweep = cls(protocol=cls._covering(measured), **model._settings)
        sweep.measured = measured
        return sweep

    @abstractmethod
    def metric(self, key: str, protocol: Any) -> float | None:
        """Raises `InputError` if the protocol refuses the data."""

    def image_names(self) -> list[str]:
        """In the order in which the images came."""
        return [part.name for part in self._parts]

    def by_batch(self, key: str, protocol: Any, batch: Integers) -> Reals:
        """The metric of each batch, given the batch of each image. The protocol applies within a batch."""
        raise InputError(f"{key} is not computed by batch.")

    def idle(self) -> set[str]:
        """Conventions and faults that this data is known not to bring into play."""
        return set()

    @staticmethod
    def _covering(measured: Sequence[Any]) -> Any:
        """The protocol under which `update` keeps enough for them all."""
        return measured[0]


class Fan:
    """Feeds several sweeps. One that refuses the data drops out, and only the last to do so is an error."""

    def __init__(self, sweeps: Mapping[Hashable, Sweep], refusals: Mapping[Hashable, str]) -> None:
        self.sweeps, self.refusals = dict(sweeps), dict(refusals)
        self.workers: int | None = None
        self.doubts: set[str] = set()

    def update(self, **arguments: Any) -> None:
        errors = {}
        for name, sweep in self.sweeps.items():
            sweep.workers = self.workers
            try:
                sweep.update(**arguments)  # type: ignore[attr-defined]  # Each family has its own keywords.
            except InputError as error:
                errors[name] = error
        if len(errors) == len(self.sweeps):
            raise next(iter(errors.values()))
        self._drop({name: str(error) for name, error in errors.items()})

    def merge(self, other: Self) -> Self:
        self._drop(other.refusals)
        for name, sweep in self.sweeps.items():
            sweep.merge(other.sweeps[name]).workers = self.workers
        return self

    def _drop(self, refusals: Mapping[Hashable, str]) -> None:
        self.refusals = {**refusals, **self.refusals}
        self.sweeps = {name: sweep for name, sweep in self.sweeps.items() if name not in refusals}
