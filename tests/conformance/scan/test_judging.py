"""What a scan makes of the code that it runs."""

import json
import subprocess
import sys

import pytest

import segcert
from segcert.conformance.engine.check_log import tally
from segcert.conformance.scan.command import disagreements
from segcert.conformance.scan.document import Judgement, Scanned

ACCURACY = "import numpy as np\ndef pixel_accuracy(gt, pred):\n    return np.mean(gt == pred)\n"
MIOU = """
import numpy as np
def miou(gt, pred, num_classes):
    pairs = [(gt == each, pred == each) for each in range(num_classes)]
    return np.nanmean([(a & b).sum() / (a | b).sum() if (a | b).any() else np.nan for a, b in pairs])
"""
WRAPS = """
import numpy as np
def miou(gt, pred, num_classes):
    counted = gt < num_classes
    hist = np.bincount(num_classes * gt[counted] + pred[counted], minlength=num_classes**2)
    hist = hist.reshape(num_classes, num_classes)
    return np.nanmean(np.diag(hist) / (hist.sum(0) + hist.sum(1) - np.diag(hist)))
"""


def test_only_what_a_candidate_needs_is_run_and_its_copy_shares_the_verdict(repository, tmp_path):
    trace = tmp_path / "trained"
    script = f"import absent_framework\nopen({str(trace)!r}, 'w')\n{ACCURACY}"
    needy = "import absent_package\ndef dice(gt, pred):\n    return absent_package.dice(gt, pred)"
    root = repository({"a.py": script, "b.py": ACCURACY, "c.py": needy})
    scan = segcert.scan(root)
    assert [(each.verdict, each.obstacle, each.copy_of) for each in scan.candidates] == [
        ("pass", None, None),
        ("pass", None, "a.py:pixel_accuracy"),
        ("not-run", "missing-package", None),
    ]
    assert "absent_package" in scan.candidates[2].reason
    assert not trace.exists()
    assert sorted(each.name for each in root.iterdir()) == ["a.py", "b.py", "c.py"]


def test_what_the_budget_leaves_is_not_run_and_writes_no_baseline(repository, tmp_path):
    root = repository({"m.py": "import time\ndef dice(gt, pred):\n    time.sleep(600)\n    return 1"})
    scan = segcert.scan(root, budget=0.5, baseline=tmp_path / "b.json", update_baseline=True)
    assert (scan.verdict, scan.candidates[0].obstacle) == ("not-run", "budget")
    assert not (tmp_path / "b.json").exists()


def test_what_the_code_says_stays_text(cli, repository, tmp_path):
    root = repository(
        {"m.py": "def dice(gt, pred):\n    raise ValueError('<script>|[x](y)\\x1b[2J')\n    return 1"}
    )
    printed = cli("scan", root, "--out", tmp_path / "out")[1]
    assert "<script>|[x](y)\\x1b[2J" in printed
    for name in ("scan.html", "summary.md"):
        text = (tmp_path / "out" / name).read_text()
        assert "&lt;script&gt;" in text
        assert "\x1b" not in text


@pytest.mark.slow
def test_a_defect_is_shown_on_its_line_and_reproduced_without_segcert(cli, repository, tmp_path):
    root, out = repository({"src/lib/m.py": WRAPS, ".git/HEAD": ""}), tmp_path / "out"
    assert cli("scan", root / "src", "--out", out)[0] == 1
    results = json.loads((out / "scan.sarif").read_text())["runs"][0]["results"]
    (place,) = (each["locations"][0]["physicalLocation"] for each in results if each["level"] == "error")
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("src/lib/m.py", 3)
    reproduce = [sys.executable, out / "reproduce" / "1-miou" / "semantic.dtype.py"]
    shown = subprocess.run(reproduce, capture_output=True, text=True, cwd=tmp_path)
    assert (shown.returncode, "Traceback" in shown.stderr) == (1, False)
    repository({"src/lib/m.py": WRAPS.replace("gt[counted]", "gt[counted].astype(int)")})
    assert subprocess.run(reproduce, capture_output=True, cwd=tmp_path).returncode == 0


@pytest.mark.slow
def test_a_baseline_fails_code_that_changed_vanished_or_is_new_and_faulty(repository, tmp_path):
    names = ("same.py", "changed.py", "rounded.py", "vanished.py")
    root, gate = repository(dict.fromkeys(names, MIOU)), {"baseline": tmp_path / "b.json"}
    assert segcert.scan(root, update_baseline=True, **gate).verdict == "pass"
    repository(
        {
            "changed.py": MIOU.replace("else np.nan", "else 1"),
            "rounded.py": MIOU.replace("pairs])", "pairs]).round(4)"),
            "vanished.py": "",
            "faulty.py": WRAPS,
            "sound.py": ACCURACY,
        }
    )
    scan = segcert.scan(root, **gate)
    assert scan.verdict == "fail"
    assert {(each.subject.partition(".")[0], each.kind, each.fails) for each in scan.changes} == {
        ("changed", "convention", True),
        ("rounded", "convention", True),
        ("vanished", "coverage", True),
        ("faulty", "finding", True),
        ("sound", "new-candidate", False),
    }
    assert "absent_class" in [each.convention for each in scan.disagreements]


def test_only_a_convention_that_moves_a_metric_sets_two_candidates_apart():
    def entry(name, **conventions):
        judged = Judgement(
            family="semantic",
            metrics=["pixel_accuracy", "miou"],
            wiring="",
            conventions=conventions,
            habits=[],
            checks=tally([]),
        )
        return Scanned(target=name, line=1, verdict="pass", families=[judged])

    first = entry("a", epsilon=0.0, undefined_ratio="skip", absent_class="skip")
    (found,) = disagreements([first, entry("b", epsilon=1e-7, undefined_ratio="zero", absent_class="zero")])
    assert (found.metric, found.convention, found.targets) == (
        "iou",
        "absent_class",
        {"skip": ["a"], "zero": ["b"]},
    )
