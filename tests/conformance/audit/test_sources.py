"""Folders, archives, included files, notebooks, JSON and workbooks. All figures are made up."""

import gzip
import io
import json
import tarfile
import zipfile

import openpyxl
import pytest

import segcert
from segcert.conformance.audit import limits
from tests.conformance.audit.writing import claims_of, html, latex, markdown

WRONG = [["Class", "IoU", "Dice"], ["rust", "60.0", "80.0"]]
PAPER = {
    "main.tex": "\\documentclass{article}\n\\usepackage{own}\n% \\input{old}\n\\include{parts/results}\n",
    "own.sty": "\\newcommand{\\ours}{80.0}\n",
    "parts/results.tex": "Text.\n\\input{parts/table.tex}\n",
    "parts/table.tex": latex(WRONG).replace("80.0", "\\ours"),
    ".git/old.md": markdown(WRONG),
    "plot.png": "no document",
}


def folder(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.fixture
def audited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return segcert.audit(name)

    return run


def places(document):
    return [(claim.file, claim.line, claim.verdict) for claim in document.claims]


@pytest.mark.parametrize("named", ["", "main.tex"])
def test_an_included_table_is_read_once_and_placed_in_its_own_file(tmp_path, named):
    found = segcert.audit(folder(tmp_path, PAPER) / named)
    assert places(found) == [(str(tmp_path / "parts" / "table.tex"), 3, "inconsistent")]
    assert found.unread == []


@pytest.mark.parametrize("pack", [tarred, zipped])
def test_an_archive_is_known_by_its_content(audited, pack):
    assert places(audited("2401.00001v2", pack(PAPER))) == [
        ("2401.00001v2/parts/table.tex", 3, "inconsistent")
    ]


def test_a_source_of_one_file_may_be_compressed_alone(audited):
    assert places(audited("source", gzip.compress(latex(WRONG).encode()))) == [("source", 3, "inconsistent")]


@pytest.mark.parametrize("wanted", ["../outside", "link", "gone"])
def test_no_file_outside_the_documents_folder_is_included(tmp_path, wanted):
    main = f"\\input{{main}}\n\\input{{{wanted}}}\n{latex(WRONG)}"
    folder(tmp_path, {"outside.tex": latex(WRONG), "paper/main.tex": main})
    (tmp_path / "paper" / "link.tex").symlink_to(tmp_path / "outside.tex")
    found = segcert.audit(tmp_path / "paper" / "main.tex")
    assert len(found.claims) == 1
    assert [(each.line, "outside the document's folder" in each.reason) for each in found.unread] == [
        (2, True)
    ]


def test_a_damaged_file_in_a_folder_is_named_and_the_rest_is_read(tmp_path):
    found = segcert.audit(folder(tmp_path, {"a.pdf": "cut", "b.md": markdown(WRONG)}))
    assert (len(found.claims), found.unread[0].reason) == (1, "the file is cut off or is no PDF")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tar.gz", tarred(PAPER)[:-40], "damaged or locked archive"),
        ("a.zip", zipped(PAPER)[:-40], "damaged or locked archive"),
        ("a.zip", zipped({"plot.png": ""}), "holds no PDF"),
        ("a.xlsx", "Class,IoU", r"no \.xlsx workbook"),
        ("a.ipynb", '{"cells": [', "no notebook"),
    ],
    ids=["tar", "zip", "no document", "workbook", "notebook"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(audited, name, content, cause):
    with pytest.raises(segcert.InputError, match=cause):
        audited(name, content)


def test_a_few_foreign_bytes_do_not_refuse_a_log(audited):
    content = "编译器\n\n".encode("gbk") + markdown(WRONG).encode()
    assert places(audited("train.log", content)) == [("train.log", 5, "inconsistent")]


def test_a_notebooks_text_and_outputs_are_read_and_its_code_is_not(audited):
    cells = [
        {"cell_type": "markdown", "source": markdown(WRONG)},
        {"cell_type": "code", "source": markdown(WRONG), "outputs": []},
        {"cell_type": "code", "outputs": [{"text": markdown(WRONG).splitlines(keepends=True)}]},
        {"cell_type": "code", "outputs": [{"data": {"text/html": html(WRONG), "text/plain": "<table>"}}]},
    ]
    claims = audited("a.ipynb", json.dumps({"cells": cells})).claims
    assert [claim.part for claim in claims] == ["cell 1", "cell 3", "cell 4"]


def test_a_workbooks_cells_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("val")
    for row in ([], [None, *WRONG[0]], [None, "rust", 0.601, 0.801]):
        sheet.append(row)
    sheet["D3"].number_format = "0.0%"
    book.save(tmp_path / "a.xlsx")
    (claim,) = segcert.audit(tmp_path / "a.xlsx").claims
    assert (claim.part, claim.line, claim.printed, claim.verdict) == ("sheet val", 3, "80.1", "inconsistent")


def summary(mean, foreground):
    """As nnU-Net writes it. Label 1 has the mean 0.5001, and label 2 has 0.7001."""
    cases = [{"metrics": {"1": {"Dice": dice}, "2": {"Dice": 0.7001}}} for dice in (0.2001, 0.5001, 0.8001)]
    means = {"1": {"Dice": mean}, "2": {"Dice": 0.7001}}
    return {"foreground_mean": {"Dice": foreground}, "mean": means, "metric_per_case": cases}


def test_nnunets_means_are_held_to_its_cases_and_labels(tmp_path):
    def verdicts(*means):
        return [
            (c.rule, c.verdict) for c in claims_of(tmp_path, json.dumps(summary(*means), indent=1), "s.json")
        ]

    assert verdicts(0.5001, 0.6001) == [("mean of 2", "consistent"), *[("mean of 3", "consistent")] * 2]
    assert verdicts(0.5201, 0.6101)[1] == ("mean of 3", "inconsistent")


SCORES = {"crack": 0.2001, "rust": 0.5001, "moss": 0.8001}


@pytest.mark.parametrize(
    "run",
    [
        {"miou": 0.5001, "per_class_iou": SCORES},
        {"miou": 0.5001, "iou": list(SCORES.values())},
        {"summary": {"mean_iou": 0.5001}, "per_class": {name: {"iou": iou} for name, iou in SCORES.items()}},
        {"miou": 0.5001, "classes": [{"name": name, "iou": iou} for name, iou in SCORES.items()]},
    ],
)
@pytest.mark.parametrize("nest", [lambda run: {"val": run, "test": run}, lambda run: [run, run]])
def test_each_evaluation_in_nested_json_is_checked_apart(tmp_path, run, nest):
    claims = claims_of(tmp_path, json.dumps(nest(run), indent=1), "a.json")
    assert [(claim.rule, claim.verdict) for claim in claims] == [("mean of 3", "consistent")] * 2


def test_the_boxes_and_masks_of_ultralytics_are_checked_apart(tmp_path):
    text = """Class  Images  Instances  Box(P  R  mAP50  mAP50-95)  Mask(P  R  mAP50  mAP50-95): 100%|###| 2/2
      all   12  90  0.5  0.6  0.7  0.4  0.45 0.55 0.65 0.35
      big cat   12  60  0.3  0.4  0.6  0.3  0.25 0.35 0.55 0.25
      dog   12  30  0.7  0.8  0.8  0.5  0.65 0.75 0.75 0.45
    Speed: 0.2ms"""
    means = [claim for claim in claims_of(tmp_path, text, "val.log") if claim.rule == "mean of 2"]
    assert [claim.verdict for claim in means] == ["consistent"] * 8


def test_a_model_cards_arrays_are_spread_into_classes(tmp_path):
    rows = [[str(epoch), "0.3", "0.5001", "[0.2001, 0.5001, nan, 0.8001]"] for epoch in (1, 2, 3)]
    grid = [
        ["Epoch", "Validation Loss", "Mean Iou", "Per Category Iou"],
        *rows,
        ["4", "0.3", "0.52", rows[0][3]],
    ]
    assert [c.verdict for c in claims_of(tmp_path, markdown(grid))] == [*["consistent"] * 3, "conditional"]


TABLE = latex([WRONG[0], ["CELL", "60.0", "75.0"]])


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        (
            "a.tex",
            "\\newcommand{\\aa}{" + "\\aa " * 60 + "}\n" + TABLE.replace("CELL", "\\aa"),
            "made by macros",
        ),
        ("a.tex", TABLE.replace("CELL", "\\textbf{" * 41 + "}" * 41), "40 levels of nesting"),
        ("a.json", '{"a":' * 41 + "1" + "}" * 41, "40 levels of nesting"),
        ("a.html", "<table><tr><td colspan=5001>1.0</table>", "5,000 columns"),
        ("a.html", "<table><tr><td colspan=4000 rowspan=999>1.0" + "<tr><td>" * 200 + "</table>", "cells"),
        ("a.csv", "a" + ",1.5" * 5000, "5,000 columns"),
    ],
    ids=["macros", "groups", "JSON", "wide span", "tall span", "wide row"],
)
def test_a_small_file_that_would_grow_without_end_is_refused(audited, name, content, what):
    with pytest.raises(segcert.InputError, match=f"{name} is over the limit of .*{what}"):
        audited(name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("FILES", "a.zip", zipped(PAPER)),
        ("UNPACKED_BYTES", "a.tar.gz", tarred(PAPER)),
        ("TEXT_BYTES", "a.md", markdown(WRONG)),
        ("CELLS", "a.md", markdown(WRONG)),
    ],
    ids=["files", "unpacked", "text", "cells"],
)
def test_a_file_past_a_limit_is_refused(audited, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(segcert.InputError, match="over the limit of 5 "):
        audited(name, content)


def test_an_included_file_is_read_once_though_its_name_comes_first(tmp_path):
    files = {"a.tex": latex(WRONG), "main.tex": "\\documentclass{article}\n\\input{a}\n"}
    found = segcert.audit(folder(tmp_path, files))
    assert places(found) == [(str(tmp_path / "a.tex"), 3, "inconsistent")]


@pytest.mark.parametrize("foreign", [".cache", "node_modules"])
def test_hidden_folders_and_packages_do_not_count_towards_the_limit(tmp_path, monkeypatch, foreign):
    monkeypatch.setattr(limits, "FILES", 1)
    found = segcert.audit(folder(tmp_path, {"a.md": markdown(WRONG), f"{foreign}/b.md": markdown(WRONG)}))
    assert len(found.claims) == 1


def test_the_unread_list_says_how_many_cells_it_does_not_name(audited):
    rows = [[f"class {letter}", "60.0", f"see {letter}"] for letter in "abcdefghijklmnopqrstuvw"]
    figures = [[f"kind {number}", "60.0", "75.0"] for number in range(60)]
    found = audited("a.md", markdown([*WRONG, *figures, *rows]).encode())
    reason = next(each.reason for each in found.unread if "not figures" in each.reason)
    assert reason.endswith(f" and {len(rows) - reason.count('see ')} more")
