"""A buggy metric is wired, so that the engine can prove the bug. Bad wiring is one message."""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion
from scipy.ndimage import distance_transform_edt as edt

from segcert import InputError
from segcert.conformance.candidates.connect import connect_all
from segcert.conformance.model.calls import NoMetric
from tests.conformance.candidates import styles
from tests.conformance.candidates.asking import ask, case
from tests.conformance.candidates.styles import confusion_matrix, fast_hist

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def recall(y_true, y_pred, n_classes):
    hist = fast_hist(y_true, y_pred, n_classes)
    return np.mean(np.diag(hist) / hist.sum(1))


def swapped_recall(y_true, y_pred, n_classes):
    return recall(y_pred, y_true, n_classes)


def union_counted_twice(gt, pred, n_classes):
    hist = fast_hist(gt, pred, n_classes)
    return np.mean(np.diag(hist) / (hist.sum(0) + hist.sum(1)))


def last_class_forgotten(gt, pred, n_classes):
    return styles.per_class_iu(fast_hist(gt, pred, n_classes))[:-1].mean()


def summed_over_images(gts, preds, n_classes):
    return sum(confusion_matrix(gt, pred, n_classes) for gt, pred in zip(gts, preds, strict=True))


def wrong_mean_beside_right_classes(gt, pred, n_classes):
    ious = styles.per_class_iu(fast_hist(gt, pred, n_classes))
    return ious, ious.sum() / (n_classes + 1)


def wrong_figure_beside_a_right_one(gt, pred, n_classes):
    return (gt == pred).mean(), confusion_matrix(gt, pred, n_classes) ** 2


def one_hot_without_the_two(y_pred, y_true):
    return styles.one_hot_planes(y_pred, y_true) / 2


def binary_without_the_two(y_pred, y_true):
    return styles.binary_dice(y_pred, y_true) / 2


@pytest.mark.parametrize(
    ("buggy", "metric", "value"),
    [
        (union_counted_twice, "miou", (1 / 3 + 2 / 5) / 2),
        (last_class_forgotten, "miou", 1 / 2),
        (wrong_mean_beside_right_classes, "miou", (1 / 2 + 2 / 3) / 3),
        (wrong_figure_beside_a_right_one, "miou", (7 / 12) ** 2),
        (one_hot_without_the_two, "mean_dice", (2 / 3 + 4 / 5) / 4),
        (binary_without_the_two, "mean_dice", 2 / 5),
    ],
)
def test_a_buggy_metric_is_wired_in_the_form_that_it_means(wired, buggy, metric, value):
    assert ask(wired(buggy, metrics=[metric])).values == {metric: pytest.approx(value)}


def test_an_added_axis_does_not_excuse_a_wrong_rim(wired):
    def rim_to_mask(gt, seg):
        pairs = ((gt, seg), (seg, gt))
        return np.percentile([*(d for a, b in pairs for d in edt(~b)[a & ~binary_erosion(a)])], 95)

    assert "; boolean masks;" in wired(rim_to_mask, metrics=["hd95"]).wiring


def test_a_wrong_reshape_is_not_excused_as_another_layout(wired):
    def loss(truth, probs, num_classes):
        return -np.log(probs.reshape(-1, num_classes)[np.arange(truth.size), truth.ravel()]).mean()

    assert "probabilities; loss" in wired(loss, metrics=["loss"]).wiring
    assert "flattened" in wired(loss, metrics=["loss"], wiring={"form": "flat"}).wiring


def test_a_sum_over_images_is_not_excused_as_code_for_one_image(wired):
    assert "several_images" not in wired(summed_over_images, metrics=["miou"]).limits.without


def test_an_eight_bit_index_is_not_excused_as_a_class_count(wired):
    def narrow(gt, pred):
        count = int(gt.max()) + 1
        cells = (gt * count + pred).astype(np.uint8).ravel()
        return np.nanmean(styles.per_class_iu(np.bincount(cells, minlength=count**2).reshape(count, count)))

    assert wired(narrow, metrics=["miou"]).limits.fixed == {}


