"""Find a setting that the candidate has written in, such as ignoring label 0, before blaming its effect."""

from collections.abc import Mapping
from typing import Any

from segcert.conformance.engine.harness import Harness
from segcert.conformance.engine.search import Search
from segcert.conformance.engine.variants import Variant


def _explicable(harness: Harness, start: Variant) -> bool:
    probes = [probe for probe in harness.ask_all(harness.draw("search", 40)) if probe.answered]
    return all(Search(harness, probes, [key]).honest(start) for key in harness.keys)


def built_in(harness: Harness, start: Variant) -> Mapping[str, Any]:
    """The settings without which no convention gives the candidate's answers, and with which one does."""
    choices = harness.suite.built_in(harness.limits)
    if not choices or _explicable(harness, start):
        return {}
    return next((settings for settings in choices if _explicable(harness.given(settings), start)), {})
