"""What a model and a data loader give is scored as its label maps are, or refused."""

import numpy as np
import pytest
from scipy import ndimage

from segcert import InputError, compare, score, scores_of
from segcert.optimized import (
    ContourAccumulator,
    InstanceAccumulator,
    PanopticAccumulator,
    ProbabilityAccumulator,
    SemanticAccumulator,
)
from segcert.reference.presets import PRESETS

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=(3, 4, 5)).repeat(4, 1).repeat(4, 2)
PLANES = np.moveaxis(np.eye(3, dtype=np.uint8)[TRUTH], -1, 1)
LOGITS = RNG.normal(2.0 * PLANES).astype(np.float32)
PROBS = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
PRED = LOGITS.argmax(axis=1)
HARD = np.moveaxis(np.eye(3, dtype=bool)[PRED], -1, 1)
MASK, LOGIT = (TRUTH == 1).astype(np.uint8), LOGITS[:, 1:2] - 1
SIGMOID = 1 / (1 + np.exp(-LOGIT.astype(float)))


class HalfTensor:
    """Like a bfloat16 tensor on a graph and a GPU: NumPy reads it only after all three steps."""

    def __init__(self, array, done=()):
        self.array, self.done = array, done

    def __getattr__(self, step):
        if step not in ("detach", "cpu", "float"):
            raise AttributeError(step)
        return lambda: HalfTensor(self.array, (*self.done, step))

    def is_floating_point(self):
        return True

    def element_size(self):
        return 2

    def __array__(self, dtype=None, copy=None):
        assert set(self.done) == {"detach", "cpu", "float"}
        return self.array


def filled(accumulator, *arguments, **keywords):
    accumulator.update(*arguments, **keywords)
    return accumulator


def by_image(accumulator, truth, **keywords):
    ((key, preds),) = keywords.items()
    for pair in zip(truth, preds, strict=True):
        accumulator.update(pair[0], **{key: pair[1]})
    return accumulator.compute()


BY_CLASS = {
    "logits": (TRUTH, {"pred": LOGITS}),
    "named logits": (TRUTH, {"logits": LOGITS}),
    "whole logits": (TRUTH, {"logits": HARD * 5 - 2}),
    "probabilities": (TRUTH[:, None], {"probs": PROBS}),
    "channels last": (TRUTH[..., None], {"pred": np.moveaxis(LOGITS, 1, -1)}),
    "a channel in the truth": (TRUTH[:, None] * 1.0, {"pred": PRED}),
    "a channel in the prediction": (TRUTH, {"pred": PRED[:, None]}),
    "one-hot": (PLANES, {"pred": HARD}),
    "one-hot floats": (PLANES * 1.0, {"pred": HARD * 1.0}),
    "one-hot truth": (PLANES, {"pred": PRED}),
    "one-hot truth with logits": (PLANES, {"pred": LOGITS}),
}
FOREGROUND = {
    "a sigmoid": (MASK[:, None], {"pred": SIGMOID}),
    "a logit": (MASK, {"pred": LOGIT}),
    "a named sigmoid": (MASK, {"probs": SIGMOID[:, 0]}),
    "a named logit": (MASK[:, None], {"logits": LOGIT[:, 0]}),
}


@pytest.mark.parametrize("form", [*BY_CLASS, *FOREGROUND])
@pytest.mark.parametrize("stated", [True, False])
def test_outputs_are_scored_as_their_label_maps_in_a_batch_or_alone(form, stated):
    truth, given = (BY_CLASS | FOREGROUND)[form]
    count, *plain = (3, TRUTH, PRED) if form in BY_CLASS else (2, MASK, LOGIT[:, 0] > 0)
    count = count if stated else None
    right = filled(SemanticAccumulator(count), *plain).compute()
    assert filled(SemanticAccumulator(count), truth, **given).compute() == right
    if form not in ("channels last", "a sigmoid"):  # Alone, their channel axis could be that of a batch.
        assert by_image(SemanticAccumulator(count), truth, **given) == right
    if form != "a sigmoid":
        assert by_image(ContourAccumulator(count), truth, **given) == by_image(
            ContourAccumulator(count), plain[0], pred=plain[1]
        )


def test_volumes_of_logits_go_with_a_truth_that_has_a_channel():
    found = filled(SemanticAccumulator(3), TRUTH[None, None], LOGITS.swapaxes(0, 1)[None]).compute()
    assert found.metrics == filled(SemanticAccumulator(3), TRUTH, PRED).compute().metrics


def test_a_sigmoid_for_each_region_is_cut_at_the_threshold():
    def run(pred, **keywords):
        return filled(SemanticAccumulator(regions={"a": [1, 2], "b": [2]}), TRUTH[:, None], pred, **keywords)

    assert run(None, logits=LOGITS[:, 1:]).compute() == run(LOGITS[:, 1:] > 0).compute()


