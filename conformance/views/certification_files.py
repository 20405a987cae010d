"""The files of a report: JSON, a page, JUnit XML, a Markdown summary, a badge and the reproducers."""

import colorsys
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.model.report import Check, Finding, Report
from segcert.conformance.views import certification, markdown, trial
from segcert.conformance.views.certification import accepted, coverage, findings_of, headline, impact, told
from segcert.conformance.views.html import render
from segcert.conformance.views.junit import Entry, junit
from segcert.fixtures.cases import decode

_PICTURE_SIDE = 130


def write_report(report: Report, folder: Path, inputs: Iterable[StrPath]) -> None:
    files = {
        Path("report.json"): to_json(report),
        Path("report.html"): render(
            "report.html", report=report, views=certification, pictures=pictures, trial=trial
        ),
        Path("junit.xml"): junit(f"segcert {report.target}", entries(report)),
        Path("summary.md"): _summary(report),
        Path("badge.svg"): render("badge.svg", report=report),
    }
    files |= {certification.script_path(each): each.script for each in report.findings if each.script}
    write_files({folder / name: text for name, text in files.items()}, inputs)
    remove_old_reproducers(folder, "*.py", files)


def remove_old_reproducers(folder: Path, pattern: str, written: Container[Path]) -> None:
    """One left by an earlier run would accuse code that has been mended since."""
    for path in (folder / "reproduce").glob(pattern):
        heading = f"# {path.stem}: ".encode()
        if path.relative_to(folder) not in written and path.read_bytes().startswith(heading):
            path.unlink()


def entry(report: Report, check: Check) -> Entry:
    """A check as a test. One that fails only through accepted findings is skipped, with their reasons."""
    findings = findings_of(report, check)
    if standing := [each for each in findings if accepted(report, each) is None]:
        return Entry(check.id, "failure", "\n".join(line for each in standing for line in told(each)))
    if findings:
        return Entry(
            check.id, "skipped", "; ".join(f"{each.id}: {accepted(report, each)}" for each in findings)
        )
    return Entry(check.id, "passed" if check.outcome == "passed" else "skipped", check.detail)


def entries(report: Report) -> list[Entry]:
    found = [entry(report, check) for check in report.results]
    if report.gate:
        failing = [change.message for change in report.gate.changes if change.fails]
        moved = [f"Version moved: {each}" for each in report.gate.moved]
        found.append(Entry("baseline", "failure" if failing else "passed", "\n".join(failing + moved)))
    return found


def _summary(report: Report) -> str:
    parts = [f"## segcert {markdown.escaped(headline(report))}", f"{coverage(report)}."]
    if report.gate:
        lines = [
            f"{'**Fails:** ' * each.fails}{markdown.escaped(each.message)}" for each in report.gate.changes
        ]
        lines += [f"Version moved: {markdown.escaped(each)}" for each in report.gate.moved]
        parts.append("\n".join(f"- {line}" for line in lines) or "Nothing differs from the baseline.")
    if findings := [each for each in report.findings if each not in certification.minor(report)]:
        rows = [(f.kind, f.id, f.title, f.proof, impact(f), accepted(report, f) or "") for f in findings]
        parts.append(markdown.table(("Kind", "Finding", "What", "Proof", "Effect", "Accepted because"), rows))
    if report.on:
        parts.append(markdown.table(trial.HEADER, trial.rows(report.on)))
        parts += map(markdown.escaped, trial.sentences(report.on))
    parts += [markdown.escaped(report.methods), f"Seed {report.seed}, digest `{report.digest}`"]
    return "\n\n".join(filter(None, parts)) + "\n"


def pictures(finding: Finding) -> Iterator[dict[str, Any]]:
    """The masks of each distinct case in a proof, as runs of equal labels."""
    suite = FAMILIES[finding.id.partition(".")[0]].suite
    seen = []
    for stored in finding.cases:
        shown = [(title, labels.tolist()) for title, labels in suite.pictures(decode(stored))]
        if shown not in seen:
            seen.append(shown)
            yield {"maps": [_drawn(title, np.array(labels)) for title, labels in shown]}


def _drawn(title: str, labels: NDArray[np.integer]) -> dict[str, Any]:
    rows, columns = labels.shape
    cell = min(28, _PICTURE_SIDE * 2 / max(rows, columns))
    runs = []
    for y, row in enumerate(labels):
        starts = [0, *(np.flatnonzero(np.diff(row)) + 1).tolist(), columns]
        runs += [(x, y, end - x, _colour(int(row[x]))) for x, end in pairwise(starts)]
    cells = [
        (x, y, int(label)) for (y, x), label in np.ndenumerate(labels) if cell >= 18 and 0 <= label < 1000
    ]
    return {"title": title, "rows": rows, "columns": columns, "cell": cell, "runs": runs, "cells": cells}


def _colour(label: int) -> str:
    if label <= 0:
        return "#9aa1ab" if label else "#f2f4f7"
    channels = colorsys.hls_to_rgb((0.58 + (label - 1) * 0.381966) % 1, 0.72, 0.7)
    return "#" + "".join(f"{round(255 * each):02x}" for each in channels)
