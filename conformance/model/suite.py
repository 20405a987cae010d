"""How a family describes itself to the engine.

Names become check ids, which baselines store: add freely, but never rename. Laws, faults, large cases and
invalid inputs share one name space in a family. A `title` says what is wrong when the check fails, and a
`cause` is the glossary's entry: the likely mistake, and how to mend it.
"""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.model.calls import Call, Limits, Reading, Zoom
from segcert.conformance.model.readings import Readings
from segcert.fixtures.cases import Case
from segcert.reference.results import Result

if TYPE_CHECKING:
    from segcert.optimized.accumulator import Accumulator

Map: TypeAlias = NDArray[np.integer]
_DATA = ("truth", "pred", "probs", "logits")

Model: TypeAlias = Callable[[Case, Any], Result]
"""A case and a protocol give a result, or raise `InputError`.

A setting that is also a convention, such as `tolerance`, has by then moved from the case to the protocol.
"""
Mistake: TypeAlias = Callable[[Model, Case, Any], Result]
"""What faulty code gives on a case, worked out with a model of the code without that fault."""


@dataclass(frozen=True)
class Trait:
    """A property of a case. When all wrong answers share one, it names their likely cause."""

    name: str
    phrase: str
    """Completes "when ...": "the image is not square"."""
    cause: str
    test: Callable[[Case], bool]
    refusable: bool = False
    """Raising on such a case is a limit of the candidate, not a defect."""
    refusal: tuple[str, str] | None = None
    """The convention and value that raising stands for, if there is one. Implies `refusable`."""
    unsettled: bool = False
    """No definition settles the value, so another one is only a note. Implies `refusable`."""
    degenerate: bool = False
    """Code may decline to give a value for such a case. If it gives one, that must be right."""
    keys: Collection[str] | None = None
    """The only keys that it unsettles, and for which it can be blamed; None for every key."""
    ordered: bool = False
    """The order of the images may matter by definition."""

    @property
    def may_raise(self) -> bool:
        return bool(self.refusable or self.refusal or self.unsettled or self.degenerate)

    def touches(self, key: str) -> bool:
        return self.keys is None or key in self.keys


@dataclass(frozen=True)
class Law:
    """A relation among the values of some cases.

    It must hold under `standard`. Under another protocol it binds only where the reference obeys it.
    """

    name: str
    title: str
    cause: str
    cases: Callable[[Case], Sequence[Case]]
    """The cases that it relates, made from a given one without chance; none if its precondition fails."""
    implied: Callable[[str, Sequence[Readings], Sequence[Case]], Reading]
    """What the last case must give for a key, going by the readings of all the cases."""
    keys: Mapping[str, Collection[str]] | None = None
    """The keys that it binds, each with the other keys that it reads; None for every key."""
    group: Literal["laws", "determinism"] = "laws"


@dataclass(frozen=True)
class Fault:
    """A known mistake, recognised when a model of it gives the candidate's very answers."""

    name: str
    title: str
    cause: str
    models: Sequence[Mistake] = ()
    """Ways to make the mistake; none if the protocol's `faults` has it."""
    convention: str | None = None
    """Makes it no fault but a mix of this convention's values: a note, or a departure if one is claimed."""


@dataclass(frozen=True)
class Large:
    """A small case blown up, so that its value is known by construction. List them from small to large."""

    name: str
    title: str
    cause: str
    case: Callable[[Limits], Case | None]
    zoom: Zoom = (1, 1)
    repeat: int = 1
    """More than 1 is only for classes."""
    thorough: bool = False
    keys: Collection[str] | None = None
    resembles: str = ""
    """The kind of data set that it stands for, if any: "street scenes".

    Slow code then gets a smaller one, and the effect of each defect is measured on it.
    """


@dataclass(frozen=True)
class Invalid:
    """A way to spoil a case. Accepting it silently is a note."""

    name: str
    title: str
    cause: str
    spoil: Callable[[Case], Case | None]
    harmless: bool = False
    """The spoiled case still has a plain meaning, so code that gives the unspoiled value gets no note."""


class NotNegative:
    """As `fillers`: any value that a metric can take."""

    def __contains__(self, value: object) -> bool:
        return isinstance(value, float) and value >= 0


@dataclass(frozen=True)
class Oracle:
    """An outside implementation."""

    name: str
    """Its distribution, such as "scikit-learn"."""
    evaluate: Callable[[Case, Any], Result | None]
    """Like a `Model`, but None where it cannot speak. Its result may have only some keys."""


