import math

import pytest

from segcert.conformance.families import FAMILIES


@pytest.fixture
def no_huge_cases(monkeypatch):
    """Leave out the cases of millions of pixels, which would take most of each run's time."""
    for family in FAMILIES.values():
        modest = [each for each in family.suite.large if math.prod(each.zoom) < 200_000]
        monkeypatch.setitem(vars(family.suite), "large", modest)
