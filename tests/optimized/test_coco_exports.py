"""COCO files as tools write them: each is read, or gets advice that leads to the clean file's figures."""

import re

import numpy as np
import pytest

from segcert import InputError, score
from segcert.reference.instance import evaluate
from segcert.reference.masks import read_mask, runs_of
from tests.optimized.coco_cases import dataset, rectangle

SIZE = {"height": 90, "width": 120}


def clean(categories=(1, 2, 3), images=6, seed=0):
    rng, objects, results = np.random.default_rng(seed), [], []
    for image in range(1, images + 1):
        for place in range(3):
            box = [4 + 38 * place, *rng.integers(12, 36, 3).tolist()]
            category = categories[rng.integers(len(categories))]
            objects.append(rectangle(image, category, *box, bbox=box, area=box[2] * box[3], iscrowd=0))
            guess = [box[0] + 1, box[1], box[2] - int(rng.integers(3)), box[3] + 9 * (place == 2)]
            results.append(rectangle(image, category, *guess, score=0.6 + 0.4 * rng.random()))
    truth = dataset(objects, range(1, images + 1), categories)
    truth["images"] = [each | SIZE | {"file_name": f"val/{100 + each['id']}.jpg"} for each in truth["images"]]
    return truth, results


TRUTH, PRED = clean()
MANY = clean(images=30)
RIGHT = score("instance", TRUTH, PRED)


def edited(change, truth=TRUTH):
    return truth | {"annotations": [each | change(each) for each in truth["annotations"]]}


def followed(text, truth, pred, **options):
    """The scores after doing what the text says."""
    if flag := re.search(r"--pred-label-map ([\d=,-]+)", text):
        options["pred_label_map"] = flag[1]
    changes = dict(re.findall(r"--set (\w+)=([\w,-]*)", text))
    assert options or changes, text
    return score("instance", truth, pred, set=changes, **options)


def as_runs(record, order):
    pixels = read_mask(record["segmentation"], *SIZE.values()).pixels()
    counts = runs_of(pixels if order == "columns" else pixels.T)
    return {"segmentation": {"size": [*SIZE.values()], "counts": list(counts)}}


def test_the_clean_files_get_no_warning():
    assert (RIGHT.warnings, 0.3 < RIGHT.metrics["ap"] < 0.9) == ([], True)
    assert score("instance", edited(lambda each: as_runs(each, "columns")), PRED).warnings == []


@pytest.mark.parametrize("shape", [(-1,), (-1, 2), (1, -1, 2)], ids=["flat", "points", "lists of points"])
def test_a_polygon_is_read_however_it_is_nested(shape):
    truth = edited(lambda each: {"segmentation": np.reshape(each["segmentation"], shape).tolist()})
    assert score("instance", truth, PRED).metrics == RIGHT.metrics
    assert evaluate(truth, PRED).metrics == pytest.approx(RIGHT.metrics)


@pytest.mark.parametrize(
    "name", [(100).__add__, "1{:02}".format, "1{:02}.jpg".format, "val/1{:02}.jpg".format]
)
def test_results_that_name_their_images_by_file_are_matched_by_name(name):
    found = score("instance", TRUTH, [each | {"image_id": name(each["image_id"])} for each in PRED])
    assert (found.metrics, "file_name" in found.warnings[0]) == (RIGHT.metrics, True)


def test_a_stem_that_two_images_share_is_not_guessed():
    images = [each | {"file_name": f"{each['id']}/a.jpg"} for each in TRUTH["images"]]
    with pytest.raises(InputError, match="does not list"):
        score("instance", TRUTH | {"images": images}, [PRED[0] | {"image_id": "a"}])


def test_stems_that_are_also_the_ids_of_other_images_get_advice():
    truth = TRUTH | {"images": [each | {"file_name": f"{7 - each['id']}.jpg"} for each in TRUTH["images"]]}
    pred = [each | {"image_id": 7 - each["image_id"]} for each in PRED]
    assert "put each image's file_name" in " ".join(score("instance", truth, pred).warnings)
    named = [each | {"image_id": f"{each['image_id']}.jpg"} for each in pred]
    assert score("instance", truth, named).metrics == RIGHT.metrics
    assert score("instance", truth, PRED).warnings == []


@pytest.mark.parametrize(
    ("used", "listed", "written"),
    [
        ((1, 2, 3), (0, 1, 2, 3), (0, 1, 2)),
        ((1,), (0, 1), (0,)),
        ((1, 2, 3), (1, 2, 3), (0, 1, 2)),
        ((1, 2, 3), (1, 2, 3), (2, 1, 3)),
        ((1, 2, 3), (1, 2, 3), (3, 1, 2)),
        ((2, 5, 9), (2, 5, 9), (0, 1, 2)),
        ((2, 5, 9), (2, 5, 9), (1, 2, 3)),
    ],
)
@pytest.mark.parametrize("overlap", ["mask", "box"])
def test_categories_that_do_not_line_up_get_the_map_that_mends_them(used, listed, written, overlap):
    truth, right = clean(used)
    truth["categories"] = [{"id": key} for key in listed]
    pred = [each | {"category_id": written[used.index(each["category_id"])]} for each in right]
    try:
        (advice,) = score("instance", truth, pred, set={"overlap": overlap}).warnings
    except InputError as error:
        advice = str(error)
    mended = followed(advice, truth, pred)
    assert (mended.metrics, mended.warnings) == (score("instance", truth, right).metrics, [])


def test_the_map_also_brings_back_the_results_that_were_skipped_as_unknown():
    pred = [each | {"category_id": each["category_id"] - 1} for each in PRED]
    advice, _ = score("instance", TRUTH, pred, skip_unknown_categories=True).warnings
    assert followed(advice, TRUTH, pred, skip_unknown_categories=True).metrics == RIGHT.metrics


