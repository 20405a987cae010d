"""Which cell of a log is which value, of which split, and when."""

import pytest

from segcert import InputError
from tests.conformance.gate.test_turns import logged


@pytest.mark.parametrize(
    ("log", "unit", "times", "val", "train"),
    [
        ("val_miou 0.25 0.5", "epoch", [1, 2], [0.25, 0.5], [None, None]),
        ("epoch,val_miou 1/9,25% 2/9,50%", "epoch", [1, 2], [0.25, 0.5], [None, None]),
        ("epoch,val_miou 1,0 2,0 3,50 4,100", "epoch", [1, 2, 3, 4], [0, 0, 0.5, 1], [None] * 4),
        ("epoch,val_miou 1,0.5 2,1 3,-1 4,nan", "epoch", [1, 2], [0.5, 1], [None, None]),
        ("epoch,miou,val_miou 1,75,0.5", "epoch", [1], [0.5], [0.75]),
        ("epoch,miou,test_miou 1,0.75,0.5", "epoch", [1], [0.5], [0.75]),
        ("epoch,val_miou,test_miou 1,0.75,0.5", "epoch", [1], [0.75], [None]),
        ("epoch,val_f1,val_dice_ema,val_dice 1,0.1,0.2,0.5", "epoch", [1], [0.5], [None]),
        ("epoch,val_miou 1,0.25 2,0.3 2,0.5", "epoch", [1, 2], [0.25, 0.5], [None, None]),
        ("epoch,step,val_miou 1,10,0.25 1,20,0.5", "step", [10, 20], [0.25, 0.5], [None, None]),
        ("epoch,step,val_miou 1,10,0.25 2,20,0.5", "epoch", [1, 2], [0.25, 0.5], [None, None]),
        ("epoch,step,loss,miou 1,50,3, ,1,,0.25 2,99,2, ,2,,0.5", "epoch", [1, 2], [0.25, 0.5], [None, None]),
        ("step,train_miou,val_miou 5,0.25, 10,0.75,0.5 15,0.9,", "step", [10], [0.5], [0.5]),
        (
            "mode,iter,miou train,40,0.75 val,7,0.25 train,80,1 val,7,0.5",
            "step",
            [40, 80],
            [0.25, 0.5],
            [0.75, 1],
        ),
        ("epoch,phase,miou 1,train,0.75 1,warmup,0.1 1,valid,0.5", "epoch", [1], [0.5], [0.75]),
        ("epoch,val_loss 1,2 2,3", "epoch", [1, 2], [2, 3], [None, None]),
        ("epoch,loss,dice 1,2,0.5", "epoch", [1], [0.5], [None]),
        ("epoch,loss,val_loss 1,-0.5,-0.25", "epoch", [1], [-0.25], [-0.5]),
    ],
)
def test_a_log_is_read(tmp_path, log, unit, times, val, train):
    found = logged(tmp_path, *log.split())
    assert (found.unit, found.epochs, found.curves[0].val, found.curves[0].train) == (unit, times, val, train)


@pytest.mark.parametrize(
    ("log", "note"),
    [
        ("val_miou 0.25 0.5", "rows were counted from 1"),
        ("epoch,val_miou 1,25", "miou was read as percent"),
        ("epoch,miou 1,0.5", "miou names no split"),
        ("epoch,test_miou 1,0.5", "test_miou is of a test set"),
        ("epoch,val_miou 1,0.25 2,0.3 2,0.5", "1 epochs from 2 on are logged twice"),
        ("epoch,phase,miou 1,warmup,0.1 1,valid,0.5", "were not read: warmup"),
    ],
)
def test_each_assumption_is_stated_once(tmp_path, log, note):
    notes = [each for each in logged(tmp_path, *log.split()).notes if not each.startswith("There is no")]
    assert [note in each for each in notes] == [True]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("epoch,val_miou 1,50 2,101", "line 3 has miou 101"),
        ("epoch,val_miou 1,0.5 2,50", "line 3 has miou 50"),
        ("epoch,val_miou 1,-0.5", "no metric's value"),
        ("epoch,val_miou 1,0.5 last,0.5", "line 3 has epoch 'last'"),
        ("epoch,val_miou 1,0.5 1.5,0.5", "line 3 has no whole epoch"),
        ("epoch,split,miou 1,val,0.5 2,,0.5", "line 3 names no split"),
    ],
)
def test_an_unclear_cell_is_refused_by_its_line(tmp_path, log, cause):
    with pytest.raises(InputError, match=cause):
        logged(tmp_path, *log.split())


def test_columns_by_class_give_curves_and_train_may_be_a_class(tmp_path):
    found = logged(tmp_path, "epoch,val_iou_car,val_iou_train,val_miou", "1,0.25,0.75,0.4")
    assert {each.name: each.val for each in found.curves} == {None: [0.4], "car": [0.25], "train": [0.75]}
    assert found.columns == {"train": [], "val": ["val_miou", "val_iou_car", "val_iou_train"]}
    found = logged(tmp_path, "epoch,split,iou_car,iou_train", "1,val,0.25,0.75")
    assert {each.name: each.val for each in found.curves} == {None: [0.5], "car": [0.25], "train": [0.75]}


def test_a_metric_that_the_log_lacks_is_refused_with_those_that_it_has(tmp_path):
    with pytest.raises(InputError, match=r"no validation pq\. Choose from miou, loss"):
        logged(tmp_path, "epoch,val_loss,val_miou", "1,2,0.5", metric="pq")


def test_a_column_that_the_user_names_brings_only_its_twin_of_the_other_split(tmp_path):
    header = "epoch,val_dice,val_iou,val_iou_ema,train_iou_ema,val_iou_teacher"
    found = logged(tmp_path, header, "1,0.1,0.2,0.5,0.75,0.3", metric="val_iou_ema")
    assert (found.best_value, found.columns) == (0.5, {"train": ["train_iou_ema"], "val": ["val_iou_ema"]})
