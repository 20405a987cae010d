"""Pixels that do not line up: whether predictions would agree far better if flipped or turned."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_FEWEST_MENDED = 32


@dataclass(frozen=True)
class Mirroring:
    """What turning one prediction would do to a sample of its pixels."""

    wrong: int
    mended: dict[str, int]
    """By the NumPy call that turns it: how many more would be right."""

    @classmethod
    def of(cls, truth: NDArray[Any], pred: NDArray[Any], grid: tuple[slice, ...], void: int | None) -> Self:
        true = truth[grid].copy()
        counted = true != void

        def wrong(turned: NDArray[Any]) -> int:
            return int(np.count_nonzero((turned[grid] != true) & counted))

        now = wrong(pred)
        return cls(now, {call: now - wrong(turned) for call, turned in _turned(pred)})


def _turned(pred: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    for count in range(1, pred.ndim + 1):
        for axes in combinations(range(pred.ndim), count):
            yield f"np.flip(pred, {axes[0] if count == 1 else axes})", np.flip(pred, axes)
    for axes in combinations(range(pred.ndim), 2):
        if pred.shape[axes[0]] == pred.shape[axes[1]]:
            yield f"np.swapaxes(pred, {axes[0]}, {axes[1]})", np.swapaxes(pred, *axes)
            for turns in (1, 3):
                yield f"np.rot90(pred, {turns}, {axes})", np.rot90(pred, turns, axes)


def mirrored(pairs: Sequence[Mirroring]) -> list[str]:
    """A warning if one turn mends half of all errors, or more where few images rule out chance."""
    mended = Counter[str]()
    for pair in pairs:
        mended.update(pair.mended)
    flawed = [pair.wrong for pair in pairs if pair.wrong]
    return [
        f"The predictions seem mirrored or turned against the truth: {call} would put "
        f"{count / sum(flawed):.0%} of the wrong pixels right. Look for a flip that was not undone, "
        "an EXIF tag, or another order of axes."
        for call, count in mended.most_common(1)
        if count >= _FEWEST_MENDED and count > (0.5 + 0.3 / len(flawed)) * sum(flawed)
    ]
