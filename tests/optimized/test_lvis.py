"""LVIS's rules, in both implementations and against the lvis package."""

import copy
import json
import sys
from types import ModuleType

import numpy as np
import pytest

from segcert import explain, score
from segcert.reference.instance import evaluate
from segcert.reference.masks import read_mask, to_string
from segcert.reference.presets import PRESETS
from tests.optimized import coco_cases as cases
from tests.optimized.coco_cases import dataset, fast_instance, rectangle

LVIS = PRESETS["instance"]["lvis"]


def federated(rng, truth, share=1.0):
    """The truth with LVIS's fields, on this share of its images."""
    ids = [category["id"] for category in truth["categories"]]
    lists = ("neg_category_ids", "not_exhaustive_category_ids")
    return {
        "images": [
            image | {name: list(cases.subset(rng, *ids)) for name in lists if has_lists}
            for image in truth["images"]
            for has_lists in [rng.random() < share]
        ],
        "categories": [each | {"frequency": cases.pick(rng, *"rcf")} for each in truth["categories"]],
        "annotations": [each | {"ignore": int(rng.random() < 0.1)} for each in truth["annotations"]],
    }


def lvis_case(rng, crowded=False):
    """In the forms that the package takes: polygons for the truth, and strings for the results."""
    images, categories, boxed = (3, 1, 2), (4, 1, 2, 9), rng.random() < 0.5
    objects, results = [], []
    for _ in range(12):
        where, box = (cases.pick(rng, *images), cases.pick(rng, *categories)), rng.integers(1, 58, 4)
        area = int(box[2] * box[3]) * (rng.random() > 0.1)
        if rng.random() < 0.7:
            fields = {"area": area, "bbox": box.tolist(), "iscrowd": int(rng.random() < 0.1)}
            objects.append(rectangle(*where, *box.tolist(), **fields))
        for _ in range(rng.integers(3)):
            guess = np.maximum(box + rng.integers(-4, 5, 4), 0).tolist()
            mask = read_mask(rectangle(*where, *guess)["segmentation"], 120, 120)
            segmentation = {"size": [120, 120], "counts": to_string(mask.lengths)}
            fields = {"segmentation": segmentation, "score": round(rng.random(), 1)}
            results.append(rectangle(*where, *guess, **fields, **({"bbox": guess} if boxed else {})))
    results += [results[0] | {"score": 0.55, "category_id": 9}] * (297 * crowded)
    return {"truth": federated(rng, dataset(objects, images, categories)), "pred": results}


def by_the_package(case, kind, folder):
    from lvis import LVISEval

    (folder / "gt.json").write_text(json.dumps(case["truth"]))
    run = LVISEval(str(folder / "gt.json"), json.loads(json.dumps(case["pred"])), kind)
    run.run()
    names = (
        "AP",
        "AP50",
        "AP75",
        "APs",
        "APm",
        "APl",
        "AR@300",
        "ARs@300",
        "ARm@300",
        "ARl@300",
        "APr",
        "APc",
        "APf",
    )
    keys = [key for key in fast_instance(**case).metrics if key not in ("ar1", "ar10")]
    return {
        key: None if run.results[name] == -1 else run.results[name]
        for key, name in zip(keys, names, strict=True)
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("overlap", "kind"), [("mask", "segm"), ("box", "bbox")])
def test_the_preset_gives_the_figures_of_the_lvis_package(overlap, kind, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cv2", ModuleType("cv2"))  # The package needs it only to draw.
    pytest.importorskip("lvis")
    monkeypatch.setattr(np, "float", float, raising=False)
    protocol = LVIS.updated({"overlap": overlap})
    for seed in range(30):
        case = lvis_case(np.random.default_rng(seed), crowded=seed % 5 == 0)
        expected = by_the_package(case, kind, tmp_path)
        for implementation in (fast_instance, evaluate)[: 1 + (seed < 6)]:
            found = implementation(**copy.deepcopy(case), protocol=protocol).metrics
            assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-12), seed


def test_the_implementations_agree_under_any_other_conventions():
    for seed in range(80):
        rng = np.random.default_rng(seed)
        case, protocol = cases.instance_case(rng), cases.instance_protocol(rng).updated({"rules": "lvis"})
        case["truth"] = federated(rng, case["truth"], share=0.8)
        assert not cases.disagreements(evaluate, fast_instance, case, protocol), seed


def test_lvis_truth_is_not_scored_by_cocos_rules_in_silence_and_the_advice_works():
    truth = dataset([rectangle(1, 1, 10, 10, 20, 20)], images=(1, 2))
    truth["images"] = [each | {"neg_category_ids": []} for each in truth["images"]]
    pred = [rectangle(1, 1, 10, 10, 20, 20, score=0.5), rectangle(2, 1, 10, 10, 20, 20, score=0.9)]
    plain, own = score("instance", truth, pred), score("instance", truth, pred, protocol="lvis")
    assert (plain.metrics["ap"], own.metrics["ap"]) == pytest.approx((0.5, 1))
    assert ("--protocol lvis" in plain.warnings[0], own.warnings) == (True, [])
    matches = explain("instance", truth, pred, reported={"ap": "100.0"}).matches
    assert ["rules=lvis"] in [match.changes for match in matches]


def test_a_truth_without_lvis_lists_is_not_passed_off_as_lvis():
    truth, pred = dataset([rectangle(1, 1, 10, 10, 20, 20)]), [rectangle(1, 1, 10, 10, 20, 20, score=1)]
    (warning,) = score("instance", truth, pred, protocol="lvis").warnings
    assert "no neg_category_ids" in warning


def test_the_lists_are_part_of_the_truths_fingerprint():
    case = lvis_case(np.random.default_rng(1))
    other = case["truth"] | {"images": [each | {"neg_category_ids": []} for each in case["truth"]["images"]]}
    assert (
        len(
            {
                score("instance", each, case["pred"], protocol="lvis").digests["truth"]
                for each in (case["truth"], other)
            }
        )
        == 2
    )
