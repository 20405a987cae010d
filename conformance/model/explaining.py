"""What a family tells `explain`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from segcert.conformance.model.explanation import Sampling
from segcert.optimized.sweeps import Sweep

Changes: TypeAlias = Mapping[str, Any]
"""A protocol, by where it differs from `standard`. Each fault stands under its own name, with True."""


@dataclass(frozen=True)
class Library:
    """How a library was seen to compute some metrics."""

    name: str
    metrics: Collection[str]
    changes: Changes = field(default_factory=dict)
    takes: Collection[str | tuple[str, Any]] = ()
    """The conventions, or single values of them, that its caller can choose."""


@dataclass(frozen=True)
class Sampler:
    """A metric that has been published from random samples."""

    metric: str
    fixed: Changes
    """The conventions under which that was done, whatever the starting protocol says."""
    spread: Callable[[Any, Any, int], Sampling | None]
    """Of a sweep, a protocol and a seed."""


@dataclass(frozen=True)
class Explaining:
    """Which protocols of one family are worth telling apart, and which of them can share their work."""

    sweep: type[Sweep]
    shown: Sequence[str]
    """The metrics in the table and the plot when none is reported."""
    libraries: Sequence[Library]
    moves: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The metrics that a convention can move, unless that is all of them."""
    dormant: Callable[[Changes, str], Iterable[str]] = lambda changes, key: ()
    """The conventions to which the other changes leave no effect on a metric."""
    separate: Collection[str] = ()
    """The conventions for each value of which the images go to another sweep."""
    measured: Collection[str] = ()
    """The others whose values a sweep must know before it reads."""
    rivals: Collection[str] = ()
    """Conventions that do the same job, and are varied one at a time."""
    sampler: Sampler | None = None
    batched: Collection[str] = ()
    """The metrics that the sweep can give for each batch."""
    varied_in_batches: Sequence[str] = ()
    """The conventions in which the code of validation loops usually differs."""
