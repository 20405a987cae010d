import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segcert import InputError
from segcert.fixtures import load
from segcert.reference.instance import RECALL_GRID, average_precision, evaluate
from segcert.reference.protocols import InstanceProtocol


@pytest.fixture
def case():
    """Two objects of 16 pixels, both found, with the scores 0.9 and 0.8."""
    return next(each for each in load("instance") if each.id == "annotation-id-0").case()


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 20))
def test_average_precision_is_the_mean_of_the_best_precision_at_each_grid_point(hits, missed):
    objects = sum(hits) + missed
    points = [(sum(hits[:n]) / objects, sum(hits[:n]) / n) for n in range(1, len(hits) + 1)]
    best = [max((precision for recall, precision in points if recall >= g), default=0) for g in RECALL_GRID]
    assert average_precision(hits, objects) == pytest.approx(sum(best) / 101, abs=1e-14)


def test_recalls_are_exact_and_a_cap_that_is_not_there_has_none(case):
    metrics = evaluate(**case, protocol=InstanceProtocol(max_detections=(1,))).metrics
    assert (metrics["ar1"], metrics["ar10"], metrics["ar100"]) == (Fraction(1, 2), None, None)
    assert isinstance(metrics["ar1"], Fraction)


def test_another_recall_grid_is_honoured(case):
    case["pred"].pop()
    assert evaluate(**case, recall_grid=(0, 0.5, 0.75, 1)).metrics["ap"] == pytest.approx(0.5)


def test_boxes_alone_are_enough_for_box_overlap(case):
    for true, result in zip(case["truth"]["annotations"], case["pred"], strict=True):
        result["bbox"] = true["bbox"]
        del true["segmentation"], true["area"], result["segmentation"]
    metrics = evaluate(**case, protocol=InstanceProtocol(overlap="box")).metrics
    assert metrics["ap_small"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda case: case["pred"][1].update(score=float("nan")), "result 1: its score holds nan"),
        (lambda case: case["pred"][1].update(score="high"), "result 1: it is not in COCO's format"),
        (lambda case: case["pred"][0].pop("category_id"), "result 0: it lacks the field 'category_id'"),
        (lambda case: case["truth"]["annotations"][1].update(image_id=9), "annotation 1: .* no image 9"),
        (lambda case: case["truth"]["images"].append({"id": 1}), "two images share an id"),
        (lambda case: case["truth"].pop("categories"), "the truth: it lacks the field 'categories'"),
    ],
)
def test_a_refusal_names_the_record_and_the_cause(case, spoil, message):
    spoil(case)
    with pytest.raises(InputError, match=message):
        evaluate(**case)


@pytest.mark.shared
@pytest.mark.parametrize(("overlap", "kind"), [("mask", "segm"), ("box", "bbox")])
def test_the_hundred_coco_images_give_the_official_figures(shared, overlap, kind):
    folder = shared / "data" / "coco_val2014_100"
    truth, pred = (
        json.loads((folder / f"instances_val2014_{name}.json").read_bytes())
        for name in ("100", f"fake{kind}100_results")
    )
    official = json.loads((shared / "data" / "figures.json").read_bytes())[f"coco100 {kind}"]
    metrics = evaluate(truth, pred, protocol=InstanceProtocol(overlap=overlap)).metrics
    assert list(map(float, [*metrics.values()][:12])) == pytest.approx(official, abs=1e-12, rel=0)
