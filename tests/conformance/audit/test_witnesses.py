"""Each side of the points at which other rows turn a doubt into a verdict. All figures are made up."""

import json

import pytest

import segcert
from segcert.reference.datasets import CITYSCAPES_CLASSES, VOC_CLASSES
from tests.conformance.audit.test_means import SCORES, street
from tests.conformance.audit.writing import claims_of, markdown

OWN = {"names": ["crack", "rust", "moss"], "scores": ["20.11", "49.89", "80.00"]}
LETTERS = {"consistent": "+", "marginal": "~", "conditional": "?", "inconsistent": "x", "not-checkable": "-"}


@pytest.fixture
def judged(tmp_path):
    """The verdicts as a word, with "=" where a figure only met a bound."""

    def run(*parts):
        text = "\n".join(part if isinstance(part, str) else markdown(part) for part in parts)
        claims = claims_of(tmp_path, text)
        return "".join("=" if c.bound and c.verdict == "consistent" else LETTERS[c.verdict] for c in claims)

    return run


def rows(header, *body):
    return [["Method", *header.split()], *([f"Net{at}", *row.split()] for at, row in enumerate(body))]


@pytest.mark.parametrize(
    ("agreeing", "others", "verdicts"),
    [
        (0, ["51.00"], ""),
        (1, ["51.00"], "+?"),
        (2, ["51.00"], "++x"),
        (2, ["51.00", "52.00"], "++??"),
        (4, ["51.00", "52.00"], "++++xx"),
        (2, ["50.50"], "++?"),
        (2, ["50.52"], "++x"),
        (4, ["50.20"], "++++?"),
        (5, ["50.20"], "+++++x"),
        (2, ["50.02", "50.02", "51.00"], "++~~x"),
    ],
)
def test_rows_that_agree_show_that_unknown_classes_are_all(judged, agreeing, others, verdicts):
    assert judged(street(*["50.00"] * agreeing, *others, **OWN)) == verdicts


def test_classes_that_lie_close_together_show_nothing(judged):
    assert (
        judged(street(*["50.0"] * 5, "52.0", names=OWN["names"], scores=["49.9", "50.0", "50.1"])) == "+++++?"
    )


@pytest.mark.parametrize(
    ("means", "verdicts"),
    [
        (["52.0", "53.0"], "??"),
        (["50.5", "52.0", "52.5", "53.0"], "+xxx"),
        (["50.5", "52.0", "52.5", "53.0", "53.5"], "+????"),
        (["47.4"], "x"),
        (["47.3"], "?"),
        (["50.5", "41.0"], "+x"),
        (["50.5", "-", "nan", "", "high"], "+--"),
    ],
)
def test_a_known_list_is_accused_unless_its_column_seems_another_quantity(judged, means, verdicts):
    assert judged(street(*means)) == verdicts


def test_a_title_that_names_the_metric_rules_out_accuracies(judged):
    assert judged("## IoU", street("41.0")) == "x"


@pytest.mark.parametrize(("agreeing", "verdicts"), [(1, "+?"), (2, "++x")])
def test_rows_that_agree_settle_what_a_heading_means(judged, agreeing, verdicts):
    assert judged(street(*["50.5"] * agreeing, "58.0", heading="Overall")) == verdicts


def test_another_table_of_the_same_classes_is_a_witness(judged):
    sure = street(*["50.00"] * 4, **OWN)
    assert judged(sure, street("50.00", "51.00", **OWN)) == "+++++x"
    assert judged(sure, street("51.00", **OWN)) == "++++-"
    assert judged(street("52.0"), street("53.0")) == "??"


@pytest.mark.parametrize(
    ("means", "verdicts"), [("50.5 50.5 50.5 51.5", "+++x"), ("50.5 50.5 51.5", "++?")], ids=["three", "two"]
)
def test_rows_that_agree_tie_a_summary_table_to_the_classes(judged, means, verdicts):
    classes = [row[:-1] for row in street(*means.split())]
    assert judged(rows("mIoU", *means.split()), classes) == verdicts


def test_a_name_that_stands_twice_in_a_summary_may_be_another_run(judged):
    summary = [*rows("mIoU", *["50.5"] * 4), ["Net0", "51.5"]]
    assert judged(summary, [row[:-1] for row in street(*[""] * 4)]) == "++++?"


def test_the_other_metrics_tie_a_summary_to_the_classes_above_it(judged):
    classes = [["Class", "IoU", "AP", "PQ"], *([n, s, s, s] for n, s in zip(*OWN.values(), strict=True))]
    assert judged(classes, [["mIoU", "mAP", "mPQ"], ["51.00", "50.00", "50.00"]]) == "x++"


