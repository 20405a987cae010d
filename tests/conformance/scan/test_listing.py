"""What a scan learns without running anything."""

import json
import os

import pytest

import segcert
from segcert.conformance.scan.libraries import _CALLS, ATLAS

DICE = "def dice(gt, pred):\n    return 2 * (gt & pred).sum() / (gt.sum() + pred.sum())\n"
HIST = """
import numpy as np
def fast_hist(a, b, n):
    k = (a >= 0) & (a < n)
    return np.bincount(n * a[k].astype(int) + b[k], minlength=n**2).reshape(n, n)
def per_class_iu(hist):
    return np.diag(hist) / (hist.sum(1) + hist.sum(0) - np.diag(hist))
"""


def listed(root, **options):
    return {each.target: each for each in segcert.scan(root, list=True, **options).candidates}


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": each.splitlines(True)} for each in cells]})


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def meanIoU(a, b): return helper(a, b)", "meanIoU"),
        ("def f(a, b):\n inter = (a * b).sum()\n return 2 * inter / (a.sum() + b.sum())", "f"),
        ("def f(a, b):\n iou = float(a[0]) / float(a[0] + b[0])\n return iou", "f"),
        ("def get_accuracy(SR, GT, threshold=0.5): return (SR == GT).sum() / size", "get_accuracy"),
        ("def g(x, y, n): return np.bincount(n * x + y).reshape(n, n)", "g"),
        ("from medpy import metric\ndef case(pred, gt): return metric.binary.hd95(pred, gt)", "case"),
        ("class Meter:\n def add(self, a, b): pass\n def miou(self): return 1", "Meter"),
        ("class DiceLoss(nn.Module):\n def forward(self, inputs, target): return 1", "DiceLoss"),
        ("class Tools:\n @staticmethod\n def jaccard(gt, pred): return 1", "Tools.jaccard"),
        ("class Runner:\n def run(self, model): pass\n def dice(self, gt, pred): return 1", "Runner.dice"),
        ("try:\n def hd95(a, b): return 1\nexcept ImportError:\n pass", "hd95"),
    ],
)
def test_metric_code_is_found_by_its_name_or_by_what_it_does(repository, source, name):
    found = listed(repository({"m.py": source}))
    assert {target: each.obstacle for target, each in found.items()} == {f"m.py:{name}": "listed"}


@pytest.mark.parametrize(
    "source",
    [
        "def box_iou(a, b):\n inter = a * b\n return inter / (a + b - inter)",
        "def iou(boxes, others): return 1",
        "def accuracy(output, target, topk=(1,)): return 1",
        "def plot_confusion_matrix(cm, names): return 1",
        "def previous_indices(a, b): return a / b",
        "def bce_dice_loss(pred, target): return 1",
        "class IoUHead(nn.Module):\n def forward(self, x): return x",
        "def mean_of(ious):\n miou = sum(ious) / len(ious)\n return miou",
    ],
)
def test_other_code_is_left_alone(repository, source):
    assert not listed(repository({"m.py": source}))


def test_call_sites_give_the_order_the_class_count_and_the_ignore_label(repository):
    root = repository(
        {
            "a/unused.py": "def jaccard(gt, pred): return 1",
            "lib/__init__.py": "from .scores import *",
            "lib/scores.py": "def miou(gt, pred, n_classes, ignore_index=0): return 1\n" + DICE,
            "train.py": "import lib.scores as s\ndice = 0\ns.dice(1, 2)",
            "tools/evaluate.py": """
                from lib import miou as score
                parser.add_argument("--num-classes", default=19)
                score(a, b, args.num_classes, ignore_index=255)
            """,
        }
    )
    first, second, third = listed(root).values()
    assert (first.target, first.used_by) == ("lib/scores.py:miou", ["tools/evaluate.py:4"])
    assert (first.num_classes, first.ignore_index, first.evaluates) == (19, 255, True)
    assert (second.target, second.used_by, second.evaluates) == ("lib/scores.py:dice", ["train.py:3"], False)
    assert third.used_by == []


