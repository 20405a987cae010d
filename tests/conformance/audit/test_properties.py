"""What holds for every document: a table survives its format, damage gives no crash, and work is linear."""

import cProfile
import json
import random
import re
from contextlib import suppress

import pytest

import segcert
from segcert.conformance.audit.readers import read_tables
from tests.conformance.audit.printing import pdf, typeset
from tests.conformance.audit.test_honest import honest_table
from tests.conformance.audit.test_means import street
from tests.conformance.audit.test_sources import PAPER, summary, tarred, zipped
from tests.conformance.audit.writing import FORMATS, claims_of

MARKS = [
    *"{}[]|&\\$%<>\"',;:.-\n\t\0é",
    "\\\\",
    "<td rowspan=3>",
    "\\multicolumn{9}",
    "1e99",
    "nan",
    "9" * 30,
]


@pytest.mark.parametrize(
    "name", ["table.md", "table.tex", "table.html", "table.csv", "table.tsv", "boxed.log"]
)
def test_a_table_is_read_as_it_was_written(name):
    for seed in range(10):
        rng = random.Random(seed)
        grid = [["Method", *rng.sample(["road", "sky", "IoU", "Dice", "mIoU (%)"], rng.randint(2, 5))]]
        for _ in range(rng.randint(1, 5)):
            label = rng.choice(["Ours", "U-Net++", "Müller et al.", "3D (x2)", "基线"])
            grid.append([label, *(f"{rng.uniform(0, 100):.{rng.randint(0, 4)}f}" for _ in grid[0][1:])])
        (table,) = read_tables(FORMATS[name](grid), name[name.index(".") :])
        assert [[cell.text for cell in row] for row in table.rows] == grid, seed


def sound_file(rng):
    others = [
        ("a.json", json.dumps(summary(0.5001, 0.6001)).encode()),
        ("a.pdf", pdf(typeset(street("50.5", "50.5"), angle=60))),
        ("a.zip", zipped(PAPER)),
        ("a.tgz", tarred(PAPER)),
    ]
    name, text = honest_table(rng)
    notebook = {"cells": [{"cell_type": "code", "outputs": [{"text": text}]}]}
    return rng.choice([*others, ("a.ipynb", json.dumps(notebook).encode()), *[(name, text.encode())] * 10])


@pytest.mark.parametrize("files", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_a_damaged_file_gives_an_audit_or_a_message(tmp_path, files):
    audits = 0
    for seed in range(files):
        rng = random.Random(seed)
        name, data = sound_file(rng)
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(data) + 1)
            data = data[:at] + rng.choice(["", *MARKS]).encode() + data[at + rng.choice([0, 0, 1, 9, 99]) :]
        (tmp_path / name).write_bytes(data)
        with suppress(segcert.InputError):
            audits += bool(segcert.audit(tmp_path / name, out=tmp_path / "out" if seed % 9 == 0 else None))
    assert files / 4 < audits < files


@pytest.mark.parametrize("name", ["table.csv", "table.tex", "aligned.log"])
def test_four_times_the_rows_take_four_times_the_calls(tmp_path, name):
    def calls(count):
        names = (re.sub(r"\d", lambda digit: "bcdfghjklm"[int(digit[0])], f"N{at}") for at in range(count))
        grid = [
            ["Method", "road", "sky", "mIoU", "mDice"],
            *([n, "40.1", "60.1", "50.1", "64.0"] for n in names),
        ]
        with cProfile.Profile() as profile:
            assert len(claims_of(tmp_path, FORMATS[name](grid), name)) == 2 * count
        return sum(each.callcount for each in profile.getstats())

    calls(60)
    assert calls(60) < 4.2 * calls(15)
