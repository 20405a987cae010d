"""What goes into a paper: several families in one pass, the table by case, the spread and the pictures."""

import base64
import csv
import io
import json
import re
import statistics

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from segcert import InputError, compare, score
from segcert.conformance.views.error_maps import error_map
from segcert.optimized.readers import label_shards
from segcert.optimized.sources import Overlay
from tests.optimized.readers.saving import save

LENGTHS = (2, 3, 4, 5, 7, 8, 9, 10, 10, 10)
"""Of the predicted bar in each case. The true one is 10 long."""
DICE = [2 * length / (10 + length) for length in LENGTHS]


def bar(length, label=1):
    labels = np.zeros((3, 12), np.uint8)
    labels[1, 1 : 1 + length] = label
    return labels


TRUTH = {f"case{at}": bar(10) for at in range(len(LENGTHS))}
PRED = {f"case{at}": bar(length) for at, length in enumerate(LENGTHS)}


@pytest.fixture
def folders(tmp_path):
    for side, maps in (("gt", TRUTH), ("pred", PRED)):
        for name, labels in maps.items():
            save(tmp_path / side / f"{name}.png", labels)
    return tmp_path / "gt", tmp_path / "pred"


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def without_run(document):
    return {key: value for key, value in document.items() if key != "run"}


def test_several_families_give_what_each_gives_alone_and_read_each_file_once(folders, cli, monkeypatch):
    alone = [
        json.loads(cli("score", "semantic", *folders, "--json")[1]),
        json.loads(
            cli("score", "contour", *folders, "--json", "--spacing", "1,2", "--set", "tolerance=3")[1]
        ),
    ]
    read, paths = label_shards.read_label_map, []
    monkeypatch.setattr(
        label_shards, "read_label_map", lambda *given: paths.append(str(given[0])) or read(*given)
    )
    _, printed, _ = cli(
        "score", "semantic,contour", *folders, "--json", "--spacing", "1,2", "--set", "tolerance=3"
    )
    assert [*map(without_run, json.loads(printed))] == [*map(without_run, alone)]
    assert len(paths) == len(set(paths)) == 2 * len(LENGTHS)


def test_a_preset_or_convention_goes_to_the_families_that_have_it():
    changes = {"contour.averaging": "flat", "background": "include"}
    semantic, contour = score(["semantic", "contour"], TRUTH, PRED, protocol="nnunet", set=changes)
    assert (semantic.protocol["averaging"], contour.protocol["averaging"]) == ("images-then-classes", "flat")
    assert semantic.protocol["background"] == contour.protocol["background"] == "include"
    assert contour.warnings == ["contour has no preset nnunet, so it was scored by its default conventions."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "coco"}, "has no protocol 'coco'"),
        ({"set": {"overlap": "box"}}, "no convention 'overlap'"),
        ({"set": {"averaging": "pooled"}}, "In contour, .* --set FAMILY.averaging="),
        ({"set": {"panoptic.stuff": "merged"}}, "panoptic, which is not scored"),
        ({"logits": True}, "--logits does not apply"),
    ],
)
def test_what_no_family_takes_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        score("semantic,contour", TRUTH, PRED, **options)


def test_the_tables_have_every_case_and_class_and_the_documents_compare(folders, tmp_path):
    out = tmp_path / "out"
    save(folders[1] / "case0.png", bar(0))
    score("semantic,contour", *folders, out=out, class_names=["air", "rod"])
    table = rows(out / "cases.csv")
    assert [(row["case"], row["class"]) for row in table] == [(a, b) for a in TRUTH for b in ("air", "rod")]
    assert [float(row["dice"]) for row in table[1::2]] == pytest.approx([0, *DICE[1:]])
    assert [float(row["hausdorff"]) for row in table[1::2]] == [np.inf, *(10 - each for each in LENGTHS[1:])]
    assert table[0]["hausdorff"] == table[1]["precision"] == ""
    line = next(
        row for row in rows(out / "summary.csv") if (row["metric"], row["class"]) == ("hausdorff", "rod")
    )
    assert [line[key] for key in ("unit", "value", "infinite", "median", "sd", "high")] == [
        "pixels",
        "inf",
        "1",
        "2.5",
        "",
        "inf",
    ]
    assert compare(out / "scores-semantic.json", out / "scores-semantic.json").verdict == "pass"


