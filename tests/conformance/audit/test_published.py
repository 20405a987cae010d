"""The real tables of ../shared/tables, against the verdicts that a separate script computed for them."""

import csv
import re
from decimal import Decimal

import pytest

import segcert
from tests.conformance.audit.writing import claims_of

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def files(shared):
    return sorted((shared / "tables").glob("[0-9]*"))


@pytest.fixture(scope="module")
def claims(files):
    return segcert.audit(files).claims


def rows_with(verdict, claims):
    return {(claim.file.rpartition("/")[2][:2], claim.row) for claim in claims if claim.verdict == verdict}


def test_exactly_the_two_known_rows_are_inconsistent(claims):
    assert rows_with("inconsistent", claims) == {("03", "TGCF-DA"), ("03", "CBST")}
    assert sum(claim.verdict == "inconsistent" for claim in claims) == 2


def test_exactly_the_two_quoted_polyp_rows_are_conditional(claims):
    assert rows_with("conditional", claims) == {("23", "ResUnet++ (Thesis)"), ("23", "Unet (Thesis)")}


def test_each_table_gives_a_claim(files, claims):
    assert {claim.file for claim in claims if claim.implied} == set(map(str, files))


def test_nine_in_ten_recorded_checks_are_made_with_the_same_verdict_and_bound(shared, claims):
    with (shared / "tables" / "verdicts.csv").open() as file:
        recorded = [row for row in csv.DictReader(file) if row["printed"]]
    unused = [claim for claim in claims if claim.implied]

    def same(claim, row):
        return (
            claim.file.endswith(row["file"])
            and (Decimal(claim.printed), claim.verdict) == (Decimal(row["printed"]), row["verdict"])
            and claim.implied[1] == pytest.approx(float(row["implied_hi"]), rel=1e-3, abs=1e-4)
        )

    made = 0
    for row in recorded:
        if claim := next((claim for claim in unused if same(claim, row)), None):
            unused.remove(claim)
            made += 1
    assert made >= 0.9 * len(recorded)


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05", "09", "12", "13", "14", "17"])
def test_one_point_more_on_any_mean_beside_all_its_classes_is_caught(files, tmp_path, number):
    (path,) = (path for path in files if path.name.startswith(number))
    lines = path.read_text().splitlines()
    # These two rows do not show all their classes: one has "n/a", the other a stray cell.
    means = [
        claim
        for claim in segcert.audit(path).claims
        if claim.rule.startswith("mean of") and claim.verdict == "consistent"
        if (number, claim.row) not in (("09", "Local Label Descriptors"), ("02", "SSf-DAN"))
    ]
    assert means
    for claim in means:
        raised = str(Decimal(claim.printed) + (1 if Decimal(claim.printed) > 1 else Decimal("0.01")))
        line = lines[claim.line - 1]
        verdicts = set()
        # The same figure may also be a class's.
        for found in re.finditer(rf"(?<![\d.]){re.escape(claim.printed)}(?!\d)", line):
            changed = [*lines[: claim.line - 1], line[: found.start()] + raised + line[found.end() :]]
            after = claims_of(tmp_path, "\n".join(changed + lines[claim.line :]), path.name)
            verdicts |= {
                each.verdict for each in after if each.cells[0] == claim.cells[0] and each.rule == claim.rule
            }
        assert "inconsistent" in verdicts, claim
