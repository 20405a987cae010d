import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from segcert import InputError, parametrize_with_checks

EXAMPLE = Path(__file__).parents[3] / "examples" / "gated-project"


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-rxf", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_each_check_is_a_test_and_the_baseline_turns_failures_into_expected_ones(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    accepted = run_pytest(tmp_path, "--segcert-update-baseline")
    assert accepted.returncode == 0, accepted.stdout
    assert "XFAIL test_metrics.py::test_mean_iou[semantic.predicted_ignore_dropped]" in accepted.stdout

    source = tmp_path / "metrics.py"
    source.write_text(source.read_text().replace("np.nanmean(ious)", "np.mean([x for x in ious if x > 0])"))
    broken = run_pytest(tmp_path)
    assert broken.returncode == 1
    assert "FAILED test_metrics.py::test_mean_iou[semantic.missed_class_dropped]" in broken.stdout
    assert "FAILED test_metrics.py::test_mean_iou[baseline]" in broken.stdout


def test_a_candidate_that_cannot_be_run_fails_every_test(tmp_path):
    test = (EXAMPLE / "test_metrics.py").read_text().replace('"miou"', '"missing.py:f", metric="miou"')
    (tmp_path / "test_metrics.py").write_text(test)
    summary = run_pytest(tmp_path).stdout.splitlines()[-1]
    assert "failed" in summary
    assert "passed" not in summary
    assert "skipped" not in summary


def test_the_metric_must_be_named():
    with pytest.raises(InputError, match="metric="):
        parametrize_with_checks(len)


def test_the_package_the_plugin_and_the_help_load_nothing_heavy():
    code = (
        "import sys, segcert.conformance.pytest_plugin, segcert.conformance.cli;"
        "print(*{'numpy', 'numba', 'scipy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
