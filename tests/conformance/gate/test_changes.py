"""The figures in a comparison: differences, intervals, guards and the images that lost most."""

import msgspec
import numpy as np
import pytest

from segcert import InputError, compare, score
from segcert.conformance.gate import bootstrap
from tests.conformance.gate.test_compare import TRUTH, scored
from tests.conformance.gate.test_guards import contours


def by_place(comparison):
    return {(each.metric, each.class_id): each for each in comparison.changes}


def test_a_change_is_new_minus_base_and_its_interval_lies_on_the_same_side():
    changes = by_place(compare(scored(), scored(4)))
    assert (changes["miou", None].difference, changes["iou", 0].difference) == pytest.approx((-0.225, -0.25))
    assert changes["iou", 0].interval[0] < -0.25 < changes["iou", 0].interval[1] == 0
    assert ("iou", 2) not in changes


def test_an_infinite_value_has_no_interval_and_twice_no_difference():
    change = by_place(compare(contours(None, 1), contours(None, 1), max_drop={"hd95": 1}))["hd95", None]
    assert (change.base, change.difference, change.interval, change.regressed) == (np.inf, 0, None, False)


def test_a_guard_is_listed_once_with_its_figures_and_its_reason():
    base, new = contours(None, 1, 1), contours(None, None, 3)
    found = compare(base, new, max_drop={"hausdorff": 5, "hd95": 5})
    guards = [(each.metric, each.base, each.new, each.difference) for each in found.changes if each.guards]
    assert guards == [
        ("hausdorff where finite", 1, 3, 2),
        ("cases with one mask empty", 1, 2, 1),
        ("cases found", 2, 1, -1),
        ("hd95 where finite", 1, 3, 2),
    ]
    assert sum("missed or invented" in each for each in found.notes) == 1


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [(80, 40, False), (80, 39, True), (15, 6, False), (15, 4, True), (1, 0, True)],
)
def test_precision_fails_once_recall_has_fallen_by_half_and_by_a_tenth(before, after, fails):
    truth = [[1] * 100 + [0] * 900]
    base, new = (score("semantic", truth, [[1] * found + [0] * (1000 - found)]) for found in (before, after))
    found = compare(base, new, max_drop={"mean_precision": 0.9})
    assert [each.class_id for each in found.changes if each.regressed] == [1] * fails


def test_the_ten_images_that_lost_most_are_listed_in_order():
    truth = [np.zeros((1, 20), int)] * 14

    def run(wrong):
        return score("semantic", truth, [np.arange(20)[None] < count for count in wrong], num_classes=2)

    worst = compare(run([0] * 14), run(range(14))).worst_images
    assert [int(each.name) for each in worst] == list(range(13, 3, -1))
    assert (worst[0].base, worst[0].new) == (1, 7 / 20 / 2)
    assert compare(run(range(14)), run([0] * 14)).worst_images == []


@pytest.mark.parametrize(
    ("gate", "gated"), [("iou:1", [1]), ("iou:*", [0, 1]), ("iou:sky", [2]), ("miou", [None])]
)
def test_a_class_is_gated_by_id_name_or_star(gate, gated):
    changes = compare(scored(), scored(), max_drop={gate: "0.5"}).changes
    assert [each.class_id for each in changes if each.max_drop == 0.5] == gated


def test_notes_say_what_the_comparison_rests_on():
    def notes(base, new, **options):
        return " ".join(compare(base, new, **options).notes)

    assert all(each in notes(scored(), scored()) for each in ("so miou may not", "the same predictions"))
    many = np.tile(TRUTH, (5, 1, 1))
    assert notes(scored(0, many), scored(1, many), max_drop={"miou": 0}) == ""
    assert "only 19 images" in notes(scored(0, many[1:]), scored(1, many[1:]))
    assert "from an accumulator" in notes(msgspec.structs.replace(scored(), digests={}), scored())


def test_runs_without_names_or_digests_are_held_to_their_true_totals():
    def bare(scores):
        return msgspec.structs.replace(scores, digests={}, truth_digests={}, images=[])

    assert compare(bare(scored(4)), bare(scored())).verdict == "pass"
    with pytest.raises(InputError, match="other amounts of the classes"):
        compare(bare(scored()), bare(scored(truth=TRUTH[:3])))


def test_two_families_are_not_compared():
    with pytest.raises(InputError, match=r"the family was semantic and is contour\. Score"):
        compare(scored(), contours(0))


def test_each_resample_draws_as_many_images_as_there_are_and_is_shared_by_both_runs():
    found = bootstrap.differences(
        lambda weights: {"all": 0 * weights[:, 0], "first": weights[:, 0]},
        lambda weights: {"all": weights.sum(1), "first": weights[:, 0] + 1},
        images=5,
        seed=0,
    )
    assert (found["all"].tolist(), set(found["first"])) == ([5] * 2000, {1})


@pytest.mark.parametrize(("images", "tail"), [(10, 0.00855), (100_000, 0.025)])
def test_the_interval_is_wider_for_few_images(images, tail):
    # With nine degrees of freedom, t is 2.262, and the normal tail beyond 2.262 * sqrt(10 / 9) is 0.00855.
    assert bootstrap.interval(np.linspace(0, 1, 2001), images) == pytest.approx((tail, 1 - tail), abs=1e-5)


def test_there_is_no_interval_where_most_resamples_have_no_value():
    assert bootstrap.interval(np.array([1, 1, np.nan, np.inf]), 9) == (1, 1)
    assert bootstrap.interval(np.array([1, np.nan, np.inf]), 9) is None
