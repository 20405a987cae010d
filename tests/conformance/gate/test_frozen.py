"""The files in frozen/ were written once, by the first release of each format. Never write them again."""

import json
import math
import shutil
from pathlib import Path

import pytest

from segcert import certify, compare, verify
from segcert.conformance.gate.baseline import read_baseline
from segcert.conformance.model.documents import plain, read_document
from segcert.conformance.model.report import FORMAT, Report
from segcert.conformance.model.scores import read_scores

FROZEN = Path(__file__).with_name("frozen")
READERS = {
    "scores-1.json": read_scores,
    "report-1.json": lambda path: read_document(path, Report, FORMAT),
    "baseline-1.json": read_baseline,
}
COMMANDS = {
    "scores-1.json": lambda path: ["compare", path, FROZEN / "scores-1.json"],
    "report-1.json": lambda path: ["verify", path],
    "baseline-1.json": lambda path: [
        "certify",
        "metrics.py:mean_iou",
        "--metric",
        "miou",
        "--baseline",
        path,
    ],
}


def without_new_fields(opened, stored):
    if isinstance(stored, dict):
        return {field: without_new_fields(opened[field], value) for field, value in stored.items()}
    if isinstance(stored, list):
        return [without_new_fields(*pair) for pair in zip(opened, stored, strict=True)]
    return opened


@pytest.mark.parametrize("name", READERS)
def test_a_stored_file_opens_whole(name):
    stored = json.loads((FROZEN / name).read_bytes())
    opened = plain(READERS[name](FROZEN / name))
    assert without_new_fields(opened, stored) == stored


def test_stored_scores_keep_their_infinities_and_can_be_compared():
    path = FROZEN / "scores-1.json"
    assert read_scores(path).metrics["hausdorff"] == math.inf
    assert compare(path, path, max_drop={"nsd": 0}).verdict == "pass"


def test_a_stored_report_still_matches_its_digest():
    assert verify(FROZEN / "report-1.json").problems == []


def test_a_stored_baseline_still_passes_the_code_that_it_accepted():
    report = certify(f"{FROZEN}/metrics.py:mean_iou", metric="miou", baseline=FROZEN / "baseline-1.json")
    assert report.verdict == "pass", report.gate.changes
    assert "semantic.predicted_ignore_dropped" in report.gate.accepted


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda text: text[: len(text) // 2], "cut off"), (lambda text: text.replace('/1"', '/2"', 1), "newer")],
)
def test_a_cut_off_or_newer_file_is_refused(name, damage, cause, tmp_path, cli):
    path = Path(shutil.copy(FROZEN / name, tmp_path))
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    code, printed, error = cli(*COMMANDS[name](path))
    assert (code, printed, name in error, cause in error) == (2, "", True, True)
