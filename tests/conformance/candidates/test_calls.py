"""Each field of a call reaches the candidate, and a reproducer makes the same call."""

import json
import subprocess
import sys

import numpy as np
import pytest

from segcert import InputError
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Call
from tests.conformance.candidates import styles
from tests.conformance.candidates.asking import PIXEL_ACCURACY, ask, case


def spy(seen):
    def accuracy(truth, pred):
        seen.append(truth)
        print("noise")
        return (truth == pred).mean()

    return accuracy


@pytest.mark.parametrize(
    ("layout", "flags"),
    [("c", (1, 0, 1)), ("fortran", (0, 1, 1)), ("strided", (0, 0, 1)), ("read-only", (1, 0, 0))],
)
def test_layout_type_and_zoom_arrive_as_asked(wired, capsys, layout, flags):
    seen = []
    ask(wired(spy(seen), **PIXEL_ACCURACY), case(np.uint8), layout=layout, zoom=(1, 2))
    truth = seen[-1]
    assert (truth.flags.c_contiguous, truth.flags.f_contiguous, truth.flags.writeable) == flags
    assert (truth.dtype, truth.tolist()) == (np.uint8, [[[0, 0, 0, 0], [1, 1, 1, 1]]])
    assert capsys.readouterr().out == ""


def test_a_candidate_writes_only_to_its_own_copy(wired):
    def scribbler(truth, pred):
        pred -= truth
        return (pred == 0).mean()

    given = case()
    assert ask(wired(scribbler, **PIXEL_ACCURACY), given).changed_inputs
    assert np.array_equal(given["pred"], case()["pred"])
    assert not ask(wired(spy([]), **PIXEL_ACCURACY)).changed_inputs


def test_a_class_gets_its_calls_in_order_and_its_settings_where_it_names_them(wired):
    log = []

    class Logged:
        def __init__(self, num_classes):
            log[:] = [f"new {num_classes}"]

        def update(self, truth, pred, ignore_index):
            log.append(f"update {ignore_index}")
            self.value = (truth == pred).mean()

        def compute(self):
            log.append("compute")
            return self.value

        def reset(self):
            log.append("reset")

    candidate = wired(Logged, **PIXEL_ACCURACY)
    ask(candidate, case(ignore_index=7), earlier=[case()], repeat=2, peek=True)
    assert log == ["new 2", "update 255", "compute", "reset", *["update 7", "compute"] * 2, "compute"]
    assert ask(candidate, case(), case(num_classes=3)).status == "declined"


@pytest.mark.parametrize("undefined", [None, float("nan"), -1, np.ma.masked])
def test_the_usual_marks_read_as_undefined(wired, undefined):
    candidate = wired(
        lambda truth, pred: undefined if truth.size == 4 else (truth == pred).mean(), **PIXEL_ACCURACY
    )
    assert ask(candidate).values == {"pixel_accuracy": None}


def test_what_a_form_cannot_show_is_never_the_candidates_fault(wired):
    candidate = wired(styles.one_hot_planes, metrics=["dice"])
    assert ask(candidate, case(pred=np.full((1, 2, 2), 255))).status == "declined"
    assert ask(candidate, case(np.uint8, num_classes=200), zoom=(2000, 2000)).status == "memory"


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_our_own_accumulators_wire_like_any_other(wired, family):
    candidate = wired(family.suite.accumulator)
    assert set(candidate.keys) >= set(family.metrics)
    assert candidate.stateful
    assert candidate.resettable


def reproduced(candidate, calls, key, write):
    script = candidate.script(calls, key)
    assert "segcert" not in script
    path = write("out/reproduce.py", f"{script}\nimport json\nprint('\\n', json.dumps([observed, changed]))")
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def test_a_reproducer_gives_what_the_calls_gave(wired, write):
    write(
        "repo/metric.py",
        """
        import os, numpy as np

        class Meter:
            def __init__(self, n):
                self.hits, self.sizes = np.zeros(n), np.zeros(n)
            def add(self, output, target):
                assert output.shape[-1] != 6, "six columns"
                np.add.at(self.hits, target[output.argmax(1) == target], 1)
                np.add.at(self.sizes, target, 1)
                if not target.flags.c_contiguous:
                    target[:] = 0
            def result(self):
                threads = int(os.environ.get("RAYON_NUM_THREADS", 1))
                return {f"acc_{c}": 100 * hit / self.sizes[c] / threads for c, hit in enumerate(self.hits)}
        """,
    )
    candidate = wired("repo/metric.py:Meter", metrics=["recall"])
    calls = [Call([case()] * 2, repeat=2), Call([case()], zoom=(1, 3)), Call([case()], layout="strided")]
    observed, changed = reproduced(candidate, [*calls, Call([case()], threads=2)], "recall[]", write)
    assert observed == [[0.5, 1], "AssertionError: six columns", [0.5, 1], [0.25, 0.5]]
    assert changed == [False, False, True, False]


def test_a_reproducer_outlives_a_crash(wired, write):
    ending = "os._exit(0) if truth.size == 4 else (truth == pred).mean()"
    write("metric.py", f"import os\ndef f(truth, pred):\n    return {ending}")
    candidate = wired("metric.py:f", **PIXEL_ACCURACY)
    assert ask(candidate).status == "crashed"
    assert reproduced(candidate, [Call([case()])], "pixel_accuracy", write)[0] == ["the process ended with 0"]


def test_a_reproducer_keeps_every_bit_of_a_score(wired, write):
    write("metric.py", "def loss(truth, probs):\n    return float(probs.astype(float).std())")
    candidate = wired("metric.py:loss", metrics=["loss"])
    call = Call([FAMILIES["probability"].forms.examples.ordinary[0]])
    assert reproduced(candidate, [call], "loss", write)[0] == [candidate.ask(call, 60).values["loss"]]


AWK = """\
#!/bin/sh
echo "loading $3 classes"
case $1 in *.txt) ;; *) echo "text only" >&2; exit 1;; esac
paste "$1" "$2" | awk '{ for (i = 1; i <= NF / 2; i++) { n++; hit += $i == $(i + NF / 2) } }
    END { printf "Pixel accuracy: %.4f%%\\n", 100 * hit / n }'
"""


def test_a_program_is_run_through_files_without_a_shell(wired, write, tmp_path):
    write("my eval.sh", AWK).chmod(0o755)
    candidate = wired(
        None, command="'./my eval.sh' {truth} {pred} {num_classes} ; touch shell", **PIXEL_ACCURACY
    )
    assert ask(candidate).values == {"pixel_accuracy": 0.75}
    assert candidate.limits.takes == {"num_classes"}
    assert reproduced(candidate, [Call([case()])], "pixel_accuracy", write)[0] == [0.75]
    assert not (tmp_path / "shell").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("true {truth}", "needs {truth} and {pred}"),
        ("./absent {truth} {pred}", "not found or not executable"),
        ("true '{truth} {pred}", "cannot be split"),
        ("true {truth} {pred} {colour}", "`colour`"),
        ("false {truth} {pred}", "the program ended with status 1"),
    ],
)
def test_a_bad_command_is_refused(wired, command, message):
    with pytest.raises(InputError, match=message):
        wired(None, command=command, **PIXEL_ACCURACY)
