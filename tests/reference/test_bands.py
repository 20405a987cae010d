from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segcert.reference.bands import band, band_width


@pytest.mark.parametrize(
    ("shape", "width"),
    [((1, 1), 1), ((45, 60), 2), ((75, 100), 2), ((105, 140), 4), ((200, 300), 7), ((100, 200, 200), 6)],
)
def test_the_width_is_a_fiftieth_of_the_diagonal_rounded_half_to_even(shape, width):
    assert band_width(shape, 0.02) == width


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=3, max_side=7), fill=st.just(True)),
    st.integers(1, 4),
    st.booleans(),
)
def test_a_pixel_is_in_the_band_if_its_square_holds_background(mask, width, open_frame):
    padded = np.pad(mask, width, constant_values=open_frame)
    found = band(mask, width, open_frame=open_frame)
    for pixel in product(*map(range, mask.shape)):
        square = padded[tuple(slice(index, index + 2 * width + 1) for index in pixel)]
        assert found[pixel] == (mask[pixel] and not square.all())
