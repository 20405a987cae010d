"""What every rule gives, and the few readings under which a figure may hold."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from itertools import product
from math import lgamma, log
from typing import TypeVar

from segcert.conformance.audit.document import Verdict
from segcert.conformance.audit.facts import Fact
from segcert.conformance.model.figures import FRACTION, PERCENT, POINT, Figure, Interval

T = TypeVar("T")

# Agreement in other rows is evidence only if luck would give it less often than this.
_LUCK = 1e-4
# So many agreeing rows leave no room for a cause that moves one row only a little.
MANY_ROWS = 5


class Assumption(StrEnum):
    """A conditional verdict names one of these, and no other."""

    SUBSET = "Holds if this mean covers a usual subset of the classes."
    BACKGROUND = "Holds if the mean leaves out the background."
    UNDEFINED_AS_ZERO = "Holds if classes without a value count as 0."
    ZEROS_LEFT_OUT = "Holds if classes that score 0 are left out of the mean."
    HIDDEN = "Holds if the mean covers classes that are not shown."
    OTHER_QUANTITY = "Holds if this is not the plain mean of these figures: another metric, run or weighting."
    PER_IMAGE = "Holds if the figures are means over images or classes, not ratios of one set of counts."
    OTHER_WEIGHTS = "Holds if this row weights its groups of classes otherwise than the rest do."
    OTHER_SETS = (
        "Holds if the figures cover different classes or images, such as with and without background."
    )


MARGINAL = "Holds only if each figure may be off by a whole last digit, as truncation would cause."


@dataclass(frozen=True)
class IntervalFit:
    """A printed figure beside the interval that its inputs imply."""

    printed: Interval
    implied: Interval
    unit: int
    loosely: bool
    """Whether they meet if every figure may be off by a whole last digit."""

    @property
    def holds(self) -> bool:
        return not self.printed.gap(self.implied)

    @property
    def window(self) -> Fraction:
        """The width of the range within which the figure would hold."""
        return self.printed.high - self.printed.low + self.implied.high - self.implied.low

    @property
    def is_far(self) -> bool:
        """Whether it misses by more than a cause could that leaves no trace in the other rows."""
        return self.printed.gap(self.implied) > POINT / 2

    @property
    def verdict(self) -> Verdict:
        return "consistent" if self.holds else "marginal" if self.loosely else "inconsistent"


@dataclass(frozen=True)
class FigureCheck:
    fact: Fact
    inputs: Sequence[Fact]
    rule: str
    fit: IntervalFit | None
    verdict: Verdict
    assumption: str
    bound: bool = False
    """Whether the rule only bounds the figure."""
    self_evident: bool = False
    """Whether the labels of this row alone show that the table's layout was understood."""


def plain_check(
    fact: Fact, inputs: Sequence[Fact], rule: str, fit: IntervalFit, assumption: str
) -> FigureCheck:
    """The check of a rule that surely applies."""
    note = f"{MARGINAL} {assumption}" if fit.verdict == "marginal" else assumption
    return FigureCheck(fact, inputs, rule, fit, fit.verdict, note)


def fit_figures(
    printed: Figure,
    groups: Sequence[Sequence[Figure]],
    imply: Callable[[list[Interval]], Interval],
    *,
    mixed: bool,
) -> IntervalFit:
    """Compare under the units that suit best. The figures of a group share one.

    Figures up to 1 are fractions, unless `mixed` says that there are percentages about.
    """
    sure = [any(figure.percent for figure in group) for group in ([printed], *groups)]
    either = (PERCENT, FRACTION) if any(sure) else (FRACTION, PERCENT) if mixed else (FRACTION,)
    fits = []
    for own, *units in product(*((PERCENT,) if percent else either for percent in sure)):
        inputs = [(figure, unit) for group, unit in zip(groups, units, strict=True) for figure in group]
        shown, implied = printed.interval(own), imply([figure.interval(unit) for figure, unit in inputs])
        if not shown.gap(implied):
            return IntervalFit(shown, implied, own, loosely=True)
        wide = imply([figure.interval(unit, loose=True) for figure, unit in inputs])
        fits.append(IntervalFit(shown, implied, own, not printed.interval(own, loose=True).gap(wide)))

    # Misses are weighed in proportion, as all are near once they are read as tiny percentages.
    def miss(fit: IntervalFit) -> tuple[bool, Fraction]:
        share = fit.printed.gap(fit.implied) / (fit.printed.high + fit.implied.high)
        return not fit.loosely, share * (1 if fit.unit == fits[0].unit else 2)

    return min(fits, key=miss)


def is_systematic(agreements: Iterable[bool]) -> bool:
    """Whether so many rows break a rule that it is likelier to be the wrong rule for this table."""
    votes = list(agreements)
    against = votes.count(False)
    return against > 1 and against > 3 * votes.count(True)


def beyond_luck(lucks: Sequence[float], cases: int) -> bool:
    """Whether most of the cases agree, and too well for luck, given the chance of each agreement."""
    choices = lgamma(cases + 1) - lgamma(len(lucks) + 1) - lgamma(cases - len(lucks) + 1)
    return 3 * len(lucks) >= 2 * cases and choices + sum(map(log, lucks)) <= log(_LUCK)


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