def test_swapped_arguments_give_one_message_and_can_be_overridden(wired):
    with pytest.raises(InputError, match=r"arguments look swapped.*prediction in `y_true`"):
        wired(swapped_recall, metrics=["recall"])
    candidate = wired(swapped_recall, metrics=["recall"], wiring={"truth": "y_pred"})
    assert ask(candidate).values == {"mean_accuracy": 0.75}


def test_unnamed_arguments_are_tried_in_both_orders(wired):
    candidate = wired(lambda a, b, n: recall(b, a, n), metrics=["recall"])
    assert ask(candidate).values == {"mean_accuracy": 0.75}


def test_another_metric_under_its_own_name_is_no_bug(wired):
    with pytest.raises(InputError, match="it computes mean_accuracy, not miou"):
        wired(recall, metrics=["miou"])


def test_a_look_alike_is_wired_and_named(wired):
    assert (
        "its miou equals mean_accuracy"
        in wired(lambda gt, pred, n: recall(gt, pred, n), metrics=["miou"]).wiring
    )


def test_a_second_softmax_is_not_excused_as_a_form(wired):
    candidate = wired(lambda truth, probs: styles.cross_entropy(probs, truth), metrics=["loss"])
    assert "logits" in candidate.limits.without


def needs_a_mode(gt, pred, mode, classes=3):
    ious = styles.per_class_iu(fast_hist(gt, pred, classes))
    return {"macro": [0.0, 100 * ious.mean()]}[mode]


def test_overrides_settle_what_the_names_do_not(wired):
    with pytest.raises(InputError, match="--wire mode=VALUE"):
        wired(needs_a_mode, metrics=["miou"])
    wiring = {
        "mode": "macro",
        "classes": "2",
        "pick": "1",
        "scale": "percent",
        "batch": "no",
        "form": "index",
    }
    candidate = wired(needs_a_mode, metrics=["miou"], wiring=wiring)
    assert ask(candidate).values == {"miou": pytest.approx(7 / 12)}
    assert (candidate.limits.fixed, candidate.limits.without) == ({"num_classes": 2}, {"several_images"})


def test_a_setting_can_be_pointed_at_a_parameter(wired):
    def metric(gt, pred, how_many):
        return confusion_matrix(gt, pred, how_many)

    assert wired(metric, metrics=["miou"], wiring={"num_classes": "how_many"}).limits.takes == {"num_classes"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wiring": {"array": "jax"}}, "takes numpy or torch"),
        ({"wiring": {"colour": "red"}}, "--wire colour=red names neither"),
        ({"wiring": {"truth": "absent"}}, "two of its parameters"),
        ({"wiring": {"form": "round"}}, "--wire form takes index"),
        ({"num_classes": 1}, "--num-classes takes 2 to"),
        ({"python": "python"}, "runs in this process"),
    ],
)
def test_a_bad_option_is_refused(wired, options, message):
    with pytest.raises(InputError, match=message):
        wired(confusion_matrix, **{"metrics": ["miou"], **options})


@pytest.mark.parametrize("constant", [lambda a, b: 0.5, lambda truth, pred: 0.5])
def test_a_constant_is_no_metric(wired, constant):
    with pytest.raises(InputError, match=r"it returned 0\.5 for every input, even a perfect prediction"):
        wired(constant, metrics=["miou"])


def test_a_constant_is_not_taken_for_a_metric_that_the_examples_leave_at_one(wired):
    with pytest.raises(NoMetric):
        wired(lambda a, b: 1.0, families=["panoptic"])


