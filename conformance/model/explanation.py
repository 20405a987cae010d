"""The document that `explain` gives."""

from typing import Any, TypeAlias

import msgspec

FORMAT = "segcert.explanation/1"

Metrics: TypeAlias = dict[str, float | None]


class Match(msgspec.Struct, frozen=True):
    """A protocol, with its values for the reported metrics."""

    conventions: dict[str, Any]
    changes: list[str]
    """The values for --set that turn `standard` into it."""
    metrics: Metrics
    libraries: list[str]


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
        return bool(self.matches) or not self.reported
