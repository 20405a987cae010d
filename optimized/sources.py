"""How a data set offers itself for scoring: as shards that any thread or machine can read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from numpy.typing import NDArray

from segcert.optimized.accumulator import Accumulator
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Batch:
    """A shard, read and checked."""

    arguments: Mapping[str, Any]
    """The keywords of one call of `update`."""
    origin: str
    """The files behind it. An `InputError` from `update` is reported under this name."""
    truth_digest: bytes
    """Depends on the content of the truth alone, and not on where it is stored."""
    pred_digest: bytes
    facts: Any = None
    """Something small and picklable, for judgements that need the whole set; see `Source.review`."""
    by_image: Mapping[str, bytes] = field(default_factory=dict)
    """A digest of each image's truth, by name, so that a change can be traced to its image."""


@dataclass(frozen=True)
class Overlay:
    """One class in one image, for a picture: 0 outside it, and inside it a number for each object."""

    truth: NDArray[Any]
    pred: NDArray[Any]
    spacing: Sequence[float] | None
    x_first: bool
    """The axes are in the order of NIfTI, and not in that of rows and columns."""


class Shard(ABC):
    """A few images. It is picklable, and holds only what is needed to read them."""

    images: int = 1

    @property
    def holds_gil(self) -> bool:
        """Whether reading it keeps other threads waiting, so that processes serve better."""
        return False

    @abstractmethod
    def read(self) -> Batch:
        """Raises `InputError` for bad input. May be called more than once, and from any thread."""

    def sharing(self, shared: list[Any]) -> Self:
        """A copy that keeps what it reads in `shared`, and takes from there what another has read."""
        return self

    def refusal(self, batch: Batch, error: InputError) -> str:
        """What to tell the user when `update` refuses the batch."""
        return f"{batch.origin}: {error}"


class Source(ABC):
    """A truth with its predictions. It stays on the machine that asks; only its shards travel."""

    @abstractmethod
    def shards(self) -> Sequence[Shard]:
        """The images in order, cut up in a way that depends on the truth alone."""

    @abstractmethod
    def accumulator(self, protocol: Any) -> Accumulator[Any, Any]:
        """An empty, picklable accumulator for the batches."""

    @abstractmethod
    def classes(self) -> Sequence[tuple[int | str, str]]:
        """The id and name of each entry of the accumulator's lists by class.

        Entries beyond these are numbered by their position.
        """

    def settings(self) -> dict[str, Any]:
        """What decides the figures besides data and protocol, as JSON data without paths."""
        return {}

    def inputs(self) -> Sequence[Any]:
        """The paths that are read besides those that the user named, such as a folder of PNG files."""
        return ()

    def length_unit(self, facts: Sequence[Any]) -> str:
        """That of the distances, given the facts of all batches."""
        return "pixels"

    def overlay(self, image: str, class_id: int | str) -> Overlay | None:
        """Reads one image again. None if it cannot be pictured."""
        return None

    def review(self, facts: Sequence[Any]) -> list[str]:
        """The warnings about the input, given the facts of all batches in order. May still refuse it."""
        return []
