"""Panoptic images of the sizes that people score, and beyond the range of narrow counters."""

from collections.abc import Callable, Sequence

import numpy as np

from segcert.conformance.families.matching import overlaps_scale
from segcert.conformance.families.panoptic import segments
from segcert.conformance.families.panoptic.segments import SIDES, painted
from segcert.conformance.families.realistic import beyond_bits, long_tail, mosaic, realistic
from segcert.conformance.model.calls import Call, Limits, Zoom
from segcert.fixtures.cases import Case
from segcert.reference.protocols import PanopticProtocol


def _categories(things: int, stuff: int) -> list[dict[str, object]]:
    ids = range(1, things + stuff + 1)
    return [{"id": id_, "name": f"class {id_}", "isthing": int(id_ <= things)} for id_ in ids]


def _one_large_segment(limits: Limits) -> Case:
    """A stuff segment of 13 pixels, 12 of them found, and a thing."""
    listed = [{"id": 1, "category_id": 1}, {"id": 2, "category_id": 2}]
    case: Case = {
        name: [painted(np.array([1] * thing + [2] * (16 - thing)).reshape(4, 4), listed)]
        for name, thing in (("truth", 3), ("pred", 4))
    }
    return case | {"categories": _categories(1, 1)}


def _scenes(
    shape: tuple[int, int], void_reach: Sequence[float], categories: tuple[int, int], each: tuple[int, int]
) -> Callable[[Limits], Case]:
    """Of so many categories of things and of stuff, `each` image has so many segments."""
    things, stuff = categories

    def case(limits: Limits) -> Case:
        rng = np.random.default_rng(shape)
        made: Case = {"truth": [], "pred": [], "categories": _categories(things, stuff)}
        for image, reach in enumerate(void_reach):
            true = [things + 1 + (image * each[1] + turn) % stuff for turn in range(each[1])]
            true += [1 + (image * each[0] + turn) % things for turn in range(each[0])]
            maps = mosaic(rng, shape, [reach, *long_tail(len(true))])
            guessed = [int(rng.integers(things) + 1) if rng.random() < 0.1 else kind for kind in true]
            # The prediction has a thing where the truth is void.
            lists = [
                [{"id": id_, "category_id": kind} for id_, kind in enumerate(kinds, 1)]
                for kinds in (true, [1, *guessed])
            ]
            lists[0][each[1]]["iscrowd"] = int(image % 4 == 0 and "crowds" not in limits.without)
            for side, ids, listed in zip(SIDES, (maps[0], maps[1] + 1), lists, strict=True):
                made[side].append(painted(ids, listed))
        return made

    return case


LARGE = (
    beyond_bits(16, "a segment", _one_large_segment, (101, 101)),
    realistic("wide", "wide, crowded street scenes", _scenes((32, 64), [0.5], (8, 11), (40, 11)), (32, 32)),
    realistic(
        "tall",
        "tall images of odd size that are mostly void",
        _scenes((33, 17), [5], (3, 2), (6, 2)),
        (31, 29),
    ),
    # The diagonal is 50, so that the usual boundary band grows with the zoom.
    realistic("photographs", "photographs", _scenes((30, 40), [0.4] * 3, (5, 4), (5, 3)), (16, 16)),
    realistic(
        "many_images",
        "a long series of small images",
        _scenes((8, 10), [0.4] * 201, (80, 53), (3, 2)),
        (6, 6),
    ),
    beyond_bits(24, "a segment", _one_large_segment, (1201, 1201)),
)


def restated(case: Case, zoom: Zoom) -> Case:
    pixels = int(np.prod(zoom))
    return segments.each_segment(case, lambda segment: segment | {"area": segment["area"] * pixels})


def enlarged(protocol: PanopticProtocol, case: Case, call: Call) -> PanopticProtocol | None:
    return protocol if overlaps_scale(protocol, case, segments.shapes(case), call.zoom) else None
