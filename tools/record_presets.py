"""Record what the tool behind each preset gives on maps with absent classes and empty masks.

    python tools/record_presets.py CLONES > tests/conformance/scoring/recorded/presets.json

CLONES holds the folders kits23, BraTS-2023-Metrics, sceneparsing and boundary-iou-api. The other tools are
imported: nnunetv2, monai, medpy, surface-distance, scikit-learn, cityscapesscripts, connected-components-3d.
"""

import json
import runpy
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from tests.conformance.scoring.painting import painted

Figures = dict[str, dict[str, Any]]
"""By family, the mean of each metric, and under "key[]" its values by class."""

CLONES = Path(sys.argv[1])
# Some of the tools were written for NumPy 1.
vars(np).update(Inf=np.inf, NaN=np.nan)


def drawn(shape: tuple[int, ...], spacing: list[float], labels: list[int], fill: int, gaps: bool) -> Any:
    """Five cases of shifted boxes. With `gaps`, classes are absent, missed and invented."""
    rng, cases = Random(f"{shape} {labels}"), []
    absent = [([], []), (labels[-1:], labels[-1:]), ([], labels[-2:]), (labels[-1:], []), (labels, labels)]
    for not_true, not_predicted in absent if gaps else [([], [])] * 5:
        truth, pred = [], []
        for rank, label in enumerate(labels):
            sizes = [max(2, length // (2 + rank)) for length in shape]
            starts = [rng.randrange(length - size) for length, size in zip(shape, sizes, strict=True)]
            box = [[start, start + size] for start, size in zip(starts, sizes, strict=True)]
            moved = [[max(0, start + rng.randint(-1, 1)), stop + rng.randint(1, 2)] for start, stop in box]
            truth += [] if label in not_true else [[label, *box]]
            pred += [] if label in not_predicted else [[label, *moved]]
        cases.append([truth, pred])
    return {"shape": shape, "spacing": spacing, "fill": fill, "cases": cases}


def saved(data: Any, folder: Path) -> list[tuple[str, str]]:
    import nibabel

    paths = []
    for index, pair in enumerate(zip(*painted(data), strict=True)):
        names = tuple(str(folder / side / f"{index}.nii.gz") for side in ("truth", "pred"))
        for name, volume in zip(names, pair, strict=True):
            Path(name).parent.mkdir(exist_ok=True)
            nibabel.save(nibabel.Nifti1Image(volume, np.diag([*data["spacing"], 1])), name)
        paths.append((names[0], names[1]))
    return paths


def nnunet(data: Any, folder: Path) -> Figures:
    from nnunetv2.evaluation.evaluate_predictions import compute_metrics_on_folder
    from nnunetv2.imageio.simpleitk_reader_writer import SimpleITKIO

    saved(data, folder)
    sides = str(folder / "truth"), str(folder / "pred")
    found = compute_metrics_on_folder(*sides, None, SimpleITKIO(), ".nii.gz", [1, 2, 3], num_processes=1)
    means = found["foreground_mean"]
    by_class = [np.nan, *(each["Dice"] for each in found["mean"].values())]
    return {"semantic": {"mean_dice": means["Dice"], "miou": means["IoU"], "dice[]": by_class}}


def kits23(data: Any, folder: Path) -> Figures:
    sys.path.append(str(CLONES / "kits23"))
    from kits23.evaluation.metrics import compute_metrics_for_case

    dice, nsd = np.mean([compute_metrics_for_case(pred, truth) for truth, pred in saved(data, folder)], 0).T
    return {"semantic": {"dice[]": dice}, "contour": {"nsd[]": nsd}}


def brats2023(data: Any, folder: Path) -> Figures:
    sys.path.insert(0, str(CLONES / "BraTS-2023-Metrics"))
    scores = runpy.run_path(str(CLONES / "BraTS-2023-Metrics/metrics.py"))["get_LesionWiseScores"]
    rows = [[scores(p, t, region, 3)[5:7] for region in ("WT", "TC", "ET")] for t, p in saved(data, folder)]
    # The script's last step, which fails under today's pandas, puts 374 for infinity.
    dice, hd95 = np.nan_to_num(rows, posinf=374).mean(axis=0).T
    return {"semantic": {"dice[]": dice}, "contour": {"hd95[]": hd95}}


def monai(data: Any, folder: Path) -> Figures:
    import torch
    from monai import metrics

    y, y_pred = (torch.tensor(np.moveaxis(np.eye(4)[np.array(each)], -1, 1)) for each in painted(data))

    def aggregated(key: str, by_class: str, metric: Any, **settings: Any) -> dict[str, Any]:
        metric(y_pred=y_pred, y=y, **settings)
        return {key: metric.aggregate("mean").item(), f"{by_class}[]": metric.aggregate("mean_batch").numpy()}

    distances = {
        "hausdorff": metrics.HausdorffDistanceMetric(),
        "hd95": metrics.HausdorffDistanceMetric(percentile=95),
        "assd": metrics.SurfaceDistanceMetric(),
        "nsd": metrics.SurfaceDiceMetric([1.0] * 3),
    }
    contour: dict[str, Any] = {}
    for key, metric in distances.items():
        contour |= aggregated(key, key, metric, spacing=data["spacing"])
    dice, iou = (
        aggregated("mean_dice", "dice", metrics.DiceMetric()),
        aggregated("miou", "iou", metrics.MeanIoU()),
    )
    return {"semantic": dice | iou, "contour": contour}


def scikit_learn(data: Any, folder: Path) -> Figures:
    from sklearn import metrics

    sides = [np.ravel(each) for each in painted(data)]
    scores = {
        "miou": metrics.jaccard_score,
        "mean_dice": metrics.f1_score,
        "mean_precision": metrics.precision_score,
        "mean_accuracy": metrics.recall_score,
    }
    return {"semantic": {key: score(*sides, average="macro") for key, score in scores.items()}}


def by_pair(data: Any, measure: Callable[[Any, Any], dict[str, float]]) -> Figures:
    """For the tools that measure one pair of masks, and leave the mean to their user."""
    table = [[measure(t == c, p == c) for c in (1, 2, 3)] for t, p in zip(*painted(data), strict=True)]
    means = {f"{key}[]": np.nanmean([[each[key] for each in row] for row in table], 0) for key in table[0][0]}
    return {"contour": means}


def medpy(data: Any, folder: Path) -> Figures:
    from medpy.metric import binary

    measures = {"hausdorff": binary.hd, "hd95": binary.hd95, "assd": binary.assd}
    return by_pair(data, lambda t, p: {key: each(p, t, data["spacing"]) for key, each in measures.items()})


def deepmind(data: Any, folder: Path) -> Figures:
    import surface_distance as library

    def measure(truth: Any, pred: Any) -> dict[str, float]:
        found = library.compute_surface_distances(truth, pred, data["spacing"])
        hd95, nsd = library.compute_robust_hausdorff, library.compute_surface_dice_at_tolerance
        return {"hd95": hd95(found, 95), "nsd": nsd(found, 1.0)}

    return by_pair(data, measure)


def ade20k(data: Any, folder: Path) -> Figures:
    count = runpy.run_path(str(CLONES / "sceneparsing/evaluationCode/utils_eval.py"))["intersectionAndUnion"]
    overlap, union = np.sum([count(p, t, 150) for t, p in zip(*painted(data), strict=True)], axis=0)
    return {"semantic": {"miou": np.mean(overlap / (union + np.spacing(1)))}}


def cityscapes(data: Any, folder: Path) -> Figures:
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as script
    from cityscapesscripts.helpers.labels import trainId2label

    truths, preds = painted(data)
    matrix = script.generateMatrix(script.args)
    np.add.at(matrix, (np.ravel(truths), np.ravel(preds)), 1)
    ids = [trainId2label[train_id].id for train_id in range(19)]
    iou = {label: script.getIouScoreForLabel(label, matrix, script.args) for label in ids}

    band = runpy.run_path(str(CLONES / "boundary-iou-api/boundary_iou/utils/boundary_utils.py"))

    def boundary_iou(truth: Any, pred: Any, label: int) -> float:
        masks = truth == label, (pred == label) & np.isin(truth, ids)
        # The ratio is the default of that repository's tools for Cityscapes.
        true, predicted = (band["mask_to_boundary"](each.astype(np.uint8), 0.005) for each in masks)
        return float((true & predicted).sum() / (true | predicted).sum())

    bands = [[boundary_iou(t, p, label) for label in ids] for t, p in zip(truths, preds, strict=True)]
    return {
        "semantic": {"miou": script.getScoreAverage(iou, script.args), "iou[]": list(iou.values())},
        "contour": {"boundary_iou[]": np.nanmean(bands, axis=0)},
    }


DATA = {
    "volumes": drawn((18, 16, 12), [0.75, 1.0, 2.5], [2, 1, 3], 0, gaps=True),
    "whole volumes": drawn((18, 16, 12), [0.75, 1.0, 2.5], [2, 1, 3], 0, gaps=False),
    "scenes": drawn((30, 40), [1.0, 1.0], [1, 0, 20, 150], 5, gaps=True),
    "streets": drawn((200, 400), [1.0, 1.0], [11, 4, 26, 24], 7, gaps=True),
}
RUNS = (
    ("nnunet", nnunet, "volumes"),
    ("kits23", kits23, "volumes"),
    ("brats2023", brats2023, "volumes"),
    ("monai", monai, "volumes"),
    ("monai", monai, "whole volumes"),
    ("medpy", medpy, "whole volumes"),
    ("surface-distance", deepmind, "volumes"),
    ("surface-distance", deepmind, "whole volumes"),
    ("scikit-learn", scikit_learn, "scenes"),
    ("ade20k", ade20k, "scenes"),
    ("cityscapes", cityscapes, "streets"),
)


def main() -> None:
    warnings.simplefilter("ignore")
    lines = []
    for preset, tool, name in RUNS:
        # Each in a new process, because BraTS brings its own surface_distance.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            found = pool.submit(tool, DATA[name], Path(folder)).result()
        for family, figures in found.items():
            spelled = {key: np.asarray(values, float).astype(str).tolist() for key, values in figures.items()}
            lines.append(json.dumps({"preset": preset, "family": family, "data": name, "figures": spelled}))
    data = ",\n".join(f"{json.dumps(name)}: {json.dumps(each)}" for name, each in DATA.items())
    runs = ",\n".join(lines)
    print(f'{{"data": {{\n{data}\n}}, "runs": [\n{runs}\n]}}')


if __name__ == "__main__":
    main()
