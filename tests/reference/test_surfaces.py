import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from surface_distance import lookup_tables

from segcert.reference.surfaces import elements, nearest


@pytest.mark.parametrize(
    ("spacing", "library"),
    [
        ((1.3, 0.7), lookup_tables.create_table_neighbour_code_to_contour_length),
        ((1.3, 0.7, 2.9), lookup_tables.create_table_neighbour_code_to_surface_area),
    ],
)
def test_every_kind_of_cell_has_the_size_that_surface_distance_gives_it(spacing, library):
    corners = 2 ** len(spacing)
    for code, size in enumerate(library(spacing)):
        cell = np.array([bit == "1" for bit in f"{code:0{corners}b}"]).reshape((2,) * len(spacing))
        assert elements(cell, spacing, open_frame=True).weights.sum() == pytest.approx(size, rel=1e-14)


def test_the_surface_of_one_voxel_is_an_octahedron():
    found = elements(np.ones((1, 1, 1), bool), (1.0, 1.0, 1.0))
    assert len(found.points) == 8
    assert found.weights.sum() == pytest.approx(math.sqrt(3))


def test_more_pairs_than_are_held_at_once_are_all_measured():
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(0, 500, (900, 3)), rng.integers(0, 500, (700, 3))
    spacing = (0.3, 1.0, 2.5)
    expected = cdist(sources * spacing, targets * spacing).min(axis=1)
    assert nearest(sources, targets, spacing) == pytest.approx(expected, rel=1e-12)
