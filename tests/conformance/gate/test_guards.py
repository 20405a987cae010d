"""A model that predicts less, or nothing, must not pass for a better one."""

import msgspec
import numpy as np
import pytest

from segcert import compare, score

SQUARE = np.pad(np.ones((4, 4), np.uint8), 6)
BLANK = 0 * SQUARE
TRUTH = np.random.default_rng(0).integers(4, size=(32, 32))
LOGITS = np.random.default_rng(1).normal(1.5 * (np.arange(4)[:, None, None] == TRUTH))


def failed(base, new, **max_drop):
    found = compare(base, new, max_drop=max_drop)
    regressed = {(each.metric, each.class_) for each in found.changes if each.regressed}
    assert found.verdict == ("fail" if regressed else "pass")
    return regressed


def contours(*shifts, truths=None, **options):
    """One case for each shift. None predicts nothing."""
    preds = [BLANK if shift is None else np.roll(SQUARE, shift, 0) for shift in shifts]
    return score("contour", truths or [SQUARE] * len(shifts), preds, num_classes=2, **options)


def ranked(*biases, **options):
    return score("probability", TRUTH, LOGITS + np.reshape(biases, (4, 1, 1)), logits=True, **options)


@pytest.mark.parametrize("one_empty", ["inf", "undefined"])
@pytest.mark.parametrize("key", ["hd95", "hausdorff", "assd", "hd95:1"])
def test_after_one_miss_a_distance_is_gated_on_the_misses_and_on_the_other_cases(one_empty, key):
    base, same, further, lazier, mended = (
        contours(*shifts, set={"one_empty": one_empty})
        for shifts in ([None, 1, 1], [None, 1, 0], [None, 5, 5], [None, None, 0], [0, 1, 1])
    )
    assert not failed(base, same, **{key: 1})
    assert not failed(base, mended, **{key: 1})
    assert failed(base, further, **{key: 1})
    assert "cases with one mask empty" in dict(failed(base, lazier, **{key: 1}))


def test_finding_the_missed_structure_does_not_excuse_worse_contours():
    assert failed(contours(None, 0, 0), contours(5, 5, 5), hd95=1) == {("hd95 where finite", None)}


def test_a_blank_model_fails_though_it_has_fewer_cases_with_one_empty_mask():
    truths = [SQUARE, BLANK, BLANK]
    eager, blank = contours(0, 0, 0, truths=truths), contours(None, None, None, truths=truths)
    assert failed(eager, blank, hd95=1) == {("cases found", None)}


def test_a_penalty_shows_a_miss_by_itself():
    base, new = (contours(*shifts, set={"one_empty": 30}) for shifts in ([None, 0, 0], [None, None, 0]))
    assert (failed(base, new, hd95=10), failed(base, new, hd95=9)) == (set(), {("hd95", None)})


def test_an_infinite_loss_is_gated_on_the_other_images_or_fails():
    def run(*foregrounds):
        return score("probability", [[[1]]] * len(foregrounds), [[[[1 - p]], [[p]]] for p in foregrounds])

    assert not failed(run(0.0, 0.9), run(0.0, 0.9), loss=0.1)
    assert failed(run(0.0, 0.9), run(0.0, 0.5), loss=0.1) == {("loss where finite", None)}
    assert failed(run(0.0, 0.9, 0.9), run(0.0, 0.0, 0.9), loss=0.1) == {("images of infinite loss", None)}
    assert failed(run(0.0), run(0.0), loss=0.1) == {("loss", None)}


@pytest.mark.parametrize(
    ("biases", "lost"), [((50, 0, 0, 0), "123"), ((0, 0, -50, 0), "2"), ((4, 0, 0, 0), "123")]
)
def test_a_model_that_stops_predicting_classes_fails_the_gate_on_kept_pixel_ap(biases, lost):
    real, collapsed = ranked(0, 0, 0, 0), ranked(*biases)
    assert all(collapsed.per_class["pixel_ap"][int(c)] > real.per_class["pixel_ap"][int(c)] for c in lost)
    assert failed(real, collapsed, mean_ap=0.2) == {("share of true pixels found", label) for label in lost}


def test_a_class_that_is_never_predicted_is_warned_of_where_it_gets_ap_1():
    assert ranked(0, 0, 0, 0).warnings == ranked(0, -50, -50, 0, set={"pixels": "all"}).warnings == []
    assert ranked(0, -50, -50, 0).warnings[0].startswith("Never predicted: class 1, 2.")


def test_a_slightly_more_cautious_model_passes():
    assert not failed(ranked(0, 0, 0, 0), ranked(0.3, 0, 0, 0), mean_ap=0.05)


def test_a_base_run_without_recalls_still_fails_a_collapsed_model():
    assert failed(msgspec.structs.replace(ranked(0, 0, 0, 0), details={}), ranked(50, 0, 0, 0), mean_ap=0)


def test_mean_precision_does_not_pass_by_losing_its_worst_class():
    base, new = (score("semantic", [[0] * 8 + [1]], [pred]) for pred in ([0] * 4 + [1] * 5, [0] * 9))
    assert new.metrics["mean_precision"] > base.metrics["mean_precision"]
    assert failed(base, new, mean_precision=0) == {("share of true pixels found", "1")}
