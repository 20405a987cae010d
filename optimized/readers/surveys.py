"""Mistakes that no single label map proves, and that show over a whole data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from segcert.optimized.errors import Side, some
from segcert.optimized.readers import palettes
from segcert.optimized.readers.alignment import Cells, Misalignment
from segcert.optimized.readers.grids import SlicerSegment
from segcert.optimized.readers.label_maps import Given, Item, LabelMap
from segcert.optimized.readers.mirroring import Mirroring, mirrored
from segcert.optimized.readers.numbering import Numbering
from segcert.optimized.readers.recoding import highest_below_255
from segcert.optimized.readers.segments import review_segments
from segcert.reference.errors import InputError

_WHITE = 255
_VISIBLE_STEP = 16
_WHAT = {"truth": "truth", "pred": "predictions"}
_LOWEST_MARK = 99
BLENDED = (
    "edges that pass through the values between two labels, as after smoothing or bilinear resizing. Resize "
    "label maps by nearest neighbour. For a soft mask, give --threshold its background's highest value."
)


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
    white_is_zero: bool
    placed: bool
    """Its header gives a spacing."""
    segments: tuple[SlicerSegment, ...]

    @classmethod
    def of(cls, item: Item, stored: LabelMap, legend: palettes.Legend, mapped: bool) -> Self:
        labels = stored.labels
        highest = int(labels.max())
        white = highest == _WHITE and labels.dtype == np.uint8
        if white:
            highest = highest_below_255(labels)
        return cls(
            str(item),
            white,
            highest,
            legend,
            mapped,
            isinstance(item, Given),
            stored.tags.white_is_zero,
            stored.grid is not None,
            stored.grid.segments if stored.grid else (),
        )

    @property
    def black_and_white(self) -> bool:
        return self.white and self.highest == 0


@dataclass(frozen=True)
class PairSurvey:
    name: str
    sides: dict[Side, Survey]
    remarks: list[str] = field(default_factory=list)
    """Warnings about this pair, each with {} for the images that it is true of."""
    cells: Cells = field(default_factory=lambda: np.empty((0, 3), np.int64))
    """The confusion of a grid of sampled pixels."""
    fit_unmapped: int = 0
    """How many of those pixels would be right without the preset's map for the predictions."""
    mirroring: Mirroring | None = None
    blended: Side | None = None
    present: frozenset[int] = frozenset()
    """With regions, the labels that either side may hold."""


def review_surveys(pairs: Sequence[PairSurvey], numbering: Numbering) -> list[str]:
    """The warnings, unless the set is refused."""
    sides = {side: [pair.sides[side] for pair in pairs] for side in pairs[0].sides}
    highest = max(each.highest for surveys in sides.values() for each in surveys)
    listed = [segment for surveys in sides.values() for each in surveys for segment in each.segments]
    warnings = review_segments(listed, numbering.regions)
    for side, surveys in sides.items():
        palettes.check_set((each.name, each.legend) for each in surveys)
        warnings += _nothing_above_threshold(side, surveys, numbering)
        if side in numbering.preset_maps:
            warnings += _already_renumbered(side, pairs, numbering)
    if blended := next((pair for pair in pairs if pair.blended), None):
        warnings.append(f"{blended.sides[blended.blended or 'pred'].name} has {BLENDED}")
    if numbering.ignore_index == _WHITE:
        unmapped = {side: surveys for side, surveys in sides.items() if _WHITE not in numbering.maps[side]}
        warnings += _black_and_white(unmapped, numbering.num_classes or highest + 1, numbering)
        if "truth" in unmapped and not numbering.ignore_stated:
            warnings += _white_among_classes(pairs, numbering.num_classes or highest + 1, numbering)
    # Each of the causes above also makes the labels disagree, and has a better way out.
    if not warnings and (found := Misalignment.of((pair.cells for pair in pairs), numbering)):
        blamed: Side = "truth" if "pred" not in sides or sides["truth"][0].white_is_zero else "pred"
        warnings.append(found.message(blamed, sides))
    warnings = warnings or mirrored([pair.mirroring for pair in pairs if pair.mirroring])
    return (warnings or _unplaced_labels(pairs, numbering)) + _remarks(pairs)


def _unplaced_labels(pairs: Sequence[PairSurvey], numbering: Numbering) -> list[str]:
    """Labels that are scored as something which they do not seem to be."""
    if numbering.regions:
        listed = set[int]().union(*numbering.regions.values())
        present = set[int]().union(*(pair.present for pair in pairs)) - {0, numbering.ignore_index}
        lacking, outside = sorted(listed - present - {0}), sorted(present - listed)
        if lacking and outside:
            way_out = numbering.renumbering("truth", {outside[-1]: lacking[-1]})
            return [
                f"The regions list label {lacking[-1]}, which no file holds, and lack label {outside[-1]}, "
                f"which occurs. If the two are one class, {way_out}."
            ]
        return []
    named = [label for label, name in numbering.names.items() if name.lower() == "ignore"]
    if named and not numbering.ignore_stated and named[0] != numbering.ignore_index:
        way_out = numbering.advice("ignore_index", named[0])
        return [f"Class {named[0]} is named ignore, but was scored. To ignore its pixels, {way_out}."]
    stray = max(pair.sides["truth"].highest for pair in pairs)
    if numbering.num_classes or stray < _LOWEST_MARK or stray in numbering.maps["truth"]:
        return []
    others = _sampled_labels(pairs) - {stray, numbering.ignore_index}
    last = max(*others, *(pair.sides["pred"].highest for pair in pairs), 0)
    if not 0 < 2 * last < stray or len(others) < 0.75 * (last + 1):
        return []
    return [
        f"The true label {stray} lies far beyond the other classes (up to {last}) and is never predicted, "
        f"but was scored. If it marks pixels to ignore, {numbering.ignoring('truth', stray)}."
    ]


