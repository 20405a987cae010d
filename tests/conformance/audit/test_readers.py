"""Mark-up and logs as tools and authors write them. All figures are made up."""

import pytest

from segcert.conformance.audit.readers import read_tables
from segcert.conformance.model.figures import parse_figure
from tests.conformance.audit.writing import claims_of


def grids(text, suffix=""):
    return [[[cell.text for cell in row] for row in table.rows] for table in read_tables(text, suffix)]


def means(claims):
    return [(claim.line, claim.rule, claim.verdict) for claim in claims if claim.rule.startswith("mean of")]


@pytest.mark.parametrize(
    "text", ["78.4", "78,4", "78.4 %", "78.4*", "78.4 ± 0.3", "78.4 (+1.2)", "78.4↑1.2", "78.4_+1.2", "78.4²"]
)
def test_marks_spreads_and_gains_are_no_part_of_a_figure(text):
    assert float(parse_figure(text).value) == 78.4


@pytest.mark.parametrize(
    "text", ["78.4/80.1", "~78.4", "78:4", "512x512", "2024-01-05", "78.4 80.1", "-1.000"]
)
def test_what_is_not_one_figure_is_not_read_as_one(text):
    assert parse_figure(text) is None


def test_latex_loses_its_macros_comments_and_colours_and_keeps_its_spans():
    source = r"""
    \newcommand{\best}[1]{\textcolor{red}{\bf #1}}
    \begin{table}\caption{Two \emph{sets}}
    \begin{tabular}{@{}l*{2}{c}@{}} \toprule
    \multirow{2}{*}{Method} & \multicolumn{2}{c}{Polyps} \\ \cmidrule(lr){2-3}
     & \rotatebox[origin=c]{90}{IoU} & \makecell{Dice\\(\%)} \\ \midrule
    % Old & 1.0 & 2.0 \\
    \rowcolor[gray]{.9} Net~\cite{net} & \cellcolor{blue!20}\best{60.0} & $75.0_{\pm 0.2}$ \\[2pt]
    \end{tabular}\end{table}"""
    (table,) = read_tables(source, ".tex")
    assert table.title == "Two sets"
    assert table.rows[-1][1].line == 8
    assert grids(source, ".tex") == [
        [["Method", "Polyps", "Polyps"], ["Method", "IoU", "Dice (%)"], ["Net", "60.0", "75.0_±0.2"]]
    ]


def test_the_arguments_of_an_unknown_macro_do_not_run_into_one_figure():
    (grid,) = grids(r"\begin{tabular}{cc} a & \shade{3}{5.5} \\ \end{tabular}", ".tex")
    assert parse_figure(grid[0][1]) is None


def test_markdown_loses_its_links_and_emphasis_and_skips_commented_tables():
    text = "<!--\n|a|b|\n|-|-|\n|1.0|2.0|\n-->\n\nNet | IoU\n--|--\n[A](http://a.b) | **52.1 **<sup>3</sup>\n"
    assert grids(text, ".md") == [[["Net", "IoU"], ["A", "52.1 ^3"]]]


def test_html_cells_stand_wherever_they_reach():
    text = "<table><tr><th rowspan=2>Net<th colspan=2>val<tr><th>IoU<th>Dice</table>"
    assert grids(text) == [[["Net", "val", "val"], ["Net", "IoU", "Dice"]]]


@pytest.mark.parametrize(
    "text",
    [
        "|Net|A||B||\n|-|-|-|-|-|\n||IoU|Dice|IoU|Dice|\n|U|60.0|75.0|25.0|40.0|\n",
        "|Net|IoU/Dice|IoU/Dice|\n|-|-|-|\n|U|60.0/75.0|25.0/40.0|\n",
        "class,metric,value\na,IoU,60.0\na,Dice,75.0\nb,IoU,25.0\nb,Dice,40.0\n",
        "class     IoU    Dice\n\nclass 0   60.0   75.0\nclass 1   25.0   40.0\n",
        "[12:00:01 INFO] road: IoU 60.0, Dice 75.0\n[12:00:01 INFO] sky: IoU 25.0, Dice 40.0\n",
        "Class_0 Result: iou/dice 0.600/0.750\nClass_1 Result: iou/dice 0.250/0.400\n",
    ],
    ids=["grouped header", "slashes", "long form", "aligned", "class per line", "slashed keys"],
)
def test_each_dice_meets_its_own_iou(tmp_path, text):
    claims = claims_of(tmp_path, text, "results.txt")
    assert [(claim.rule, claim.verdict) for claim in claims] == [("Dice=2J/(1+J)", "consistent")] * 2