def test_a_mean_covers_the_columns_before_it(judged):
    body = (f"20.11 49.89 80.00 {mean} 91.25 93.75" for mean in ("50.00", "50.00", "51.00"))
    assert judged(rows("RV Myo LV Mean Prostate Lung", *body)) == "++x"


def test_a_mean_over_folds_is_checked_under_each_class(judged):
    folds = [[f"Fold {at}", *[score] * 3] for at, score in zip("ABC", OWN["scores"], strict=True)]
    assert judged([["", "liver", "spleen", "aorta"], *folds, ["Average", "50.00", "50.00", "51.00"]]) == "++x"


def test_each_block_of_rows_has_its_own_mean(judged):
    grid = [["Source", "Target", "", "Dice"]]
    for source, target, mean in (("T1", "T2", "50.00"), ("T2", "PD", "50.00"), ("PD", "CT", "51.00")):
        grid += [[source, target, "GM", "20.11"], ["", "", "WM", "49.89"], ["", "", "CSF", "80.00"]]
        grid += [["", "", "Mean", mean]]
    assert judged(grid) == "++x"


@pytest.mark.parametrize(("mean", "verdict"), [("9.7", "="), ("67.6", "="), ("9.4", "?"), ("67.9", "?")])
def test_the_classes_not_shown_may_score_anything_from_0_to_100(judged, mean, verdict):
    # The eight sum to 184: 184 / 19 = 9.68, and (184 + 1100) / 19 = 67.58.
    assert judged(street(mean, names=CITYSCAPES_CLASSES[:8], scores=SCORES[:8])) == verdict


def test_zeros_that_pad_a_whole_row_are_no_digits(judged):
    assert judged(street("50.50", "50.60", "50.80", scores=[f"{each}0" for each in SCORES])) == "++x"


def test_a_way_that_most_rows_share_is_the_columns_own(judged):
    grid = street("50.0", "50.0", "51.0", names=VOC_CLASSES, scores=["92.0", *["50.0"] * 20])
    assert judged(grid) == "??x"


def test_things_and_stuff_are_held_to_their_own_classes(judged):
    # The first 11 classes are stuff, with the mean 30.5; the other 8 have 78.0.
    header = " ".join(name.replace(" ", "") for name in CITYSCAPES_CLASSES) + " PQth PQst"
    assert judged(rows(header, f"{' '.join(SCORES)} 78.0 30.5", f"{' '.join(SCORES)} 79.0 30.5")) == "++x+"


# With 80 things and 53 stuff classes, 58.0 and 44.0 give 52.42; with 8 and 11, 49.89.
COCO, STREET = "52.4 58.0 44.0", "49.9 58.0 44.0"


@pytest.mark.parametrize(
    ("title", "body", "verdicts"),
    [
        ("", [COCO] * 2 + ["51.0 58.0 44.0"], "++="),
        ("", [COCO] * 3 + ["51.0 58.0 44.0"], "+++x"),
        ("", [COCO] * 3 + ["51.0 58.0 44.0"] * 2, "+++=="),
        ("", [COCO] * 4 + ["52.1 58.0 44.0"], "++++?"),
        ("", [COCO] * 5 + ["52.1 58.0 44.0"], "+++++x"),
        ("", [COCO] * 4 + [STREET], "++++x"),
        ("", [COCO] * 4 + [STREET] * 2, "++++??"),
        ("## COCO", ["52.6 58.0 44.0"], "~"),
        ("## COCO", ["59.0 58.0 44.0"], "x"),
        ("## COCO", [COCO, *["51.0 58.0 44.0"] * 4], "+????"),
        ("## COCO and Cityscapes", ["51.0 58.0 44.0"], "="),
        ("## SemanticKITTI", [STREET, COCO], "+x"),
    ],
)
def test_pq_is_held_to_the_weights_that_the_table_bears_out(judged, title, body, verdicts):
    assert judged(title, rows("PQ PQth PQst", *body)) == verdicts


