import base64
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from segcert import InputError, score
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.documents import digest, read_document
from segcert.conformance.model.scores import FORMAT, Scores
from tests.conformance.scoring.datasets import write_dataset
from tests.optimized.readers.saving import LABELS, PALETTE, save, save_pairs

TRUTH, PRED = np.array([[0, 0, 1, 255]], np.uint8), np.array([[0, 1, 1, 1]], np.uint8)


@pytest.fixture
def folders(tmp_path):
    return save_pairs(tmp_path, (TRUTH, PRED), (TRUTH, PRED))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_document_is_the_same_for_any_number_of_threads(tmp_path, family):
    truth, pred = write_dataset(family, tmp_path, images=40)
    assert len({digest(score(family, truth, pred, workers=workers)) for workers in (1, 2, 7)}) == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_out_writes_what_json_prints_and_a_page(tmp_path, cli, family):
    code, printed, _ = cli(
        "score", family, *write_dataset(family, tmp_path), "--json", "--out", tmp_path / "out"
    )
    assert (code, printed) == (0, (tmp_path / "out/scores.json").read_text())
    scores = read_document(tmp_path / "out/scores.json", Scores, FORMAT)
    assert tuple(scores.metrics) == FAMILIES[family].metrics
    assert {len(values) for values in (scores.per_class | scores.counts).values()} == {len(scores.classes)}
    page = (tmp_path / "out/scores.html").read_text()
    assert f"{next(iter(scores.metrics.values())):.4f}" in page
    assert "data:image/svg+xml" in page
    assert "Worst images" in page


@pytest.mark.parametrize(
    ("truth", "pred", "images"),
    [
        (TRUTH, PRED, ["0"]),
        (TRUTH.tolist(), PRED.tolist(), ["0"]),
        (np.stack([TRUTH] * 2), [PRED] * 2, ["0", "1"]),
        ({"x": TRUTH, "y": TRUTH}, {"y": PRED, "x": PRED}, ["x", "y"]),
    ],
)
def test_data_may_be_passed_in_place_of_files(truth, pred, images):
    scores = score("semantic", truth, pred)
    assert (scores.per_class["recall"], [image.name for image in scores.images]) == ([0.5, 1], images)


def test_files_and_data_may_be_mixed(folders):
    truth, pred = folders
    whole = digest(score("semantic", truth, pred))
    assert digest(score("semantic", truth, {"a": PRED, "b": pred / "b.png"})) == whole
    assert score("semantic", [truth / "a.png"], [PRED]).metrics["miou"] == 0.5


@pytest.mark.parametrize(
    ("truth", "pred"),
    [(None, None), ([], []), ("", ""), ([TRUTH] * 2, [PRED]), (TRUTH, 3), ([TRUTH], [PRED] * 11)],
)
def test_data_that_cannot_be_paired_is_refused(truth, pred):
    with pytest.raises(InputError):
        score("semantic", truth, pred)


def test_the_truth_digest_follows_the_labels_and_names_of_the_truth_alone(tmp_path, folders):
    truth, pred = folders
    before = score("semantic", truth, pred).digests
    moved = shutil.copytree(truth, tmp_path / "elsewhere")
    (moved / "a.png").unlink()
    save(moved / "a.npy", TRUTH.astype(float))
    save(pred / "b.png", TRUTH)
    after = score("semantic", moved, pred).digests
    assert (after["truth"] == before["truth"], after["pred"] == before["pred"]) == (True, False)
    save(moved / "b.png", PRED)
    assert score("semantic", moved, pred).digests["truth"] != before["truth"]


def test_flags_override_the_preset_which_overrides_the_defaults(cli, tmp_path):
    folders = save_pairs(tmp_path, (LABELS, LABELS))

    def settings(*flags):
        document = json.loads(cli("score", "semantic", *folders, "--json", *flags)[1])
        return len(document["classes"]), document["classes"][1]["name"], document["settings"]["ignore_index"]

    assert settings() == (4, "1", 255)
    assert settings("--protocol", "ade20k") == (151, "wall", 0)
    assert settings("--protocol", "ade20k", "--num-classes", "5", "--ignore-index", "none") == (
        5,
        "wall",
        None,
    )
    assert settings("--class-names", "a,b,c,d,e,f", "--ignore-index", "-1") == (6, "b", -1)


@pytest.mark.parametrize(("background", "ids"), [("exclude", [1, 2, 3]), ("include", [0, 1, 2, 3])])
def test_contour_lists_class_0_only_if_it_is_scored(background, ids):
    scores = score("contour", LABELS, LABELS, set={"background": background})
    assert [each.id for each in scores.classes] == ids
    assert scores.per_class["nsd"] == [1] * len(ids)
    assert [row[0] for row in scores.images[0].rows] == list(range(len(ids)))