def test_when_nothing_fits_the_template_can_be_completed(wired, write):
    write("odd.py", "def score(a, b):\n    return (a['seg'] == b['seg']).mean()")
    options = {"metrics": ["pixel_accuracy"], "scratch": "out"}
    with pytest.raises(InputError, match=r"(?s)Tried index, one-hot.*IndexError.*out/adapter\.py:adapter"):
        wired("odd.py:score", **options)
    draft = write("copy.py").with_name("out") / "adapter.py"
    completed = draft.read_text().replace("(truth, pred)", "({'seg': truth}, {'seg': pred})")
    draft.write_text(completed)
    with pytest.raises(InputError):
        wired("odd.py:score", **options)
    assert draft.read_text() == completed
    assert ask(wired("out/adapter.py:adapter", **options), case()).values == {"pixel_accuracy": 0.75}


def curve_ap(rec, prec):
    return float((np.diff(np.append(0, rec)) * np.maximum.accumulate(prec[::-1])[::-1]).sum())


def tversky(y_true, y_pred):
    return (y_true * y_pred).sum() / (0.7 * y_true.sum() + 0.3 * y_pred.sum())


def iou_metric(y_true, y_pred):
    dice = styles.binary_dice(y_true, y_pred)
    return np.mean(dice / (2 - dice) > np.arange(0.5, 1, 0.05))


class Overlaps:
    def __init__(self, gt, seg):
        hist = styles.fast_hist(gt, seg, max(gt.max(), seg.max()) + 1)
        self.iou_matrix = hist / (hist.sum(0) + hist.sum(1)[:, None] - hist)


def average_precision(gt, pred):
    """As in microscopy: the share of objects that are matched, at several thresholds."""
    ious = Overlaps(gt, pred).iou_matrix[1:, 1:]
    matched = np.array([(ious > each).sum() for each in np.linspace(0.5, 0.95, 10)])
    return np.mean(matched / (sum(ious.shape) - matched))


def mean_dice(gt, pred):
    """It hardly depends on the prediction."""
    return 0.52 + 0.02 * (gt == pred).mean()


@pytest.mark.parametrize(
    ("other", "metrics"),
    [
        *((curve_ap, ["pixel_ap"]), (iou_metric, ["miou"])),
        *((each, []) for each in (tversky, Overlaps, average_precision, mean_dice)),
    ],
)
def test_another_quantity_is_not_judged_and_is_shown_what_it_returned(wired, other, metrics):
    with pytest.raises(NoMetric, match=r"does not seem to compute .* for a perfect prediction"):
        wired(other, metrics=metrics)


def test_an_iou_that_is_dice_does_not_pass_as_dice(wired):
    def organ_iou(gt, pred, n_classes):
        return 2 * union_counted_twice(gt, pred, n_classes)

    with pytest.raises(NoMetric, match="Those are the values of mean_dice"):
        wired(organ_iou)


def test_a_crash_on_every_square_image_is_not_excused_as_another_layout(wired):
    def mean_iou(gt, pred, n_classes):
        return confusion_matrix(gt, pred, n_classes) + 0 // (gt.shape[-1] - gt.shape[-2])

    assert ask(wired(mean_iou)).status == "raised"


def test_a_slip_on_every_plane_is_no_limit_but_a_refusal_is(wired):
    def slips(pred, gt):
        return styles.hd95(pred, gt, {3: None}[gt.ndim])

    def refuses(pred, gt):
        assert gt.ndim == 3
        return styles.hd95(pred, gt)

    assert "plane" not in wired(slips, metrics=["hd95"]).limits.without
    assert "plane" in wired(refuses, metrics=["hd95"]).limits.without


def test_a_distance_that_refuses_an_empty_mask_does_not_fail_the_dice_beside_it(wired):
    def both(pred, gt):
        return styles.binary_dice(pred, gt), styles.hd95(pred, gt)

    empty = case(pred=np.zeros((1, 2, 2), int))
    assert ask(wired(both, metrics=["dice"]), empty).status == "declined"
    assert ask(wired(lambda pred, gt: both(pred, gt)[0], metrics=["dice"]), empty).status == "raised"


