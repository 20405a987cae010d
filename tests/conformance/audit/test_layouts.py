"""Tables and logs as papers and training scripts have them. All figures are made up."""

import json

import pytest

import segcert
from segcert.reference.datasets import CITYSCAPES_CLASSES
from tests.conformance.audit.test_means import SCORES, street
from tests.conformance.audit.writing import claims_of, latex, markdown, separated

CLASSES = list(zip(CITYSCAPES_CLASSES, SCORES, strict=True))
OWN = ["crack", "rust", "moss"]


def record(mean, key, mean_key):
    return json.dumps({key.format(name): float(score) for name, score in CLASSES} | {mean_key: mean})


def history(mean, *before):
    keys = [*before, "val/mIoU", *(f"val/IoU_{name}" for name in CITYSCAPES_CLASSES)]
    return separated(",")([["epoch", *keys], ["1", *["71.0"] * len(before), str(mean), *SCORES]])


def banners(mean):
    lines = [f"***** Evaluation ***** >>>> Class [{at} {n}] IoU: {s}" for at, (n, s) in enumerate(CLASSES)]
    return "\n".join([*lines, f"***** Evaluation original ***** >>>> MeanIoU: {mean}"])


def in_pairs(mean):
    return markdown(street(f"{mean}/96.0", scores=[f"{each}/96.0" for each in SCORES], heading="mIoU/mAcc"))


def short_names(mean):
    names = "RD SW BLD WALL FNC POLE TL TS VEG TER SKY PER RID CAR TRK BUS TRN MOT BIC"
    return markdown(street(str(mean), names=names.split()))


def stray_columns(mean):
    names = ["Crop", "Origin", *CITYSCAPES_CLASSES]
    return markdown(street(str(mean), names=names, scores=["769", "12.0", *SCORES]))


@pytest.mark.parametrize(
    "write",
    [
        lambda mean: record(mean, "sem_seg/IoU-{}", "sem_seg/mIoU"),
        lambda mean: record(mean, "ema_teacher_{}_iou", "ema_teacher_mean_iou"),
        history,
        lambda mean: history(mean, "train/mIoU"),
        lambda mean: history(mean, "train_iou"),
        banners,
        in_pairs,
        short_names,
        stray_columns,
    ],
)
def test_a_mean_holds_and_a_slip_in_it_is_caught(tmp_path, write):
    def verdicts(mean):
        return [c.verdict for c in claims_of(tmp_path, write(mean), "a.txt") if c.rule == "mean of 19"]

    assert set(verdicts(50.5)) == {"consistent"}
    assert verdicts(51.5).count("inconsistent") == 1


@pytest.mark.parametrize(
    "text",
    [
        f"IoU: {SCORES}\nmean IoU: 50.5",
        f"Loss: 0.2, MeanIU: 0.505\n[{' '.join(f'{float(each) / 100:.3f}' for each in SCORES)}]",
        json.dumps({"eval_per_category_iou": list(map(float, SCORES)), "eval_mean_iou": 50.5}),
        latex([["Method", "$5^0$", "$5^1$", "$5^2$", "mIoU"], ["Net", "40.5", "50.5", "60.5", "50.5"]]),
    ],
)
def test_arrays_and_folds_are_checked_against_their_mean(tmp_path, text):
    assert [(c.verdict, c.rule[:7]) for c in claims_of(tmp_path, text, "a.txt")] == [
        ("consistent", "mean of")
    ]


def test_a_slip_in_fractions_is_not_shrunk_by_reading_them_as_percentages(tmp_path):
    scores = ["0.201100001", "0.498900001", "0.800000001"]
    grid = street(*["0.500000001"] * 3, "0.510000001", names=OWN, scores=scores)
    slip = claims_of(tmp_path, markdown(grid))[-1]
    assert (slip.verdict, slip.implied) == ("inconsistent", pytest.approx((0.5, 0.5), abs=2e-5))


def test_a_mean_below_one_percent_may_stand_beside_fractions(tmp_path):
    grid = street("0.586", names=OWN[:2], scores=["0.000", "0.012"])
    assert [claim.verdict for claim in claims_of(tmp_path, markdown(grid))] == ["consistent"]


def test_a_heading_that_counts_a_subset_is_held_to_it(tmp_path):
    # Without terrain, truck, train, wall, fence and pole, the classes sum to 671.5.
    (claim,) = claims_of(tmp_path, markdown(street("51.7", heading="mIoU 13")))
    assert (claim.rule, claim.verdict) == ("mean of 13", "consistent")


@pytest.mark.parametrize(
    "label", ["Best", "Max over runs", "Ours (median of 3)", "# Pixels (M)", "Train images", "Rank", "95% CI"]
)
def test_a_row_that_is_no_run_is_not_accused(tmp_path, label):
    grid = [*street("50.5", "50.5"), [label, *SCORES, "44.0"]]
    assert claims_of(tmp_path, markdown(grid))[-1].verdict == "conditional"


@pytest.mark.parametrize(
    "text",
    [
        "## mIoU is averaged per image\n\n" + markdown(street("49.0")),
        "Train epoch 3: loss 0.3 mIoU 49.0\n" + "".join(f"{name}: {score}\n" for name, score in CLASSES),
    ],
)
def test_a_mean_that_is_said_to_be_another_is_not_accused(tmp_path, text):
    assert "inconsistent" not in [claim.verdict for claim in claims_of(tmp_path, text)]


@pytest.mark.parametrize(("mean", "verdict"), [("50.000", "consistent"), ("51.000", "inconsistent")])
def test_the_categories_in_a_log_of_detectron2_are_all(tmp_path, mean, verdict):
    categories = [["category", "AP"] * 2, ["crack", "20.110", "rust", "49.890"], ["moss", "80.000", "", ""]]
    text = "[d2]: Evaluation results for segm:\n" + markdown([["AP", "APs"], [mean, "20.000"]])
    text += "[d2]: Per-category segm AP:\n" + markdown(categories)
    assert [claim.verdict for claim in claims_of(tmp_path, text, "a.log")] == [verdict]


def test_precision_beside_ap_does_not_bound_iou(tmp_path):
    rows = [[name, "40.0", "50.0", "30.0", "45.0", "85.0"] for name in OWN]
    claims = claims_of(tmp_path, markdown([["Class", "Precision", "Recall", "AP", "AP50", "IoU"], *rows]))
    assert {claim.rule for claim in claims} == {"AP<=AP50"}


@pytest.mark.parametrize(("others", "verdict"), [(0.4, "inconsistent"), (0.94, "conditional")])
def test_only_low_scores_that_obey_an_identity_show_one_set_of_counts(tmp_path, others, verdict):
    ious = [others + at / 300 for at in range(7)]
    rows = [[f"class {at}", f"{100 * j:.2f}", f"{200 * j / (1 + j):.2f}"] for at, j in enumerate(ious)]
    grid = [["Class", "IoU", "Dice"], *rows, ["class 7", "50.00", "65.67"]]
    assert claims_of(tmp_path, markdown(grid))[-1].verdict == verdict


def test_columns_and_rows_that_no_rule_uses_are_listed_once(tmp_path):
    grid = street("50.5", names=["FPS", *CITYSCAPES_CLASSES], scores=["31.0", *SCORES])
    grid.append(["Gain", *["+1.0"] * 21])
    (tmp_path / "a.md").write_text(markdown(grid) + "\n" + markdown(grid))
    assert [(each.line, each.reason) for each in segcert.audit(tmp_path / "a.md").unread] == [
        (1, "no rule uses these columns: 'FPS'"),
        (1, "no rule uses these rows: 'Gain'"),
    ]
