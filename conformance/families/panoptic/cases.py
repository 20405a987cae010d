"""Draw, adapt, shrink and show pairs of panoptic images."""

from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from segcert.conformance.families import matching
from segcert.conformance.families.categories import draw_ids, plainer
from segcert.conformance.families.label_maps import Labels, chance
from segcert.conformance.families.panoptic import segments
from segcert.conformance.families.panoptic.segments import SIDES, Image, Segment, is_crowd, painted
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError
from segcert.reference.panoptic import read_images

CHOICES: matching.Choices = {
    "overlap": ("mask", "mask", "boundary"),
    "dilation_ratio": matching.DILATION_RATIOS,
}
NUMBERINGS: tuple[Callable[[int], int], ...] = (
    lambda position: 26_000 + position if position else 7,
    lambda position: 256 * (position + 1) ** 2,
    lambda position: 2**24 - 1 - position,
    lambda position: 2**23 + 2**16 * position + 5,
)
"""Ids as Cityscapes gives them, and as colours: with an empty low byte, at the limit, or equal in 16 bits."""


@matching.generator
def generate(rng: Random, limits: Limits, tie: bool) -> Case:
    large = tie or chance(rng, 0.1)
    shape, mixed = matching.draw_shape(rng, large, tie), not large and chance(rng, 0.1)
    kinds = rng.choice((*[(1, 0)] * 5, (0, 1), (1, 1, 0), (1, 1, 0), (1, 0, 0), (0, 1, 0, 1), (1,), (0,)))
    things = dict(zip(draw_ids(rng, len(kinds)), kinds, strict=True))
    # Edges are chosen for the whole case, or one of several images would nearly always have each.
    edges = {edge for edge, share in _EDGES.items() if edge not in limits.without and chance(rng, share)}
    pairs = [
        _draw_pair(rng, matching.draw_shape(rng, large=False) if mixed else shape, things, edges)
        for _ in range(1 if large else rng.choice((1, 1, 1, 1, 2, 2, 3, 5)))
    ]
    case: Case = {side: list(images) for side, images in zip(SIDES, zip(*pairs, strict=True), strict=True)}
    case["categories"] = [
        {"id": id_, "name": f"class {id_}", "isthing": kind} for id_, kind in things.items()
    ]
    if chance(rng, 0.2):
        case = segments.renumbered(case, rng.choice(NUMBERINGS))
    if "stale_area" in edges:
        case = segments.each_segment(
            case, lambda each: each | {"area": each["area"] + rng.choice((1, 0, 3))}, ["truth"]
        )
    return case | matching.draw_settings(rng, CHOICES, limits)


_EDGES = {"true_void": 0.3, "predicted_void": 0.25, "crowds": 0.25, "split_stuff": 0.15, "stale_area": 0.07}


def _draw_pair(
    rng: Random, shape: tuple[int, int], things: dict[int, int], edges: set[str]
) -> tuple[Image, Image]:
    """Rectangles are laid over a backdrop, and a guess at each over the predicted backdrop."""
    thing_ids = [id_ for id_, kind in things.items() if kind] or list(things)
    backdrop = {
        "id": 1,
        "category_id": rng.choice([id_ for id_, kind in things.items() if not kind] or thing_ids),
    }
    true, pred = np.ones((2, *shape), np.int64)
    true_list, pred_list = [backdrop], [backdrop]
    usual = rng.choice(thing_ids)
    crowds = rng.choice((1, 2, 2, 0)) if "crowds" in edges and things[usual] else 0
    for number in range(2, 2 + crowds + rng.choice((1, 1, 2, 3))):
        crowd, mask = number < 2 + crowds, matching.draw_rectangle(rng, shape)
        category = rng.choice(list(things)) if not crowd and chance(rng, 0.35) else usual
        true[mask] = number
        true_list.append({"id": number, "category_id": category, "iscrowd": int(crowd)})
        if not chance(rng, 0.12):
            pred[matching.draw_guess(rng, mask)] = number
            pred_list.append(
                {"id": number, "category_id": rng.choice(list(things)) if chance(rng, 0.1) else category}
            )
    if chance(rng, 0.3):
        pred[matching.draw_rectangle(rng, shape)] = 9
        pred_list.append({"id": 9, "category_id": rng.choice(list(things))})
    for ids, other, edge in ((true, pred, "true_void"), (pred, true, "predicted_void")):
        if edge in edges:
            ids[matching.draw_guess(rng, other == other.max())] = 0
    if chance(rng, 0.5):
        # Equal ids must not be taken for a match.
        pred = np.where(pred, 10 - pred, 0)
        pred_list = [each | {"id": 10 - each["id"]} for each in pred_list]
    true_image, pred_image = (
        painted(ids if "split_stuff" in edges else _one_stuff_a_class(ids, listed, things), listed)
        for ids, listed in ((true, true_list), (pred, pred_list))
    )
    return true_image, pred_image


