"""The document that `certify` gives."""

from typing import Any, Literal, TypeAlias

import msgspec

FORMAT = "segcert.report/1"

Kind: TypeAlias = Literal["defect", "unexplained", "departure", "note"]
Group: TypeAlias = Literal[
    "smoke", "fixtures", "agreement", "conventions", "faults", "laws", "determinism", "scale", "inputs"
]
Outcome: TypeAlias = Literal["passed", "failed", "unsupported", "not_run"]
Holds: TypeAlias = Literal["expected", "itself", "unchanged"]
"""What a proof demands: the expected values, equal first and last values, or inputs left unchanged."""
Shown: TypeAlias = float | str | list[float | None] | None
"""A value, one value a class, or the text of an error."""


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One check. Its `id`, such as "semantic.dtype", is stable across releases."""

    id: str
    group: Group
    title: str
    """What it looks for: "transposing both maps changes the result"."""
    outcome: Outcome
    cases: int = 0
    detail: str = ""
    """Why it is unsupported or was not run."""
    findings: list[str] = []
    """The ids of the findings that explain a failure."""
    reached: str = ""
    """The size of a realistic case. Slow code gets a smaller one, so the digest leaves this out."""


class Tally(msgspec.Struct, frozen=True, kw_only=True):
    """Checks by outcome. Only those that passed or failed count as run."""

    run: int
    total: int
    passed: int
    failed: int
    unsupported: int
    not_run: int


class Impact(msgspec.Struct, frozen=True, kw_only=True):
    """How far a finding moves a figure on the realistic case where it moves it most, which may be by 0."""

    metric: str
    observed: float | None
    expected: float | None
    """Of values by class, both are the mean."""
    case: str
    """Completes "on ...": "2 street scenes with 19 classes"."""


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """One cause, with its smallest proof. Ids are unique in a report, and start with the id of a check."""

    id: str
    kind: Kind
    title: str
    metric: str = ""
    """The key that the proof reads: "miou", or "iou[]" for the values by class."""
    affects: list[str] = []
    """All the keys on which it gives wrong values, where those are known."""
    proof: str = ""
    """The input and the values, in a line."""
    cause: str = ""
    cases: list[dict[str, Any]] = []
    """The shrunk input, or the inputs that a law relates."""
    calls: list[dict[str, Any]] = []
    """How they were put to the candidate: each is a `Call` as stored."""
    holds: Holds = "expected"
    expected: list[Shown] = []
    observed: list[Shown] = []
    """Like `expected`, one entry a call."""
    steady: bool = True
    """False if the observed values change from run to run, which is then the defect."""
    size: float | None = None
    """The largest difference seen from this cause."""
    effect: Impact | None = None
    """None for a note, and where there is no figure to compare, as after a crash."""
    script: str = ""
    """Reproduces it without segcert, and exits 1 while it stands. Written to `reproduce/<id>.py`."""


class Identified(msgspec.Struct, frozen=True, kw_only=True):
    """What the candidate's answers say about one convention."""

    convention: str
    status: Literal["identified", "not-observable", "unexplained"]
    value: Any = None
    phrase: str = ""
    fits: list[Any] = []
    """The values that give these answers, when more than one does."""
    by_metric: dict[str, list[Any]] = {}
    """The values that each key allows, when `value` does not say it all."""


class Habit(msgspec.Struct, frozen=True, kw_only=True):
    """Something that the candidate does, and that no protocol describes."""

    name: str
    value: Any
    phrase: str = ""


class Deviation(msgspec.Struct, frozen=True, kw_only=True):
    """The largest difference between `subject` and `against` on one metric, over `cases` cases."""

    family: str
    metric: str
    subject: str
    against: str
    largest: float
    cases: int


class BaselineChange(msgspec.Struct, frozen=True, kw_only=True):
    """One difference from the baseline."""

    kind: str
    subject: str
    message: str
    fails: bool


class Gate(msgspec.Struct, frozen=True, kw_only=True):
    """How the run compares with a baseline, which then decides the verdict."""

    accepted: dict[str, str]
    """The reason for each accepted finding, by id."""
    changes: list[BaselineChange]
    moved: list[str]
    """The libraries whose version differs from the baseline's."""
    updated: bool = False


class TrialFigure(msgspec.Struct, frozen=True, kw_only=True):
    """One metric on the user's files: the candidate's value, that of its conventions, and `standard`'s."""

    metric: str
    observed: float | list[float | None] | None
    expected: float | list[float | None] | None
    standard: float | list[float | None] | None
    agrees: bool
    """`observed` is `expected`, within the tolerance."""


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    """What `--on` found. It has no part in the verdict."""

    figures: list[TrialFigure]
    images: int
    of: int
    """The images in the files, of which the first `images` were used."""
    by: Literal["set", "image", "mask"]
    """What one call was given. Over several calls, the figures are means."""
    calls: int
    dtype: str
    errors: int
    """The calls that gave no value."""
    error: str
    warnings: list[str]


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """The verdict on one candidate, or on segcert itself."""

    format: str = FORMAT
    verdict: Literal["pass", "fail"]
    target: str
    metrics: list[str]
    options: dict[str, Any]
    """The keywords of `certify` that decide the outcome, without paths."""
    wiring: str = ""
    conventions: dict[str, Any] = {}
    """The value of each convention; null unless it was identified."""
    identification: list[Identified] = []
    habits: list[Habit] = []
    nearest_preset: str | None = None
    methods: str = ""
    """The conventions in a sentence, for a paper's methods section."""
    checks: Tally
    results: list[Check]
    findings: list[Finding]
    deviations: list[Deviation]
    gate: Gate | None = None
    on: Trial | None = None
    others: list["Report"] = []
    """A report for each further family of metrics that the target gives. If one fails, so does this one."""
    versions: dict[str, str]
    seed: int
    digest: str = ""
    run: dict[str, Any] = {}
    """Times, host and paths: `target`, `python`, `command`, `baseline`, `host`, `started`, `seconds`."""