def test_a_script_uses_the_nearest_of_two_modules_with_one_name(repository):
    script = "from utils import dice\ndice(1, 2)"
    files = dict.fromkeys(["a/utils.py", "b/utils.py", "lib/utils.py", "a/lib/utils.py"], DICE)
    found = listed(repository(files | {"b/test.py": script, "t.py": script.replace("utils", "lib.utils")}))
    assert [found[f"{each}:dice"].used_by for each in files] == [[], ["b/test.py:2"], ["t.py:2"], []]


def test_a_function_of_a_matrix_is_fed_by_the_one_that_makes_it(repository):
    assert listed(repository({"m.py": HIST}))["m.py:per_class_iu"].fed_by == "m.py:fast_hist"


def test_copies_must_agree_in_all_that_they_use(repository):
    code = "EPS = {}\ndef dice(gt, pred):  # {}\n    return 2 * (gt & pred).sum() / (size + EPS)"
    files = {"a.py": code.format(0, "one"), "b.py": code.format(0, "other"), "c.py": code.format(1, "one")}
    assert [each.copy_of for each in listed(repository(files)).values()] == [None, "a.py:dice", None]


def test_a_metric_in_a_loop_or_a_script_is_listed_with_its_line(repository):
    loop = "def validate(model, loader):\n for x, y in loader:\n  pass\n return inter / union"
    found = listed(repository({"train.py": loop, "run.py": "x = 1\niou = tp / (tp + fp + fn)"}))
    assert {target: (each.obstacle, each.line) for target, each in found.items()} == {
        "train.py:validate": ("inline", 4),
        "run.py:__main__": ("inline", 2),
    }


def test_a_ratio_is_recognised_through_the_variables_that_hold_its_sides(repository):
    ratio = "both = np.diag(m)\neither = m.sum(0) + m.sum(1) - both\niou = both / either"
    mean = "total = sum(ious)\nseen = last + 1\nmiou = total / seen"
    found = listed(repository({"ratio.py": ratio, "mean.py": mean}))
    assert {target: each.line for target, each in found.items()} == {"ratio.py:__main__": 3}


@pytest.mark.parametrize(
    ("helper", "said"),
    [
        ("import subprocess as sp\ndef step(): sp.run(['true'])", "starts a program: subprocess.run"),
        ("from os import *\ndef step(): system('true')", "starts a program"),
        ("def step(): from multiprocessing import Pool; Pool()", "starts a program"),
        ("from urllib.request import urlopen\ndef step(): urlopen(ADDRESS)", "opens a connection"),
        ("import os\ndef step(): list(map(os.remove, FILES))", "deletes"),
        ("from pathlib import Path\ndef step(): Path('cache').unlink()", "deletes"),
        ("\ndef step(): open(__file__ + '.log', 'a')", "may write outside"),
        ("def download(): return int\nstep = download()", "set-up code"),
    ],
)
def test_code_with_side_effects_is_not_run_however_deep_they_lie(repository, helper, said):
    metric = (
        "from lib import helper\ndef dice(gt, pred):\n helper.step()\n return 1\ndef iou(gt, pred): return 1"
    )
    found = listed(repository({"m.py": metric, "lib/helper.py": helper}))
    assert said in found["m.py:dice"].reason
    assert found["m.py:dice"].reason.endswith(f"lib/helper.py:{helper.count(chr(10)) + 1}")
    assert [each.obstacle for each in found.values()] == ["listed", "side-effect"]


def test_a_notebook_is_read_around_its_magics(repository):
    root = repository(
        {"n.ipynb": notebook("!pip install x\n%matplotlib inline", "def (", DICE, "dice(a, b)")}
    )
    scan = segcert.scan(root, list=True)
    assert [(each.target, each.line, each.used_by) for each in scan.candidates] == [
        ("n.ipynb:dice", 3, ["n.ipynb:4"])
    ]
    assert [each.reason for each in scan.unread] == ["cell 2 does not parse"]


def test_source_is_read_as_python_reads_it(repository):
    files = {
        "bom.py": b"\xef\xbb\xbf" + DICE.replace("\n", "\r\n").encode(),
        "latin.py": b"# coding: latin-1\n# caf\xe9\n" + DICE.encode(),
    }
    assert [each.line for each in listed(repository(files)).values()] == [1, 3]


