from fractions import Fraction

import numpy as np
import pytest

from segcert.optimized.sums import exact_sum, grouped_sums


@pytest.mark.parametrize("exponents", [(0, 1), (-60, 60), (-1080, -1000), (-1080, 1010)])
def test_grouped_sums_have_the_same_bits_in_any_order_and_are_nearly_exact(exponents):
    rng = np.random.default_rng(0)
    values, groups = 2.0 ** rng.uniform(*exponents, 1000), rng.integers(5, size=1000)
    order = rng.permutation(1000)
    sums = grouped_sums(values, groups, 6).tolist()
    assert grouped_sums(values[order], groups[order], 6).tolist() == sums
    exact = [float(sum(map(Fraction, values[groups == group]))) for group in range(6)]
    assert sums == pytest.approx(exact, rel=5e-16, abs=0)


def test_a_sum_past_the_largest_float_is_infinite():
    assert exact_sum([1e308, 1e308]) == np.inf
