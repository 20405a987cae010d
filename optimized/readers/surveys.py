"""Mistakes that no single label map proves, and that show over a whole data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.errors import Side
from segcert.optimized.readers import palettes
from segcert.optimized.readers.label_maps import Given, Item
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.readers.pairing import some
from segcert.optimized.readers.recoding import highest_below_255
from segcert.reference.errors import InputError

_WHITE = 255
_SAMPLED_AN_AXIS = 32
_ENOUGH_SAMPLES = 500


@dataclass(frozen=True)
class Survey:
    """A few facts about one label map as it is stored, before any --label-map."""

    name: str
    white: bool
    """Its highest label is 255."""
    highest: int
    """Apart from that 255."""
    legend: palettes.Legend
    mapped: bool
    in_memory: bool

    @classmethod
    def of(cls, item: Item, labels: NDArray[Any], legend: palettes.Legend, mapped: bool) -> Self:
        highest = int(labels.max())
        white = highest == _WHITE and labels.dtype == np.uint8
        if white:
            highest = highest_below_255(labels)
        return cls(str(item), white, highest, legend, mapped, isinstance(item, Given))

    @property
    def black_and_white(self) -> bool:
        return self.white and self.highest == 0


@dataclass(frozen=True)
class PairSurvey:
    name: str
    sides: dict[Side, Survey]
    remarks: list[str] = field(default_factory=list)
    """Warnings about this pair, each with {} for the images that it is true of."""
    agreement: Counter[str] = field(default_factory=Counter)
    """Of a grid of sampled pixels, how many are right under each way of reading the prediction."""


def agreement(
    truth: NDArray[Any], pred: NDArray[Any], stored: NDArray[Any], ignored: int | None
) -> Counter[str]:
    grid = tuple(slice(None, None, size // _SAMPLED_AN_AXIS or 1) for size in truth.shape)
    counted = truth[grid] != ignored
    true, predicted, unmapped = (each[grid][counted].astype(np.int64) for each in (truth, pred, stored))
    readings = {
        "sampled": true,
        "as read": predicted,
        "unmapped": unmapped,
        "up": predicted + 1,
        "down": predicted - 1,
    }
    return Counter({key: int(np.count_nonzero(labels == true)) for key, labels in readings.items()})


def review_surveys(pairs: Sequence[PairSurvey], numbering: Numbering) -> list[str]:
    """The warnings, unless the set is refused."""
    sides = {side: [pair.sides[side] for pair in pairs] for side in pairs[0].sides}
    right = sum((pair.agreement for pair in pairs), Counter[str]())
    highest = max(each.highest for surveys in sides.values() for each in surveys)
    warnings = []
    for side, surveys in sides.items():
        palettes.check_set((each.name, each.legend) for each in surveys)
        if side in numbering.preset_maps:
            warnings += _already_renumbered(side, [each for each in surveys if each.mapped], right, numbering)
    if numbering.ignore_index == _WHITE:
        unmapped = {side: surveys for side, surveys in sides.items() if _WHITE not in numbering.maps[side]}
        warnings += _black_and_white(unmapped, numbering.num_classes or highest + 1, numbering.ignore_stated)
        if not numbering.ignore_stated and (numbering.num_classes or highest + 1) > _WHITE + 1:
            warnings.append(
                "Label 255 lies among the classes, and is ignored by default. "
                "If it is a class, set --ignore-index to another label, or to none."
            )
    return warnings + _off_by_one(right, highest) + _remarks(pairs)


def _black_and_white(sides: dict[Side, list[Survey]], classes: int, ignore_stated: bool) -> list[str]:
    """Masks saved as 0 and 255 lose their foreground to the ignore label.

    Only a caller who passes arrays and names the ignore label is taken at their word, with a warning.
    """
    warnings = []
    flat = [side for side, surveys in sides.items() if _only_black_and_white(surveys)]
    for side, surveys in sides.items():
        suspects = [each for each in surveys if each.black_and_white]
        what = "truth" if side == "truth" else "predictions"
        if (
            side in flat
            and (len(flat) == 2 or classes <= 2)
            and not (ignore_stated and suspects[0].in_memory)
        ):
            flag = "--pred-label-map" if flat == ["pred"] else "--label-map"
            raise InputError(
                f"{suspects[0].name} holds only 0 and 255, like the rest of the {what}. 255 is the ignore "
                "label, so a foreground of 255 would not be scored. If 255 is the foreground, add "
                f"{flag} 255=1; if it really marks pixels to ignore, add {flag} 255=ignore."
            )
        never_both = classes <= 2 and not any(each.white and each.highest for each in surveys)
        if suspects and (side in flat or never_both):
            warnings.append(
                f"In {len(suspects):,} of the {len(surveys):,} images of the {what} the only labels are "
                "0 and 255, and 255 is the ignore label. If it is their foreground, add --label-map 255=1."
            )
    return warnings


def _only_black_and_white(surveys: list[Survey]) -> bool:
    return any(each.white for each in surveys) and not any(each.highest for each in surveys)


def _already_renumbered(
    side: Side, surveys: list[Survey], right: Counter[str], numbering: Numbering
) -> list[str]:
    """Class ids that go through the preset's map a second time give a low score and no error."""
    last = max(target for target in numbering.maps[side].values() if target != numbering.ignore_index)
    if not surveys or any(each.highest > last for each in surveys):
        return []
    if side == "pred" and right["unmapped"] <= right["as read"]:
        return []
    way_out = "--pred-label-map none" if side == "pred" else "--label-map none"
    cause = (
        f"holds no class above {last}, which suggests train ids, but this protocol takes label ids and "
        f"renumbers them. If they are train ids, add {way_out}."
    )
    proofs = surveys if side == "pred" else [each for each in surveys if each.white]
    if proofs:
        raise InputError(f"{proofs[0].name}, like the files beside it, {cause}")
    return [f"The truth {cause}"]


def _off_by_one(right: Counter[str], highest: int) -> list[str]:
    """As when a model is trained with label 0 dropped. With few classes this is merely a bad model."""
    for reading, change in (("up", "adding 1 to"), ("down", "taking 1 from")):
        if highest > 3 and right["sampled"] >= _ENOUGH_SAMPLES and right[reading] > right["sampled"] / 2:
            return [
                f"The predictions may be off by one: most pixels become right on {change} each label. "
                "If so, renumber them with --pred-label-map."
            ]
    return []


def _remarks(pairs: Sequence[PairSurvey]) -> list[str]:
    images: dict[str, list[str]] = {}
    for pair in pairs:
        for remark in dict.fromkeys(pair.remarks):
            images.setdefault(remark, []).append(pair.name)
    return [remark.format(some(names)) for remark, names in images.items()]
