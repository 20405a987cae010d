from collections import Counter

import numpy as np
import pytest

from segcert import InputError
from segcert.optimized import PanopticAccumulator
from segcert.optimized.panoptic.pixels import shared_pixels
from segcert.reference.presets import PRESETS
from tests.optimized.coco_cases import CATEGORIES, fast_panoptic, panoptic_case, panoptic_protocol

STANDARD, PANOPTICAPI = PRESETS["panoptic"]["standard"], PRESETS["panoptic"]["panopticapi"]


def image(ids, **fields):
    """One image of things, each with the same fields."""
    painted = [key for key in np.unique(ids).tolist() if key]
    return [{"ids": ids, "segments_info": [{"id": key, "category_id": 3, **fields} for key in painted]}]


def test_any_split_and_order_of_merging_gives_the_same_bits():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        case, protocol = panoptic_case(rng), panoptic_protocol(rng)
        merged, names = PanopticAccumulator(CATEGORIES, protocol), range(len(case["truth"]))
        for at in rng.permutation(names):
            part = PanopticAccumulator(CATEGORIES, protocol)
            part.update(case["truth"][at], case["pred"][at], image_ids=[at])
            merged.merge(PanopticAccumulator.from_bytes(part.to_bytes()))
        assert merged.compute() == fast_panoptic(**case, protocol=protocol, image_ids=names), seed


@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (9, 16), (37, 101), (1, 70_000)])
@pytest.mark.parametrize("longest", [1, 9, 50, 70_000])
@pytest.mark.usefixtures("either_way")
def test_ids_and_colours_are_counted_pixel_for_pixel(shape, longest):
    rng, size = np.random.default_rng(longest), shape[0] * shape[1]
    ids = np.array([0, 1, 256, 65536, 65793, 2**24 - 1], "<u4")
    lengths = rng.integers(longest // 2 + 1, longest + 1, (2, 2 * size // longest + 1))
    maps = [rng.choice(ids, len(each)).repeat(each)[:size].reshape(*shape) for each in lengths]
    expected = Counter(zip(*(each.ravel().tolist() for each in maps), strict=True))
    assert shared_pixels(*maps) == expected
    assert shared_pixels(*(each[..., None].view(np.uint8)[..., :3] for each in maps)) == expected


@pytest.mark.usefixtures("either_way")
def test_thousands_of_pairs_that_come_and_go_are_counted_apart():
    rng = np.random.default_rng(0)
    maps = rng.choice(rng.integers(2**24, size=80, dtype="<u4"), (2, 100, 200)).repeat([1, 19] * 100, axis=2)
    expected = Counter(zip(*maps.reshape(2, -1).tolist(), strict=True))
    assert len(expected) > 5000
    assert shared_pixels(*maps[..., None].view(np.uint8)[..., :3]) == expected


@pytest.mark.usefixtures("either_way")
def test_a_map_of_several_blocks_is_counted_whole():
    truth, pred = np.ones((2, 3000, 1000), np.uint8)
    pred[2500:] = 2
    assert shared_pixels(truth, pred) == {(1, 1): 2_500_000, (1, 2): 500_000}


@pytest.mark.parametrize("dtype", [np.uint8, ">u2", np.uint64, np.float32])
def test_the_type_and_layout_of_ids_change_nothing(dtype):
    truth, pred = np.array([[1, 1, 1, 2], [1, 1, 2, 2]]), np.array([[5, 5, 7, 7], [5, 5, 7, 0]])
    odd = (image(np.asfortranarray(each.astype(dtype))) for each in (truth, pred))
    assert fast_panoptic(*odd, image_ids=["a"]) == fast_panoptic(image(truth), image(pred), image_ids=["a"])


def test_images_carry_their_tallies_and_near_misses_are_listed():
    truth, pred = image([[1, 1, 2, 2, 2, 2]]), image([[8, 0, 9, 9, 9, 0]])
    result = fast_panoptic(truth, pred, image_ids=["a"])
    assert [(each.name, each.value, each.rows) for each in result.images] == [
        ("a", 0.375, [[0, 1, 1, 1, 0.75]])
    ]
    assert result.details["near_misses"] == [
        {"image": "a", "class": 0, "truth_id": 1, "pred_id": 8, "iou": 0.5}
    ]


BLOCK = np.full((9, 9), 5)


@pytest.mark.parametrize(
    ("truth", "pred", "overlap", "cause"),
    [
        (image([[1, 1, 1]], area=4), image([[1, 1, 1]]), "mask", "area field"),
        (image([[1, 1, 2]], iscrowd=1), image([[1, 1, 0]]), "mask", "several crowds"),
        (image(BLOCK), image(BLOCK), "boundary", "one above the last category id"),
    ],
)
def test_each_preset_names_the_other_where_they_differ(truth, pred, overlap, cause):
    for protocol, other in ((STANDARD, "panopticapi"), (PANOPTICAPI, "standard")):
        (warning,) = fast_panoptic(truth, pred, protocol=protocol.updated({"overlap": overlap})).warnings
        assert cause in warning
        assert f"--protocol {other} gives" in warning


LISTED = image([[1]])[0]["segments_info"]


@pytest.mark.parametrize(
    ("pred", "cause"),
    [
        ([], "1 true images and 0 predicted"),
        ([np.ones((1, 2))], 'dictionary with "ids"'),
        ([{"ids": [[1], [1, 1]], "segments_info": LISTED}], "not an array"),
        ([{"ids": np.ones((1, 2, 3)), "segments_info": LISTED}], r"shape \(1, 2, 3\)"),
        ([{"ids": [[1, 1.5]], "segments_info": LISTED}], "holds segment 1.5"),
        ([{"ids": [[1, np.nan]], "segments_info": LISTED}], "holds segment nan"),
        ([{"ids": [[1, 1]], "segments_info": LISTED * 2}], "segment 1 twice"),
        ([{"ids": [[1, 1]], "segments_info": "a.json"}], "not a list of segments"),
        (image([[1, 1]], category_id=5), "off by one"),
    ],
)
def test_a_bad_prediction_is_refused_with_its_cause(pred, cause):
    with pytest.raises(InputError, match=cause):
        fast_panoptic(image([[1, 1]]), pred)


def test_accumulators_that_disagree_on_what_is_a_thing_do_not_merge():
    other = PanopticAccumulator([each | {"isthing": 1} for each in CATEGORIES])
    with pytest.raises(InputError, match="differ in categories"):
        PanopticAccumulator(CATEGORIES).merge(other)
