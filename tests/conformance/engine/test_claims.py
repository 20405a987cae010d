"""With a protocol, other conventions are departures. Hangs and crashes cost cases, not the run."""

import pytest
from scipy import ndimage

from segcert import InputError, certify
from tests.conformance.honest import semantic as honest
from tests.conformance.verdicts import grave

pytestmark = pytest.mark.usefixtures("no_huge_cases")


def test_each_departure_is_listed_with_its_size():
    report = certify(honest.foreground_list, metric="iou", protocol="standard")
    assert sorted(grave(report)) == [
        ("semantic.convention.absent_class", "departure"),
        ("semantic.convention.background", "departure"),
    ]
    report = certify(honest.unusual_epsilon_in_float32, metric="miou", set={"epsilon": 0})
    assert grave(report) == [("semantic.convention.epsilon", "departure")]
    # A class of one pixel loses most, 0.003 / 1.003, and the other classes dilute that.
    assert 0.001 < report.findings[0].size < 0.003


def test_the_right_claim_passes():
    changes = {"absent_class": "zero", "background": "exclude"}
    assert certify(honest.foreground_list, metric="iou", protocol="standard", set=changes).verdict == "pass"


def test_raising_on_a_predicted_ignore_label_is_a_convention_that_can_be_claimed():
    options = {"metric": "miou", "set": {"predicted_ignore": "miss"}}
    assert grave(certify(honest.textbook_histogram, **options)) == [
        ("semantic.convention.predicted_ignore", "departure")
    ]
    assert (
        certify(honest.textbook_histogram, metric="miou", set={"predicted_ignore": "raise"}).verdict == "pass"
    )


def test_contour_code_may_rely_on_boolean_masks():
    def hausdorff(truth, pred):
        distances = ndimage.distance_transform_edt
        return max(distances(~pred)[truth > 0].max(), distances(~truth)[pred > 0].max())

    report = certify(hausdorff, metric="hausdorff")
    assert grave(report) == []
    assert "contour.dtype" in [each.id for each in report.findings]


def test_a_setting_that_the_candidate_lacks_leaves_checks_unsupported():
    report = certify(honest.classes_of_each_true_map, metric="miou")
    outcomes = {check.id: check.outcome for check in report.results}
    assert outcomes["semantic.cases.ignored_pixels"] == outcomes["semantic.batch_split"] == "unsupported"
    assert report.conventions["ignored_pixels"] is None
    assert report.checks.run < report.checks.total


def test_equal_runs_give_one_digest_and_another_seed_another():
    digests = [certify(honest.textbook_histogram, metric="miou", seed=seed).digest for seed in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("mischief", "title"),
    [
        ("os.abort()", "its process dies"),
        pytest.param("sys.exit(3)", "it raises", marks=pytest.mark.slow),
        pytest.param("time.sleep(1e4)", "it hangs", marks=pytest.mark.slow),
    ],
)
def test_a_candidate_that_stops_on_some_cases_is_still_identified(tmp_path, mischief, title):
    (tmp_path / "theirs.py").write_text(
        "import os, sys, time\n"
        "def accuracy(truth, pred, num_classes):\n"
        f"    if len(truth) > 4: {mischief}\n"
        "    return (truth == pred).mean()\n"
    )
    report = certify(f"{tmp_path}/theirs.py:accuracy", metric="pixel_accuracy")
    assert grave(report) == [("semantic.crash", "defect")]
    assert report.findings[0].title.startswith(title)
    assert report.checks.passed > 15


@pytest.mark.slow
def test_a_crash_on_a_large_case_is_a_defect(tmp_path):
    (tmp_path / "theirs.py").write_text(
        "import os\n"
        "def accuracy(truth, pred, num_classes):\n"
        "    return os.abort() if truth.size > 10**5 else (truth == pred).mean()\n"
    )
    report = certify(f"{tmp_path}/theirs.py:accuracy", metric="pixel_accuracy")
    assert grave(report) == [("semantic.scale_16_bits", "defect")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "voc"}, "needs a TARGET"),
        ({"target": len, "atol": float("nan")}, "--atol"),
        ({"target": len, "update_baseline": True}, "needs --baseline"),
        ({"target": honest.textbook_histogram, "metric": "miou", "protocol": "medpy"}, "has no protocol"),
        ({"target": honest.textbook_histogram, "metric": "miou", "set": {"absent": "zero"}}, "no convention"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        certify(**options)
