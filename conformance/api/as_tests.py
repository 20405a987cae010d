"""One certification, shared by the tests that the pytest plugin makes of its checks."""

from typing import Any

import pytest

from segcert.conformance.api.certify import certify
from segcert.conformance.api.project import resolved
from segcert.conformance.candidates.targets import named_target
from segcert.conformance.engine.examine import check_names
from segcert.conformance.families import family_of
from segcert.conformance.model.report import Report
from segcert.conformance.views.certification_files import entries
from segcert.reference.errors import InputError


class Certification:
    def __init__(self, keywords: dict[str, Any]) -> None:
        self._keywords = resolved(keywords)
        self._outcome: Report | InputError | None = None

    def names(self) -> list[str]:
        """Known without running the candidate, so that collection stays quick."""
        target, metrics = self._keywords["target"], self._keywords.get("metric")
        if not metrics and isinstance(target, str) and (adapter := named_target(target).adapter):
            metrics = adapter.metrics
        if not metrics or not (target or self._keywords.get("command")):
            raise InputError("parametrize_with_checks needs a target, and its metric, such as metric='miou'.")
        family = family_of([metrics] if isinstance(metrics, str) else metrics)
        return [*check_names(family), *(["baseline"] if self._keywords.get("baseline") else [])]

    def settle(self, name: str, update: bool) -> None:
        report = self._report(update and bool(self._keywords.get("baseline")))
        entry = next(each for each in entries(report) if each.name == name)
        if entry.outcome == "failure":
            pytest.fail(entry.message, pytrace=False)
        if entry.outcome == "skipped":
            accepted = any(check.id == name and check.outcome == "failed" for check in report.results)
            (pytest.xfail if accepted else pytest.skip)(entry.message)

    def _report(self, update: bool) -> Report:
        if self._outcome is None:
            keywords: dict[str, Any] = self._keywords | ({"update_baseline": True} if update else {})
            try:
                self._outcome = certify(**keywords)
            except InputError as error:
                self._outcome = error
        if isinstance(self._outcome, InputError):
            pytest.fail(f"segcert could not run: {self._outcome}", pytrace=False)
        return self._outcome
