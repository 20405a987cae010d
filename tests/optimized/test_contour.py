import math

import numpy as np
import pytest
from scipy import ndimage

from segcert import InputError
from segcert.optimized import ContourAccumulator
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import ImageStats
from tests.optimized.dense_cases import assert_agrees, computed


def blobs(rng, shape, level):
    field = ndimage.gaussian_filter(rng.standard_normal(shape), 3)
    return field > np.quantile(field, level)


@pytest.mark.parametrize(
    ("shape", "spacing"),
    [((150, 260), (1.0, 0.7)), ((30, 45, 60), (2.5, 0.8, 0.9)), ((40, 40, 40), (1, 1, 1))],
)
def test_near_and_far_distances_equal_scipys_distance_transform(shape, spacing):
    rng = np.random.default_rng(0)
    truth, pred = blobs(rng, shape, 0.7), blobs(rng, shape, 0.99)
    rims = [mask & ~ndimage.binary_erosion(mask) for mask in (truth, pred)]
    directed = [ndimage.distance_transform_edt(~other, spacing)[rim] for rim, other in (rims, rims[::-1])]
    width = round(0.02 * math.hypot(*shape))
    bands = [mask & ~ndimage.minimum_filter(mask, 2 * width + 1, mode="constant") for mask in (truth, pred)]
    accumulator = ContourAccumulator(spacing=spacing)
    accumulator.update(truth, pred)
    expected = {
        "boundary_iou": (bands[0] & bands[1]).sum() / (bands[0] | bands[1]).sum(),
        "hausdorff": max(each.max() for each in directed),
        "hd95": max(np.percentile(each, 95) for each in directed),
        "assd": np.concatenate(directed).mean(),
        "nsd": (np.concatenate(directed) <= 1).mean(),
    }
    assert accumulator.compute().metrics == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("frame", ["contour", "open"])
@pytest.mark.parametrize("surface", ["face-rim", "full-rim", "weighted"])
def test_wide_bands_of_masks_on_the_frame_equal_the_references(frame, surface):
    rng = np.random.default_rng(1)
    protocol = ContourProtocol(frame=frame, surface=surface, dilation_ratio=0.1)
    for shape in ((20, 31), (7, 8, 12)):
        case = {"truth": [blobs(rng, shape, 0.3)], "pred": [blobs(rng, shape, 0.5)]}
        assert_agrees("contour", case, protocol, lambda: computed("contour", case, protocol=protocol))  # noqa: B023


def test_each_image_may_bring_its_own_spacing_and_classes():
    accumulator = ContourAccumulator(None, spacing=(1, 2))
    accumulator.update([[1, 0]], [[0, 1]], image_id="near")
    accumulator.update([[1, 0, 3]], [[0, 1, 0]], spacing=(1, 10), image_id="far")
    result = accumulator.compute()
    assert result.per_class["hausdorff"] == [None, 6, None, math.inf]
    assert result.images == [
        ImageStats("far", math.inf, [[1, 0, 10, 10, 10, 0], [3, 0, math.inf, math.inf, math.inf, 0]]),
        ImageStats("near", 2, [[1, 0, 2, 2, 2, 0]]),
    ]
    assert [warning.partition(" cases")[0] for warning in result.warnings] == [
        "One mask is empty in 1 of 6",
        "Both masks are empty in 3 of 6",
    ]


@pytest.mark.parametrize(("truth", "cause"), [([[1]], "one_empty=raise"), ([[0]], "both_empty=raise")])
def test_an_empty_mask_that_the_protocol_forbids_is_refused_with_its_image(truth, cause):
    accumulator = ContourAccumulator(protocol=ContourProtocol(one_empty="raise", both_empty="raise"))
    with pytest.raises(InputError, match=f"Class 1 .*{cause}"):
        accumulator.update(truth, [[0]], image_id="a")
    accumulator.update([[1]], [[1]], image_id="a")
    assert accumulator.compute().counts["cases"] == [0, 1]
