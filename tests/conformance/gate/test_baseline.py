import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from segcert import InputError, certify
from tests.conformance.faulty import semantic as faulty
from tests.conformance.honest import semantic as honest

EXAMPLE = Path(__file__).parents[3] / "examples" / "gated-project"
FAULT = "semantic.predicted_ignore_dropped"

pytestmark = pytest.mark.usefixtures("no_huge_cases")


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_sample_project_goes_through_the_whole_story(project, cli):
    baseline = project / "miou-baseline.json"
    code, _, error = cli("certify", "miou")
    assert (code, "--update-baseline" in error) == (2, True)

    assert cli("certify", "miou", "--update-baseline")[0] == 0
    edit(baseline, "Known when the baseline was written.", "Our models never predict 255.")
    for arguments in (["miou"], ["--all"]):
        code, printed, _ = cli("certify", *arguments)
        assert (code, "Our models never predict 255." in printed) == (0, True)

    edit(project / "metrics.py", "else np.nan", "else 1.0")
    code, printed, _ = cli("certify", "miou")
    assert (code, "absent_class was skip and is one" in printed) == (1, True)

    assert cli("certify", "miou", "--update-baseline")[0] == 0
    assert cli("certify", "miou")[0] == 0
    assert "Our models never predict 255." in baseline.read_text()


@pytest.fixture(scope="module")
def accepted_text():
    return {}


@pytest.fixture
def gate(tmp_path, accepted_text):
    """Judge a candidate by a baseline that accepts one fault, after an edit of that baseline."""
    path = tmp_path / "baseline.json"
    if not accepted_text:
        certify(faulty.masks_by_the_prediction_too, metric="miou", baseline=path, update_baseline=True)
        accepted_text["text"] = path.read_text()

    def judge(candidate=faulty.masks_by_the_prediction_too, change=lambda stored: None, **options):
        stored = json.loads(accepted_text["text"])
        change(stored)
        path.write_text(json.dumps(stored))
        report = certify(candidate, metric="miou", baseline=path, **options)
        assert (report.verdict == "fail") == any(each.fails for each in report.gate.changes)
        return report, {each.kind for each in report.gate.changes if each.fails}

    return judge


def test_accepted_findings_pass_under_another_seed(gate):
    report, failing = gate(seed=7)
    assert (failing, list(report.gate.accepted)) == (set(), [FAULT])


def test_a_mended_fault_leaves_a_stale_entry(gate):
    def mended(truth, pred, num_classes, ignore_index):
        return faulty._miou(truth, pred, num_classes, ignore_index)

    assert gate(mended)[1] == {"stale"}


def test_a_new_finding_fails_and_the_moved_versions_are_named(gate):
    def change(stored):
        stored["findings"] = []
        stored["versions"]["numpy"] = "1.0"

    report, failing = gate(change=change)
    assert failing == {"finding"}
    assert [each.split(" to ")[0] for each in report.gate.moved] == ["numpy 1.0"]


def test_another_value_on_the_counterexample_fails(gate):
    assert gate(change=lambda stored: stored["findings"][0].update(observed=[0.123]))[1] == {"value"}


def test_a_check_that_no_longer_runs_fails(gate):
    assert gate(change=lambda stored: stored["checks"].append("semantic.reset"))[1] == {"coverage"}


def test_a_check_that_is_newer_than_the_baseline_is_reported_and_passes(gate):
    def change(stored):
        stored["findings"] = []
        stored["checks"].remove(FAULT)

    report, failing = gate(change=change)
    assert failing == set()
    assert {(each.kind, each.subject) for each in report.gate.changes} == {("new-check", FAULT)}


def test_a_change_to_percent_fails_though_it_can_be_wired(gate):
    def in_percent(truth, pred, num_classes, ignore_index):
        return 100 * faulty.masks_by_the_prediction_too(truth, pred, num_classes, ignore_index)

    assert gate(in_percent)[1] == {"convention"}


def two_metrics(absent, drops_missed):
    def metrics(truth, pred, num_classes):
        ious = faulty._ious(faulty._counts(truth, pred, num_classes, None))
        dice = np.nan_to_num(2 * ious / (1 + ious), nan=absent)
        return {
            "miou": faulty._mean(ious[ious > 0]),
            "mean_dice": faulty._mean(dice[dice > drops_missed - 1]),
        }

    return metrics


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (two_metrics(1.0, False), "absent_class was skip and is one"),
        (two_metrics(np.nan, True), "also spoils"),
    ],
)
def test_a_change_in_the_second_metric_fails(tmp_path, changed, message):
    options = {"metric": ["miou", "mean_dice"], "baseline": tmp_path / "baseline.json"}
    certify(two_metrics(np.nan, False), update_baseline=True, **options)
    changes = certify(changed, **options).gate.changes
    assert any(each.fails and message in each.message for each in changes), changes


def test_a_damaged_counterexample_is_refused(gate):
    with pytest.raises(InputError, match="damaged"):
        gate(change=lambda stored: stored["findings"][0].update(calls=[{"bogus": 1}]))


def test_an_update_never_replaces_a_file_that_is_no_baseline(tmp_path):
    path = tmp_path / "notes.json"
    path.write_text('{"mine": 1}')
    with pytest.raises(InputError, match=r"not a segcert\.baseline file"):
        certify(honest.textbook_histogram, metric="miou", baseline=path, update_baseline=True)
    assert path.read_text() == '{"mine": 1}'


def test_a_misspelt_key_in_the_listing_is_refused(project, cli):
    edit(project / "pyproject.toml", "baseline =", "basline =")
    code, _, error = cli("certify", "miou")
    assert (code, "pyproject.toml" in error, "basline" in error) == (2, True, True)


@pytest.mark.slow
def test_hash_seeds_and_thread_counts_leave_the_baseline_byte_identical(project):
    written = set()
    for run in range(8):
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(1 + run % 4))
        environment = os.environ | threads | {"PYTHONHASHSEED": str(run)}
        command = [sys.executable, "-m", "segcert.conformance.cli", "certify", "miou"]
        for flags in (["--update-baseline"], []):
            subprocess.run([*command, *flags], env=environment, check=True, capture_output=True)
        written.add((project / "miou-baseline.json").read_bytes())
        (project / "miou-baseline.json").unlink()
    assert len(written) == 1