@dataclass(frozen=True, kw_only=True)
class Suite:
    """All that the engine knows of a family."""

    reference: Model
    accumulator: "type[Accumulator[Any, Any]]"
    oracles: Sequence[Oracle]

    generate: Callable[[Random, Limits], Case]
    """A small valid case that favours edges, drawn with `random`, `randint` and `choice` alone.

    Draw each edge independently and in a minority of cases, so that many cases isolate one convention.
    Honour `takes` and `fixed`; a case with a trait in `without` is thrown away.
    """
    adapt: Callable[[Case, Limits], Case | None]
    """A fixture's input, or a case derived by a law, as the candidate can take it; None if it cannot."""
    shapes: Callable[[Case], Sequence[tuple[int, ...]]] = lambda case: list(map(np.shape, case["truth"]))
    """The shape of each image."""
    select: Callable[[Case, Sequence[int]], Case]
    """The case with just these images, in this order."""
    smaller: Callable[[Case], Iterable[Case]]
    """Strictly simpler valid cases, the boldest cut first."""
    describe: Callable[[Case], str]
    """A small case in one line, for a proof."""
    maps: Callable[[Case], Iterable[tuple[Any, Map, Map]]]
    """The name, truth and prediction of each image. Equal numbers get equal colours; negative is grey."""
    batches: Callable[[Case], Sequence[Case]] = lambda case: [case]
    """The `update` calls that a case takes, at the least."""

    built_in: Callable[[Limits], Sequence[Mapping[str, Any]]] = lambda limits: ()
    """Settings that honest code which does not take them may have written in."""

    voided: Callable[[Case, int], Case | None] = lambda case, label: None
    """The case with more pixels, which this label marks as void in the truth; None if it cannot be."""

    traits: Sequence[Trait]
    """Must include `several_images`. Where two traits fit equally, the earlier is blamed."""
    reserved: frozenset[str] = frozenset()
    """Traits that only our own code is given."""
    laws: Sequence[Law]
    """The most telling first: a cause that breaks several is shown through the first."""
    faults: Sequence[Fault] = ()
    large: Sequence[Large] = ()
    invalid: Sequence[Invalid] = ()
    dtypes: Mapping[str, Callable[[Case], Case | None]] = field(default_factory=dict)
    """The same case in other types, by phrase ("uint8 labels"); None where it does not fit."""
    dtype_cause: str = "A sum, product or index overflows the input's type. Cast to int64 or float64 first."
    dtype_kind: Literal["defect", "note"] = "defect"
    """A note where the other types are outside the family's interface."""

    fillers: Callable[[Case, str], Container[float]] = lambda case, key: ()
    """What a candidate may report for a key where the protocol gives no value; doing so is a note."""
    settled: Callable[[Case, Any], bool] = lambda case, protocol: True
    """False where honest code under this protocol may answer anything, or raise."""
    ruled_out: Callable[[Case, str, Reading], bool] = lambda case, key, observed: False
    """True for a value of a key that neither `fillers` nor `settled` can excuse."""
    omittable: Callable[[Case], Collection[int]] = lambda case: ()
    """Classes whose entry a per-class list may lack when they are left out, such as background."""
    enlarged: Callable[[Any, Case, Call], Any] = lambda protocol, case, call: protocol
    """The protocol that gives on a case what this one gives after the call's `zoom` and `repeat`.

    None if no protocol does.
    """
    restated: Callable[[Case, Zoom], Case] = lambda case, zoom: case
    """The case with all but its arrays made to fit a zoom: stated areas, boxes and run lengths."""

    def images(self, case: Case) -> int:
        return len(self.shapes(case))

    def accumulate(self, case: Case, protocol: Any) -> "Accumulator[Any, Any]":
        """A new accumulator with the case's settings, fed with its data."""
        settings = {name: case[name] for name in case if name not in _DATA}
        made: Any = self.accumulator(**settings, protocol=protocol)
        for batch in self.batches(case):
            made.update(**{name: batch[name] for name in batch if name in _DATA})
        return cast("Accumulator[Any, Any]", made)

    def pictures(self, case: Case) -> list[tuple[str, Map]]:
        """The maps of the first images, titled, with the slices of a volume one below the other."""
        return [
            (f"{side} {name}" if self.images(case) > 1 else side, each.reshape(-1, each.shape[-1]))
            for name, *pair in islice(self.maps(case), 4)
            for side, each in zip(_DATA, pair, strict=False)
        ]
