"""Printed figures, and the exact intervals that they stand for."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

PERCENT, FRACTION = 100, 1
POINT = Fraction(1, 100)
# Digits beyond this show float32 sums and epsilons rather than the metric.
_FINEST_STEP = Fraction(1, 50_000)

_FIGURE = re.compile(
    r"""[*†‡_\s]*+
    (?P<sign>[-+−])?
    (?P<digits>(?:\d{1,15}(?:[.,]\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d\d?)?)
    \s*+(?P<percent>%)?
    (?:[*†‡§¶\s]*+(?:[±(\[^_↑↓▲▼+−-].*)?)  # a spread, a gain or a footnote
    """,
    re.VERBOSE,
)
_UNDEFINED = re.compile(
    r"-?nan\s*%?|none|null|undefined|#div/0!|-1(?:[.,]0*)?|-100(?:[.,]0*)?", re.IGNORECASE
)
_OMITTED = re.compile(r"[-–—−_/\\×x✗?*.…\s]*|#?n[/.]?a\.?", re.IGNORECASE)
# Three zeros after a point may be thousands.
_COUNT = re.compile(r"(\d{1,3}(?:[, ]\d{3}){1,4}|\d{1,15})(?:[.,](?:00?|0{4,}))?")


class Interval(NamedTuple):
    low: Fraction
    high: Fraction

    def gap(self, other: "Interval") -> Fraction:
        """The distance between the two; 0 if they meet."""
        return max(self.low - other.high, other.low - self.high, Fraction(0))


@dataclass(frozen=True, eq=False)
class Figure:
    text: str
    value: Fraction
    step: Fraction
    """What its last digit is worth."""
    coarse_step: Fraction
    """The same, if its trailing zeros are padding."""
    signed: bool
    percent: bool
    """Whether it must be a percentage. A figure up to 1 may be either."""

    def interval(self, unit: int, *, loose: bool = False) -> Interval:
        """The fractions that round to it, or if `loose`, those within a whole last digit.

        >>> [float(end) for end in parse_figure("**52.1** ± 0.3").interval(PERCENT)]
        [0.5205, 0.5215]
        """
        return _interval(self, unit, loose)


@lru_cache(maxsize=1 << 16)
def _interval(figure: Figure, unit: int, loose: bool) -> Interval:
    step = max(figure.step / unit, _FINEST_STEP)
    reach = max(step, min(figure.coarse_step / unit, POINT / 10)) if loose else step / 2
    middle = figure.value / unit
    return Interval(max(middle - reach, Fraction(0)), min(middle + reach, max(middle, Fraction(1))))


@lru_cache(maxsize=1 << 16)
def parse_figure(text: str) -> Figure | None:
    """The figure that a cell opens with, unless more follows than a spread, a gain or a mark.

    >>> parse_figure("78,4 (+1,2)").value, parse_figure("68:3")
    (Fraction(392, 5), None)
    """
    # A superscript digit is a footnote, and would otherwise become a last digit.
    plain = unicodedata.normalize("NFKC", re.sub("[⁰¹²³⁴-⁹⁺⁻₀-₉₊₋]", "^", text)).strip()
    found = _FIGURE.fullmatch(plain)
    if not found or is_undefined(plain) or re.match(r"\d+(?:[-_]\w|\++\d+$)", plain):
        return None
    number = Decimal(found["digits"].replace(",", "."))
    decimals = -int(number.as_tuple().exponent)
    significant = max(-int(number.normalize().as_tuple().exponent), 0)
    # mmengine rounds to two decimals and prints four.
    if decimals >= 4 and decimals - significant >= 2:
        decimals -= 2
    value = Fraction(number) * (-1 if found["sign"] in ("-", "−") else 1)
    return Figure(
        text=(found["sign"] or "") + found["digits"],
        value=value,
        step=Fraction(10) ** -decimals,
        coarse_step=Fraction(10) ** -significant,
        signed=bool(found["sign"]),
        percent=bool(found["percent"]) or value > 1,
    )


def parse_count(text: str) -> int | None:
    """
    >>> parse_count("18,000"), parse_count("18.0"), parse_count("18.5")
    (18000, 18, None)
    """
    found = _COUNT.fullmatch(text)
    return int(re.sub(r"\D", "", found[1])) if found else None


def is_undefined(text: str) -> bool:
    """Whether a program printed that there is no value."""
    return bool(_UNDEFINED.fullmatch(text))


def is_omitted(text: str) -> bool:
    """Whether the cell is blank or dashed, which leaves open whether there is a value."""
    return bool(_OMITTED.fullmatch(text))


def is_word(text: str) -> bool:
    return not (is_omitted(text) or is_undefined(text) or parse_figure(text))
