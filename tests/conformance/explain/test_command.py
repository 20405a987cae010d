import json
import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from segcert import InputError, explain
from segcert.conformance.families import FAMILIES
from segcert.optimized.readers.label_shards import SemanticShard
from tests.conformance.scoring.datasets import write_dataset
from tests.optimized.coco_cases import dataset, rectangle

# IoU 1/2 and 2/3, and a third class in neither map: mIoU is 7/12, or 7/18 if that class scores 0.
SMALL = ("semantic", [[0, 0, 1, 1]], [[0, 1, 1, 1]])


def small(figure, **options):
    return explain(*SMALL, num_classes=3, reported={"miou": figure}, **options)


@pytest.mark.shared
def test_the_ade20k_figure_comes_from_scoring_absent_classes_as_zero(shared, cli):
    folders = (shared / "data/ade20k" / side for side in ("annotations", "predictions"))
    code, out, _ = cli("explain", "semantic", *folders, "--protocol", "ade20k", "--reported", "miou=0.1000")
    assert code == 0
    assert "a class in neither map scores 0" in out.splitlines()[0]
    assert "--set absent_class=zero\n" in out


@pytest.mark.parametrize("figure", ["38.89", "38,89 %", "0.3889", 0.38889, 7 / 18, "**38.9** ± 0.2"])
def test_a_figure_matches_as_percent_or_fraction_and_names_the_libraries(figure):
    first = small(figure).matches[0]
    assert (first.changes, first.metrics) == (["absent_class=zero"], {"miou": pytest.approx(7 / 18)})
    assert "ignite" in first.libraries
    assert not {"mmsegmentation", "visin-fusion"} & set(first.libraries)


def test_trailing_zeros_are_digits():
    assert small("0.58").matches[0].changes == []
    assert not small("0.5800000").matches


def test_matches_run_outward_from_standard_and_hold_no_change_without_effect():
    found = small("0.583")
    sizes = [len(match.changes) for match in found.matches]
    assert sizes == sorted(sizes)
    assert {"averaging", "ignored_pixels"} <= set(found.no_difference)
    assert "undefined_ratio" in found.cannot_move
    assert {match.conventions["averaging"] for match in found.matches} == {"pooled"}
    assert found.tried > found.matched > len(found.matches) > 1
    assert 1 < found.distinct < found.tried


def test_figures_must_match_under_one_protocol():
    found = explain(*SMALL, num_classes=3, reported={"miou": "38.889", "mean_dice": "73.333"})
    assert not found.matches
    assert set(found.nearest[0].metrics) == {"miou", "mean_dice"}


def test_a_negligible_epsilon_does_not_make_a_protocol_the_nearest():
    truth, pred = (np.repeat(each, 50_000, axis=1) for each in SMALL[1:])
    assert explain("semantic", truth, pred, reported={"miou": "58.2"}).nearest[0].changes == []


def test_each_image_is_read_once_for_all_protocols(monkeypatch, tmp_path):
    names, read = [], SemanticShard.read
    monkeypatch.setattr(SemanticShard, "read", lambda shard: names.append(shard.pair.name) or read(shard))
    found = explain("semantic", *write_dataset("semantic", tmp_path, images=3), reported={"miou": "0.8"})
    assert (len(names), len(set(names))) == (3, 3)
    assert found.tried > 900


def test_the_start_adds_its_unusual_number():
    figure = f"{(1 / 2.25 + 2 / 3.25) / 2:.6f}"
    assert not small(figure).matches
    assert small(figure, set={"epsilon": 0.25}).matches[0].changes == ["epsilon=0.25"]


def test_a_distance_is_never_a_percentage_and_may_be_infinite():
    shifted, missed = ("contour", [[1, 0, 0, 0]], [[0, 0, 0, 1]]), ("contour", [[1, 0]], [[0, 0]])
    assert explain(*shifted, reported={"hausdorff": "3.0"}).matches[0].changes == []
    assert not explain(*shifted, reported={"hausdorff": "300"}).matches
    first = explain(*missed, reported={"hausdorff": math.inf}).matches[0]
    assert "MONAI" in first.libraries
    assert "MedPy" not in explain(*missed, reported={"hausdorff": "inf"}).matches[0].libraries


def test_protocols_that_refuse_the_data_are_no_match_and_no_error():
    truth = dataset([rectangle(1, 1, 0, 0, 10, 10, id=1)])
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.9}]
    found = explain("instance", truth, boxes, reported={"ap": "100.0"})
    assert {match.conventions["overlap"] for match in found.matches} == {"box"}
    assert "boxes only" in found.warnings[0]
    with pytest.raises(InputError, match="overlap=box"):
        explain("instance", truth, boxes)


