"""What every accumulator offers."""

from abc import ABC, abstractmethod
from typing import Self

from segcert.reference.results import Result


class Accumulator(ABC):
    """Takes images through `update`, in any order and any split, and always gives the same bits."""

    @abstractmethod
    def merge(self, other: Self) -> Self:
        """Add what `other` has seen to this one, and return it."""

    @abstractmethod
    def compute(self) -> Result:
        """The metrics of all that was seen so far."""

    @abstractmethod
    def reset(self) -> None:
        """Forget all that was seen."""
