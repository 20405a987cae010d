"""How a family describes the ways in which people's code takes its input and names its output."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from segcert.fixtures.cases import Case
from segcert.reference.regions import Regions
from segcert.reference.results import Result


def squashed(name: str) -> str:
    """A name without case or punctuation.

    >>> squashed("Mean IoU :"), squashed("y_true")
    ('meaniou', 'ytrue')
    """
    return re.sub(r"[^a-z0-9]", "", name.lower())


def names(listed: str) -> frozenset[str]:
    return frozenset(map(squashed, listed.split()))


@dataclass(frozen=True)
class Form:
    """One way to hand over the data, as expressions over the case and the functions of `shaping`."""

    name: str
    """For `--wire form=NAME`. Variants share a name."""
    phrase: str
    truth: str = "truth"
    pred: str = "pred"
    binary: bool = False
    """It can only show two classes."""
    one_image: bool = False
    files: bool = False
    scored: bool = False
    """The prediction, and it alone, is made into scores by class, of which only the largest matters."""
    mimics: tuple[str, Any] | None = None
    """A convention and value that code for another form seems to follow when it is given this one."""
    adds_axes: bool = False
    """Code for volumes runs on it too, as on a volume of one slice, so real volumes are tried first."""
    hints: str = ""
    """If set, code that names a truth and a prediction, and runs on the plain form, must match this too."""

    @property
    def role(self) -> str:
        """The entry of the case from which the prediction is made."""
        return str(re.findall(r"(?<!')\b(?:pred|probs|logits)\b", self.pred)[0])

    @property
    def has_planes(self) -> bool:
        """Both sides have a channel for each class."""
        return "one_hot" in self.truth

    def wrapped(self, phrase: str, truth: str, pred: str | None = None) -> "Form":
        """The form with a template, such as "{}[:, None]", applied to each side."""
        return replace(
            self,
            phrase=self.phrase + phrase,
            truth=truth.format(self.truth),
            pred=(pred or truth).format(self.pred),
        )

    def without_batch_axis(self) -> "Form":
        return replace(self.wrapped(", without a batch axis", "{}[0]"), one_image=True)


def file_form(name: str, phrase: str, template: str, *, pred: str = "pred", one_image: bool = False) -> Form:
    """Both sides written by a template over the data and the file's stem."""
    sides = template.format("truth", "'truth'"), template.format(pred, "'pred'")
    return Form(name, phrase, *sides, one_image=one_image, files=True)


@dataclass(frozen=True)
class Setting:
    """An entry of a case that a candidate gets only if it names it."""

    name: str
    aliases: frozenset[str]
    """Names that can mean nothing else."""
    doubtful: frozenset[str] = field(default=frozenset(), kw_only=True)
    """Those of the aliases that are mere hints when their default is None."""
    neutral: Any = None
    """Its value for a case that lacks it."""
    spellings: Sequence[str] = ()
    """Expressions to try in turn; by default, its name."""
    filled: Sequence[str] = ()
    """Spellings that are never None. They come first for a parameter whose default is not None."""
    tensor: bool = False
    """It is a tensor when the data are."""
    limited: Sequence[str] = ()
    """Spellings that decline some cases, for code that takes no other."""
    by_default: Callable[[int | None], Sequence[str]] = lambda number: ()
    """Spellings that come first for a parameter with this whole number as its default."""
    hints: str = ""
    """A pattern of squashed names that may mean it. An optional parameter is given it only if that shows."""
    shown: Callable[[Case], Case] | None = None
    """An ordinary example, changed so that the setting moves the value."""
    keys: frozenset[str] | None = None
    """The only metrics for which it has a meaning."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Cases without any edge, on which all honest code agrees up to a few conventions."""

    ordinary: Sequence[Case]
    """Of one image each. The first two share a truth, and the second has the far worse prediction."""
    perfect: Case
    several: Case | None = None
    """A batch of images."""
    volume: Case | None = None
    lopsided: Sequence[Case] = ()
    """Cases that tell truth from prediction even for a symmetric metric."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    """With `fixed`, the limits of a candidate that fits these and no more general examples."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Forms:
    """All that the smoke stage knows of a family."""

    evaluate: Callable[..., Result]
    """The reference, which takes a case as keywords, and `protocol`."""
    plausible: Sequence[Mapping[str, Any]]
    """The changes to `standard` that show on the examples, the most common first."""
    by_image: Mapping[str, Any] = field(default_factory=dict)
    """The further change that shows on several images only."""
    examples: Examples
    narrower: Sequence[Examples] = ()
    """For code that cannot take `examples`. If it crashes on those by mistake, `without` does not hold."""
    with_classes: Callable[[int], Examples] | None = None
    """Examples with so many classes, in a family that has a class count."""
    class_counts: Sequence[int] = ()
    """The counts to try on code that may have one written in. The last stands for any number."""
    with_regions: Callable[[Regions], Examples] | None = None
    """Examples for code that has these regions written in."""
    usual_regions: Sequence[Regions] = ()
    forms: Sequence[Form]
    """The form of the documented interface first."""
    settings: Sequence[Setting]
    aliases: Mapping[str, frozenset[str]]
    """Other names of a metric key. A mean shares the names of its per-class key."""
    vague: frozenset[str] = frozenset()
    """Names that other quantities have too, so that a value under one counts only if it is a known one."""
    averages_others: bool = False
    """Its code may average other families' metrics over its matches, under their usual names."""
    loosely: Mapping[str, str] = field(default_factory=dict)
    """For a key, another metric that people also call by its names."""
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Expressions for other parameters that have no default, by the pattern of their squashed names."""
    counts: Callable[[Case], Mapping[str, Any]] | None = None
    """What code may count in a case and leave to its caller to divide, as `picking.divided` names it."""
    present: Callable[[Case], Sequence[bool]] = lambda case: ()
    """Which classes occur in a case. Code that is not told their number may list only those."""
    classes: Callable[[Case], Sequence[int]] | None = None
    """The ids along a per-class value; None if a candidate answers for one object."""
    order: Sequence[str] = ()
    """The keys of a sequence of figures that the field writes in a customary order."""

    def changes(self, case: Case) -> list[Mapping[str, Any]]:
        several = self.by_image and len(case["truth"]) > 1
        return [*self.plausible, *({**each, **self.by_image} for each in self.plausible if several)]

    def ids(self, case: Case) -> Sequence[int]:
        return self.classes(case) if self.classes else ()