def test_a_tensor_is_taken_off_its_graph_and_device_and_widened():
    found = filled(SemanticAccumulator(3), TRUTH, HalfTensor(LOGITS))
    assert found.compute() == filled(SemanticAccumulator(3), TRUTH, PRED).compute()


@pytest.mark.slow
def test_real_tensors():
    torch = pytest.importorskip("torch")
    logits = torch.tensor(LOGITS, requires_grad=True).bfloat16()
    truth, plain = torch.tensor(TRUTH)[:, None], logits.detach().float().numpy()
    for kind in (SemanticAccumulator, ProbabilityAccumulator):
        assert (
            filled(kind(3), truth, logits=logits).compute() == filled(kind(3), TRUTH, logits=plain).compute()
        )


@pytest.mark.parametrize("truth", [MASK, MASK[:, None], np.stack([1 - MASK, MASK], 1)], ids=np.shape)
def test_one_channel_is_the_foreground_for_probabilities_too(truth):
    loss = -np.log(np.where(MASK[:, None], SIGMOID, 1 - SIGMOID)).mean()
    for given in ({"probs": SIGMOID}, {"logits": LOGIT}, {"probs": SIGMOID[:, 0]}):
        assert filled(ProbabilityAccumulator(2), truth, **given).compute().metrics["loss"] == pytest.approx(
            loss
        )


@pytest.mark.parametrize(
    "given", [{"pred": SIGMOID[:, 0]}, {"logits": LOGIT}, {"pred": (SIGMOID[:, 0] * 255).round()}]
)
def test_a_threshold_is_a_probability_or_a_share_of_white(given):
    found = filled(SemanticAccumulator(2, threshold=0.7), MASK, **given).compute()
    assert found.counts["tp"][1] == (MASK & (SIGMOID[:, 0] > 0.7)).sum()


def test_soft_masks_are_refused_and_a_threshold_reads_both_sides():
    mask = np.pad(np.ones((12, 12)), 10)
    shades = (ndimage.gaussian_filter(mask, 0.7) * 255).round().astype(np.uint8)
    with pytest.raises(InputError, match=r"pred looks like a mask with soft edges.*threshold=0\.5"):
        SemanticAccumulator().update(mask, shades)
    assert filled(SemanticAccumulator(threshold=0.5), mask * 255, shades).compute().metrics["miou"] == 1


@pytest.mark.parametrize(
    ("classes", "truth", "given", "cause"),
    [
        (4, TRUTH, {"logits": LOGITS}, "3 classes, but there are 4"),
        (3, TRUTH, {"pred": LOGITS * np.nan}, "nan"),
        (3, TRUTH, {"pred": 1 / (1 + np.exp(-LOGITS))}, "sigmoid for each class"),
        (3, PLANES, {"pred": LOGITS > 1}, "neither marks one class"),
        (1, MASK, {"logits": LOGIT}, "are 2 classes"),
        (2, MASK, {"pred": SIGMOID[:, 0]}, "probs= or logits="),
        (2, MASK, {"probs": LOGIT}, "no probability"),
        (2, MASK, {"pred": MASK, "logits": LOGIT}, "only one"),
    ],
)
def test_what_has_no_single_meaning_is_refused(classes, truth, given, cause):
    with pytest.raises(InputError, match=cause):
        SemanticAccumulator(classes).update(truth, **given)


def test_a_batch_is_not_taken_for_one_volume_of_contours():
    with pytest.raises(InputError, match="a batch or one volume"):
        ContourAccumulator(3).update(TRUTH, LOGITS)


@pytest.mark.parametrize(
    "arrays",
    [LOGITS > 1, np.moveaxis(PLANES, 1, -1)[0] * 128, np.tile(LOGITS > 1, (1, 2, 1, 1))],
    ids=["overlapping masks", "one picture", "one for each of six classes"],
)
def test_channels_that_were_scored_as_slices_are_warned_of_after_any_journey(arrays):
    accumulator = filled(SemanticAccumulator(6 if len(arrays[0]) == 6 else None), arrays, arrays)
    restored = SemanticAccumulator.from_bytes(accumulator.to_bytes())
    assert "scored as volumes" in restored.compute().warnings[0]


def test_a_real_volume_and_a_batch_of_an_empty_and_a_full_tile_stay_what_they_are():
    volume = np.pad(np.ones((4, 9, 9), int), ((2, 2), (8, 8), (8, 8)))
    found = filled(SemanticAccumulator(2), [volume], [volume]).compute()
    assert (found.counts["tp"], found.warnings) == ([volume.size - 324, 324], [])
    tiles = np.arange(2).reshape(2, 1, 1) * np.ones((16, 16), int)
    assert filled(SemanticAccumulator(2), tiles, tiles).compute().counts["tp"] == [256, 256]


