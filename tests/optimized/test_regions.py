"""Regions and the contour conventions that came with them: the two implementations, and their laws."""

import numpy as np
import pytest

from segcert import InputError, explain, optimized, score
from segcert.optimized.readers.affixes import matched
from segcert.reference.protocols import ContourProtocol
from tests.optimized.dense_cases import assert_agrees, computed, pick, random_case, random_protocol

both_families = pytest.mark.parametrize("family", ["semantic", "contour"])


def with_regions(family, rng):
    case = random_case(family, rng, classes=4)
    labels = [label for label in range(4) if label != case["ignore_index"]]
    return case | {"regions": {name: rng.choice(labels, rng.integers(1, 4)).tolist() for name in "abc"}}


@both_families
def test_the_two_implementations_agree_on_labels_and_on_channels(family):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        case, protocol = with_regions(family, rng), random_protocol(family, rng)
        for side in pick(rng, [(), ("truth",), ("pred",), ("truth", "pred")]):
            case[side] = [
                np.stack([np.isin(each, own) for own in case["regions"].values()]) for each in case[side]
            ]
        if family == "contour" and seed % 2:
            protocol = protocol.updated({"tolerance": [0.5, 3, 1]})
        assert_agrees(family, case, protocol, lambda: computed(family, case, protocol=protocol))  # noqa: B023


@both_families
def test_a_region_scores_as_the_class_that_its_merged_labels_make(family):
    for seed in range(20):
        case = with_regions(family, np.random.default_rng(seed))
        found, ignored = computed(family, case).per_class, case["ignore_index"]
        for at, labels in enumerate(case.pop("regions").values()):
            truth = [np.where(each == ignored, 255, np.isin(each, labels)) for each in case["truth"]]
            merged = {"truth": truth, "pred": [np.isin(each, labels).astype(int) for each in case["pred"]]}
            binary = computed(family, case | merged | {"num_classes": 2, "ignore_index": 255}).per_class
            assert {key: own[at] for key, own in found.items()} == {
                key: own[1] for key, own in binary.items()
            }


@pytest.mark.parametrize("background", ["exclude", "include"])
def test_each_class_gets_its_own_tolerance(background):
    rng, first = np.random.default_rng(0), int(background == "exclude")
    case = {"num_classes": 3, "truth": [rng.integers(3, size=(9, 9))], "pred": [rng.integers(3, size=(9, 9))]}

    def nsd(tolerance):
        return computed(
            "contour", case, protocol=ContourProtocol(tolerance=tolerance, background=background)
        ).per_class["nsd"]

    tolerances = (1.5, 0, 1)
    assert nsd(tolerances[first:]) == [nsd(own)[at] for at, own in enumerate(tolerances)]
    with pytest.raises(InputError, match="tolerance has 4 values"):
        nsd("1,2,3,4")


def test_a_euclidean_band_that_is_wide_enough_gives_the_iou_of_the_masks():
    truth, pred = np.random.default_rng(0).random((2, 1, 9, 8, 7)) < 0.9
    wide = score("contour", [*truth], [*pred], set={"band": 20}).metrics["boundary_iou"]
    assert wide == (truth & pred).sum() / (truth | pred).sum()


@pytest.mark.parametrize(
    ("key", "name", "value"), [("boundary_iou", "band", 2.0), ("hd95", "averaging", "classes-then-images")]
)
def test_explain_finds_the_conventions_on_regions(key, name, value):
    truth, pred = np.zeros((2, 2, 20, 20), int)
    truth[:, 2:15, 3:17], truth[0, 5:9, 5:11], pred[:, 3:16, 3:15], pred[0, 6:14, 4:9] = 1, 2, 1, 2
    pred[1, 17:, 0] = pred[1, 8, 8] = 1 - pred[1, 8, 8]
    given = {"regions": {"whole": [1, 2], "core": [2]}}
    reported = f"{score('contour', [*truth], [*pred], set={name: value}, **given).metrics[key]:.6f}"
    found = explain("contour", [*truth], [*pred], reported={key: reported}, **given)
    assert found.matches[0].changes == [f"{name}={value}"]


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        ({"a": [255]}, "the ignore label"),
        ({"a": [1, 9]}, "4 classes allow 0 to 3"),
        ({"a": [-1]}, "whole numbers from 0"),
        ({"a": "12"}, "whole numbers from 0"),
        ([("a", [1]), ("a", [2])], "a name of its own"),
        ({"a": [1], "b": []}, "Region b has no labels"),
        (7, "regions cannot be 7"),
    ],
)
def test_regions_that_make_no_sense_are_refused(regions, message):
    with pytest.raises(InputError, match=message):
        optimized.SemanticAccumulator(4, regions=regions)


def test_regions_in_another_order_do_not_merge():
    ours, theirs = (
        optimized.ContourAccumulator(regions={name: [1] for name in each}) for each in ("ab", "ba")
    )
    with pytest.raises(InputError, match="differ in regions"):
        ours.merge(theirs)


@pytest.mark.parametrize(
    ("truths", "preds"),
    [
        ("case-000-seg case-001-seg", "case-000 case-001"),
        ("mask_1 mask_11 mask_2", "1_pred 11_pred 2_pred"),
        ("x/gt_cat y/gt_cat y/gt_dog", "x/cat_out y/cat_out y/dog_out"),
        ("labels/a labels/b", "a b"),
        ("liver_7 liver_8", "liver_7_0000 liver_8_0000"),
        ("case07_gt", "case07_pred"),
    ],
)
def test_names_pair_across_a_constant_prefix_or_suffix(truths, preds):
    assert matched(truths.split(), preds.split()) == dict(zip(truths.split(), preds.split(), strict=True))


@pytest.mark.parametrize(
    ("truths", "preds"),
    [
        ("img_1 img_2", "img_11 img_21"),
        ("p1_frame1 p1_frame2", "p2_frame1 p2_frame2"),
        ("cat_seg", "dog_seg"),
        ("a_1 a_2", "a_1_2"),
        ("a_1 a_2 a_3", "b_3 b_4 b_5"),
    ],
)
def test_names_that_have_no_reading_or_two_do_not_pair(truths, preds):
    assert matched(truths.split(), preds.split()) == {}
