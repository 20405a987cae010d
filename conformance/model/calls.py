"""What the engine asks of a candidate, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from segcert.fixtures.cases import Case, decode, encode
from segcert.reference.errors import InputError

Reading: TypeAlias = float | list[float | None] | None
"""A value as a fraction, never a percentage; None if undefined. Under a key such as "iou[]", one a class."""

Layout: TypeAlias = Literal["c", "fortran", "strided", "read-only"]
Zoom: TypeAlias = tuple[int | Sequence[int], int | Sequence[int]]
"""How often rows and columns are repeated: all alike, or with a count for each."""
Status: TypeAlias = Literal[
    "value", "raised", "crashed", "timeout", "memory", "unreadable", "declined", "adapter"
]
Scale: TypeAlias = Literal["fraction", "percent", "loss", "negated"]
"""How a candidate writes a metric: as it is, times 100, as 1 minus it, or as its negative."""


class CannotLoad(InputError):
    """The target's code does not run as far as defining it."""


class MissingPackage(CannotLoad):
    def __init__(self, message: str, package: str = "") -> None:
        super().__init__(message)
        self.package = package
        """The name under which it is imported."""


class CannotWire(InputError):
    """No way to call the target was confirmed to give the metric."""


class NoMetric(CannotWire):
    """It can be called, and what it returns is not confirmed to be the metric."""


@dataclass(frozen=True)
class Call:
    """One question. A class is built anew, gets `update` for each batch, then `compute`."""

    batches: Sequence[Case]
    """A function takes exactly one."""
    zoom: Zoom = (1, 1)
    """Each pixel becomes a block of so many rows and columns, in every array of two or more axes."""
    repeat: int = 1
    """The batches are fed this many times over."""
    layout: Layout = "c"
    laid_out: Literal["both", "truth", "pred"] = "both"
    """The side that has this layout. The other is in C order."""
    scores: tuple[float, float] | None = None
    """For a prediction that is made into scores by class: those of the other classes, and of the chosen."""
    threads: int | None = None
    """Run with every thread pool held to this size."""
    fresh: int | None = None
    """Run in a new process, with this as its hash and random seed."""
    earlier: Sequence[Case] = ()
    """Fed and computed first, and followed by `reset`."""
    peek: bool = False
    """`compute` is also called after each batch."""

    def stored(self) -> dict[str, Any]:
        """The call as JSON data, without the fields that have their default."""
        plain = vars(Call([]))
        return {name: encode(value) for name, value in vars(self).items() if value != plain[name]}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Call":
        scores = stored.get("scores")
        pairs = {"zoom": tuple(stored.get("zoom", (1, 1))), "scores": scores and tuple(scores)}
        return cls(**decode(dict(stored)) | pairs)


@dataclass(frozen=True)
class Answer:
    """What a call gave.

    `raised`: the candidate raised, or called exit. `crashed`: its process died. `unreadable`: it returned
    something that is no metric. `declined`: the adapter or the input form cannot pass this case on.
    `adapter`: our own glue failed, or a package is missing. The last two say nothing about the candidate.
    """

    status: Status
    values: Mapping[str, Reading] = field(default_factory=dict)
    error: str = ""
    """One line, free of paths and addresses, so that equal runs give equal reports."""
    changed_inputs: bool = False
    warned: bool = field(default=False, compare=False)
    """It issued a warning, or wrote to standard error."""
    seconds: float = field(default=0.0, compare=False)
    """The processor time that it took."""


@dataclass(frozen=True)
class Limits:
    """The cases that a candidate can be given."""

    takes: frozenset[str] | None = None
    """The settings that reach it; None for all. A case leaves the others at their neutral value."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Settings that must have this value, such as `num_classes` for code with a fixed class count."""
    without: frozenset[str] = frozenset()
    """Traits that a case must not have, such as `several_images` for code without a batch axis."""
    spared: frozenset[str] = frozenset()
    """Traits and large cases that such code hardly ever meets in use. Only a thorough run gives them."""

    def varies(self, setting: str) -> bool:
        return setting not in self.fixed and (self.takes is None or setting in self.takes)


class Candidate(Protocol):
    """Code under test, wired so that it can be asked."""

    name: str
    """For the report, without folders: "metrics.py:mean_iou"."""
    keys: tuple[str, ...]
    """What it answers: "miou" for a number, "iou[]" for a value a class."""
    limits: Limits
    wiring: str
    """How it is called, in a sentence."""
    versions: Mapping[str, str]
    """Python and the third-party distributions that it loaded."""
    stateful: bool
    """It is a class with `update` and `compute`."""
    resettable: bool
    isolated: bool
    """It runs in a child process, so `fresh`, `threads` and time limits can be honoured."""
    scales: Mapping[str, Scale]
    """For each key. Readings are converted already."""

    @property
    def shims(self) -> Sequence[str]:
        """What it has used so far that does not exist here, such as "np.int" or ".cuda()"."""

    def ask(self, call: Call, timeout: float) -> Answer:
        """Never raises on the candidate's account, and never lets it change the arrays in `call`.

        Time spent waiting for a processor does not count, and a call times out only if it does so twice.
        """

    def ask_many(self, calls: Sequence[Call], timeout: float) -> list[Answer]:
        """What `ask` gives for each, on several cores. The calls must not depend on one another."""

    def script(self, calls: Sequence[Call], key: str) -> str:
        """Python source, free of segcert, that makes these calls and leaves `observed`, a list of readings.

        A call that raises leaves the error's text as its reading.
        """

    def close(self) -> None:
        """End every process that it started."""