@pytest.mark.parametrize(
    ("header", "mean"),
    # (16 * 70 + 5 * 28) / 21 = 60, and (15 * 70 + 5 * 28) / 20 = 59.5
    [("0-15 16-20", "60.0"), ("1-15 16-20", "60.0"), ("1-15 16-20", "59.5"), ("0-15 16-20", "59.5")],
)
@pytest.mark.parametrize(("agreeing", "verdicts"), [(3, "+++x"), (1, "+"), (0, "")])
def test_ranges_of_classes_are_weighted_by_their_sizes(judged, header, mean, agreeing, verdicts):
    body = [f"70.0 28.0 {each} 66.0" for each in (*[mean] * agreeing, "57.0")]
    assert judged(rows(f"{header} all avg", *body)) == verdicts


def classes(header, *body):
    return [["Class", *header.split()], *([f"class {at}", *row.split()] for at, row in enumerate(body))]


@pytest.mark.parametrize(
    ("table", "agreeing", "last", "verdicts"),
    [
        (rows, 2, "60.0 70.0", "++="),
        (rows, 3, "60.0 70.0", "+++?"),
        (rows, 3, "60.0 75.1", "+++~"),
        (rows, 3, "60.0 75.4", "+++?"),
        (rows, 3, "60.0 80.0", "+++x"),
        (rows, 2, "60.0 80.0", "++?"),
        (classes, 0, "60.0 75.1", "~"),
        (classes, 0, "60.0 59.0", "x"),
    ],
)
def test_rows_that_obey_an_identity_sharpen_it_for_the_rest(judged, table, agreeing, last, verdicts):
    assert judged(table("IoU Dice", *["60.0 75.0"] * agreeing, last)) == verdicts


@pytest.mark.parametrize(
    ("header", "holds", "breaks"),
    [
        # Precision 0.5 and recall 0.8 give IoU 0.4 / 0.9 and Dice 0.8 / 1.3, and allow means from 0.3.
        ("IoU Precision Recall", "44.4 50.0 80.0", "29.0 50.0 80.0"),
        ("Dice Precision Recall", "61.5 50.0 80.0", "29.0 50.0 80.0"),
        ("PQ SQ RQ", "40.0 80.0 50.0", "39.0 80.0 50.0"),
        ("TP FP FN Precision", "40 40 10 50.0", "40 40 10 51.0"),
        ("TP FP FN Recall", "40 40 10 80.0", "40 40 10 81.0"),
        ("TP FP FN Dice", "40.0 40.0 10.0 61.5", "40 40 10 62.5"),
        ("TP FP FN RQ", "40 40 10 61.5", "40 40 10 62.5"),
        ("TP FP FN TN Accuracy", "40 40 10 110 75.0", "40 40 10 110 76.0"),
        ("TP FP FN TN Accuracy", "40 40 10 110 80.0", "40 40 10 110 81.0"),
    ],
)
def test_a_formula_holds_and_a_point_off_breaks_it(judged, header, holds, breaks):
    assert judged(classes(header, holds, breaks)) == "+x"


@pytest.mark.parametrize(
    ("header", "row", "verdicts"),
    [
        ("IoU Precision", "60.0 50.0", "x"),
        ("IoU Recall", "60.0 50.0", "x"),
        ("IoU Precision Recall", "30.0 50.0 80.0", "="),
        ("AP75 AP50", "60.0 50.0", "~"),
        ("AR@1 AR@10 AR@100", "30.0 50.0 40.0", "=x"),
        ("IoU Dice F1", "60.0 75.0 20.0", "+"),
        ("IoU mIoU Dice", "60.0 90.0 75.0", "+"),
        ("TP FP FN Accuracy", "40 40 10 99.0", ""),
        ("TP FP FN IoU", "40.5 40 10 10.0", ""),
        ("TP FP FN IoU", "0 0 0 10.0", ""),
        ("TP FP FN PQ RQ IoU", "40 40 10 50.0 61.5 132.5", "+"),
        ("IoU Dice", "100.0 100.1", ""),
        ("IoU Dice", "60.0 100.2", "x"),
        ("IoU Dice", "60.0 512", ""),
    ],
)
def test_a_rule_takes_only_the_figures_that_it_is_about(judged, header, row, verdicts):
    assert judged(classes(header, row)) == verdicts


def test_a_methods_counts_bind_only_if_another_figure_follows_from_them(judged):
    assert judged(rows("TP FP FN Recall Dice", "40 40 10 80.0 62.5")) == "+x"
    assert judged(rows("TP FP FN Recall mDice", "40 40 10 80.0 62.5")) == "+?"
    assert judged(classes("TP FP FN Dice", *["40 40 10 62.5"] * 2)) == "??"


