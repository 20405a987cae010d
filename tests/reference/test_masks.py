import json
import platform
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as official

from segcert import InputError
from segcert.reference.instance import RECALL_GRID
from segcert.reference.masks import fill, from_string, read_mask, runs_of, to_string
from segcert.reference.protocols import InstanceProtocol

VECTORS = json.loads((files("segcert.fixtures") / "mask-vectors.json").read_bytes())


def test_the_recorded_strings_are_written_and_read():
    runs, strings = ([each[key] for each in VECTORS["rle_strings"]] for key in ("runs", "counts"))
    assert list(map(to_string, runs)) == strings
    assert list(map(from_string, strings)) == runs


def test_the_recorded_polygons_fill_the_recorded_pixels():
    for vector in VECTORS["polygons"]:
        rows = ["".join(row) for row in np.where(fill(vector["polygon"], *vector["size"]), "#", ".")]
        assert rows == vector["rows"], vector["polygon"]


def test_thresholds_and_recall_grid_are_the_recorded_doubles():
    assert list(InstanceProtocol().iou_thresholds) == VECTORS["iou_thresholds"]
    assert list(RECALL_GRID) == VECTORS["recall_grid"]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_string_area_and_box_of_any_mask_are_those_of_pycocotools(mask):
    encoded = official.encode(np.asfortranarray(mask, np.uint8))
    runs = read_mask(encoded, *mask.shape)
    assert to_string(runs_of(mask)).encode() == encoded["counts"]
    assert np.array_equal(runs.pixels(), mask)
    assert (runs.area, list(runs.box)) == (official.area(encoded), official.toBbox(encoded).tolist())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="fused multiply-add moves a few edge pixels")
@given(st.lists(st.floats(-3, 9), min_size=6, max_size=12))
def test_a_polygon_fills_what_pycocotools_fills(polygon):
    (encoded,) = official.frPyObjects([polygon], 6, 7)
    assert to_string(runs_of(fill(polygon, 6, 7))).encode() == encoded["counts"]


@given(st.lists(st.floats(-3, 9), max_size=5))
def test_under_three_points_fill_nothing(polygon):
    assert not fill(polygon, 6, 7).any()


@given(st.lists(st.integers(0, 2**40)))
def test_runs_of_any_length_survive_their_string(runs):
    assert from_string(to_string(runs)) == runs


@pytest.mark.parametrize(
    ("segmentation", "cause"),
    [
        ({"size": [2, 2], "counts": "1 3"}, "cannot hold ' '"),
        ({"size": [2, 2], "counts": "4P"}, "middle of a number"),
        ({"size": [2, 2], "counts": [5, -1]}, "add up to 2 × 2"),
        ({"size": [2, 2], "counts": [1.5, 2.5]}, "whole lengths"),
        ({"size": [1, 4], "counts": [4]}, r"size \[1, 4\]"),
        ([[0, 0, 1, 0, 1, float("nan")]], "finite"),
    ],
)
def test_a_malformed_mask_is_refused_with_its_cause(segmentation, cause):
    with pytest.raises(InputError, match=cause):
        read_mask(segmentation, 2, 2)
