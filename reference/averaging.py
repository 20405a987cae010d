"""Ratios and means in which a value may be undefined, and the orders of averaging."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain

from segcert.reference.protocols import ContourProtocol, LabelProtocol
from segcert.reference.results import Value

STAND_INS: dict[str, Fraction | None] = {"skip": None, "zero": Fraction(0), "one": Fraction(1)}
"""What takes the place of an undefined value, by the word that a convention uses."""


def ratio(part: int, whole: int) -> Fraction | None:
    """A share; undefined when there is no whole.

    >>> ratio(3, 4), ratio(0, 0)
    (Fraction(3, 4), None)
    """
    return Fraction(part, whole) if whole else None


@lru_cache
def padding(smoothing: float, epsilon: float) -> tuple[Fraction, Fraction]:
    """What is added to a numerator and to its denominator, read as the decimals that people write.

    >>> padding(smoothing=1.0, epsilon=0.1)
    (Fraction(1, 1), Fraction(11, 10))
    """
    return Fraction(str(smoothing)), Fraction(str(smoothing)) + Fraction(str(epsilon))


def mean(values: Iterable[Value]) -> Value:
    """The mean of the defined values; undefined when there is none.

    >>> mean([Fraction(1, 2), None, Fraction(1)]), mean([None])
    (Fraction(3, 4), None)
    """
    defined = [value for value in values if value is not None]
    if len(defined) < 2:
        return defined[0] if defined else None
    # Most classes score 0, and adding fractions is slow.
    return sum(filter(None, defined[1:]), start=defined[0]) / len(defined)


def average(
    table: Sequence[Sequence[Value]], protocol: LabelProtocol | ContourProtocol
) -> tuple[list[Value], Value]:
    """The value of each class and the overall mean, from a row of class values for each image.

    With one row, as pooled counts make, or with one class, every order gives the same.

    >>> table = [[1.0, 0.0], [1.0, None]]
    >>> average(table, LabelProtocol(averaging="classes-then-images"))
    ([1.0, 0.0], 0.75)
    >>> average(table, LabelProtocol(averaging="images-then-classes"))
    ([1.0, 0.0], 0.5)
    """
    per_class = [mean(column) for column in zip(*table, strict=True)]
    if len(table) == 1 or sum(value is not None for value in per_class) < 2:
        return per_class, mean(per_class)
    if protocol.averaging == "classes-then-images":
        return per_class, mean(mean(row) for row in table)
    if protocol.averaging == "flat":
        return per_class, mean(chain.from_iterable(table))
    return per_class, mean(per_class)
