"""A target is loaded with only what it uses, and with stand-ins for what no longer exists."""

import ast
import subprocess
import sys
from contextlib import closing

import pytest

from segcert.conformance.candidates.runners import Interpreter
from segcert.conformance.candidates.standalone.slicing import Reach, sliced
from segcert.conformance.model.calls import Call, MissingPackage
from tests.conformance.candidates.asking import ACCURACY, PIXEL_ACCURACY, ask, case

TRAINS = "\nopen('trained', 'w').close()\nmodel = open('trained', 'w').close()\n"


@pytest.mark.parametrize(
    "files",
    [
        {"m.py": "import absent\ndef f(x: absent.Tensor = 3) -> absent.Tensor:\n    return x"},
        {"m.py": "import os.absent, os\ndef f():\n    return 3 * len(os.sep)"},
        {"m.py": "def sum(x):\n    return 3\ndef f():\n    return sum([1])"},
        {"m.py": "N = [1]\nN.append(1)\nN[0] += 1\ndef f():\n    return sum(N)"},
        {"m.py": "T = {}\nfor i in range(4):\n    if i == 1:\n        continue\n    T[i] = i\nf = T.__len__"},
        {"m.py": "T = {}\nfor i in range(2):\n    j = i + 1\n    T[j] = j\nf = lambda: sum(T.values())"},
        {"m.py": "try:\n    import absent\n    N = 1\nexcept ImportError:\n    N = 3\nf = lambda: N"},
        {"m.py": "N = 3\nif __name__ == '__main__':\n    N = 1\nf = lambda: N"},
        {"m.py": "def f():\n    return 2\ng = f\nf = (lambda h: lambda: h() + 1)(f)"},
        {"m.py": "class A:\n    def n(self): return 3\n    def m(self): model()\nf = A().n"},
        {"m.py": "from dataclasses import dataclass\n@dataclass\nclass A: n: int = 3\nf = lambda: A().n"},
        {
            "m.py": "from absent import *\nfrom b import *\nf = lambda: abs(N)",
            "b.py": "from m import *\nN = 3",
        },
        {"m.py": "import p.q\nf = lambda: p.q.N", "p/__init__.py": "import absent", "p/q.py": "N = 3"},
        {"m.py": "from p import f", "p/__init__.py": "from . import q\nf = q.f", "p/q.py": "f = lambda: 3"},
        {"m.py": "def f():\n    from helpers import N\n    return N", "lib/helpers.py": "N = 3"},
    ],
)
def test_a_slice_gives_the_value_and_runs_nothing_else(write, tmp_path, files):
    for name, text in files.items():
        write(name, text + TRAINS)
    assert sliced("m.py", ".").f() == 3
    assert not (tmp_path / "trained").exists()


def test_what_a_slice_may_run_is_listed_without_running_it(write, tmp_path):
    write("p/q.py", "import shutil, socket\ndef wipe():\n    shutil.rmtree('x')" + TRAINS)
    path = write("m.py", "from p import q\ndef f(model):\n    q.wipe(model)" + TRAINS)
    found = [(file.name, ast.unparse(node).split("\n")[0]) for file, node in Reach(tmp_path).of(path, "f")]
    assert sorted(found) == [
        ("m.py", "def f(model):"),
        ("m.py", "from p import q"),
        ("q.py", "def wipe():"),
        ("q.py", "import shutil"),
    ]


def test_a_repository_is_only_sliced_and_its_targets_share_a_child(wired, write, tmp_path):
    pid = "import os\ndef pid(gt, pred):\n    return os.getpid() if gt.size == 4 else accuracy(gt, pred)"
    write("repo/m.py", f"{ACCURACY}{pid}\nsame = pid{TRAINS}")
    with closing(Interpreter(folder=tmp_path)) as warm:
        options = {"interpreter": warm, "root": "repo", **PIXEL_ACCURACY}
        first = wired("repo/m.py:pid", **options)
        answer = ask(first)
        first.close()
        assert ask(wired("repo/m.py:same", **options)) == answer
    assert [each.name for each in tmp_path.rglob("*")] == ["repo", "m.py"]


def test_a_package_that_the_metric_needs_is_named(wired, write):
    write("m.py", "import unused, needed.part\ndef f(truth, pred):\n    return needed.part.f(truth, pred)")
    with pytest.raises(MissingPackage) as caught:
        wired("m.py:f", **PIXEL_ACCURACY)
    assert caught.value.package == "needed"


def test_a_chain_with_a_shim_is_asked_and_reproduced(wired, write):
    write(
        "a.py",
        "import absent, numpy as np\ndef hits(truth, pred):\n    return (truth == pred).astype(np.int)",
    )
    write("b.py", "def share(hits):\n    return hits.mean()")
    candidate = wired("a.py:hits", wiring={"then": "b.py:share"}, **PIXEL_ACCURACY)
    assert ask(candidate).values == {"pixel_accuracy": 0.75}
    assert candidate.shims == ["np.int"]
    script = write("again.py", candidate.script([Call([case()])], "pixel_accuracy") + "print(observed)")
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout == "[0.75]\n"