def test_a_fault_of_a_tool_is_an_explanation():
    truth = dataset([rectangle(1, 1, 0, 0, 10, 10)])
    truth["annotations"][0]["id"] = 0
    found = explain("instance", truth, [rectangle(1, 1, 0, 0, 10, 10, score=0.9)], reported={"ap": "0.000"})
    assert found.matches[0].changes == ["faults=id-zero"]
    assert "pycocotools" in found.matches[0].libraries
    assert "hotcoco" not in found.matches[0].libraries


@pytest.mark.parametrize("family", FAMILIES)
def test_the_libraries_of_a_family_use_its_own_metrics_and_conventions(family):
    standard = FAMILIES[family].protocol()
    for library in FAMILIES[family].explaining.libraries:
        faults = {"faults": [name for name, value in library.changes.items() if value is True]}
        values = {name: value for name, value in library.changes.items() if value is not True}
        changed = standard.updated(values | (faults if faults["faults"] else {}))
        assert {name: getattr(changed, name) for name in values} == values
        assert all(getattr(standard, name) != value for name, value in values.items())
        assert set(library.metrics) <= set(FAMILIES[family].metrics)


@pytest.mark.slow
def test_the_sampling_spread_is_seeded_and_as_wide_as_that_of_real_samples():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, (300, 500))
    scores = (0.51 + 0.3 * rng.random(truth.shape) + 0.1 * truth).astype(np.float32)
    picks = [rng.choice(truth.size, 100_000, replace=False) for _ in range(8)]
    sampled = [average_precision_score(truth.flat[each], scores.flat[each]) for each in picks]

    def spread(figure, seed):
        given = {"set": {"background": "exclude", "interpolation": "step"}, "seed": seed}
        probs = np.stack([1 - scores, scores])
        return explain("probability", truth, probs, reported={"mean_ap": f"{figure:.6f}"}, **given).sampling

    near, far = spread(sampled[0], 0), spread(sampled[0] + 0.02, 0)
    assert (near.inside, far.inside) == (True, False)
    assert (near.low, near.high) == (far.low, far.high)
    assert near.low < min(sampled) < max(sampled) < near.high
    assert 3 < (near.high - near.low) / np.std(sampled) < 15
    assert near.exact == pytest.approx(average_precision_score(truth.ravel(), scores.ravel()))


def test_no_match_exits_1_with_the_nearest(cli, tmp_path):
    paths = write_dataset("semantic", tmp_path)
    code, out, _ = cli("explain", "semantic", *paths, "--reported", "pixel_accuracy=12.34", "--json")
    document = json.loads(out)
    assert (code, document["format"], document["matches"]) == (1, "segcert.explanation/1", [])
    assert document["nearest"][0]["metrics"]["pixel_accuracy"] > 0.8


@pytest.mark.parametrize("family", FAMILIES)
def test_without_figures_the_effects_are_printed_and_written_as_a_page(family, cli, tmp_path):
    paths = write_dataset(family, tmp_path / "data", images=3)
    code, out, _ = cli("explain", family, *paths, "--out", tmp_path / "out")
    assert (code, "from standard" in out) == (0, True)
    assert json.loads((tmp_path / "out/explanation.json").read_text())["effects"]
    assert "<img" in (tmp_path / "out/explanation.html").read_text()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["miou"], "KEY=VALUE"),
        (["pq=50"], "a metric of semantic"),
        (["miou=high"], "as it was printed"),
        (["miou=637"], "as it was printed"),
        (["miou=-3"], "as it was printed"),
        (["miou=1", "mIoU=x"], "as it was printed"),
    ],
)
def test_a_bad_figure_exits_2_before_any_file_is_read(cli, given, cause):
    code, out, errors = cli("explain", "semantic", "none", "none", *(f"--reported={each}" for each in given))
    assert (code, out, cause in errors) == (2, "", True)


def test_bad_data_is_an_error_and_not_a_failed_match(cli, tmp_path):
    paths = write_dataset("contour", tmp_path, images=2)
    code, _, errors = cli("explain", "contour", *paths, "--num-classes", 2, "--reported", "hd95=1.0")
    assert (code, "000.png holds label 2" in errors) == (2, True)


@pytest.mark.parametrize("reported", [None, {"ap": "50.0"}])
def test_a_truth_without_objects_is_refused(reported):
    with pytest.raises(InputError, match="nothing to score"):
        explain("instance", dataset([]), [rectangle(1, 1, 0, 0, 9, 9, score=1)], reported=reported)