@pytest.mark.parametrize(
    ("family", "flags", "message"),
    [
        ("semantics", [], "no family 'semantics'"),
        ("semantic", ["--protocol", "coco"], "no protocol 'coco'"),
        ("semantic", ["--set", "absent_class=two"], "absent_class cannot be"),
        ("semantic", ["--logits"], "--logits does not apply to semantic"),
        ("semantic", ["--ignore-index", "void"], "--ignore-index takes"),
        ("semantic", ["--num-classes", "0"], "num_classes must be"),
        ("semantic", ["--workers", "0"], "workers must be"),
        ("semantic", ["--colours", "missing.csv"], "missing.csv does not exist"),
        ("contour", ["--spacing", "1;2"], "--spacing takes"),
        ("contour", ["--spacing", "1,2,3"], "one length for each axis"),
        ("probability", [], "is not a .npy file"),
    ],
)
def test_bad_usage_exits_2_with_nothing_on_standard_output(cli, folders, family, flags, message):
    code, printed, error = cli("score", family, *folders, "--json", *flags)
    assert (code, printed) == (2, "")
    assert message in error


@pytest.mark.parametrize(
    ("family", "flags"), [("semantic", ["--ignore-index", "0", "--set", "absent_class=one"]), ("contour", [])]
)
def test_a_run_that_scored_nothing_exits_2(cli, tmp_path, family, flags):
    folders = save_pairs(tmp_path, (0 * PRED, 0 * PRED))
    code, _, error = cli("score", family, *folders, "--num-classes", "2", *flags)
    assert code == 2
    assert "gt has nothing to score" in error


def test_the_first_bad_file_is_reported_and_no_report_is_left(tmp_path):
    truth, pred = write_dataset("semantic", tmp_path, images=40)
    save(pred / "007.png", np.zeros((2000, 2000), np.uint8))
    for later in range(8, 40):
        (pred / f"{later:03}.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"007\.png has the shape"):
        score("semantic", truth, pred, workers=8, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("gt", "into the input"),
        ("link/new", "into the input"),
        (".", "into the input"),
        ("file/new", "cannot be written"),
    ],
)
def test_a_bad_place_for_the_output_is_refused_before_any_image_is_read(tmp_path, folders, out, message):
    (tmp_path / "gt/a.png").write_bytes(b"")
    (tmp_path / "link").symlink_to(tmp_path / "pred")
    (tmp_path / "file").touch()
    (tmp_path / "scores.json").write_text('["road", "car"]')
    with pytest.raises(InputError, match=message):
        score("semantic", *folders, class_names=tmp_path / "scores.json", out=tmp_path / out)


def test_hostile_names_stay_text(cli, tmp_path):
    names = ["<script>alert(1)</script>", "[red]$x^$", "=1+1 道路", "\x1b[31m_a&b"]
    (tmp_path / "names.json").write_text(json.dumps(names))
    for side in ("gt", "pred"):
        save(tmp_path / side / "<img src=x>.png", LABELS, PALETTE)
    flags = ("--class-names", tmp_path / "names.json", "--out", tmp_path / "out")
    code, printed, error = cli("score", "semantic", tmp_path / "gt", tmp_path / "pred", *flags)
    assert (code, error) == (0, "")
    assert all(name.replace("\x1b", r"\x1b") in printed for name in names)
    page = (tmp_path / "out/scores.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search("<script>alert|<img src=x", page)
    assert "\n<img src=x>,'=1+1 道路," in (tmp_path / "out/cases.csv").read_text(encoding="utf-8")
    plot = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', page)[1]))
    assert {"[red]$x^$", "=1+1 道路"} <= set(plot.itertext())


def test_the_page_stays_small_with_1000_classes(tmp_path):
    labels = np.arange(1000).reshape(20, 50)
    score("semantic", labels, np.roll(labels, 1), ignore_index=None, out=tmp_path)
    page = (tmp_path / "scores.html").read_text()
    assert "Of the 1,000 classes that occur, these 30" in page
    assert len(page) < 1_000_000


def test_the_page_lists_the_worst_image_first(tmp_path):
    score("semantic", {"good": PRED, "poor": PRED}, {"good": PRED, "poor": 1 - PRED}, out=tmp_path)
    worst = (tmp_path / "scores.html").read_text().partition("Worst images")[2]
    assert worst.index(">poor<") < worst.index(">good<")
