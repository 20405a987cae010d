"""The document that `explain` gives."""

from typing import Any, Literal, TypeAlias

import msgspec

FORMAT = "segcert.explanation/1"

Metrics: TypeAlias = dict[str, float | None]
Order: TypeAlias = Literal["name", "number"]
"""Whether names are sorted as text, or with 9 before 10."""
LastBatch: TypeAlias = Literal["equal", "weighted", "dropped"]
"""How a short last batch counts: like any other, by its size, or not at all."""


class Batches(msgspec.Struct, frozen=True):
    """How a validation loop cut up the images, when a figure is the mean of its batches' values."""

    size: int
    order: Order
    last: LastBatch


class Match(msgspec.Struct, frozen=True, omit_defaults=True):
    """A protocol, with its values for the reported metrics."""

    conventions: dict[str, Any]
    changes: list[str]
    """The values for --set that turn `standard` into it."""
    metrics: Metrics
    libraries: list[str]
    batches: Batches | None = None
    """If given, the protocol applies within each batch."""
    figures: int = 0
    """Which it is for: 0 for `reported`, and from 1 for `also_reported`."""


class Effect(msgspec.Struct, frozen=True):
    """The result once a single convention of the starting protocol has another value."""

    convention: str
    value: Any
    metrics: Metrics | None
    """None if that protocol refuses the data."""


class Sampling(msgspec.Struct, frozen=True):
    """Where a metric falls when each class ranks only a random sample of its pixels."""

    metric: str
    pixels: int
    draws: int
    seed: int
    exact: float
    low: float
    high: float
    inside: bool | None = None
    """Whether the reported figure lies from `low` to `high`; None if there is no such figure."""


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    """The fields from `matches` to `no_difference` are empty unless figures were reported."""

    format: str = FORMAT
    family: str
    reported: dict[str, str]
    also_reported: list[dict[str, str]] = []
    """The second figure of each metric that has one, the third, and so on. Each set is explained alone."""
    matches: list[Match] = []
    """Nearest to `standard` first."""
    nearest: list[Match] = []
    """If nothing matches, the protocols that come closest."""
    tried: int = 0
    distinct: int = 0
    """How many different results the tried protocols gave, at the printed precision."""
    matched: int = 0
    """How many of the tried protocols match, with those that only add a change without effect."""
    cannot_move: list[str] = []
    no_difference: list[str] = []
    shuffled: list[int] = []
    """If nothing matches `reported`, the sizes of shuffled batches whose mean may give it."""
    protocol: dict[str, Any]
    """The starting protocol."""
    metrics: Metrics | None
    """Its result; None if it refuses the data."""
    effects: list[Effect]
    sampling: Sampling | None
    warnings: list[str]
    digests: dict[str, str]
    run: dict[str, Any]

    @property
    def passed(self) -> bool:
        return not self.reported or len({each.figures for each in self.matches}) > len(self.also_reported)
