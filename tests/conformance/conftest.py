import numpy as np
import pytest

from segcert.conformance.families import FAMILIES


@pytest.fixture
def no_huge_cases(monkeypatch):
    """Leave out the realistic cases and those of millions of pixels, which take most of the time."""
    for family in FAMILIES.values():
        modest = [each for each in family.suite.large if not each.resembles and np.prod(each.zoom) < 100_000]
        monkeypatch.setitem(vars(family.suite), "large", modest)


@pytest.fixture
def no_large_cases(monkeypatch):
    for family in FAMILIES.values():
        monkeypatch.setitem(vars(family.suite), "large", [])
