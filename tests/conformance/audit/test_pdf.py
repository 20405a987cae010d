"""Tables rebuilt from the positions of characters. All figures are made up."""

import random

import pytest

import segcert
from segcert.conformance.audit import limits
from segcert.conformance.audit.command import audit_files
from segcert.conformance.audit.readers.pdf import read_pdf
from tests.conformance.audit.printing import Text, pdf, sideways, typeset
from tests.conformance.audit.test_means import street

SMALL = [["Method", "IoU", "Dice"], ["Net", "60.0", "75.0"], ["Deep Net", "25.0", "40.0"]]
SLIP = street("50.5", "51.5")
PROSE = "these are some of the many words that fill it"


def tables(*pages):
    return read_pdf("a.pdf", pdf(*pages)).tables


def grids(*pages):
    return [[[cell.text for cell in row] for row in table.rows] for table in tables(*pages)]


@pytest.fixture
def audited(tmp_path):
    def run(*pages):
        (tmp_path / "a.pdf").write_bytes(pdf(*pages))
        return audit_files([str(tmp_path / "a.pdf")], strict=False)

    return run


@pytest.mark.parametrize("turn", [list, sideways])
@pytest.mark.parametrize("angle", [45, 60, 90])
def test_turned_headings_stand_over_their_columns(angle, turn):
    assert grids(turn(typeset(SLIP, angle=angle))) == [SLIP]


@pytest.mark.parametrize("runs", [30, pytest.param(300, marks=pytest.mark.slow)])
def test_a_table_of_any_shape_is_read_as_it_was_set(runs):
    for seed in range(runs):
        rng = random.Random(seed)
        names = rng.sample(SLIP[0][1:], rng.randint(2, 7))
        digits, spread = rng.randint(1, 3), rng.choice(["", "", "%", "±0.3", " ± 0.3", "(0.21)"])
        grid = [["Method", *names]]
        for _ in range(rng.randint(2, 8)):
            label = rng.choice(["Ours", "U-Net [12]", "Mask R-CNN", "ResNet-50 (2016)", "A + B"])
            grid.append([label, *(f"{rng.uniform(0, 99):.{digits}f}{spread}" for _ in names)])
        style = {"size": rng.uniform(4, 7), "gap": rng.uniform(1, 2), "align": rng.choice([0, 0.5, 1])}
        assert grids(typeset(grid, **style)) == [grid], seed


def test_crowded_cells_come_apart():
    grid = [["Method", "RV", "Myo", "LV"], *[["Net", "34.6(2.1)", "49.9(1.8)", "19.0(1.2)"]] * 2]
    texts = typeset(grid, gap=0.05, align=0)
    assert grids([each._replace(x=20) if each.x == 40 else each for each in texts]) == [grid]


def test_the_other_column_of_the_page_is_no_part_of_a_table():
    prose = [Text(PROSE, 40, 120 + 9 * at) for at in range(10)]
    assert grids(prose + typeset(SMALL, x=320, size=8)) == [SMALL]
    assert grids(typeset(SMALL) + typeset(SMALL, x=320)) == [SMALL] * 2


def test_a_title_is_given_to_the_columns_under_it():
    grid = [["Method", "IoU", "Dice", "IoU", "Dice"], *[["Net", "60.0", "75.0", "25.0", "40.0"]] * 2]
    titles = [Text("val", 80, 141, 6), Text("test", 119, 141, 6)]
    assert grids(titles + typeset(grid)) == [[["", "val", "val", "test", "test"], *grid]]


def test_a_raised_digit_is_no_part_of_a_figure(audited):
    texts = typeset(SMALL)
    dice = next(each for each in texts if each.text == "75.0")
    texts.insert(texts.index(dice) + 1, Text("9", dice.x + 14.4, dice.y - 2, 4))
    assert [claim.printed for claim in audited(texts).claims] == ["75.0", "40.0"]


@pytest.mark.parametrize("shift", [-20, 40], ids=["above", "below"])
def test_each_table_takes_its_own_caption(shift):
    page = []
    for number, y in ((1, 150), (2, 240)):
        page += [Text(f"Table {number}: Results.", 40, y + shift), *typeset(SMALL, y=y)]
    assert [each.title for each in tables(page)] == ["Table 1: Results.", "Table 2: Results."]


def test_a_slip_names_its_page_and_table_and_shows_the_row(cli, tmp_path):
    page = [*typeset(SLIP, angle=90), Text("Table 4: Classes.", 40, 190)]
    (tmp_path / "paper").write_bytes(pdf([Text(PROSE, 40, 100)], page))
    code, out, _ = cli("audit", tmp_path / "paper")
    assert code == 1
    assert "paper, page 2, Table 4  Net1\n" in out
    assert " ".join(SLIP[2][1:-1]) in out


def test_a_miss_in_a_layout_that_nothing_confirms_is_unread(audited):
    found = audited(typeset([["Class", "IoU", "Dice"], ["rust", "60.0", "80.0"], ["moss", "25.0", "50.0"]]))
    assert found.claims == []
    assert "may have been misread from the page" in found.unread[0].reason


def test_the_known_classes_of_a_single_row_confirm_its_layout(audited):
    assert [claim.verdict for claim in audited(typeset(street("51.5"), angle=90)).claims] == ["inconsistent"]


@pytest.mark.parametrize("page", [None, [each._replace(hidden=True) for each in typeset(SMALL)]])
def test_a_scanned_page_is_named(audited, page):
    (unread,) = audited(typeset(SMALL), page).unread
    assert (unread.page, "scanned" in unread.reason) == (2, True)


def test_figures_without_a_header_are_named(audited):
    (unread,) = audited(typeset([row[:5] for row in street(*[""] * 3)[1:]])).unread
    assert unread.reason == "the table has no known metric"


def test_a_mean_of_unknown_classes_is_not_judged_on_one_row(audited):
    found = audited(typeset([["Class", "IoU"], ["crack", "40.0"], ["rust", "60.0"], ["Mean", "58.0"]]))
    assert (found.claims, "misread" in found.unread[0].reason) == ([], True)


def test_a_caption_without_a_table_is_named(audited):
    (unread,) = audited([Text("Table 7: A picture of a table.", 40, 100)]).unread
    assert (unread.page, unread.part) == (1, "Table 7")


def test_a_cut_off_file_is_refused(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(typeset(SMALL))[:60])
    with pytest.raises(segcert.InputError, match=r"a\.pdf is cut off"):
        segcert.audit(tmp_path / "a.pdf")


@pytest.mark.parametrize("limit", ["PAGES", "PAGE_CHARACTERS"])
def test_a_file_past_a_limit_is_refused(audited, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(segcert.InputError, match="over the limit of 1 "):
        audited(typeset(SMALL), typeset(SMALL))
