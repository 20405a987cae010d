"""The files that run in the candidate's interpreter."""

import ast
import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from segcert.conformance.candidates.adapters import ADAPTERS
from segcert.conformance.candidates.excerpts import STANDALONE
from segcert.conformance.candidates.standalone import shaping
from segcert.conformance.candidates.standalone.program import printed, program
from segcert.conformance.candidates.targets import named_target
from segcert.conformance.families import family_of


@pytest.mark.parametrize("path", sorted(STANDALONE.glob("*.py")), ids=lambda path: path.stem)
def test_they_are_python_3_9(path):
    assert ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))


@pytest.mark.parametrize("name", ADAPTERS)
def test_an_adapter_stands_alone_and_names_real_traits(name):
    adapter, source = ADAPTERS[name], named_target(name).source
    assert "segcert" not in source
    scope = {}
    exec(source.removeprefix(f"import {adapter.library}"), scope)
    assert callable(scope["candidate"])
    assert set(adapter.without) <= {each.name for each in family_of(adapter.metrics).suite.traits}


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ("0.5\r\n", 0.5),
        ("loading 3 files\n.5", 0.5),
        ("0.5, 1e-2 1\n", [0.5, 0.01, 1]),
        ("[0.5 1. ]", [0.5, 1]),
        ('done\n{\n "miou": 0.5\n}\n', {"miou": 0.5}),
        ("mIoU: 50.0%  pixel acc = 0.75\nhd95 3", {"mIoU": 50, "pixel acc": 0.75, "hd95": 3}),
        ("inf", float("inf")),
        ("usage: eval", "usage: eval"),
    ],
)
def test_a_programs_output_is_read(output, value):
    assert printed(output) == value


def test_only_the_end_of_a_programs_output_is_held():
    chatter = "import sys; [each.write('x' * 2**25) for each in (sys.stdout, sys.stderr)]; print('\\n0.25')"
    tracemalloc.start()
    try:
        assert program([sys.executable, "-c", chatter])() == 0.25
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_panoptic_files_are_what_other_readers_expect():
    ids = np.array([[0, 70_000, 300]])
    segments = [{"id": 70_000, "category_id": 1}, {"id": 300, "category_id": 1}]
    path = Path(shaping.panoptic_files([{"ids": ids, "segments_info": segments}], [], "truth"))
    annotation = json.loads(path.read_text())["annotations"][0]
    with Image.open(path.with_suffix("") / annotation["file_name"]) as image:
        assert (np.asarray(image) @ [1, 256, 256**2]).tolist() == ids.tolist()
    with Image.open(shaping.png_file(np.array([[0, 255, 7]]), "pred")) as image:
        assert np.asarray(image).tolist() == [[0, 255, 7]]