def _sampled_labels(pairs: Sequence[PairSurvey]) -> set[int]:
    return set(np.vstack([pair.cells[:, :2] for pair in pairs]).ravel().tolist())


def _nothing_above_threshold(side: Side, surveys: list[Survey], numbering: Numbering) -> list[str]:
    cutoff = numbering.hints[side].cutoff
    if cutoff is None or any(each.highest for each in surveys):
        return []
    return [
        f"No pixel of the {_WHAT[side]} lies above {cutoff:g}, so every mask is empty. A threshold between 0 "
        "and 1 is a share of white, and one of 0 takes every other label as the foreground."
    ]


def _white_among_classes(pairs: Sequence[PairSurvey], classes: int, numbering: Numbering) -> list[str]:
    """The default ignore label may be a class: one of very many, or the last of a few shades of grey."""
    if classes > _WHITE + 1:
        near = classes <= 2 * _WHITE or not _sampled_labels(pairs).isdisjoint(range(_WHITE // 2, 2 * _WHITE))
        cause = "Label 255 lies among the classes, and is ignored by default."
        meant = _WHITE in numbering.maps["truth"].values()
        return [f"{cause} If it is a class, add --ignore-index none."] if near and not meant else []
    if numbering.maps["truth"] or not any(pair.sides["truth"].white for pair in pairs):
        return []
    seen = {_WHITE, *(pair.sides["truth"].highest for pair in pairs)}
    if any(0 < level < _VISIBLE_STEP for level in seen):
        return []
    levels = sorted(seen.union(*(pair.cells[:, 0].tolist() for pair in pairs)) | {0})
    if len(levels) < 3 or np.diff(levels).min() < _VISIBLE_STEP:
        return []
    ranks = {level: rank for rank, level in enumerate(levels)}
    return [
        f"The truth's labels {', '.join(map(str, levels))} look like shades of grey, but 255 is the ignore "
        f"label and was not scored. If it is a class, {numbering.renumbering('truth', ranks)}."
    ]


def _black_and_white(sides: dict[Side, list[Survey]], classes: int, numbering: Numbering) -> list[str]:
    """Masks saved as 0 and 255 lose their foreground to the ignore label.

    Only a caller who passes arrays and names the ignore label is taken at their word, with a warning.
    """
    warnings = []
    flat = [side for side, surveys in sides.items() if _only_black_and_white(surveys)]
    for side, surveys in sides.items():
        suspects = [each for each in surveys if each.black_and_white]
        as_foreground, as_ignored = (
            numbering.renumbering(side, {_WHITE: label}, alone=flat == ["pred"]) for label in (1, _WHITE)
        )
        if (
            side in flat
            and (len(flat) == 2 or classes <= 2)
            and not (numbering.ignore_stated and suspects[0].in_memory)
        ):
            raise InputError(
                f"{suspects[0].name} holds only 0 and 255, like the rest of the {_WHAT[side]}. 255 is the "
                "ignore label, so a foreground of 255 would not be scored. If 255 is the foreground, "
                f"{as_foreground}; if it really marks pixels to ignore, {as_ignored}."
            )
        never_both = classes <= 2 and not any(each.white and each.highest for each in surveys)
        if suspects and (side in flat or never_both):
            warnings.append(
                f"In {len(suspects):,} of the {len(surveys):,} images of the {_WHAT[side]} the only labels "
                f"are 0 and 255, and 255 is the ignore label. If it is their foreground, {as_foreground}."
            )
    return warnings


def _only_black_and_white(surveys: list[Survey]) -> bool:
    return any(each.white for each in surveys) and not any(each.highest for each in surveys)


def _already_renumbered(side: Side, pairs: Sequence[PairSurvey], numbering: Numbering) -> list[str]:
    """Class ids that go through the preset's map a second time give a low score and no error."""
    surveys = [pair.sides[side] for pair in pairs if pair.sides[side].mapped]
    last = max(target for target in numbering.maps[side].values() if target != numbering.ignore_index)
    if not surveys or any(each.highest > last for each in surveys):
        return []
    true, predicted, pixels = np.vstack([pair.cells for pair in pairs]).T
    fit = pixels[(true == predicted) & (true != numbering.ignore_index)].sum()
    if side == "pred" and sum(pair.fit_unmapped for pair in pairs) <= fit:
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


def _remarks(pairs: Sequence[PairSurvey]) -> list[str]:
    images: dict[str, list[str]] = {}
    for pair in pairs:
        for remark in dict.fromkeys(pair.remarks):
            images.setdefault(remark, []).append(pair.name)
    return [remark.format(some(names)) for remark, names in images.items()]
