"""The pytest plugin: one test for each check of a candidate.

Every pytest run in the environment loads this module, so it imports nothing of weight until it is used.
"""

from collections.abc import Callable
from typing import Any

import pytest

__all__ = ["parametrize_with_checks"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("segcert").addoption(
        "--segcert-update-baseline", action="store_true", help="accept what segcert finds, in its baselines"
    )


@pytest.fixture
def segcert_check(request: pytest.FixtureRequest) -> Callable[[], None]:
    """Call it to pass, fail or skip as one check does. See `parametrize_with_checks`."""
    certification, name = request.param
    update = request.config.getoption("segcert_update_baseline")
    return lambda: certification.settle(name, update)


def parametrize_with_checks(
    target: str | Callable[..., Any] | None = None, **options: Any
) -> pytest.MarkDecorator:
    """Make a test run once for each check. It takes the arguments of `segcert.certify`.

    The candidate is certified once, when the first of these tests runs::

        @parametrize_with_checks("metrics.py:mean_iou", metric="miou", baseline="miou-baseline.json")
        def test_mean_iou(segcert_check):
            segcert_check()
    """
    from segcert.conformance.api.as_tests import Certification

    certification = Certification({"target": target, **options})
    names = certification.names()
    return pytest.mark.parametrize(
        "segcert_check", [(certification, n) for n in names], ids=names, indirect=True
    )
