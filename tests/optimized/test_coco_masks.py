"""The decoders of run lengths and polygons, with every index of their kernels checked."""

import json
from importlib.resources import files

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segcert import InputError
from segcert.optimized.instance import masks, polygons, rle
from segcert.optimized.instance.masks import BadMask
from segcert.optimized.panoptic import pixels
from segcert.reference import bands
from segcert.reference import masks as reference

VECTORS = json.loads((files("segcert.fixtures") / "mask-vectors.json").read_text())
shapes = st.tuples(st.integers(1, 9), st.integers(1, 9))


@pytest.fixture(scope="module", autouse=True)
def _bounds_checked():
    with pytest.MonkeyPatch.context() as patch:
        for module in (masks, polygons, rle, pixels):
            for name, value in list(vars(module).items()):
                if hasattr(value, "py_func"):
                    patch.setattr(module, name, numba.njit(boundscheck=True)(value.py_func))
        yield


def dense(spans, shape):
    painted = np.zeros(shape[0] * shape[1], bool)
    for start, stop in spans:
        assert 0 <= start <= stop <= len(painted)
        assert not painted[start:].any()
        painted[start:stop] = True
    return painted.reshape(shape, order="F")


def decoded(decode, encoded, shape):
    """The rows of a mask that is decoded twice in one call, so that a neighbour would show a spill."""
    try:
        both = decode([encoded] * 2, np.array([shape] * 2))
    except BadMask:
        return None
    assert both[0].tolist() == both[1].tolist()
    return dense(both[0], shape).tolist()


def expected(segmentation, shape):
    try:
        return np.asarray(reference.read_mask(segmentation, *shape).pixels()).tolist()
    except InputError:
        return None


@st.composite
def runs_and_shape(draw):
    """Runs that cover the image, some of them of length zero."""
    height, width = draw(shapes)
    cuts = sorted(draw(st.lists(st.integers(0, height * width), max_size=12)))
    return np.diff([0, *cuts, height * width]).tolist(), (height, width)


def test_an_index_out_of_bounds_would_be_noticed():
    with pytest.raises(IndexError):
        rle._decode(np.frombuffer(b"11", np.uint8), 2, np.empty(1, np.int32))


def test_the_recorded_strings_give_their_runs():
    assert VECTORS["rle_strings"]
    for vector in VECTORS["rle_strings"]:
        runs = vector["runs"]
        spans = rle.from_strings([vector["counts"]], np.array([[sum(runs), 1]]))[0]
        assert spans.ravel().tolist() == np.cumsum(runs)[: len(runs) // 2 * 2].tolist()


def test_the_recorded_polygons_give_their_pixels():
    assert VECTORS["polygons"]
    for vector in VECTORS["polygons"]:
        rows = decoded(polygons.from_polygons, [vector["polygon"]], vector["size"])
        assert rows == [[mark == "#" for mark in row] for row in vector["rows"]]


@settings(max_examples=300)
@given(runs_and_shape(), st.integers(0, 20), st.integers(0, 2), st.text("01O?@P`o", max_size=14) | st.text())
def test_any_string_gives_the_mask_of_the_reference_or_is_refused_like_it(valid, at, cut, spliced):
    runs, shape = valid
    whole = reference.to_string(runs)
    for counts in (whole, whole[:at] + spliced + whole[at + cut :]):
        assert decoded(rle.from_strings, counts, shape) == expected({"size": shape, "counts": counts}, shape)


@given(runs_and_shape(), st.lists(st.integers(-2, 2) | st.integers(), max_size=2))
def test_any_list_of_runs_gives_the_mask_of_the_reference_or_is_refused_like_it(valid, added):
    runs, shape = valid
    for counts in (runs, runs + added, added + runs[1:]):
        assert decoded(rle.from_lists, counts, shape) == expected({"size": shape, "counts": counts}, shape)


near = st.floats(-12, 25) | st.integers(-20, 120).map(lambda tenths: tenths / 10)


@settings(max_examples=300)
@given(st.lists(st.lists(near, max_size=13), max_size=3), shapes)
def test_polygons_fill_as_in_the_reference(outline, shape):
    assert decoded(polygons.from_polygons, outline, shape) == expected(outline, shape)


@given(st.lists(near | st.floats(-1e7, 1e7) | st.floats(), min_size=6, max_size=6), shapes)
def test_a_polygon_is_refused_exactly_when_it_passes_the_limit(polygon, shape):
    within = all(abs(each) <= polygons.MAX_COORDINATE for each in polygon)
    assert (decoded(polygons.from_polygons, [polygon], shape) is not None) == within


def test_the_largest_polygon_fills_the_image():
    far = polygons.MAX_COORDINATE
    assert np.all(decoded(polygons.from_polygons, [[-far, 0, 0, -far + 1, far, 0, 0, far]], (5, 7)))


@given(runs_and_shape(), st.randoms(use_true_random=False), st.sampled_from([0.02, 0.2]))
def test_what_is_measured_on_spans_is_what_the_pixels_show(valid, random, ratio):
    runs, shape = valid
    both = rle.from_lists([runs, random.sample(runs, len(runs))], np.array([shape] * 2))
    first, second = dense(both[0], shape), dense(both[1], shape)
    assert both.areas.tolist() == [first.sum(), second.sum()]
    assert both.shared(np.array([0]), both, np.array([1])).tolist() == [(first & second).sum()]
    rows, columns = np.nonzero(first)
    box = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1] if first.any() else [0] * 4
    assert both.boxes(np.array([shape[0]] * 2))[0].tolist() == box
    band = bands.band(first, bands.band_width(shape, ratio))
    assert np.array_equal(dense(masks.band(both[0], *shape, ratio), shape), band)


@pytest.mark.parametrize("count", range(1, 35))
def test_colours_are_read_up_to_the_last_pixel_and_no_further(count):
    colours = np.full((1, count, 3), 1, np.uint8)
    assert pixels.shared_pixels(colours, colours) == {(65793, 65793): count}
