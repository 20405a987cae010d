"""Labels that do not line up: look for a better numbering in a sample of pixels, and give its flag."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.errors import Side
from segcert.optimized.labels import MAX_CLASSES
from segcert.optimized.readers.label_maps import as_bgr
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.relabelling import Moves, Relabelling, better_numbering

Cells: TypeAlias = NDArray[np.int64]
"""Rows of a true class, a predicted class, and the number of sampled pixels."""

_UP = "The predictions seem off by one: they agree far better with the truth on adding 1 to each label."
_DOWN = "The predictions seem off by one: they agree far better with the truth on taking 1 from each label."
_BGR = "The colours of one side seem to have red and blue exchanged, as OpenCV (BGR) leaves them."
_INVERTED = {0: 1, 1: 0}
_HALF = 1 << 31


def count_cells(truth: NDArray[Any], pred: NDArray[Any]) -> Cells:
    """
    >>> count_cells(np.array([0, 0, -1]), np.array([2, 2, -1])).tolist()
    [[-1, -1, 1], [0, 2, 2]]
    """
    keys = ((truth.astype(np.int64) << 32) + _HALF + pred).ravel()
    keys.sort()
    ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), keys.size - 1)
    cells = np.empty((ends.size, 3), np.int64)
    cells[:, 0], cells[:, 1], cells[:, 2] = keys[ends] >> 32, (keys[ends] & 0xFFFFFFFF) - _HALF, ends + 1
    cells[1:, 2] -= ends[:-1] + 1
    return cells


@dataclass(frozen=True)
class Misalignment:
    found: Relabelling
    true: Counter[int]
    """The sampled pixels of each true class."""
    numbering: Numbering

    @classmethod
    def of(cls, images: Iterable[Cells], numbering: Numbering) -> Self | None:
        confusion, sightings, true = Counter[tuple[int, int]](), Counter[int](), Counter[int]()
        for cells in images:
            rows = [row for row in cells.tolist() if row[0] != numbering.ignore_index]
            sightings.update({row[0] for row in rows})
            for label, predicted, pixels in rows:
                confusion[label, predicted] += pixels
        for (label, _), pixels in confusion.items():
            true[label] += pixels
        seen = {label for pair in confusion for label in pair} - {numbering.ignore_index}
        found = better_numbering(confusion, sightings, _suspects(numbering, max(seen, default=0)))
        return cls(found, true, numbering) if found else None

    def moves_of(self, side: Side) -> dict[int, int]:
        """What mends it on one side. A true class whose place is taken, and that has none, is ignored."""
        moves, ignored = self.found.moves, self.numbering.ignore_index
        if side == "pred":
            return moves
        back = {new: old for old, new in moves.items()}
        return back if ignored is None else dict.fromkeys(self._unmatched(), ignored) | back

    def message(self, side: Side, sides: Collection[Side]) -> str:
        """The cause, and the flags that renumber one side. `sides` are those that hold label maps."""
        numbering, moves = self.numbering, self.moves_of(side)
        # The other side may follow a move from a label that is no class, since it holds none.
        alone = side == "pred" or any(0 <= label < (numbering.num_classes or _HALF) for label in moves)
        way_out = numbering.renumbering(side, moves, alone and "pred" in sides)
        if moves == _INVERTED:
            return self._inverted(side, way_out)
        message = f"{self.found.suspect or self._cause()} If so, {way_out}."
        for label in self._unmatched() if side == "pred" else ():
            ignoring = numbering.ignoring("truth", label)
            message += f" If the true label {label} marks pixels to ignore, also {ignoring}."
        return message

    def _inverted(self, side: Side, way_out: str) -> str:
        what = "truth is" if side == "truth" else "predictions are"
        message = f"One side's masks seem inverted. If the {what}, {way_out}."
        if side == "pred" and self.true[1] > self.true[0]:
            message += (
                f" If the truth is, {self.numbering.renumbering('truth', _INVERTED, alone=True)} instead."
            )
        return message

    def _cause(self) -> str:
        old, new = max(self.found.moves.items(), key=lambda move: self.true[move[1]])
        return (
            f"Truth and predictions seem to number their classes differently: where the truth has {new}, "
            f"the predictions mostly have {old}."
        )

    def _unmatched(self) -> list[int]:
        """The true classes that no predicted label stands for after the moves."""
        moves = self.found.moves
        return sorted((self.true.keys() & moves.keys()) - set(moves.values()))


def _suspects(numbering: Numbering, highest: int) -> dict[str, Moves]:
    classes = min(numbering.num_classes or highest + 1, MAX_CLASSES)
    colours = numbering.colours or {}
    return {
        _UP: {label: label + 1 for label in range(classes - 1 + (highest >= classes))},
        _DOWN: {label + 1: label for label in range(classes - (numbering.num_classes is None))},
        _BGR: {colours[as_bgr(code)]: label for code, label in colours.items() if as_bgr(code) in colours},
    }
