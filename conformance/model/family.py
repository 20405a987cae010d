"""A family of metrics: the one object through which every command knows it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.presets import PRESETS

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scores import Scores
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite

Reals: TypeAlias = NDArray[np.float64]
Resampler: TypeAlias = Callable[[Reals], Mapping[str, Reals]]
"""From how often each resample holds each image, to each resample's values: "miou", and "iou[]" by class."""


@dataclass(frozen=True)
class MetricSet:
    """Metrics that share an input, and their presets."""

    name: str
    metrics: tuple[str, ...]
    """The keys of `metrics`, the headline figure first."""
    per_class: Mapping[str, str]
    """Each key of `per_class`, with the key of its mean."""
    image_metric: str
    """What `ImageStats.value` holds."""
    lower_is_better: frozenset[str] = field(default_factory=frozenset)
    """The distances and losses. Every other metric lies between 0 and 1."""
    lengths: frozenset[str] = field(default_factory=frozenset)
    """The metrics that have the unit of the spacing."""

    @property
    def presets(self) -> Mapping[str, Protocol]:
        return PRESETS[self.name]

    def protocol(self, preset: str | Protocol | None = None, changes: Mapping[str, Any] | None = None) -> Any:
        """A preset (by default `standard`) or a protocol, with some conventions changed."""
        chosen = preset if isinstance(preset, Protocol) else self.presets.get(preset or "standard")
        if chosen is None or type(chosen) is not type(self.presets["standard"]):
            raise InputError(
                f"{self.name} has no protocol {preset!r}. Choose from {', '.join(self.presets)}."
            )
        return chosen.updated(changes or {})


class Family(MetricSet, ABC):
    """Each part is imported when it is first used, so that a command starts without the others'."""

    @property
    @abstractmethod
    def suite(self) -> "Suite":
        """The cases, laws and faults with which code is certified."""

    @property
    @abstractmethod
    def forms(self) -> "Forms":
        """The ways in which people's code takes the input."""

    @property
    @abstractmethod
    def scoring(self) -> "Scoring":
        """How `score` reads and shows it."""

    @property
    @abstractmethod
    def explaining(self) -> "Explaining":
        """How `explain` measures many protocols in one reading."""

    def resampler(self, scores: "Scores") -> Resampler | None:
        """None if its scores keep no statistics from which to resample images."""
        return None
