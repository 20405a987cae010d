import pickle

import numpy as np
import pytest

from segcert import InputError
from segcert.optimized import InstanceAccumulator
from segcert.reference import instance as reference
from segcert.reference.presets import PRESETS
from segcert.reference.protocols import InstanceProtocol
from tests.optimized.coco_cases import (
    dataset,
    disagreements,
    fast_instance,
    instance_case,
    instance_protocol,
    rectangle,
)

STANDARD, PYCOCOTOOLS = PRESETS["instance"]["standard"], PRESETS["instance"]["pycocotools"]
SQUARE = rectangle(1, 1, 10, 10, 20, 20)
ELSEWHERE = rectangle(1, 1, 60, 60, 20, 20)


def accumulated(truth, pred, protocol=STANDARD):
    accumulator = InstanceAccumulator(protocol)
    accumulator.update(truth, pred)
    return accumulator


def of_image(case, key):
    truth = case["truth"]
    images = [each for each in truth["images"] if each["id"] == key]
    objects = [each for each in truth["annotations"] if each["image_id"] == key]
    return truth | {"images": images, "annotations": objects}, [
        r for r in case["pred"] if r["image_id"] == key
    ]


def test_any_split_and_order_of_merging_gives_the_same_bits():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        case, protocol = instance_case(rng), instance_protocol(rng).updated({"max_detections": "1,2,100"})
        keys = sorted(image["id"] for image in case["truth"]["images"])
        # Repeated ids look at the order of the file, which parts can only keep if it goes by image.
        case["truth"]["annotations"].sort(key=lambda each: each["image_id"])
        merged = InstanceAccumulator(protocol)
        for place in rng.permutation(len(keys)):
            part = accumulated(*of_image(case, keys[place]), protocol)
            merged.merge(InstanceAccumulator.from_bytes(part.to_bytes()))
        assert pickle.loads(pickle.dumps(merged)).compute() == fast_instance(**case, protocol=protocol), seed


def test_a_file_of_many_pieces_keeps_its_order_of_repeated_ids_and_ties():
    rng = np.random.default_rng(0)
    keys = rng.permutation(130).tolist()
    objects = [rectangle(key, 1, 0, 0, 4, 4, id=key % 60) for key in keys]
    pred = [rectangle(key, 1, 0, 0, 4, int(rng.integers(1, 6)), score=key % 3) for key in keys * 2]
    case = {"truth": dataset(objects, keys, side=6), "pred": pred}
    for protocol in (STANDARD, PYCOCOTOOLS):
        assert not disagreements(reference.evaluate, fast_instance, case, protocol)


def test_an_image_with_more_pairs_than_are_measured_at_once_is_scored_whole():
    objects = [rectangle(1, 1, 4 * (n % 30), 4 * (n // 30), 3, 3) for n in range(900)]
    protocol = InstanceProtocol(max_detections=(1, 10, 1000))
    result = fast_instance(dataset(objects), [each | {"score": 0.5} for each in objects], protocol)
    assert result.counts == {"objects": [900], "detections": [900], "matches": [9000]}


def test_an_image_is_not_counted_twice_and_a_refused_update_leaves_no_trace():
    accumulator = accumulated(dataset([SQUARE]), [SQUARE | {"score": 1}])
    before = accumulator.compute()
    with pytest.raises(InputError, match="counted twice"):
        accumulator.update(dataset([], images=[2, 1.0]), [])
    with pytest.raises(InputError, match="same list"):
        accumulator.merge(accumulated(dataset([], images=[2], categories=[1, 2]), []))
    assert accumulator.compute() == before
    accumulator.reset()
    with pytest.raises(InputError, match="no images"):
        accumulator.compute()


def test_each_image_has_its_own_recall_and_each_class_its_curve():
    objects = [SQUARE, ELSEWHERE, SQUARE | {"category_id": 2}, SQUARE | {"image_id": 2}]
    pred = [SQUARE | {"score": 0.9}, SQUARE | {"category_id": 2, "score": 0.8}]
    result = fast_instance(dataset(objects, [1, 2, 3], [1, 2, 3]), pred)
    assert [(image.name, image.value) for image in result.images] == [("1", 0.75), ("2", 0.0), ("3", None)]
    third, whole, absent = result.details["curves"]
    assert third["precision"] == pytest.approx([1] * 34 + [0] * 67)
    assert whole["precision"] == pytest.approx([1] * 101)
    assert (third["recall"][35], absent) == (0.35, None)


HIT = SQUARE | {"score": 0.9}
SMALL_MISS = rectangle(1, 1, 60, 60, 20, 20, score=0.95, bbox=[50, 50, 40, 40])


@pytest.mark.parametrize(
    ("objects", "pred", "changes", "cause"),
    [
        ([SQUARE | {"id": 0}], [HIT], {}, "the id 0"),
        ([SQUARE | {"id": 4}, ELSEWHERE | {"id": 4}], [HIT], {}, "ids are repeated"),
        ([SQUARE], [SMALL_MISS, HIT | {"bbox": [10, 10, 20, 20]}], {}, "box area"),
        ([SQUARE], [HIT], {"max_detections": "1,10,300"}, "detection caps"),
    ],
)
def test_each_preset_names_the_other_where_they_differ(objects, pred, changes, cause):
    for protocol, other in ((STANDARD, "pycocotools"), (PYCOCOTOOLS, "standard")):
        (warning,) = fast_instance(dataset(objects), pred, protocol.updated(changes)).warnings
        assert cause in warning
        assert f"--protocol {other} gives" in warning


def test_an_accident_that_changes_nothing_is_not_blamed():
    objects = [ELSEWHERE | {"id": 0}, SQUARE | {"id": 1}]
    assert fast_instance(dataset(objects), [HIT]).warnings == []
    (warning,) = fast_instance(dataset([*objects, rectangle(1, 1, 0, 90, 9, 9, id=1)]), [HIT]).warnings
    assert "repeated" in warning
    assert "id 0" not in warning


def test_tied_scores_are_mentioned_only_if_their_order_matters():
    (warning,) = fast_instance(dataset([SQUARE]), [HIT, ELSEWHERE | {"score": 0.9}]).warnings
    assert "reverse order of those ties gives ap 0.500000 instead of 1.000000" in warning
    assert fast_instance(dataset([SQUARE, ELSEWHERE]), [HIT, ELSEWHERE | {"score": 0.9}]).warnings == []


TRIANGLE = SQUARE | {"segmentation": [[0, 0, 60, 0, 0, 60]], "bbox": [0, 0, 60, 60]}
POINTS = {"segmentation": [[10, 10, 30, 10]]}


@pytest.mark.parametrize(
    ("annotation", "result", "expected"),
    [
        (TRIANGLE | {"area": 3600}, HIT, "holds the box area"),
        (SQUARE | {"iscrowd": True}, HIT, "Every object in the truth is a crowd"),
        (SQUARE | POINTS, HIT, "1 of the 1 objects are empty"),
        (SQUARE, HIT | POINTS, "every result is empty"),
        (SQUARE, HIT | {"category_id": 9}, "0 of the annotations and 1 of the results"),
    ],
)
def test_an_export_that_quietly_changes_the_score_gets_a_warning(annotation, result, expected):
    (warning,) = fast_instance(dataset([annotation]), [result]).warnings
    assert expected in warning


def test_true_areas_and_rectangles_are_not_taken_for_box_areas():
    objects = [TRIANGLE | {"area": 1800}, SQUARE | {"area": 400, "bbox": [10, 10, 20, 20]}]
    assert fast_instance(dataset(objects), [HIT]).warnings == []