@pytest.mark.parametrize(
    ("scores", "verdicts"),
    [
        ("0.90 0.80 0.70 0.80 1.02", "x"),
        ("0.90 0.80 0.70 0.80 1.01", ""),
        ("0.90 0.80 0.70 1.07", ""),
        ("0.20 0.30 0.40 0.30 1.07", ""),
        ("0.90 0.80 0.70 0.80 1.07 1.08", ""),
        ("0.90 0.80 0.70 0.80 2.07", ""),
        ("60.0 +3.0", ""),
        ("60.0 -3.0 -2.0", ""),
        ("-3.0", ""),
    ],
)
def test_a_score_is_out_of_range_only_where_no_other_reading_fits(judged, scores, verdicts):
    assert judged(classes("IoU", *scores.split())) == verdicts


@pytest.mark.parametrize(
    ("line", "summary"),
    [
        ("# ===> {} - IoU = {}", "# ===> mIoU of 6019 samples: {}"),
        ("class {:14} weight: 0.091, IoU: {}", "eval point avg class IoU: {}"),
        ("eval mIoU of {}   {}", "Epoch 1 test Accuracy: 90.7  Class avg mIOU: {}  Inctance avg mIOU: 76.6"),
    ],
)
def test_a_listing_is_held_to_the_mean_under_it(judged, line, summary):
    listing = "\n".join(line.format(*each) for each in zip(*OWN.values(), strict=True))
    epochs = (f"{listing}\n{summary.format(mean)}" + "\nloading" * 5 for mean in ("50.00", "50.00", "51.00"))
    assert judged(*epochs).replace("=", "") == "++x"


def test_figures_in_quotes_are_figures_and_broken_json_is_named(tmp_path):
    text = json.dumps({"miou": "50.00", "per_class_iou": dict(zip(*OWN.values(), strict=True))}, indent=1)
    assert [claim.rule for claim in claims_of(tmp_path, text, "a.json")] == ["mean of 3"]
    with pytest.raises(segcert.InputError, match=r"no JSON .*line 7"):
        claims_of(tmp_path, text[:-2], "a.json")


def test_the_summary_counts_bounds_and_tables_apart(tmp_path):
    grids = rows("mIoU mDice", "60.0 75.0", "60.0 70.0", "50.0 60.0"), rows("FPS", "31.0")
    (tmp_path / "a.md").write_text("\n".join(map(markdown, grids)))
    coverage = segcert.audit(tmp_path / "a.md").coverage
    assert (coverage.recomputed, coverage.bounded, coverage.checked, coverage.tables) == (1, 2, 1, 2)


def test_a_reason_is_given_once_with_the_number_of_its_places(tmp_path):
    (tmp_path / "a.md").write_text("\n".join(map(markdown, [street("50.5"), *[rows("FPS", "31.0")] * 30])))
    (unread,) = segcert.audit(tmp_path / "a.md").unread
    assert (unread.line, unread.count, len(unread.others)) == (5, 30, 20)


@pytest.mark.parametrize(
    ("grid", "basis"),
    [
        (street("50.5"), "The mean is over the classes of Cityscapes."),
        (street("50.00", **OWN), "The mean is over the values shown."),
        (street("51.7", heading="mIoU 13"), "The mean is over SYNTHIA's 13 classes."),
        (
            street("30.0", names=CITYSCAPES_CLASSES[:8], scores=SCORES[:8]),
            "The 11 classes of Cityscapes that",
        ),
        (street("50.7"), "Holds only if each figure may be off by a whole last digit"),
        (street("high", "50.5", "50.5"), "The cell 'high' is not a figure."),
    ],
)
def test_a_claim_says_what_it_rests_on(tmp_path, grid, basis):
    claim = claims_of(tmp_path, markdown(grid) + "\n" + markdown(rows("IoU Dice", "60.0 75.0")))[0]
    assert claim.assumption.startswith(basis)


@pytest.mark.parametrize(
    ("means", "verdicts"),
    [
        (["51.7"], "?"),
        (["51.7", "51.7"], "++"),
        (["50.5", "50.5", "51.7"], "++x"),
        (["50.7", "50.7", "50.7", "51.7"], "~~~x"),
    ],
)
def test_one_rows_chance_agreement_with_a_subset_does_not_outweigh_the_others(judged, means, verdicts):
    assert judged(street(*means)) == verdicts


@pytest.mark.parametrize(("mean", "verdict"), [("48.0", "?"), ("53.0", "?"), ("47.5", "x"), ("50.5", "+")])
def test_a_heading_may_count_a_class_that_is_not_shown(tmp_path, judged, mean, verdict):
    grid = street(mean, heading="mIoU 20")
    assert judged(grid) == verdict
    # 959.5 / 20 = 47.98, and 1059.5 / 20 = 52.98.
    assert (claims_of(tmp_path, markdown(grid))[0].rule == "19 of 20 shown") == (mean in ("48.0", "53.0"))


