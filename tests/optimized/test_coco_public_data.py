"""Real COCO files, with the figures that the official tools give for them."""

import json

import numpy as np
import pytest
from PIL import Image

import segcert
from segcert import InputError
from segcert.conformance.families.instance import LVIS_KEYS
from segcert.optimized import PanopticAccumulator

pytestmark = pytest.mark.shared

EXPORTS = {
    "roboflow_facade/_annotations.coco.json": {"box area", "id 0"},
    "cvat_car_interior/instances_default.json": {"box area"},
    "coco_panoptic/panoptic_coco_detection_format.json": {"id 0"},
}
COCO = "coco_val2014_100/instances_val2014_{}.json"


@pytest.fixture
def data(shared):
    return shared / "data"


def official(data, name):
    return pytest.approx(json.loads((data / "figures.json").read_text())[name], abs=1e-12)


def twelve(scores):
    return [value for key, value in scores.metrics.items() if key not in LVIS_KEYS]


@pytest.mark.parametrize("preset", ["standard", "pycocotools"])
@pytest.mark.parametrize(("kind", "overlap"), [("segm", "mask"), ("bbox", "box")])
def test_the_hundred_coco_images_give_the_official_figures(data, preset, kind, overlap):
    paths = data / COCO.format("100"), data / COCO.format(f"fake{kind}100_results")
    scores = segcert.score("instance", *paths, protocol=preset, set={"overlap": overlap})
    assert twelve(scores) == official(data, f"coco100 {kind}")


def test_the_warning_on_ties_gives_what_the_reversed_file_scores(data):
    truth, pred = data / COCO.format("100"), data / COCO.format("fakesegm100_results")
    (warning,) = segcert.score("instance", truth, pred).warnings
    assert "ap 0.319246 instead of 0.319545" in warning
    backwards = segcert.score("instance", truth, json.loads(pred.read_text())[::-1])
    assert twelve(backwards) == official(data, "coco100 segm, results list reversed")


@pytest.mark.parametrize(("name", "oddities"), EXPORTS.items())
def test_an_export_given_back_as_results_is_perfect_and_its_oddities_are_named(data, name, oddities):
    pred = [each | {"score": 1} for each in json.loads((data / name).read_text())["annotations"]]
    scores = segcert.score("instance", data / name, pred)
    assert scores.metrics["ap"] == pytest.approx(1, abs=1e-12)
    causes = {"box area": "field holds the box area", "id 0": "--protocol pycocotools gives ap 0.99"}
    assert {key for key, text in causes.items() if text in " ".join(scores.warnings)} == oddities
    assert twelve(segcert.score("instance", data / name, pred, protocol="pycocotools")) == official(
        data, f"self {name}"
    )


def test_the_deeplab_team_pair_has_its_published_qualities(data):
    def read(name):
        return np.asarray(Image.open(data / "deeplab2_eval" / f"team_{name}.png").convert("RGB"))

    def image(ids, classes):
        pairs = np.unique(np.stack([ids, classes])[:, ids > 0], axis=1).T
        return [{"ids": ids, "segments_info": [{"id": key, "category_id": kind} for key, kind in pairs]}]

    grey, colours = read("gt_instance")[..., 0], read("pred_class")
    classes = (colours == (0, 0, 255)).all(axis=-1) + 2 * (colours == (255, 0, 0)).all(axis=-1)
    found = np.where(classes > 0, 1000 * classes + read("pred_instance")[..., 0], 0)
    accumulator = PanopticAccumulator([{"id": 1, "isthing": 1}, {"id": 2, "isthing": 1}])
    accumulator.update(image(grey, np.where(grey == 198, 2, 1)), image(found, classes))
    metrics = accumulator.compute().metrics
    assert [metrics[key] for key in ("pq", "sq", "rq")] == pytest.approx([0.62156284, 0.64664984, 0.9666667])


def test_the_coco_panoptic_examples_are_perfect_against_themselves(data):
    path = data / "coco_panoptic" / "panoptic_examples.json"
    scores = segcert.score("panoptic", path, path)
    segments = [
        each for entry in json.loads(path.read_text())["annotations"] for each in entry["segments_info"]
    ]
    assert (set(scores.metrics.values()), scores.warnings) == ({1.0}, [])
    assert sum(scores.counts["tp"]) == sum(not each["iscrowd"] for each in segments)


def test_every_json_file_is_read_as_a_truth_or_refused_for_what_it_is(data):
    def reason(family, path):
        try:
            segcert.score(family, path, [] if family == "instance" else path)
        except InputError as error:
            return str(error)
        return None

    paths = {path.relative_to(data).as_posix(): path for path in data.rglob("*.json")}
    reasons = {name: reason("instance", path) for name, path in paths.items()}
    assert {name for name, why in reasons.items() if why is None} == {*EXPORTS, COCO.format("100")}
    assert all("is not a COCO data set" in why for why in reasons.values() if why)
    cityscapes = next(path for name, path in paths.items() if "cityscapes" in name)
    assert "missing required field `categories`" in reason("panoptic", cityscapes)
