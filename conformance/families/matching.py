"""What the instance and panoptic families share about matching: its settings, and boundary bands."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

import numpy as np

from segcert.conformance.families import edge_cases
from segcert.conformance.families.faults import retuned, with_conventions
from segcert.conformance.families.label_maps import chance
from segcert.conformance.model.calls import Limits, Zoom
from segcert.conformance.model.suite import Fault, Mistake, Trait
from segcert.fixtures.cases import Case
from segcert.reference.bands import Mask, band_width

T = TypeVar("T")
Choices = Mapping[str, Sequence[Any]]
"""The values that each setting is given, the neutral one first."""
Shapes = Callable[[Case], Sequence[tuple[int, int]]]
"""The height and width of each image of a case."""

DILATION_RATIOS = (0.02, 0.02, 0.02, 0.125, 0.25)


def with_settings(case: Case, choices: Choices, limits: Limits) -> Case:
    """A case has the settings that the candidate names. The others are left to its conventions."""
    neutral = {name: values[0] for name, values in choices.items() if name in (limits.takes or ())}
    return neutral | case | {name: value for name, value in limits.fixed.items() if name in choices}


def draw_settings(rng: Random, choices: Choices, limits: Limits) -> Case:
    drawn = {name: rng.choice(values) for name, values in choices.items() if name in (limits.takes or ())}
    return with_settings(drawn, choices, limits)


def plainer_settings(case: Case, choices: Choices) -> Iterator[Case]:
    for name, values in choices.items():
        if case.get(name, values[0]) != values[0]:
            yield case | {name: values[0]}


def describe_settings(case: Case, choices: Choices) -> str:
    unusual = [name for name, values in choices.items() if case.get(name, values[0]) != values[0]]
    return "".join(f"; {name} {case[name]}" for name in unusual)


def generator(draw: Callable[[Random, Limits, bool], Case]) -> Callable[[Random, Limits], Case]:
    """Few cases ask for boundary overlap, so many of those are drawn again with a band width of 2.5."""

    def generate(rng: Random, limits: Limits) -> Case:
        case = draw(rng, limits, False)
        again = case.get("overlap") == "boundary" and chance(rng, 0.4)
        return draw(rng, limits, True) | {"overlap": "boundary"} if again else case

    return generate


def draw_shape(rng: Random, large: bool, tie: bool = False) -> tuple[int, int]:
    """Large images have bands of several widths and objects of every size. 6 × 8 and 75 × 100 tie a width."""
    if tie:
        return 75, 100
    if large:
        return rng.choice(((120, 120), (120, 120), (75, 100), (130, 110), (60, 60)))
    side, other = rng.randint(4, 10), rng.randint(3, 12)
    return rng.choice((*[(side, side)] * 8, *[(side, other)] * 4, (6, 8), (1, 20), (10, 1)))


def draw_rectangle(rng: Random, shape: tuple[int, int]) -> Mask:
    sides = []
    for length in shape:
        size = max(1, round(length * rng.choice((0.5, 0.4, 0.25, 0.6, 0.75, 0.9))))
        start = rng.randint(0, length - size)
        sides.append(slice(start, start + size))
    mask = np.zeros(shape, bool)
    mask[tuple(sides)] = True
    return mask


def draw_guess(rng: Random, mask: Mask) -> Mask:
    """A prediction of a mask: itself, moved, grown, or cut to a share that may sit on a threshold."""
    way = rng.choice(("same", "cut", "cut", "cut", "moved", "moved", "grown"))
    if way == "cut":
        share = rng.choice((0.5, 0.5, 0.6, 0.6, 0.55, 0.7, 0.75, 0.8, 0.8, 0.85, 0.9, 0.95, 0.47, 0.25))
        return mask & (mask.cumsum().reshape(mask.shape) <= max(1, round(share * mask.sum())))
    moved = np.roll(mask, rng.choice((1, -1)) * rng.randint(1, 1 + min(mask.shape) // 30), rng.randint(0, 1))
    return {"same": mask, "moved": moved, "grown": mask | moved}[way]


def shorter(items: Sequence[T]) -> Iterator[list[T]]:
    """The list without one stretch, the longest first. Of a long list only the outer stretches are tried."""
    size = (len(items) + 1) // 2
    while size:
        starts = range(0, len(items), size)
        for start in starts if len(starts) <= 16 else (*starts[:8], *starts[-2:]):
            yield [*items[:start], *items[start + size :]]
        size //= 2


def crops(shapes: Sequence[tuple[int, int]]) -> Iterator[tuple[slice, slice]]:
    """Ways to make every image smaller: thin it out, halve it, or trim an edge."""
    whole, (height, width) = slice(None), np.min(shapes, axis=0)
    if min(height, width) > 12:
        yield from ((slice(None, None, step),) * 2 for step in (5, 2))
    for halve in (True, False):
        for length, turn in ((height, 1), (width, -1)):
            cut = length // 2 if halve else 1
            for part in (slice(cut, None), slice(-cut)) if length > 1 else ():
                rows, columns = (part, whole)[::turn]
                yield rows, columns


SETTING_TRAITS = (
    Trait(
        "boundary_overlap",
        "boundary overlap is asked for",
        "The band is wrong, or its IoU is used alone. The overlap is the smaller of mask IoU and band IoU.",
        lambda case: case.get("overlap") == "boundary",
        refusable=True,
    ),
    Trait(
        "other_dilation",
        "dilation_ratio is not 0.02",
        "The ratio is fixed in the code, or is taken of a side and not of the diagonal.",
        lambda case: case.get("dilation_ratio", 0.02) != 0.02,
        refusable=True,
    ),
)


def shape_traits(shapes: Shapes) -> list[Trait]:
    names = "several_images", "mixed_sizes", "non_square", "thin", "over_255_pixels"
    return edge_cases.shape_traits(shapes, *names)


def bands_scale(shapes: Sequence[Sequence[int]], ratio: float, zoom: Zoom) -> bool:
    """Whether the boundary band of each zoomed image is the zoomed band of the image."""
    by, across = zoom
    return (
        isinstance(by, int)
        and by == across
        and all(
            band_width([by * side for side in shape], ratio) == by * band_width(shape, ratio)
            for shape in shapes
        )
    )


def overlaps_scale(protocol: Any, case: Case, shapes: Sequence[Sequence[int]], zoom: Zoom) -> bool:
    """Whether a zoom leaves every overlap as it is."""
    by_bands = case.get("overlap", protocol.overlap) == "boundary"
    return not by_bands or bands_scale(shapes, case.get("dilation_ratio", protocol.dilation_ratio), zoom)


def band_rounding(shapes: Shapes) -> Fault:
    def rounded(rounding: Callable[[float], int]) -> Mistake:
        def ratio(case: Case, protocol: Any) -> dict[str, Any]:
            diagonal = math.hypot(*max(shapes(case), key=math.prod))
            return {"dilation_ratio": min(rounding(protocol.dilation_ratio * diagonal) / diagonal, 1)}

        return retuned(ratio)

    return Fault(
        "band_rounding",
        "the width of the boundary band is rounded in another way",
        "The official tools round dilation_ratio × diagonal half to even, as Python's round does. "
        "A 375 × 500 image has a width of 12.5, so this shows on real data.",
        [rounded(rounding) for rounding in (lambda width: math.floor(width + 0.5), math.floor, math.ceil)],
    )


def overlap_ignored(*always: str) -> Fault:
    return Fault(
        "overlap_ignored",
        "it matches by another overlap than it was asked to",
        "The argument does not reach the matching, so one kind of overlap stands in for the others.",
        [with_conventions(overlap=each) for each in always],
    )
