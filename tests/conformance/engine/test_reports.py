"""What a run on a file leaves behind, and `verify` on it."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import msgspec
import pytest
from markdown_it import MarkdownIt

from segcert import certify, verify
from segcert.conformance.engine.examine import check_names
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.documents import digest
from segcert.conformance.views.certification_files import write_report

SOURCE = """
import numpy as np

def mean_iou(truth, pred, num_classes):
    if truth.shape[1] > truth.shape[2]:
        raise ValueError("<script>alert(1)</script> [red]| *tall* \\x1b[31m")
    cells = np.bincount((num_classes * truth + pred).ravel(), minlength=num_classes**2)
    matrix = cells.reshape(num_classes, num_classes)
    pred[:] = 0
    return np.nanmean(matrix.diagonal() / (matrix.sum(0) + matrix.sum(1) - matrix.diagonal()))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "theirs.py").write_text(SOURCE)
    return folder, certify(f"{folder}/theirs.py:mean_iou", metric="miou", out=folder / "out")


def test_every_check_runs_after_a_failure_and_each_cause_has_one_finding(run):
    report = run[1]
    assert {each.id for each in report.findings if each.kind == "defect"} == {
        "semantic.crash",
        "semantic.dtype",
        "semantic.inputs_unchanged",
    }
    assert sorted(check.id for check in report.results) == sorted(check_names(FAMILIES["semantic"]))
    assert report.conventions["absent_class"] == "skip"


def test_each_reproducer_fails_without_segcert_and_passes_once_the_code_is_mended(run):
    folder, report = run
    scripts = [
        folder / "out/reproduce" / f"{each.id}.py" for each in report.findings if each.kind == "defect"
    ]

    def exits():
        done = [
            subprocess.run([sys.executable, "-B", each], capture_output=True, text=True) for each in scripts
        ]
        assert not any("Traceback" in each.stderr for each in done)
        return [each.returncode for each in done]

    assert not any("import segcert" in each.read_text() for each in scripts)
    assert exits() == [1, 1, 1]
    mended = (
        SOURCE.replace("> truth.shape[2]", "< 0")
        .replace("pred[:] = 0", "")
        .replace("* truth", "* truth.astype(int)")
    )
    (folder / "theirs.py").write_text(mended)
    try:
        assert exits() == [0, 0, 0]
        assert "the rerun gives other findings" in verify(folder / "out/report.json", rerun=True).problems
    finally:
        (folder / "theirs.py").write_text(SOURCE)


def test_a_candidates_words_stay_text_in_every_view(run):
    out = run[0] / "out"
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "<rect" in page
    summary = MarkdownIt().enable("table").render((out / "summary.md").read_text(encoding="utf-8"))
    assert "&lt;script&gt;alert(1)&lt;/script&gt; [red]| *tall*" in summary
    suite = ElementTree.parse(out / "junit.xml").getroot()
    assert len(suite.findall(".//failure")) == run[1].checks.failed
    assert any("<script>alert(1)</script>" in each.text for each in suite.iter("failure"))
    assert "fail" in ElementTree.parse(out / "badge.svg").getroot().get("aria-label")


def test_a_rerun_reproduces_the_report(run, cli):
    code, printed, _ = cli("verify", run[0] / "out/report.json", "--rerun", "--json")
    assert (code, json.loads(printed)["problems"], json.loads(printed)["rerun"]) == (0, [], True)


@pytest.mark.parametrize(
    ("change", "sealed_again", "problem"),
    [
        ({"seed": 5}, False, "does not match its digest"),
        ({"verdict": "pass"}, True, "verdict does not follow"),
        ({"findings": []}, True, "is missing"),
        ({"results": []}, True, "count of checks"),
    ],
)
def test_verify_finds_an_altered_or_incomplete_report(run, tmp_path, cli, change, sealed_again, problem):
    stored = json.loads((run[0] / "out/report.json").read_text()) | change
    if sealed_again:
        stored["digest"] = digest(stored)
    (tmp_path / "report.json").write_text(json.dumps(stored))
    code, printed, _ = cli("verify", tmp_path / "report.json")
    assert (code, problem in printed) == (1, True)


def test_a_later_run_removes_old_reproducers_and_nothing_else(run, tmp_path):
    write_report(run[1], tmp_path, [])
    (tmp_path / "reproduce/mine.py").write_text("print(1)")
    write_report(msgspec.structs.replace(run[1], findings=[]), tmp_path, [])
    assert [path.name for path in (tmp_path / "reproduce").iterdir()] == ["mine.py"]


@pytest.mark.parametrize("family", FAMILIES)
def test_no_two_checks_share_a_name(family):
    names = check_names(FAMILIES[family])
    assert sorted(names) == sorted(set(names))