def test_a_helper_for_one_direction_is_not_taken_for_the_metric(wired):
    class Hausdorff:
        def hd_distance(self, x, y):
            return edt(~y)[x].max()

        def compute(self, pred, target):
            return max(self.hd_distance(pred, target), self.hd_distance(target, pred))

    assert "target=truth" in wired(Hausdorff).wiring


@pytest.mark.parametrize(
    ("code", "spared"),
    [
        (styles.table_only, {"scale_24_bits"}),
        (styles.from_logits, {"over_256_classes"}),
        (confusion_matrix, set()),
    ],
)
def test_code_is_spared_only_the_sizes_that_its_kind_never_meets(wired, code, spared):
    assert wired(code, metrics=["miou"]).limits.spared == spared


def test_a_meter_is_read_for_its_mean_and_not_for_its_last_value(wired):
    class Meter:
        def __init__(self):
            self.value, self.seen = 0, []

        def update(self, pred, gt):
            self.value = (pred == gt).mean()
            self.seen.append(self.value)
            self.avg = np.mean(self.seen)

    answer = ask(wired(Meter, metrics=["pixel_accuracy"]), case(), case(pred=case()["truth"]))
    assert answer.values == {"pixel_accuracy": (3 / 4 + 1) / 2}


def test_a_named_figure_that_is_not_judged_is_mentioned(wired):
    def figures(gt, pred, n_classes):
        hist = fast_hist(gt, pred, n_classes)
        return {"recall": np.diag(hist) / hist.sum(1), "class_accuracy": np.diag(hist) / hist.sum(0)}

    assert "Not judged, as it may be another quantity: result['class_accuracy']" in wired(figures).wiring


def test_an_evaluate_that_takes_the_data_is_no_accumulator(wired):
    class Evaluator:
        def evaluate(self, test=None, reference=None):
            if test is not None:
                self.pair = test, reference
            return {"pixel_accuracy": np.equal(*self.pair).mean()}

    assert not wired(Evaluator, metrics=["pixel_accuracy"]).stateful


def test_only_what_is_called_a_total_may_be_summed_over_a_batch(wired):
    def summed(pred, gt):
        total_accuracy = sum((p[:, :] == g).mean() for p, g in zip(pred, gt, strict=True))
        return total_accuracy  # noqa: RET504

    def undivided(pred, gt):
        accuracy = summed(pred, gt)
        return accuracy  # noqa: RET504

    limits = [wired(each, metrics=["pixel_accuracy"]).limits for each in (summed, undivided)]
    assert ["several_images" in each.without for each in limits] == [True, False]


def test_code_for_binary_masks_is_spared_a_prediction_of_the_ignore_label(wired):
    def dice(pred, gt, ignore_index=None):
        pred, gt = pred[gt != ignore_index], gt[gt != ignore_index]
        return 2 * (pred * gt).sum() / (pred.sum() + gt.sum())

    assert "predicted_ignore" in wired(dice, metrics=["mean_dice"]).limits.spared


def test_a_mean_that_is_the_value_of_one_class_is_not_excused_as_binary(wired):
    def scores(gt, pred, n_classes):
        acc, miou = styles.road_scores(gt, pred, n_classes)
        return acc, miou

    assert "classes only" not in wired(scores).wiring


def test_an_iou_over_matched_objects_is_not_judged_as_one_over_pixels():
    def nuclei(pred, gt):
        table = Overlaps(gt, pred).iou_matrix[1:, 1:]
        matched = table[table > 0.5]
        pq, iou = 2 * matched.sum() / sum(table.shape), table.max(1).mean()
        dice = styles.binary_dice(gt > 0, pred > 0)
        return pq, iou, dice

    found = {family.name: candidate.keys for family, candidate in connect_all(nuclei)}
    assert found == {"objects": ("pq",), "semantic": ("mean_dice",)}
