"""Training logs as their tools write them. In each, validation peaks at 0.6 on its second turn."""

import json

import pytest
from tensorboardX import SummaryWriter
from tensorboardX.proto.summary_pb2 import Summary

from segcert import InputError, history

RUN = list(enumerate(zip((0.4, 0.7, 0.9), (0.3, 0.6, 0.5), strict=True), 1))


def lines(header, row):
    return header + "\n" + "".join(f"{row(at, train, val)}\n" for at, (train, val) in RUN)


def records(*makers):
    return [make(at, train, val) for at, (train, val) in RUN for make in makers]


KERAS = lines("epoch,iou,loss,val_iou,val_loss", lambda at, t, v: f"{at - 1},{t},{1 / at},{v},{1 / at}")
LIGHTNING = lines(
    "epoch,step,train_mean_iou,val_mean_iou",
    lambda at, t, v: f"{at},{at}0,{t - 0.1},\n{at},{at}5,{t + 0.1},\n{at},{at}9,,{v}",
)
ULTRALYTICS = lines(
    "   epoch, train/seg_loss, metrics/mAP50-95(B), metrics/mAP50(M), metrics/mAP50-95(M), val/seg_loss",
    lambda at, t, v: f"   {at}, {1 / at}, {t}, {t}, {v}, {1 / at}",
)
TRAINER = {
    "best_metric": None,
    "log_history": records(
        lambda at, t, v: {"epoch": at / 4, "step": 50 * at, "loss": 1 / at},
        lambda at, t, v: {"epoch": at / 4, "step": 50 * at, "eval_loss": 1 / at, "eval_mean_iou": v},
    ),
}
MMENGINE = records(
    lambda at, t, v: {"loss": 1 / at, "decode.acc_seg": 90, "iter": 500 * at, "step": 500 * at},
    lambda at, t, v: {"aAcc": 90 + at, "mIoU": 100 * v, "step": 500 * at},
)
LISTS = {"dice_coef": [t for _, (t, _) in RUN], "val_dice_coef": [v for _, (_, v) in RUN]}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("log.csv", KERAS, ("miou", "epoch", 1, ["val_iou"], ["iou"])),
        ("metrics.csv", LIGHTNING, ("miou", "epoch", 2, ["val_mean_iou"], ["train_mean_iou"])),
        ("results.csv", ULTRALYTICS, ("ap", "epoch", 2, ["metrics/mAP50-95(M)"], [])),
        ("trainer_state.json", json.dumps(TRAINER, indent=1), ("miou", "step", 100, ["eval_mean_iou"], [])),
        ("scalars.json", "\n".join(map(json.dumps, MMENGINE)), ("miou", "step", 1000, ["mIoU"], [])),
        ("history.json", json.dumps(LISTS), ("mean_dice", "epoch", 2, ["val_dice_coef"], ["dice_coef"])),
    ],
    ids=["Keras", "Lightning", "ultralytics", "Hugging Face", "mmengine", "lists"],
)
def test_a_log_gives_the_best_validation_value_of_its_masks(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    found = history(tmp_path)
    assert (
        found.metric,
        found.unit,
        found.best_epoch,
        found.columns["val"],
        found.columns["train"],
    ) == expected
    assert found.curves[0].val == pytest.approx([0.3, 0.6, 0.5])
    assert found.curves[0].train == (pytest.approx([0.4, 0.7, 0.9]) if expected[-1] else [None] * 3)


def events(folder, tag, side):
    with SummaryWriter(str(folder), flush_secs=1) as writer:
        for at, values in RUN:
            writer.add_scalar(tag, values[side], 100 * at)
    return next(folder.iterdir())


def test_event_files_give_their_split_by_their_folders(tmp_path):
    events(tmp_path / "train", "mIoU", 0)
    events(tmp_path / "validation", "mIoU", 1)
    found = history(tmp_path)
    assert (found.best_epoch, found.best_value, found.curves[0].train) == (200, 0.6, [0.4, 0.7, 0.9])


def test_an_event_file_that_is_still_written_is_read_and_a_damaged_one_is_not(tmp_path):
    path = events(tmp_path, "eval/mIoU", 1)
    path.write_bytes(path.read_bytes()[:-5])
    found = history(path)
    assert (found.epochs, "cut off" in found.notes[0]) == ([100, 200], True)
    path.write_text("These are no events at all.")
    with pytest.raises(InputError, match="no TensorBoard event file"):
        history(path)


@pytest.mark.parametrize(("metric", "value"), [("loss", 1 / 3), ("ap50", 0.9), ("metrics/mAP50-95(B)", 0.9)])
def test_the_user_may_name_another_metric_or_column(tmp_path, metric, value):
    (tmp_path / "results.csv").write_text(ULTRALYTICS)
    found = history(tmp_path, metric=metric)
    assert (found.best_epoch, found.best_value) == (3, pytest.approx(value))


def test_the_output_names_the_columns(tmp_path, cli):
    (tmp_path / "log.csv").write_text(KERAS)
    assert "Columns used: val_iou for validation; iou for training." in cli("history", tmp_path)[1]


def test_the_logs_of_two_runs_are_not_mixed(tmp_path):
    for run in ("version_0", "version_1"):
        (tmp_path / run).mkdir()
        (tmp_path / run / "metrics.csv").write_text(LIGHTNING)
    with pytest.raises(InputError, match="different runs"):
        history(tmp_path)


def test_a_test_split_stands_in_where_only_the_loss_is_validated(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(lines("epoch,val_loss,test_miou", lambda at, t, v: f"{at},{1 / at},{v}"))
    assert (history(log).best_epoch, history(log).best_value) == (2, 0.6)


def test_scalars_that_are_stored_as_tensors_are_read(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        for at, (_, val) in RUN:
            value = Summary.Value(tag="val/mIoU", tensor={"dtype": "DT_DOUBLE", "double_val": [val]})
            writer.file_writer.add_summary(Summary(value=[value]), at)
    assert (history(tmp_path).best_epoch, history(tmp_path).best_value) == (2, 0.6)
