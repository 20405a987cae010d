"""What `segcert audit` prints, writes and exits with."""

import io
import json

import pytest

import segcert

FINE = "class,IoU,Dice\nrust,60.0,75.0\n"
DOUBTFUL = "model,mIoU,mDice\nNet,60.0,80.0\n"
WRONG = "class,IoU,Dice\n<b>rust</b>,60.0,80.0\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(("text", "usual", "strict"), [(FINE, 0, 0), (DOUBTFUL, 0, 1), (WRONG, 1, 1)])
def test_only_an_inconsistency_fails_unless_strict(cli, saved, text, usual, strict):
    assert (cli("audit", saved(text))[0], cli("audit", saved(text), "--strict")[0]) == (usual, strict)


def test_a_claim_gives_its_line_both_figures_and_the_assumption(cli, saved):
    _, out, _ = cli("audit", saved(WRONG))
    assert "table.csv:2  <b>rust</b>" in out
    assert "printed 80.0, implied 59.95 to 75.04" in out
    assert "not that they are correct" in out


def test_json_is_the_only_output_and_lists_what_was_not_read(cli, saved):
    code, out, _ = cli("audit", saved(FINE), saved("Nothing here.", "notes.md"), "--json")
    document = json.loads(out)
    assert (code, document["format"]) == (0, "segcert.audit/1")
    assert [(claim["row"], claim["printed"]) for claim in document["claims"]] == [("rust", "75.0")]
    assert [each["reason"] for each in document["unread"]] == ["no table or evaluation was found"]


@pytest.mark.parametrize("arguments", [(), ("-",)])
def test_standard_input_is_read(cli, monkeypatch, arguments):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(WRONG.encode())))
    code, out, _ = cli("audit", *arguments)
    assert code == 1
    assert "standard input:2" in out


def test_a_spreadsheets_export_reads_like_the_clean_file(saved):
    exported = "\ufeffResults;;\r\n;;\r\nclass;IoU;Dice\r\nrust;60,0 %;75,0 %\r\n;;\r\n"
    ours, clean = (segcert.audit(saved(text)).claims for text in (exported, FINE))
    assert [(claim.row, claim.implied) for claim in ours] == [(claim.row, claim.implied) for claim in clean]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "nothing was checked"),
        ("model,mIoU\nNet,50.0\n", "no rule relates"),
        (FINE.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_gives_nothing_to_check_exits_2(cli, saved, content, cause):
    code, out, err = cli("audit", saved(content))
    assert (code, out) == (2, "")
    assert "table.csv" in err
    assert cause in err


def test_json_gives_a_document_even_when_nothing_was_checked(cli, saved):
    code, out, err = cli("audit", saved("model,mIoU\nNet,50.0\n"), "--json")
    assert (code, json.loads(out)["verdict"], "nothing was checked" in err) == (2, "not-run", True)


def test_a_missing_file_exits_2(cli, tmp_path):
    code, _, err = cli("audit", tmp_path / "gone.md")
    assert code == 2
    assert "gone.md cannot be read" in err


def test_files_may_be_given_one_by_one_or_as_a_list(saved):
    files = saved(FINE, "a.csv"), saved(WRONG, "b.csv")
    assert segcert.audit(*files) == segcert.audit(list(files))
    assert segcert.audit(*files).counts["inconsistent"] == 1


def test_the_page_marks_the_cell_and_keeps_text_as_text(saved, tmp_path):
    segcert.audit(saved(FINE, "a.csv"), saved(WRONG), out=tmp_path / "out")
    page = (tmp_path / "out" / "audit.html").read_text(encoding="utf-8")
    assert '<td id="cell-1-1-2" class="inconsistent"' in page
    assert "<b>rust" not in page
    assert json.loads((tmp_path / "out" / "audit.json").read_text())["verdict"] == "fail"
