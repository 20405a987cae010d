import json

import numpy as np
import pytest

from segcert import InputError, history, score

EPOCHS = np.arange(1, 41)


def training_run(seed):
    """Three classes that level off. After epoch 20 `<pole>` overfits, and `car` is predicted too widely."""
    rng, lines = np.random.default_rng(seed), ["epoch,split,class,iou,precision,recall"]
    learnt = 0.3 + 0.02 * np.minimum(EPOCHS, 20)
    for name in ("road", "car", "<pole>"):
        train = learnt + 0.05 + 0.003 * np.maximum(EPOCHS - 20, 0)
        val = learnt - (name == "<pole>") * 0.02 * np.maximum(EPOCHS - 20, 0)
        for split, curve in (("train", train), ("val", val)):
            noisy = curve + rng.normal(0, 0.002, curve.size)
            precision = 0.6 if name == "car" else 0.85
            lines += [
                f"{e},{split},{name},{v:.4f},{precision},0.9" for e, v in zip(EPOCHS, noisy, strict=True)
            ]
    return "\n".join(lines) + "\n"


def read(tmp_path, text, **options):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    return history(tmp_path / "log.csv", **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_planted_best_epoch_and_overfitting_class_are_found(tmp_path, seed):
    found = read(tmp_path, training_run(seed))
    assert (found.metric, found.best_epoch) == ("miou", 20)
    assert {each.name: each.epoch for each in found.turns} == {"<pole>": 20, None: 20}
    assert found.gaps[1].name == "<pole>"
    assert found.gaps[1].at_last == pytest.approx(0.05 + 0.06 + 0.4, abs=0.01)
    assert [each.name for each in found.overpredicted] == ["car"]


def test_noise_on_a_plateau_is_no_overfitting(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        f"{epoch},{split},{name},{0.6 + rng.normal(0, 0.02) if split == 'val' else 0.7 + epoch / 400:.4f}"
        for name in range(30)
        for split in ("train", "val")
        for epoch in EPOCHS
    ]
    assert read(tmp_path, "\n".join(["epoch,split,class,iou", *rows])).turns == []


def test_a_spreadsheets_export_gives_the_same(tmp_path):
    clean = read(tmp_path, "epoch,split,miou\n1,val,0.5\n2,val,0.625\n1,train,0.75\n")
    export = read(
        tmp_path, "\ufeffRun 7;;\r\nEpoch;Split;mIoU\r\n1;Val;50\r\n;;\r\n2;Val;62,5\r\n1;Train;75\r\n"
    )
    assert (export.curves, export.best_epoch) == (clean.curves, 2)


def test_the_lowest_loss_is_the_best(tmp_path):
    assert read(tmp_path, "epoch,split,loss\n1,val,3\n2,val,2\n3,val,2.5\n").best_epoch == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run,miou\n1,0.5\n", "column epoch or step"),
        ("epoch,split,miou\n1,train,0.5\n", "no validation value"),
        ("epoch,split,miou\n1,val,0.5\n1,val,0.6\n", "line 3 gives a second miou"),
        ("epoch,split,miou\n1,val,0.5\n2,val,0.6\n3,val,61\n", "line 4 has miou 61"),
        ("epoch,split,miou\n1,val,good\n", "line 2 holds 'good'"),
        ("epoch,split,miou\n1,val,0,5\n", "more cells"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_score_files_give_their_epoch_and_split_by_their_paths(tmp_path):
    truth = np.array([[0, 0, 0, 0, 1, 1, 1, 1]])
    for epoch, wrong in enumerate((3, 1, 2), 1):
        for split, count in (("train", 3 - epoch), ("val", wrong)):
            pred = np.where(np.arange(8) < count, 1, truth)
            score("semantic", truth, pred, out=tmp_path / "run7" / f"{epoch:02}" / split)
    found = history(tmp_path / "run7")
    assert (found.best_epoch, found.best_value) == (2, pytest.approx((3 / 4 + 4 / 5) / 2))
    assert {each.name for each in found.turns} == {None, "0", "1"}


def test_the_command_plots_and_keeps_names_as_text(tmp_path, cli):
    (tmp_path / "log.csv").write_text(training_run(0))
    code, printed, _ = cli("history", tmp_path / "log.csv", "--out", tmp_path)
    page = (tmp_path / "history.html").read_text(encoding="utf-8")
    assert (code, "in epoch 20" in printed, page.count("<img"), "<pole>" in page) == (0, True, 2, False)
    assert json.loads((tmp_path / "history.json").read_text())["best_epoch"] == 20


@pytest.mark.parametrize("folder", ["epoch-100-run/epoch-{}", "run7/{}"])
def test_the_epoch_is_the_last_that_a_path_names_or_the_number_that_varies(tmp_path, folder):
    for epoch in (3, 12):
        score("semantic", [[0, 1]], [[0, 1]], out=tmp_path / folder.format(epoch) / "val")
    assert history(tmp_path).epochs == [3, 12]
