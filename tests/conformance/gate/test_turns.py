"""The figures of `history` on short runs, worked out by hand."""

import pytest

from segcert import history


def run(tmp_path, train, val, column="miou", **options):
    rows = [f"{epoch},{t},{v}" for epoch, (t, v) in enumerate(zip(train, val, strict=True), 1)]
    return logged(tmp_path, f"epoch,train_{column},val_{column}", *rows, **options)


def logged(tmp_path, *lines, **options):
    (tmp_path / "log.csv").write_text("\n".join(lines))
    return history(tmp_path / "log.csv", **options)


def turns(found):
    return [(each.epoch, round(each.val_loss, 6), round(each.train_gain, 6)) for each in found.turns]


@pytest.mark.parametrize(
    ("train", "val", "found"),
    [
        ([0.4, 0.7, 0.9], [0.3, 0.6, 0.5], [(2, 0.1, 0.2)]),
        ([0.4, 0.7, 0.9], [0.7, 0.6, 0.5], [(1, 0.2, 0.5)]),
        ([0.7, 0.9], [0.6, 0.5], []),
        ([0.4, 0.7, 0.7], [0.3, 0.6, 0.5], []),
        ([0.4, 0.7, 0.6], [0.3, 0.6, 0.5], []),
        ([0.4, 0.7, 0.9], [0.3, 0.6, 0.591], []),
        ([0.4, 0.7, 0.9], [0.3, 0.6, 0.589], [(2, 0.011, 0.2)]),
    ],
)
def test_a_turn_takes_three_epochs_a_fall_of_a_point_and_a_gain_in_training(tmp_path, train, val, found):
    assert turns(run(tmp_path, train, val)) == found


def test_from_eight_epochs_on_a_turn_is_measured_on_means_of_three(tmp_path):
    train, val = [0.1 * each for each in range(1, 9)], [0.2, 0.4, 0.6, 0.55, 0.5, 0.45, 0.4, 0.35]
    assert turns(run(tmp_path, train[:7], val[:7])) == [(3, 0.2, 0.4)]
    assert turns(run(tmp_path, train, val)) == [(3, 0.15, 0.3)]


@pytest.mark.parametrize(("slope", "count"), [(0.010, 0), (0.013, 1)])
def test_a_fall_must_pass_four_times_the_noise(tmp_path, slope, count):
    # Second differences of 0.04 mean a noise of 0.0242. The means of three fall by 9 slopes less 0.0067.
    val = [0.7 - slope * epoch + 0.01 * (-1) ** epoch for epoch in range(12)]
    assert len(run(tmp_path, [0.5 + epoch / 50 for epoch in range(12)], val).turns) == count


@pytest.mark.parametrize(("metric", "options"), [("hd95", {}), ("depth_err", {"metric": "val_depth_err"})])
def test_for_an_error_lower_is_better_throughout(tmp_path, metric, options):
    found = run(tmp_path, [9, 5, 2], [10, 6, 8], metric, **options)
    assert (found.best_epoch, found.best_value, turns(found)) == (2, 6, [(2, 2, 3)])
    assert (found.gaps[0].at_best, found.gaps[0].at_last) == (1, 6)


def test_of_equal_values_the_first_is_best_and_a_missing_one_leaves_no_gap(tmp_path):
    found = run(tmp_path, [0.5, "", 0.75], [0.25, 0.5, 0.5])
    assert (found.best_epoch, found.gaps[0].at_best, found.gaps[0].at_last) == (2, None, 0.25)
    assert found.notes == ["There is no precision and recall by class, so they were not compared."]


def test_a_mean_of_classes_says_where_it_lacks_one(tmp_path):
    found = logged(tmp_path, "epoch,split,class,iou", "1,val,a,0.25", "1,val,b,0.75", "2,val,a,0.375")
    assert (found.curves[0].val, found.gaps) == ([0.5, 0.375], [])
    assert found.notes[:3] == [
        "The val miou is the mean of the classes given.",
        "In 1 epochs, from 2 on, that mean lacks a class.",
        "There is no training miou, so gaps and turns were not looked for.",
    ]


def test_overpredicted_classes_are_those_of_the_best_epoch_the_worst_first(tmp_path):
    best = [f"1,val,{name},0.6,{p},0.9" for name, p in zip("abcd", (0.74, 0.76, 0.5, 0.99), strict=True)]
    found = logged(tmp_path, "epoch,split,class,iou,precision,recall", *best, "2,val,b,0.1,0.1,0.9")
    assert [(each.name, each.precision, each.recall) for each in found.overpredicted] == [
        *(("c", 0.5, 0.9), ("a", 0.74, 0.9))
    ]
