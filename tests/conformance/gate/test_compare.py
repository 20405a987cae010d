import json
from random import Random
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest

from segcert import InputError, compare, score
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from segcert.conformance.model.documents import to_json
from segcert.reference.results import ImageStats

NAMES = ["road", "<b>|car", "sky"]
TRUTH = np.tile([[0, 0, 0, 0, 1, 1, 1, 1]], (4, 1, 1))


def scored(wrong_pixels=0, truth=TRUTH, **options):
    """Of the last image's four road pixels, this many are taken for car."""
    pred = truth.copy()
    pred[-1, 0, :wrong_pixels] = 1
    return score("semantic", list(truth), list(pred), **{"class_names": NAMES, **options})


def regressed(comparison):
    return [(each.metric, getattr(each, "class")) for each in comparison.changes if each.regressed]


def test_a_drop_fails_only_past_the_allowed_amount():
    # Road has IoU 12/16 and car 16/20, so mIoU falls from 1 to 0.775.
    assert compare(scored(), scored(4), max_drop={"miou": 0.225}).verdict == "pass"
    assert regressed(compare(scored(), scored(4), max_drop={"miou": 0.224})) == [("miou", None)]
    assert compare(scored(4), scored(), max_drop={"miou": 0}).verdict == "pass"


def test_classes_are_gated_together_or_by_name():
    assert regressed(compare(scored(), scored(4), max_drop={"iou": 0.21})) == [("iou", "road")]
    both = compare(scored(), scored(4), max_drop={"iou:road": 0.3, "iou": 0.1})
    assert regressed(both) == [("iou", "<b>|car")]
    assert [each.name for each in both.worst_images] == [scored().images[-1].name]


def test_without_a_gate_the_first_metric_may_not_drop():
    assert regressed(compare(scored(), scored(1))) == [("miou", None)]


def test_lower_is_better_for_distances_and_a_missed_organ_fails():
    truth = np.pad(np.ones((2, 2), int), 3)
    near, far, missed = (
        score("contour", [truth] * 2, [truth, pred], num_classes=2)
        for pred in (np.roll(truth, 1, 0), np.roll(truth, 3, 0), 0 * truth)
    )
    assert compare(far, near, max_drop={"hausdorff": 0}).verdict == "pass"
    assert compare(near, far, max_drop={"hausdorff": 0.9}).verdict == "fail"
    assert compare(near, missed, max_drop={"hausdorff": 1e9}).verdict == "fail"


@pytest.mark.parametrize("metrics", [{}, {"miou": None}, {"miou": float("nan")}])
def test_a_gated_value_that_is_missing_or_undefined_never_passes(metrics):
    lacking = msgspec.structs.replace(scored(), metrics=metrics)
    for pair in ((scored(), lacking), (lacking, scored()), (lacking, lacking)):
        assert regressed(compare(*pair, max_drop={"miou": 0.9})) == [("miou", None)]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"set": {"absent_class": "zero"}}, "absent_class was skip and is zero"),
        ({"ignore_index": 2}, "ignore_index was 255 and is 2"),
        ({"class_names": [*NAMES, "bus"]}, r"only the new run has the classes 3 \(bus\)"),
        ({"truth": TRUTH[:, :, ::-1]}, "the labels of 0, 1, 2 and 1 more have changed"),
        ({"truth": TRUTH[:3]}, "only the base run has the images"),
    ],
)
def test_runs_that_measure_different_things_are_refused(other, cause):
    with pytest.raises(InputError, match=cause):
        compare(scored(), scored(**other))


@pytest.mark.parametrize("gate", [{"mIoU": 0}, {"miou": 1}, {"miou": "x"}, {"miou": -0.1}, {"iou:tram": 0}])
def test_a_gate_that_could_not_fail_is_refused(gate):
    with pytest.raises(InputError, match="--max-drop"):
        compare(scored(), scored(), max_drop=gate)


def test_the_command_writes_json_junit_and_markdown(tmp_path, cli):
    for name, wrong in (("base", 0), ("new", 4)):
        (tmp_path / name).write_text(to_json(scored(wrong)))
    files = tmp_path / "base", tmp_path / "new"
    code, printed, _ = cli("compare", *files, "--max-drop", "iou=0.1", "--out", tmp_path, "--json")
    assert (code, json.loads(printed)) == (1, json.loads((tmp_path / "comparison.json").read_text()))
    assert {each["class"] for each in json.loads(printed)["changes"]} == {None, *NAMES[:2]}
    failures = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert [each.get("name") for each in failures] == ["iou:road", "iou:<b>|car"]
    assert r"&lt;b&gt;\|car" in (tmp_path / "summary.md").read_text()
    page = (tmp_path / "comparison.html").read_text()
    assert "iou:&lt;b&gt;|car</h3>" in page
    assert "FAIL: 2 of 2 gated values regressed" in page
    assert "<b>|car" in cli("compare", *files)[1]