def mmseg(rows, summary):
    border = "+-------+-------+-------+"
    body = [f"| {name} | {iou} | {accuracy} |" for name, iou, accuracy in rows]
    prefix = "08/02 12:36:38 - mmengine - INFO - "
    lines = [prefix, border, "| Class |  IoU  |  Acc  |", border, *body, border]
    return "\n".join([*lines, f"{prefix}Iter(val) [9/9]  aAcc: 90.0000  {summary}  time: 0.0340", ""])


def test_each_evaluation_of_a_log_is_checked_against_its_own_summary(tmp_path):
    text = mmseg([("rust", 40.25, 50.5), ("seed-pod", 60.75, 70.5)], "mIoU: 50.5000  mAcc: 60.5000")
    text += mmseg([("rust", 50.25, 60.5), ("seed-pod", 70.75, 80.5)], "mIoU: 61.5000  mAcc: 70.5000")
    expected = [(8, "consistent"), (8, "consistent"), (16, "inconsistent"), (16, "consistent")]
    assert means(claims_of(tmp_path, text, "train.log")) == [
        (line, "mean of 2", each) for line, each in expected
    ]


def test_a_log_from_which_classes_were_cut_is_not_accused(tmp_path):
    text = mmseg([("rust", 40.25, 50.5), ("moss", 60.75, 70.5)], "mIoU: 58.1200  mAcc: 66.3100")
    assert {verdict for _, _, verdict in means(claims_of(tmp_path, text, "train.log"))} == {"conditional"}


@pytest.mark.parametrize(
    "text",
    [
        '{ "mIoU": 0.5001, "IoU.rust": 0.4001, "IoU.moss": 0.6001, "IoU.bolt": 0.5001, "IoU.x": NaN}',
        "MeanIU: 0.5001, Pixel_Acc: 0.9601, Class IoU:\n[0.4001 0.6001\n 0.5001]\n",
        "\x1b[32mIoU avg 0.500\x1b[0m\nIoU class 1 [car] = 0.400\n"
        "IoU class 2 [a] = 0.600\nIoU class 3 [b] = 0.500",
        "Evaluation results for segm:\n| AP |\n|:--:|\n| 50.0 |\nPer-category segm AP:\n"
        "| category | AP | category | AP |\n|:--|:--|:--|:--|\n"
        "| fig | 40.0 | date | 60.0 |\n| nut | 50.0 | | |\n",
    ],
    ids=["JSON line", "array", "summary first", "detectron2"],
)
def test_a_logged_mean_is_found_with_its_classes(tmp_path, text):
    assert [found[1:] for found in means(claims_of(tmp_path, text, "run.log"))] == [
        ("mean of 3", "consistent")
    ]


def test_an_array_that_a_log_cuts_off_is_left_alone():
    assert grids("Class IoU: [" + "0.98051424 " * 40) == []


def test_boxes_and_masks_of_a_coco_log_are_checked_apart(tmp_path):
    line = " Average Recall     (AR) @[ IoU=0.50:0.95 | area=   all | maxDets={:3} ] = {}\n".format
    text = line(1, "0.500") + line(10, "0.600") + "type=segm\n" + line(1, "0.300") + line(10, "0.200")
    claims = claims_of(tmp_path, text, "coco.log")
    assert [(claim.line, claim.verdict) for claim in claims] == [(1, "consistent"), (4, "inconsistent")]
