"""What a TARGET may be."""

import sys

import pytest

from segcert import InputError
from segcert.conformance.candidates.adapters import ADAPTERS
from tests.conformance.candidates.asking import ACCURACY, PIXEL_ACCURACY, ask

CLASS = (
    "class Metrics:\n    @staticmethod\n    def accuracy(truth, pred):\n        return (truth == pred).mean()"
)
METHOD = "class Metrics:\n    def right(self, truth, pred):\n        return (truth == pred).mean()"


@pytest.mark.parametrize(
    ("target", "files"),
    [
        (
            "repo/metrics.py:accuracy",
            {"repo/metrics.py": "from sibling import *", "repo/sibling.py": ACCURACY},
        ),
        (
            "repo/pkg/sub/metrics.py:accuracy",
            {"repo/pkg/__init__.py": "", "repo/pkg/core.py": ACCURACY, "repo/pkg/sub/__init__.py": ""}
            | {"repo/pkg/sub/metrics.py": "import pkg.core\nfrom ..core import accuracy"},
        ),
        (
            "repo/lib/metrics.py:accuracy",
            {"repo/lib/metrics.py": "from .core import *", "repo/lib/core.py": ACCURACY},
        ),
        (
            "repo/a/metrics.py:accuracy",
            {"repo/a/metrics.py": "from b.core import *", "repo/b/core.py": ACCURACY},
        ),
        (
            "my repo/02-métrics.py:accuracy",
            {"my repo/02-métrics.py": "\ufeff" + ACCURACY.replace("\n", "\r\n")},
        ),
        ("pkg/metrics.py:accuracy", {"pkg/__init__.py": "import absent_module", "pkg/metrics.py": ACCURACY}),
        ("repo/types.py:accuracy", {"repo/types.py": ACCURACY}),
        ("pkg.metrics:Metrics.accuracy", {"pkg/metrics.py": CLASS}),
        ("metrics.py:Metrics.right", {"metrics.py": METHOD}),
    ],
    ids=[
        "sibling",
        "package",
        "no-init",
        "repo-root",
        "odd-name",
        "heavy-init",
        "stdlib-name",
        "dotted",
        "method",
    ],
)
def test_a_target_is_imported_as_its_repository_would(wired, write, target, files):
    for name, text in files.items():
        write(name, text)
    candidate = wired(target, **PIXEL_ACCURACY)
    assert ask(candidate).values == {"pixel_accuracy": 0.75}
    assert "/" not in candidate.name


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        ("absent.py:f", "", "absent.py is not a file"),
        ("metric.py", "", "Add a function or class: metric.py:NAME"),
        ("metric.py:f()", "", "is not the name of a function"),
        ("metric.py:f", "", "defines no 'f'.*Check the name"),
        ("metric.py:f", "def f(:", "SyntaxError.*line 1"),
        ("metric.py:f", "from absent_module import f", "No module named 'absent_module'. Give --python"),
        ("metric.py:f", "f = exit(2)", "SystemExit: 2"),
        ("metric.py:f", "f = 3", "it is no function"),
        ("torchmetrics", "", "The adapters are .*torchmetrics-jaccard"),
    ],
)
def test_a_target_that_cannot_be_loaded_is_refused_with_the_cause(wired, write, target, text, message):
    write("metric.py", text)
    with pytest.raises(InputError, match=message):
        wired(target, **PIXEL_ACCURACY)


def test_an_interpreter_without_numpy_is_named(wired, write):
    write("metric.py", ACCURACY)
    write("bare", f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"').chmod(0o755)
    with pytest.raises(InputError, match=r"No module named 'numpy'.*Give --python"):
        wired("metric.py:accuracy", python="./bare", **PIXEL_ACCURACY)
    with pytest.raises(InputError, match="--python absent is not found"):
        wired("metric.py:accuracy", python="absent", **PIXEL_ACCURACY)


def test_an_adapter_without_its_library_says_what_to_install(wired, write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write("ignite.py", "import absent_module").parent))
    with pytest.raises(InputError, match="Install pytorch-ignite"):
        wired("ignite")


@pytest.mark.parametrize(
    "name", ["scikit-learn", "scikit-learn-ap", "pycocotools", "medpy", "surface-distance"]
)
def test_an_adapter_brings_its_own_metrics(wired, name):
    pytest.importorskip(ADAPTERS[name].library)
    candidate = wired(name)
    assert {key.removesuffix("[]") for key in candidate.keys} == set(ADAPTERS[name].metrics)
    assert ADAPTERS[name].distribution in candidate.versions