def test_the_image_whose_truth_changed_is_named_even_if_its_counts_stay():
    mirrored = TRUTH.copy()
    mirrored[2] = mirrored[2, :, ::-1]
    for family in ("semantic", "contour"):
        with pytest.raises(InputError, match="the labels of 2 have changed"):
            compare(*(score(family, list(truth), list(TRUTH)) for truth in (TRUTH, mirrored)))


def test_scores_without_digests_by_image_name_it_by_its_counts():
    grown = TRUTH.copy()
    grown[1, 0, 0] = 1
    with pytest.raises(InputError, match="the labels of 1 have changed"):
        compare(msgspec.structs.replace(scored(), truth_digests={}), scored(truth=grown))


def test_a_coco_image_whose_objects_changed_is_named_though_all_ids_moved():
    def run(images):
        square = {"category_id": 1, "segmentation": [[1, 1, 5, 1, 5, 5, 1, 5]]}
        objects = [square | {"id": 1 + at, "image_id": image} for at, image in enumerate(images)]
        listed = [{"id": image, "height": 8, "width": 8} for image in (11, 12, 13)]
        return score("instance", {"images": listed, "categories": [{"id": 1}], "annotations": objects}, [])

    with pytest.raises(InputError, match="the labels of 12 have changed"):
        compare(run([11, 12, 12, 13]), run([11, 12, 13]))


def test_a_folder_in_place_of_a_file_is_called_so(tmp_path):
    with pytest.raises(InputError, match="is a folder, but a file is needed"):
        score("instance", tmp_path, [])
    with pytest.raises(InputError, match=r"scores\.json does not exist"):
        compare(tmp_path, tmp_path)


def test_a_family_without_an_interval_says_so():
    scores = score("probability", [TRUTH[0]] * 2, [np.full((2, 1, 8), 0.5)] * 2)
    found = compare(scores, scores)
    assert any("no interval" in note for note in found.notes)
    assert not any(each.interval for each in found.changes)


@pytest.mark.parametrize("name", ["semantic", "contour", "panoptic", "objects"])
def test_a_resample_has_the_values_of_those_images_scored_anew(name):
    family, rng, compared = FAMILIES[name], Random(name), 0
    while compared < 40:
        case, protocol = family.suite.generate(rng, Limits()), draw_protocol(rng, family.protocol())
        case = {key: value for key, value in case.items() if key not in vars(protocol)}
        images = family.suite.images(case)
        picks = [rng.randrange(images) for _ in range(images)]
        try:
            data = {key: list(value) if key in ("truth", "pred") else value for key, value in case.items()}
            scores = score(name, protocol=protocol, **data)
            expected = family.suite.reference(family.suite.select(case, picks), protocol)
        except InputError:
            continue
        compared += 1
        order = [int(image.name.strip("[]image ")) for image in scores.images]
        found = family.resampler(scores)(np.bincount(picks, minlength=images)[None, order] * 1.0)
        for key, value in expected.metrics.items():
            assert found[key][0] == pytest.approx(np.nan if value is None else float(value), nan_ok=True)


def simulated(rng, images):
    """Counts of two models on images of uneven size and difficulty: images × classes × (TP, FP, FN)."""
    pixels = rng.lognormal(6, 0.7, (images, 3)).astype(int) + 1
    ease = rng.beta(6, 2, (images, 3))
    models = []
    for skill in (0.9, 0.87):
        hits = rng.binomial(pixels, np.clip(ease * rng.normal(skill, 0.05, ease.shape), 0, 1))
        models.append(np.stack([hits, np.roll(pixels - hits, 1, axis=1), pixels - hits], axis=-1))
    return models


def pooled_miou(counts):
    return (counts.sum(0)[:, 0] / counts.sum(0).sum(1)).mean()


@pytest.mark.slow
def test_the_interval_covers_the_true_difference_95_times_in_100():
    rng, template = np.random.default_rng(0), scored()
    base, new = simulated(rng, 300_000)
    true_difference = pooled_miou(new) - pooled_miou(base)

    def scores(counts):
        rows = [[[label, *row] for label, row in enumerate(image)] for image in counts.tolist()]
        images = [ImageStats(f"{at:03}", None, each) for at, each in enumerate(rows)]
        return msgspec.structs.replace(template, images=images, metrics={"miou": pooled_miou(counts)})

    intervals = [compare(*map(scores, simulated(rng, 50)), seed=n).changes[0].interval for n in range(2000)]
    covered = np.mean([low <= true_difference <= high for low, high in intervals])
    print(f"covered {covered:.3f}")
    assert 0.92 <= covered <= 0.98


@pytest.mark.parametrize(("images", "said"), [(1, "There is no interval"), (2, "the intervals are rough")])
def test_intervals_start_at_two_images(images, said):
    comparison = compare(scored(truth=TRUTH[:images]), scored(1, TRUTH[:images]))
    assert said in to_json(comparison)


def test_scores_without_a_digest_of_the_truth_compare_with_those_that_have_one():
    undigested = msgspec.structs.replace(scored(), digests={}, truth_digests={})
    assert compare(scored(), undigested).verdict == compare(undigested, scored()).verdict == "pass"