def test_a_preset_by_name_brings_the_classes_of_its_data_set():
    for name in ("scikit-learn", "ade20k", "voc", "brats2023"):
        found = scores_of(filled(SemanticAccumulator(protocol=name), TRUTH, PRED))
        right = score("semantic", TRUTH, PRED, protocol=name)
        assert (found.per_class, found.protocol) == (right.per_class, right.protocol)
    assert InstanceAccumulator("pycocotools").protocol == PRESETS["instance"]["pycocotools"]
    assert filled(SemanticAccumulator(4), TRUTH, PRED).compute("visin-fusion").per_class["iou"][3] == 0
    with pytest.raises(InputError, match="one of standard"):
        ContourAccumulator(protocol="pycocotools")


def test_a_state_dict_replaces_the_state_if_the_settings_agree():
    saved = filled(SemanticAccumulator(3), TRUTH, PRED, image_ids=[1, 2, 3])
    resumed = filled(SemanticAccumulator(3), TRUTH, TRUTH, image_ids=[1, 2, 3])
    resumed.compute()
    resumed.load_state_dict(saved.state_dict())
    assert resumed.compute() == saved.compute()
    for state, cause in ((SemanticAccumulator(4).state_dict(), "num_classes"), ({}, "not what state_dict")):
        with pytest.raises(InputError, match=cause):
            resumed.load_state_dict(state)
        assert resumed.compute() == saved.compute()


def test_saved_results_are_compared_with_each_other_and_with_files(tmp_path):
    for name, pred in (("base", TRUTH), ("new", PRED)):
        scores_of(filled(SemanticAccumulator(3), TRUTH, pred, image_ids=range(3)), out=tmp_path / name)
    found = compare(tmp_path / "base", tmp_path / "new")
    assert (found.verdict, bool(found.changes[0].interval)) == ("fail", True)
    assert compare(score("semantic", TRUTH, PRED), tmp_path / "new").verdict == "pass"
    for ids, cause in ((range(3), "labels of 0"), (None, "other amounts")):
        with pytest.raises(InputError, match=cause):
            compare(tmp_path / "base", scores_of(filled(SemanticAccumulator(3), PRED, PRED, image_ids=ids)))


def test_every_familys_result_can_be_saved():
    square = {"image_id": 1, "category_id": 7, "segmentation": [[1, 1, 5, 1, 5, 5, 1, 5]]}
    coco = {
        "images": [{"id": 1, "height": 8, "width": 8}],
        "categories": [{"id": 7}],
        "annotations": [square],
    }
    kinds, segments = (
        [{"id": 7, "isthing": 1}],
        [{"ids": [[5]], "segments_info": [{"id": 5, "category_id": 7}]}],
    )
    for family, accumulator, data, options in (
        ("instance", InstanceAccumulator(), (coco, [square | {"score": 1}]), {}),
        ("panoptic", PanopticAccumulator(kinds), (segments, segments), {"categories": kinds}),
        ("contour", ContourAccumulator(3), (TRUTH[0], PRED[0]), {}),
        ("probability", ProbabilityAccumulator(3), (TRUTH, PROBS), {}),
    ):
        saved, right = scores_of(filled(accumulator, *data)), score(family, *data, **options)
        assert (saved.classes, saved.per_class) == (right.classes, right.per_class)
        assert compare(right, saved).verdict == "pass"


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    ("truth", "pred"),
    [(TRUTH[:, None], LOGITS), (TRUTH, LOGITS), (TRUTH[:, None], PRED[:, None]), (PLANES, HARD)],
    ids=["channel", "plain truth", "labels", "one-hot"],
)
def test_contours_of_a_batch_are_those_of_its_images(truth, pred, count):
    accumulator = ContourAccumulator(3)
    accumulator.update(truth[:count], pred[:count], image_id=range(count))
    assert accumulator.compute().metrics == score("contour", [*TRUTH[:count]], [*PRED[:count]]).metrics


@pytest.mark.parametrize("logits", [False, True])
def test_float_masks_of_regions_are_no_volume_of_labels(logits):
    truth, pred = (np.stack([each > 0, each > 1], axis=1) * 1.0 for each in (TRUTH, PRED))
    regions, accumulators = {"whole": [1, 2], "core": [2]}, []
    for sides in ((truth, pred * 8 - 4 if logits else pred), (TRUTH, PRED)):
        accumulators.append(SemanticAccumulator(regions=regions))
        accumulators[-1].update(*sides)
    assert accumulators[0].compute().per_class == accumulators[1].compute().per_class


def test_a_truth_of_0_and_255_is_warned_of_unless_255_is_said_to_be_ignored():
    for accumulator, warnings in ((SemanticAccumulator(2), 1), (SemanticAccumulator(2, 255), 0)):
        accumulator.update(MASK[:, None] * 255, LOGIT)
        assert sum("only 0 and 255" in each for each in accumulator.compute().warnings) == warnings


def test_masks_by_class_without_the_background_are_refused():
    with pytest.raises(InputError, match="as a region"):
        SemanticAccumulator(3).update(PLANES[:, 1:], HARD[:, 1:])


def test_compare_says_how_to_give_it_an_accumulator():
    with pytest.raises(InputError, match="scores_of"):
        compare(SemanticAccumulator(2), SemanticAccumulator(2))
