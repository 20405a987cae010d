"""Find a setting that the candidate has written in, such as ignoring label 0, before blaming its effect."""

from collections.abc import Mapping
from typing import Any

from segcert.conformance.engine.hypotheses import Hypothesis
from segcert.conformance.engine.search import explain
from segcert.conformance.engine.trial import Fit, Trial


def _explicable(trial: Trial, start: Hypothesis) -> bool:
    probes = [probe for probe in trial.ask_all(trial.draw("search", 40)) if probe.answered]
    by_key = explain(trial, probes, [], start)
    return not any(probe.fit(each, key) is Fit.WRONG for probe in probes for key, each in by_key.items())


def built_in(trial: Trial, start: Hypothesis) -> Mapping[str, Any]:
    """The settings without which no convention gives the candidate's answers, and with which one does."""
    choices = trial.suite.built_in(trial.limits)
    if not choices or _explicable(trial, start):
        return {}
    return next((settings for settings in choices if _explicable(trial.given(settings), start)), {})
