"""Palette images are read by index. These checks find the cases in which only the colours mean anything."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from segcert.optimized.readers.label_maps import LabelMap
from segcert.optimized.readers.recoding import colour_codes, colour_text, distinct, relabelled
from segcert.reference.errors import InputError

Legend: TypeAlias = dict[int, int]
"""The colour, as 0xRRGGBB, of each index that an image uses."""

_VISIBLE_GREY = 40
_WAY_OUT = "Save all files with one palette, or read them by colour with --colours FILE (lines of id,r,g,b)."


def legend_of(found: LabelMap) -> Legend:
    if found.palette is None:
        return {}
    codes = colour_codes(found.palette).tolist()
    return {index: codes[index] for index in distinct(found.labels)}


def check_pair(truth: LabelMap, pred: LabelMap, true_legend: Legend, pred_legend: Legend) -> None:
    """Refuse a prediction that shows the truth's colours under other indices.

    A palette of other colours is harmless, even if it happens to share one with the truth's.
    """
    if truth.palette is None or pred.palette is None:
        return
    home = _index_of(true_legend)
    moved = {
        index: home[code] for code, index in _index_of(pred_legend).items() if home.get(code, index) != index
    }
    if not moved:
        return
    reordered = set(pred_legend.values()) <= set(colour_codes(truth.palette).tolist())
    by_index, by_colour = (
        np.count_nonzero(labels == truth.labels) for labels in (pred.labels, relabelled(pred.labels, moved))
    )
    if by_colour > by_index or (reordered and len(moved) > 1):
        index = min(moved)
        raise InputError(
            f"{pred.name} has another palette than {truth.name}: the colour "
            f"{colour_text(pred_legend[index])} is index {index} there and index {moved[index]} in the "
            f"truth. {_WAY_OUT}"
        )


def check_set(legends: Iterable[tuple[object, Legend]]) -> None:
    """Refuse files that each have a palette of their own, as image optimisers and GIF writers leave them."""
    colours: dict[int, set[int]] = {}
    first: dict[int, tuple[object, int]] = {}
    moves = []
    for name, legend in legends:
        for code, index in _index_of(legend).items():
            colours.setdefault(index, set()).add(code)
            if first.setdefault(code, (name, index))[1] != index:
                moves.append((name, index, code))
    for name, index, code in moves:
        other, earlier = first[code]
        # One palette may give a colour to two indices, but never two colours to one index.
        if len(colours[index]) > 1 or len(colours[earlier]) > 1:
            raise InputError(
                f"{name} has another palette than {other}: the colour {colour_text(code)} is index {index} "
                f"there and index {earlier} in the other file. {_WAY_OUT}"
            )


def recoloured(truth: Legend, pred: Legend) -> bool:
    return any(truth.get(index, code) != code for index, code in pred.items())


def hides_greys(legend: Legend) -> bool:
    """Whether the palette looks like grey labels that an optimiser packed: too dark to be meant for eyes."""
    levels = {index: code & 0xFF for index, code in legend.items() if code == (code & 0xFF) * 0x010101}
    dark = any(0 < level < _VISIBLE_GREY for level in levels.values())
    return dark and len(levels) == len(legend) and any(index != level for index, level in levels.items())


def _index_of(legend: Legend) -> dict[int, int]:
    """The index of each colour that only one index has."""
    codes = list(legend.values())
    return {code: index for index, code in legend.items() if codes.count(code) == 1}