def test_the_spread_is_that_of_the_cases_and_the_interval_that_of_scipy():
    spread = score("semantic", TRUTH, PRED, protocol="nnunet").class_spread["dice"][1]
    expected = len(DICE), statistics.mean(DICE), statistics.stdev(DICE), statistics.median(DICE)
    assert (spread.cases, spread.mean, spread.sd, spread.median) == pytest.approx(expected)
    interval = stats.bootstrap([DICE], np.mean, method="percentile", random_state=1).confidence_interval
    # A thousand resamples place an end to a tenth of the standard error, which is 0.07.
    assert (spread.low, spread.high) == pytest.approx(tuple(interval), abs=0.02)


def test_one_image_has_no_interval_and_no_deviation():
    spread = score("semantic", bar(10), bar(5)).spread["miou"]
    assert (spread.cases, spread.sd, spread.low, spread.high) == (1, None, None, None)


def test_the_units_follow_the_spacing(folders):
    assert score("contour", *folders).units == dict.fromkeys(("hausdorff", "hd95", "assd"), "pixels")
    assert score("contour", *folders, spacing=(1, 2)).units["hd95"] == "units of the spacing"
    for folder in folders:
        (folder / "case0.png").unlink()
        save(folder / "case0.nii.gz", bar(10))
    mixed = score("contour", *folders)
    assert (mixed.units["hd95"], mixed.warnings[0][:25]) == ("mm or pixels", "The files of case1, case2")
    assert score("contour", *(folder / "case0.nii.gz" for folder in folders)).units["hd95"] == "mm"


def test_warnings_name_the_cases():
    pred = PRED | {"case3": bar(0), "case5": bar(10, 255)}
    assert "in case3, case5." in score("contour", TRUTH, pred).warnings[-1]
    assert "in case5." in score("semantic", TRUTH, pred).warnings[-1]


def test_a_subset_says_how_many_cases_it_left_out(folders, cli):
    for name in ("case1", "case7"):
        (folders[1] / f"{name}.png").unlink()
    assert "add --subset" in cli("score", "semantic", *folders)[2]
    code, printed, warned = cli("score", "semantic", *folders, "--subset")
    assert (code, "8 images (2 more left out)" in printed, "case1.png, case7.png" in warned) == (
        0,
        True,
        True,
    )


def test_a_class_that_is_not_shown_is_named(folders, cli):
    assert "left out): class 2 (bus)." in cli("score", "semantic", *folders, "--class-names", "a,b,bus")[1]


def pixels(source):
    return np.array(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))))


def test_the_page_pictures_the_worst_case_first(tmp_path):
    score("semantic", TRUTH, PRED, out=tmp_path)
    source, name = re.search(
        '"(data:image/png[^"]+)" alt="Errors in (.*?)"', (tmp_path / "scores.html").read_text()
    ).groups()
    assert (name, np.bincount(pixels(source).ravel()).tolist()[1:]) == ("case0", [2, 8])


@pytest.mark.parametrize(("x_first", "axis"), [(True, 2), (False, 0)])
def test_a_volume_is_pictured_by_its_worst_slice(x_first, axis):
    truth, pred = np.ones((2, 6, 6, 6), bool)
    pred[1, 0, 0] = truth[4, 2, :3] = False
    found = error_map(Overlay(*(np.moveaxis(each, 0, axis) for each in (truth, pred)), None, x_first))
    assert (found.place, np.bincount(pixels(found.source).ravel()).tolist()) == (
        f"slice 4 of axis {axis}",
        [0, 33, 0, 3],
    )
