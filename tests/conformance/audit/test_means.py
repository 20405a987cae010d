"""A mean is inconsistent only if the classes shown are known to be all of them. All figures are made up."""

import pytest

from segcert.reference.datasets import CITYSCAPES_CLASSES, VOC_CLASSES
from tests.conformance.audit.writing import FORMATS, claims_of, markdown, transposed

# 5.5, 10.5, ..., 95.5, whose mean is 50.5.
SCORES = [f"{5 * at + 5.5}" for at in range(19)]
SYNTHIA = [name for name in CITYSCAPES_CLASSES if name not in ("terrain", "truck", "train")]


def street(*means, names=CITYSCAPES_CLASSES, scores=SCORES, heading="mIoU"):
    return [["Method", *names, heading], *([f"Net{at}", *scores, mean] for at, mean in enumerate(means))]


@pytest.fixture
def verdicts(tmp_path):
    return lambda grid: [claim.verdict for claim in claims_of(tmp_path, markdown(grid))]


@pytest.mark.parametrize("turn", [list, transposed], ids=["classes as columns", "classes as rows"])
@pytest.mark.parametrize(
    "name", ["table.md", "table.tex", "table.html", "german.csv", "table.tsv", "boxed.log"]
)
def test_a_slip_is_found_in_every_format_and_layout(tmp_path, name, turn):
    claims = claims_of(tmp_path, FORMATS[name](turn(street("50.5", "51.5"))), name)
    assert [(claim.row, claim.verdict) for claim in claims] == [
        ("Net0", "consistent"),
        ("Net1", "inconsistent"),
    ]
    assert claims[1].implied == pytest.approx((50.45, 50.55))


@pytest.mark.parametrize(
    ("mean", "verdict"),
    [("50.6", "consistent"), ("50.7", "marginal"), ("50.8", "inconsistent"), ("0.505", "consistent")],
)
def test_the_verdict_follows_the_exact_intervals(verdicts, mean, verdict):
    assert verdicts(street("50.5", mean))[1] == verdict


def test_abbreviated_and_misspelt_classes_are_still_known_to_be_all(verdicts):
    names = (
        "Rd SW Bldg wall fence pole TL T.Sign Vegitation terrian sky PR rider car truck bus train mbike bike"
    )
    assert verdicts(street("51.5", names=names.split())) == ["inconsistent"]


def test_further_numeric_columns_are_no_classes(verdicts):
    grid = street(
        "50.5", "51.5", names=["FPS", "Origin", *CITYSCAPES_CLASSES], scores=["31.0", "44.4", *SCORES]
    )
    assert verdicts(grid) == ["consistent", "inconsistent"]


def test_a_selection_of_classes_only_bounds_the_mean(tmp_path):
    (claim,) = claims_of(tmp_path, markdown(street("51.5", names=CITYSCAPES_CLASSES[:8], scores=SCORES[:8])))
    assert (claim.rule, claim.verdict) == ("8 of 19 shown", "consistent")


def test_a_mean_of_unknown_classes_that_differs_is_conditional(verdicts):
    assert verdicts([["Class", "IoU"], ["crack", "40.0"], ["rust", "60.0"], ["Mean", "58.0"]]) == [
        "conditional"
    ]


def test_other_rows_can_show_that_unknown_classes_are_all(verdicts):
    grid = street(
        *["50.00"] * 3, "51.00", names=["crack", "rust", "moss"], scores=["20.11", "49.89", "80.00"]
    )
    assert verdicts(grid) == [*["consistent"] * 3, "inconsistent"]


def test_a_column_that_differs_in_every_row_is_another_quantity(verdicts):
    assert verdicts(street("52.0", "52.5", "53.0")) == ["conditional"] * 3


def test_unlabelled_class_figures_far_above_the_mean_iou_may_be_accuracies(verdicts):
    assert verdicts(street("41.0")) == ["conditional"]


def test_either_synthia_mean_is_checked_against_its_own_classes(tmp_path):
    # The 16 sum to 688; without wall, fence and pole, to 611.5.
    header = ["Method", *SYNTHIA, "mIoU", "mIoU*"]
    claims = claims_of(tmp_path, markdown([header, ["Net", *SCORES[:16], "43.0", "48.0"]]))
    assert [(c.rule, c.verdict) for c in claims] == [
        ("mean of 16", "consistent"),
        ("mean of 13", "inconsistent"),
    ]


@pytest.mark.parametrize(
    ("names", "scores", "mean", "reading"),
    [
        (VOC_CLASSES, ["92.0", *["50.0"] * 20], "50.0", "leaves out the background"),
        (VOC_CLASSES[1:], ["50.0"] * 20, "52.0", "not shown"),
        (VOC_CLASSES, [*["63.0"] * 20, "nan"], "60.0", "count as 0"),
        (VOC_CLASSES, [*["63.0"] * 20, "0.0"], "63.0", "score 0 are left out"),
        (VOC_CLASSES, [*["63.0"] * 20, "-"], "62.0", "not shown"),
    ],
)
def test_a_conditional_mean_names_its_reading(tmp_path, names, scores, mean, reading):
    (claim,) = claims_of(tmp_path, markdown(street(mean, names=names, scores=scores)))
    assert claim.verdict == "conditional"
    assert reading in claim.assumption


@pytest.mark.parametrize("heading", ["Overall", "mIoU (tail)", "fwIoU", "Pixel Acc", "mAcc", "ΔmIoU"])
def test_a_heading_that_may_mean_something_else_is_not_accused(verdicts, heading):
    assert "inconsistent" not in verdicts(street("58.0", heading=heading))


def test_of_two_mean_columns_only_the_one_that_the_classes_give_is_checked(verdicts):
    grid = street("50.5", "50.5", names=[*CITYSCAPES_CLASSES, "mIoU (test)"], scores=[*SCORES, "49.0"])
    assert verdicts(grid) == ["consistent"] * 2


def test_a_mistyped_cell_or_a_shifted_row_is_not_checkable(verdicts):
    grid = street("50.5", "50.5", "50.5")
    grid[2][3] = "15:5"
    grid[3].insert(2, "90.0")
    assert verdicts(grid) == ["consistent", "not-checkable", "not-checkable"]


def test_classes_wrapped_over_two_tables_are_one_list(tmp_path):
    grid = street("51.5")
    text = markdown([row[:10] for row in grid]) + "\n" + markdown([[row[0], *row[10:]] for row in grid])
    assert [(claim.rule, claim.verdict) for claim in claims_of(tmp_path, text)] == [
        ("mean of 19", "inconsistent")
    ]


def test_a_mean_in_another_table_may_be_of_another_run(tmp_path):
    summary = markdown([["Method", "mIoU"], ["Net0", "51.5"]])
    classes = markdown([row[:-1] for row in street("")])
    assert [claim.verdict for claim in claims_of(tmp_path, f"{summary}\n{classes}")] == ["conditional"]