def test_a_map_that_does_not_mend_the_categories_is_corrected_and_not_asked_for_again():
    pred = [each | {"category_id": each["category_id"] + 10} for each in PRED]
    (advice,) = score("instance", TRUTH, pred, pred_label_map="11=2,12=3,13=1").warnings
    assert "--pred-label-map" not in advice
    assert score("instance", TRUTH, pred, pred_label_map=advice.split()[-1][:-1]).metrics == RIGHT.metrics


@pytest.mark.parametrize("right", [0.0, 0.3, 0.6])
def test_a_model_that_guesses_its_categories_is_not_told_to_renumber_them(right):
    for seed in range(12):
        rng, (truth, pred) = np.random.default_rng(seed), clean(images=8, seed=seed)
        pred = [
            each if rng.random() < right else each | {"category_id": int(rng.integers(1, 4))} for each in pred
        ]
        assert score("instance", truth, pred).warnings == [], seed
    assert score("instance", TRUTH, [each | {"category_id": 2} for each in PRED]).warnings == []


@pytest.mark.parametrize("preset", ["standard", "pycocotools"])
def test_more_objects_than_the_cap_get_the_cap_that_counts_them_all(preset):
    objects = [rectangle(1, 1, 8 * (n % 12), 8 * (n // 12), 6, 6) for n in range(130)]
    truth, pred = dataset(objects), [each | {"score": 1 - n / 200} for n, each in enumerate(objects)]
    (advice,) = score("instance", truth, pred, protocol=preset).warnings
    assert followed(advice, truth, pred, protocol=preset).metrics["ap"] == pytest.approx(1)


def test_objects_with_only_a_box_are_named_as_such():
    truth = edited(lambda each: {"segmentation": []} if each["id"] == 2 else {})
    (advice,) = score("instance", truth, PRED).warnings
    assert followed(advice, truth, PRED).metrics == followed(advice, TRUTH, PRED).metrics


def fractions(record):
    return {"segmentation": (np.reshape(record["segmentation"], (-1, 2)) / (120, 90)).reshape(1, -1).tolist()}


def exchanged(record):
    return {"segmentation": np.reshape(record["segmentation"], (-1, 2))[:, ::-1].reshape(1, -1).tolist()}


def without_box(truth):
    return edited(lambda each: {"bbox": []}, truth)


@pytest.mark.parametrize(
    ("truth", "pred", "cause"),
    [
        (edited(fractions), PRED, "18 of the 18 objects lie between 0 and 1"),
        (TRUTH, [each | fractions(each) for each in PRED], "18 of the 18 results lie between 0 and 1"),
        (MANY[0], MANY[1][:30], "20 of the 30 images with objects have no result"),
        (MANY[0], [each | {"category_id": 1} for each in MANY[1]], "All results have one category"),
        (edited(lambda each: {"iscrowd": int(each["id"] > 4)}), PRED, "14 of the 18 objects are crowds"),
        (edited(lambda each: as_runs(each, "rows")), PRED, "outside their own bbox.*along rows"),
        (
            without_box(edited(lambda each: as_runs(each, "rows"))),
            PRED,
            "runs of the objects were read along",
        ),
        (TRUTH, [each | as_runs(each, "rows") for each in PRED], "runs of the results were read along rows"),
    ],
)
def test_a_file_that_means_something_else_gets_one_warning_with_the_cause(truth, pred, cause):
    (warning,) = score("instance", truth, pred).warnings
    assert re.search(cause, warning)


def test_polygons_away_from_their_boxes_are_named_only_if_the_polygons_are_at_fault():
    assert "x and y are exchanged" in score("instance", edited(exchanged), PRED).warnings[0]
    moved = edited(lambda each: {"bbox": [200, 200, *each["bbox"][2:]]})
    assert score("instance", moved, PRED).warnings == []


@pytest.mark.parametrize("area", [0, 1, 0.04, 1e6])
def test_placeholder_areas_are_named_and_leaving_them_out_gives_the_right_sizes(area):
    truth, sizes = edited(lambda each: {"area": area}), {"area_limits": "400,700"}
    (warning,) = score("instance", truth, PRED, set=sizes).warnings
    assert re.search("placeholder.*leave it out", warning)
    mended = score("instance", edited(lambda each: {"area": None}, truth), PRED, set=sizes)
    assert mended.metrics == score("instance", TRUTH, PRED, set=sizes).metrics


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (lambda x, y, w, h: [x, y, x + w, y + h], "two corners"),
        (lambda *box: [n / 120 for n in box], "between 0 and 1"),
    ],
)
def test_boxes_in_another_form_are_named(written, cause):
    pred = [each | {"bbox": written(*each["bbox"]), "score": 1 / each["id"]} for each in TRUTH["annotations"]]
    (warning,) = score("instance", TRUTH, pred, set={"overlap": "box"}).warnings
    assert cause in warning


def test_cells_on_a_void_background_are_sent_to_the_family_objects():
    def image(ids):
        return [{"ids": [ids], "segments_info": [{"id": n, "category_id": 1} for n in set(ids) - {0}]}]

    def warnings(truth, pred):
        return score("panoptic", image(truth), image(pred), categories=[{"id": 1, "isthing": 1}]).warnings

    assert "use the family objects" in warnings([1, 0, 0, 0], [1, 0, 0, 2])[0]
    assert score("objects", [[1, 0, 0, 0]], [[1, 0, 0, 2]]).metrics["pq"] == pytest.approx(2 / 3)
    assert warnings([1, 1, 1, 0], [1, 1, 1, 2]) == []