def _one_stuff_a_class(ids: Labels, listed: list[Segment], things: dict[int, int]) -> Labels:
    firsts: dict[int, int] = {}
    for segment in listed:
        if not things[segment["category_id"]]:
            ids = np.where(
                ids == segment["id"], firsts.setdefault(segment["category_id"], segment["id"]), ids
            )
    return ids


def adapt(case: Case, limits: Limits) -> Case | None:
    """With `iscrowd` and `area` on every segment, as COCO's files have them."""
    try:
        read_images(case["truth"], case["pred"], segments.things(case))
    except InputError:
        return None

    def completed(image: Image) -> Image:
        listed = [
            {"iscrowd": 0, "area": segments.pixel_count(image, each)} | each
            for each in image["segments_info"]
        ]
        return {"ids": np.asarray(image["ids"], np.int64), "segments_info": listed}

    return matching.with_settings(segments.each_image(case, completed), CHOICES, limits)


def smaller(case: Case) -> Iterator[Case]:
    yield from (segments.select(case, kept) for kept in matching.shorter(range(len(case["truth"]))) if kept)
    for crop in matching.crops(segments.shapes(case)):
        yield segments.repainted(case, lambda ids: ids[crop])  # noqa: B023 - called at once
    yield from plainer(case, segments.segments(case), segments.renamed_categories)
    if any(
        each["id"] > len(image["segments_info"])
        for side in SIDES
        for image in case[side]
        for each in image["segments_info"]
    ):
        yield segments.renumbered(case, lambda position: position + 1)
    yield from matching.plainer_settings(case, CHOICES)
    yield from _without_a_line(case)


def _without_a_line(case: Case) -> Iterator[Case]:
    for axis, length in enumerate(np.min(segments.shapes(case), axis=0)):
        for line in range(1, length - 1) if length <= 20 else ():
            yield segments.repainted(case, lambda ids: np.delete(ids, line, axis))  # noqa: B023 - called at once


def _spelled(image: Image) -> str:
    def remark(segment: Segment) -> str:
        stale = segment.get("area") not in (None, segments.pixel_count(image, segment))
        return " crowd" * is_crowd(segment) + (f" with stated area {segment['area']}" if stale else "")

    listed = [
        f"{each['id']}: category {each['category_id']}{remark(each)}" for each in image["segments_info"]
    ]
    ids = image["ids"]
    shown = ids.tolist() if ids.size <= 96 else f"a map of {len(ids)} × {len(ids[0])}"
    return f"{shown} ({', '.join(listed) or 'all void'})"


def describe(case: Case) -> str:
    truth, pred = (" and ".join(map(_spelled, case[side])) for side in SIDES)
    maps = (
        f"truth = pred = {truth}"
        if truth == pred and "a map" not in truth
        else f"truth = {truth}, pred = {pred}"
    )
    kinds = ", ".join(
        f"{id_} {'thing' if thing else 'stuff'}" for id_, thing in segments.things(case).items()
    )
    return f"{maps}; categories {kinds}{matching.describe_settings(case, CHOICES)}"


def maps(case: Case) -> Iterator[tuple[int, Labels, Labels]]:
    """Coloured by each segment's place in its list."""
    plain = segments.renumbered(case, lambda position: position + 1)
    for index, (true, guess) in enumerate(zip(plain["truth"], plain["pred"], strict=True)):
        yield index, true["ids"] - 1, guess["ids"] - 1