def test_what_cannot_be_read_is_listed_and_passed_over(repository):
    files = {"m.py": DICE, "old.py": "\nprint 'x'", "null.py": b"\0", "bad.ipynb": "[]", "big.py": ""}
    root = repository(files | {"env/pyvenv.cfg": "", "env/lib/m.py": DICE, "deep.py": "x = " + "1+" * 99999})
    os.truncate(root / "big.py", 10**8)
    (root / "loop").symlink_to(root)
    (root / "self.py").symlink_to(root / "self.py")
    os.mkfifo(root / "pipe.py")
    scan = segcert.scan(root, list=True)
    assert [each.target for each in scan.candidates] == ["m.py:dice"]
    unread = {each.file: each for each in scan.unread}
    assert set(unread) == {"old.py", "null.py", "bad.ipynb", "big.py", "self.py", "pipe.py", "deep.py"}
    assert unread["old.py"].line == 2
    assert "100 MB" in unread["big.py"].reason


def test_library_calls_come_with_what_the_atlas_found(repository):
    (use,) = segcert.scan(
        repository({"v.py": "from medpy import metric\nmetric.hd95(a, b)"}), list=True
    ).libraries
    assert (use.calls, use.used_by) == (["medpy.metric.hd95"], ["v.py:2"])
    assert use.departures["percentile"] == "pooled"
    assert set(_CALLS.values()) <= set(json.loads(ATLAS.read_text()))


def test_only_keeps_to_a_folder_a_file_or_a_name(repository):
    root = repository({"a/m.py": DICE, "b/m.py": HIST})
    assert list(listed(root, only="a")) == ["a/m.py:dice"]
    assert list(listed(root, only=["*_iu"])) == ["b/m.py:per_class_iu"]
    assert list(listed(root / "a" / "m.py")) == ["m.py:dice"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"notes.txt": "x"}, "no Python file"),
        ({"m.py": "x = 1"}, "no metric code was found"),
        (
            {"m.py": "iou = inter / union", "README.md": "|m|IoU|Dice|\n|-|-|-|\n|a|50.0|66.7|"},
            "could be run",
        ),
    ],
)
def test_a_scan_that_ran_no_code_does_not_pass(cli, repository, files, said):
    code, printed, error = cli("scan", repository(files), "--json")
    assert (code, json.loads(printed)["verdict"]) == (2, "not-run")
    assert said in error


def test_an_inconsistent_table_fails_until_a_baseline_accepts_it(cli, repository, tmp_path):
    table = "\n| Method | road | car | person | mIoU |\n|-|-|-|-|-|\n| Ours | 70.0 | 80.0 | 50.0 | 190.0 |\n"
    root, gate = repository({"docs/results.md": table}), ("--baseline", tmp_path / "b.json")
    code, printed, _ = cli("scan", root, "--out", tmp_path / "out")
    assert code == 1
    assert "Table: docs/results.md:4" in printed
    (result, *_) = json.loads((tmp_path / "out" / "scan.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 4}
    assert cli("scan", root, *gate, "--update-baseline")[0] == cli("scan", root, *gate)[0] == 0
    repository({"docs/results.md": table.replace("190.0", "191.0")})
    assert cli("scan", root, *gate)[0] == 1


def test_file_names_stay_text_in_every_output(cli, repository, tmp_path):
    root = repository({"<b>[x](y) \x1b[31m|.py": DICE})
    (root / os.fsdecode(b"\xff.py")).write_text(DICE)
    code, printed, _ = cli("scan", root, "--list", "--out", tmp_path / "out")
    assert code == 0
    assert "<b>[x](y) \\x1b[31m|.py:dice" in printed
    page, summary, sarif = (
        (tmp_path / "out" / n).read_text() for n in ("scan.html", "summary.md", "scan.sarif")
    )
    assert "&lt;b&gt;[x](y)" in page
    assert "&lt;b&gt;\\[x\\](y)" in summary
    assert "%3Cb%3E%5Bx%5D%28y%29%20%1B%5B31m%7C.py" in sarif
    assert "%FF.py" in sarif


def test_many_files_give_what_few_would(repository):
    files = {f"p/m{at:03}.py": "x = 1" for at in range(350)} | {"p/m150.py": DICE, "p/m349.py": "def ("}
    scan = segcert.scan(repository(files), list=True)
    assert ([each.target for each in scan.candidates], scan.counts["files"]) == (["p/m150.py:dice"], 349)
    assert [each.file for each in scan.unread] == ["p/m349.py"]
