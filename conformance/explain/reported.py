"""A reported figure, and how far a computed value lies from what it stands for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

from segcert.conformance.model.family import Family
from segcert.conformance.model.figures import FRACTION, PERCENT, is_undefined, parse_figure
from segcert.reference.errors import InputError

Printed: TypeAlias = str | float | None

# Two orders of adding the same terms agree far better than this.
_SLACK = 1e-12


@dataclass(frozen=True)
class Reported:
    text: str
    value: float | None
    step: float = 0.0
    """What its last digit is worth. Trailing zeros are digits."""
    units: tuple[int, ...] = (FRACTION,)
    """What it may have been multiplied by, the likelier first."""

    def gap(self, value: float | None) -> float:
        """0 if the value rounds to the figure. Beyond 1, gaps are relative, so that metrics compare.

        >>> figure = Reported("63.7", 63.7, 0.1, (PERCENT,))
        >>> figure.gap(0.63749), round(figure.gap(0.63995), 6), figure.gap(None)
        (0.0, 0.0025, inf)
        """
        return self.gap_to(value, value)

    def gap_to(self, low: float | None, high: float | None) -> float:
        """The gap to the nearest of the values from `low` to `high`."""
        if self.value is None or low is None or high is None or math.inf in (self.value, low):
            return 0.0 if self.value == low else math.inf
        gaps = [
            (max(low - self.value / unit, self.value / unit - high) - self.step / unit / 2)
            / max(self.value / unit, 1)
            for unit in self.units
        ]
        # Gaps go by tenths of the last digit, or an epsilon would always make a protocol a little nearer.
        grain = max(self.step / self.units[0] / max(self.value / self.units[0], 1) / 10, _SLACK)
        return 0.0 if min(gaps) <= _SLACK else math.ceil(gaps[0] / grain) * grain

    def printed(self, value: float | None) -> float | None:
        """What tells values apart at the figure's precision."""
        if value is None or value == math.inf:
            return value
        return round(value / max(self.step / self.units[0], _SLACK))


def read_reported(
    family: Family, given: Mapping[str, Printed | Sequence[Printed]]
) -> list[dict[str, Reported]]:
    """The first figure of each metric, then the second of those that have one, and so on.

    Each set is by metric, in the family's order.
    """
    found: dict[str, list[Reported]] = {key: [] for key in family.metrics}
    for spelled, figures in given.items():
        key = str(spelled).lower()
        if key not in found:
            raise InputError(
                f"--reported takes a metric of {family.name}, not {spelled!r}. "
                f"Choose from {', '.join(family.metrics)}."
            )
        for figure in figures if isinstance(figures, list | tuple) else [figures]:
            found[key].append(_read(key, str(figure).strip(), bounded=key not in family.lower_is_better))
    sets = range(max(map(len, found.values())))
    return [{key: figures[at] for key, figures in found.items() if at < len(figures)} for at in sets]


def _read(key: str, text: str, bounded: bool) -> Reported:
    if is_undefined(text):
        return Reported(text, None)
    if not bounded and text.lower() in ("inf", "infinity", "∞"):
        return Reported(text, math.inf)
    figure = parse_figure(text)
    if figure is None or figure.value < 0 or (figure.value > PERCENT if bounded else "%" in text):
        kind = "a percentage or a fraction, such as 63.7 or 0.637" if bounded else "a number from 0, or inf"
        raise InputError(f"--reported {key} takes the figure as it was printed: {kind}, not {text!r}.")
    # The audit's own step forgives trailing zeros and late digits, which here are the evidence.
    step = 10.0 ** int(Decimal(figure.text.replace(",", ".").lstrip("-−+")).as_tuple().exponent)
    units = (FRACTION,) if not bounded else (PERCENT,) if figure.percent else (FRACTION, PERCENT)
    return Reported(text, float(figure.value), step, units)