@pytest.mark.parametrize(
    ("further", "verdict"), [(["Origin"], "x"), (["bird"], "?"), (["Origin", "Extra"], "?")]
)
def test_further_classes_may_mean_another_data_set(judged, further, verdict):
    names, scores = [*CITYSCAPES_CLASSES, *further], [*SCORES, *["44.4"] * len(further)]
    assert judged(street("52.5", names=names, scores=scores)) == verdict


def test_one_agreeing_row_shows_that_further_columns_are_no_classes(judged):
    names, scores = [*CITYSCAPES_CLASSES, "Origin", "Extra"], [*SCORES, "44.4", "44.4"]
    assert judged(street("50.5", "50.8", names=names, scores=scores)) == "+x"


def test_a_single_class_that_is_not_shown_makes_the_claim_a_bound(judged):
    assert judged(street("49.0", names=CITYSCAPES_CLASSES[1:], scores=SCORES[:18])) == "="


LISTING = "".join(f"IoU class {at}: {score}\n" for at, score in enumerate(OWN["scores"]))


@pytest.mark.parametrize(
    ("before", "after", "verdicts"),
    [
        ("", "\n" * 5 + "mIoU: 50.00", "+"),
        ("", "\n" * 6 + "mIoU: 50.00", ""),
        ("mIoU: 50.00" + "\n" * 4, "", "+"),
        ("mIoU: 50.00" + "\n" * 5, "", ""),
    ],
)
def test_a_logged_mean_belongs_to_the_classes_a_few_lines_away(judged, before, after, verdicts):
    assert judged(before + LISTING + after) == verdicts


@pytest.mark.parametrize(
    ("means", "verdicts"), [("50.00 51.00", "+x"), ("50.00 51.00 52.00", "+??"), ("50 60", "+x")]
)
def test_in_a_log_one_telling_agreement_shows_all_classes(judged, means, verdicts):
    assert judged(*(f"{LISTING}mIoU: {mean}" + "\nloading" * 5 for mean in means.split())) == verdicts


def test_an_agreement_that_luck_could_give_shows_nothing_in_a_log(judged):
    close = LISTING.replace("20.11", "40.11").replace("80.00", "60.00")
    assert judged(*(f"{close}mIoU: {mean}" + "\nloading" * 5 for mean in (50, 60))) == "+?"


def test_a_program_that_drops_last_zeros_is_no_less_exact(tmp_path):
    (claim,) = claims_of(tmp_path, "IoU: [0.3, 0.4512, 0.7488]\nmIoU: 0.5", "a.log")
    assert claim.implied == pytest.approx((0.49995, 0.50005))


def test_a_bare_zero_is_as_exact_as_its_neighbours(tmp_path):
    (claim,) = claims_of(tmp_path, markdown(street("40.0", names=OWN["names"], scores=["0", "50.1", "69.9"])))
    assert claim.implied == pytest.approx((40 - 0.1 / 3, 40.05))


def test_a_title_names_the_row_of_a_summary(judged):
    classes = [["Class", "IoU"], *map(list, zip(CITYSCAPES_CLASSES, SCORES, strict=True))]
    assert judged(rows("mIoU", "31.0", "50.5"), "Text.\n" * 9, "## The classes of Net1", classes) == "+"


@pytest.mark.parametrize(("dice", "implied"), [("0.80", 0.7504), ("80.0", 75.04), ("0.752", 0.7504)])
def test_a_miss_is_told_in_the_unit_of_the_printed_figure(tmp_path, dice, implied):
    (claim,) = claims_of(tmp_path, markdown(classes("IoU Dice", f"60.0 {dice}")))
    assert (claim.verdict, claim.implied[1]) == ("inconsistent", pytest.approx(implied, rel=1e-4))


def test_a_perfect_score_is_a_score(judged):
    assert judged(classes("IoU Dice", "100.0 100.0")) == "+"
    assert judged(street("100.0", scores=["100.0"] * 19)) == "+"


def test_rows_that_agree_rule_out_a_background_that_is_not_shown(judged):
    scores = [*SCORES, "50.5"]
    assert judged(street(*["50.5"] * 9, "52.0", names=VOC_CLASSES[1:], scores=scores)) == "+" * 9 + "x"
