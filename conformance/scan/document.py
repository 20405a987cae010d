"""The document that `scan` gives."""

from typing import Any, Literal, TypeAlias

import msgspec

from segcert.conformance.audit.document import Audit, Unread
from segcert.conformance.model.report import BaselineChange, Finding, Habit, Tally

FORMAT = "segcert.scan/1"

Verdict: TypeAlias = Literal["pass", "fail", "not-run"]
Obstacle: TypeAlias = Literal[
    "listed", "inline", "side-effect", "missing-package", "unwired", "undecided", "budget"
]
"""Why a candidate was not run."""


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    """A candidate's result in one family."""

    family: str
    metrics: list[str]
    wiring: str
    conventions: dict[str, Any]
    """Those that were identified."""
    habits: list[Habit]
    checks: Tally


class Scanned(msgspec.Struct, frozen=True, kw_only=True):
    """One piece of metric code."""

    target: str
    """`path/from/the/root.py:name`."""
    line: int
    """In a notebook, the number of the cell."""
    verdict: Verdict = "not-run"
    reason: str = ""
    """Why it was not run, or its worst finding."""
    obstacle: Obstacle | None = None
    metrics: list[str] = []
    conventions: dict[str, Any] = {}
    departures: dict[str, Any] = {}
    """The conventions whose value is not `standard`'s."""
    findings: list[Finding] = []
    accepted: dict[str, str] = {}
    """The baseline's reason for each finding that it accepts, by id."""
    families: list[Judgement] = []
    used_by: list[str] = []
    """Its call sites, as `path:line`."""
    evaluates: bool = False
    """An evaluation script uses it."""
    num_classes: int | None = None
    """The class count that its call sites give, if they agree on one."""
    ignore_index: int | None = None
    fed_by: str | None = None
    """For a function of a confusion matrix, the target that makes the matrix."""
    copy_of: str | None = None
    """An identical candidate, which was judged in its place."""

    @property
    def path(self) -> str:
        return self.target.rpartition(":")[0]


class LibraryUse(msgspec.Struct, frozen=True, kw_only=True):
    """Calls of a library in the atlas, with what the atlas found in it under its default options."""

    calls: list[str]
    adapter: str
    version: str
    departures: dict[str, Any]
    defects: list[str]
    used_by: list[str]


class Disagreement(msgspec.Struct, frozen=True, kw_only=True):
    """Candidates that compute one metric under different values of a convention."""

    metric: str
    convention: str
    targets: dict[str, list[str]]
    """By the convention's value."""


class Scan(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    verdict: Verdict
    """"not-run" if nothing was checked."""
    reason: str = ""
    """Why the verdict is "not-run"."""
    counts: dict[str, int]
    """Python `files` read; candidates `found`, `judged`, `passed`, `failed` and `not_run`."""
    candidates: list[Scanned]
    disagreements: list[Disagreement] = []
    libraries: list[LibraryUse] = []
    unread: list[Unread] = []
    audit: Audit | None = None
    changes: list[BaselineChange] | None = None
    """The differences from the baseline; None without one."""
    run: dict[str, Any] = {}
    """`path`, `folder` (its place in a Git clone), `python`, `baseline`, `updated`, `started`, `seconds`."""


def spelled(value: Any) -> str:
    """A convention's value in few characters."""
    if isinstance(value, list | tuple):
        return ",".join(map(spelled, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)
