"""Apply a protocol to the measured cases: choose each metric's form, and fill in for empty masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from segcert.optimized.averaging import VALUE_OF, Integers, Reals, ValueGrid
from segcert.optimized.contour.measures import Measures
from segcert.optimized.contour.surfaces import Mask
from segcert.reference.errors import InputError
from segcert.reference.protocols import ContourProtocol


class Measured(msgspec.Struct, frozen=True):
    """One image: a row of `Measures` for each scored class that occurs in it."""

    name: str | None
    diagonal: float
    highest: int
    """The highest class that occurs, scored or not."""
    labels: Integers
    rows: Reals


@dataclass(frozen=True)
class Cases:
    """The rows of some images. A scored class without a row in an image is empty in both maps."""

    images: int
    unit: Integers
    label: Integers
    columns: dict[str, Reals]
    scored: Mask

    @classmethod
    def of(cls, parts: Sequence[Measured], scored: Mask) -> "Cases":
        unit = np.repeat(np.arange(len(parts)), [len(part.labels) for part in parts])
        columns = dict(zip(Measures._fields, np.vstack([part.rows for part in parts]).T, strict=True))
        columns["diagonal"] = np.array([part.diagonal for part in parts])[unit]
        return cls(len(parts), unit, np.concatenate([part.labels for part in parts]), columns, scored)

    def counts(self) -> dict[str, Integers]:
        true, predicted = self._present("points")
        one, some = (
            np.bincount(self.label[rows], minlength=self.scored.size)
            for rows in (true ^ predicted, true | predicted)
        )
        cases = self.images * self.scored
        return {"cases": cases, "one_empty": one, "both_empty": cases - some}

    def named(self, names: Sequence[str | None]) -> dict[str, list[str]]:
        """Of the images' names, in order, those in which a class has one empty mask, and two."""
        true, predicted = self._present("points")
        present = np.bincount(self.unit[true | predicted], minlength=self.images)
        units = {
            "one_empty": self.unit[true ^ predicted],
            "both_empty": np.flatnonzero(present < self.scored.sum()),
        }
        return {
            key: sorted({name for at in own if (name := names[at]) is not None}) for key, own in units.items()
        }

    def refuse_empty(self, protocol: ContourProtocol) -> None:
        """Raise where the protocol makes an empty mask an error."""
        true, predicted = self._present("points")
        lone = self.label[(true ^ predicted) & (true | (protocol.predicted_only_class != "skip"))]
        for convention, labels, where in (
            ("one_empty", lone, "one map of a pair"),
            ("both_empty", np.flatnonzero(self.counts()["both_empty"]), "neither map of a pair"),
        ):
            if getattr(protocol, convention) == "raise" and labels.size:
                raise InputError(
                    f"Class {labels.min()} has a contour in {where}, which {convention}=raise forbids. "
                    f"Set {convention} to another value to score such cases."
                )

    def grids(self, protocol: ContourProtocol) -> dict[str, ValueGrid]:
        one_empty = protocol.one_empty
        penalty = self.columns["diagonal"] if one_empty == "diagonal" else _value(one_empty)
        distance = penalty, _value(protocol.both_empty)
        overlap = np.nan if one_empty == "undefined" else 0.0, _value(protocol.both_empty_overlap)
        forms = {
            "boundary_iou": ("boundary_iou", "band", overlap),
            "hausdorff": ("hausdorff", "points", distance),
            "hd95": (f"hd95_{protocol.percentile}", "points", distance),
            "assd": (f"assd_{protocol.mean_distance}", "points", distance),
            "nsd": (f"nsd_{protocol.nsd}", "points", overlap),
        }
        grids = {}
        for key, (column, extent, (if_one_empty, if_both_empty)) in forms.items():
            true, predicted = self._present(extent)
            values = np.where(true & predicted, self.columns[column.replace("-", "_")], if_one_empty)
            values[~true & ~predicted] = if_both_empty
            values[~true & predicted & (protocol.predicted_only_class == "skip")] = np.nan
            fill = np.where(self.scored, if_both_empty, np.nan)
            grids[key] = ValueGrid(self.images, self.unit, self.label, values, fill)
        return grids

    def _present(self, extent: str) -> tuple[Mask, Mask]:
        return self.columns[f"true_{extent}"] > 0, self.columns[f"pred_{extent}"] > 0


def _value(convention: str | float) -> float:
    """A word's or a penalty's value. No case is left to take that of `raise`."""
    return VALUE_OF.get(convention, np.nan) if isinstance(convention, str) else convention
