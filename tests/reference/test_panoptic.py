import math
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from segcert import InputError
from segcert.reference.panoptic import evaluate
from segcert.reference.presets import PRESETS
from segcert.reference.protocols import PanopticProtocol

CATEGORIES = [{"id": 1, "isthing": 1}, {"id": 2, "isthing": 0}]


def image(ids, category=1, **fields):
    """One image whose segments all have the same category and fields."""
    listed = [{"id": id_, "category_id": category, **fields} for id_ in np.unique(ids).tolist() if id_]
    return [{"ids": np.array(ids), "segments_info": listed}]


def test_values_are_exact_fractions():
    result = evaluate(image([[1, 1, 1]]), image([[7, 7, 0]]), categories=CATEGORIES)
    assert result.per_class["pq"] == [Fraction(2, 3), None]
    assert (result.metrics["pq"], result.metrics["pq_stuff"]) == (Fraction(2, 3), None)


def test_merging_stuff_leaves_a_crowd_apart_and_the_input_unchanged():
    truth = image([[1, 2, 3, 3]], category=2)
    truth[0]["segments_info"][2]["iscrowd"] = 1
    pred = image([[5, 5, 0, 0]], category=2)
    result = evaluate(truth, pred, categories=CATEGORIES, protocol=PanopticProtocol(stuff="merged"))
    assert result.metrics["pq"] == 1
    assert truth[0]["ids"].tolist() == [[1, 2, 3, 3]]


def test_a_stated_area_that_empties_the_union_gives_infinity_only_under_the_official_preset():
    case = {"truth": image([[1, 1]], area=0), "pred": image([[1, 1]]), "categories": CATEGORIES}
    assert evaluate(**case).metrics["pq"] == 1
    assert evaluate(**case, protocol=PRESETS["panoptic"]["panopticapi"]).metrics["pq"] == math.inf


@pytest.mark.parametrize(
    ("pred", "message"),
    [
        (image([[1.5, 1.5]]), "prediction of image 0: its ids are not a 2-D map of whole numbers"),
        (image([[-1, 1]]), "whole numbers from 0"),
        (image([[[1, 1]]]), "2-D map"),
        (image([[1], [1]]), "differ in shape"),
        (image([[1, 1]], category=9), "unknown category 9"),
        ([{"ids": [[1, 1]]}], "lacks the field 'segments_info'"),
        ([], "1 true and 0 predicted"),
    ],
)
def test_a_refusal_names_the_image_and_the_cause(pred, message):
    with pytest.raises(InputError, match=message):
        evaluate(image([[1, 1]]), pred, categories=CATEGORIES)


@pytest.mark.shared
def test_the_deeplab_team_picture_gives_the_published_quality(shared):
    def read(name, mode):
        return np.array(Image.open(shared / "data" / "deeplab2_eval" / f"team_{name}.png").convert(mode), int)

    true_ids, colours = read("gt_instance", "L"), read("pred_class", "RGB")
    classes = (colours[..., 2] == 255) + 2 * (colours[..., 0] == 255)
    truth = image(true_ids)
    pred = image(np.where(classes, 256 * classes + read("pred_instance", "L"), 0))
    for segment in truth[0]["segments_info"]:
        segment["category_id"] = 2 if segment["id"] == 198 else 1
    for segment in pred[0]["segments_info"]:
        segment["category_id"] = segment["id"] // 256
    metrics = evaluate(truth, pred, categories=[{"id": id_, "isthing": 1} for id_ in (1, 2)]).metrics
    found = [float(metrics[key]) for key in ("pq", "sq", "rq")]
    assert found == pytest.approx([0.62156284, 0.64664984, 0.9666667], abs=1e-7)
